"""`denyline fix`: one incident's fix, as a script or as code."""

from typing import Annotated, Literal
from urllib.parse import quote

import typer

from denyline.cli.options import Cluster, Data, Json, api_for

commands = typer.Typer()

# The model's own list would load pydantic for every `--help`.
Format = Literal["cli", "terraform", "eksctl", "cloudformation", "manifest"]


@commands.command()
def fix(
    incident: Annotated[str, typer.Argument(metavar="ID", help="The incident's id.")],
    format: Annotated[
        Format, typer.Option(help="cli prints a bash script. The others print code for that tool.")
    ] = "cli",
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """Print the fix of one incident, as a script or as code. Nothing is run."""
    from denyline.terminal import printing

    with api_for(data) as api:
        written = api.get(f"/incidents/{quote(incident, safe='')}/fix", format=format, cluster=cluster)
    if json:
        printing.as_json(written)
        return
    printing.file_text(written["text"])
    if format not in written["formats"]:
        printing.warn(f"There is no code for this fix. Its steps: denyline fix {written['incident']}")
