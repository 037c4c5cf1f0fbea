"""`denyline import`: reads files into the store."""

from typing import Annotated, Any

import typer

from denyline.cli.options import PATHS_HELP, Cluster, Data, Json, Profile, Region, api_for
from denyline_core.common.words import count, listing

commands = typer.Typer()

Paths = Annotated[list[str], typer.Argument(metavar="PATH...", help=PATHS_HELP, show_default=False)]


@commands.command("import")
def import_paths(
    paths: Paths,
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Store logs, exports and AWS CLI output. Running it again changes nothing."""
    from denyline.cli.paths import local_files, total_size
    from denyline.cli.uploading import as_tar
    from denyline.terminal import printing
    from denyline_core.common.times import utc_now
    from denyline_ingest.files.importing import import_files

    with (
        local_files(paths, profile, region) as files,
        api_for(data) as api,
        printing.progress("Importing", total_size(files)) as advance,
    ):
        if api.store:
            # With no server in between, the files can be read where they are.
            result = import_files(api.store, files, cluster, utc_now(), advance).model_dump()
        else:
            result = api.ask("POST", "/imports", {"cluster": cluster}, upload=as_tar(files, advance))
    for notice in result["notices"]:
        printing.warn(notice)
    if json:
        printing.as_json(result)
    else:
        printing.say(_summary(result))


_NOUNS = {
    "authenticator": "authenticator line",
    "audit": "audit event",
    "workloads": "error message",
    "unparsed": "unparsed line",
    "changes": "change",
    "facts": "fact",
}


def _summary(result: dict[str, Any]) -> str:
    clusters = listing(result["clusters"]) or "No cluster"
    stored = ", ".join(count(number, _NOUNS.get(kind, kind)) for kind, number in result["stored"].items())
    return f"{clusters}: read {count(result['files'], 'file')} and stored {stored or 'nothing new'}."
