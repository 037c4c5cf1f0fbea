"""`denyline archive`: writes the store's days to a folder or to S3, to be kept for years."""

from pathlib import Path
from typing import Annotated

import typer

from denyline.cli.options import PLACE_HELP, Cluster, Data, Json, Profile, Region, RemoteServer, api_for
from denyline_core.common.words import count, listing

commands = typer.Typer()


@commands.command()
def archive(
    to: Annotated[str | None, typer.Option(metavar="PLACE", help=PLACE_HELP)] = None,
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Write events and incidents as partitioned Parquet. It is safe to run again."""
    from denyline.terminal import printing

    if to is not None and "://" not in to and not isinstance(data, RemoteServer):
        # A server has another working folder than this command.
        to = str(Path(to).expanduser().resolve())
    with api_for(data) as api:
        result = api.post("/archive", to=to, cluster=cluster, profile=profile, region=region)
    if json:
        printing.as_json(result)
    else:
        unchanged = f" {count(result['days_unchanged'], 'day')} had not changed." if result["days_unchanged"] else ""
        printing.say(f"Wrote {count(result['days_written'], 'day')} to {result['place']}.{unchanged}")
    if result["days_thinned"]:
        printing.warn(f"Retention had already removed the routine events of {listing(result['days_thinned'])}.")
