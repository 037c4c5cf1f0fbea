"""`denyline export`: writes single log events to a file."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from denyline.cli.options import Cluster, Data, Labels, Output, Since, Until, api_for
from denyline.cli.output import file_or_stdout

commands = typer.Typer()

_FORMAT_BY_SUFFIX = {".jsonl": "jsonl", ".parquet": "parquet"}

Format = Annotated[
    Literal["csv", "jsonl", "parquet"] | None, typer.Option(help="Default: the output file's extension, or CSV.")
]
Outcomes = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Only events with this outcome, such as denied or forbidden.")
]
Principal = Annotated[str | None, typer.Option(metavar="NAME", help="Only this ARN or user name.")]


@commands.command()
def export(
    format: Format = None,
    output: Output = None,
    outcome: Outcomes = None,
    principal: Principal = None,
    cluster: Cluster = None,
    since: Since = None,
    until: Until = None,
    label: Labels = None,
    data: Data = None,
) -> None:
    """Write events as CSV, JSON Lines or Parquet."""
    from denyline.terminal import printing

    query = {
        "format": format or _format_of(output),
        "outcome": outcome,
        "principal": principal,
        "cluster": cluster,
        "label": label,
        "since": since,
        "until": until,
    }
    with api_for(data) as api, file_or_stdout(output) as file:
        response = api.call("GET", "/export", query, save_to=file)
    if response.headers["Denyline-Truncated"] == "true":
        printing.warn("The export was cut at its limit. Narrow it with --since and --until, or use `denyline archive`.")


def _format_of(output: Path | None) -> str:
    if output is None:
        return "csv"
    return _FORMAT_BY_SUFFIX.get(output.suffix, "csv")
