"""`denyline history`: queries the archive."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from denyline.cli.options import PLACE_HELP, Cluster, Json, Profile, Region, Since, Until
from denyline_core.common.errors import BadInputError, UnreachableError

commands = typer.Typer()

EngineName = Annotated[Literal["duckdb", "trino", "athena"], typer.Option(help="The query engine.")]
Definitions = Annotated[bool, typer.Option("--definitions", help="Print the tables that Trino or Athena needs.")]
TrinoUrl = Annotated[
    str, typer.Option(metavar="URL", envvar="TRINO_URL", help="Trino's URL. It may include a user and password.")
]
TrinoCatalog = Annotated[str, typer.Option(metavar="NAME", help="Trino's Hive catalog.")]
AthenaWorkgroup = Annotated[str, typer.Option(metavar="NAME", help="Athena's workgroup.")]
AthenaResults = Annotated[
    str | None, typer.Option(metavar="S3", help="Where Athena writes results, if the workgroup sets no location.")
]


@commands.command()
def history(
    archive: Annotated[str, typer.Option(metavar="PLACE", help=PLACE_HELP)],
    cluster: Cluster = None,
    since: Since = None,
    until: Until = None,
    engine: EngineName = "duckdb",
    definitions: Definitions = False,
    trino_url: TrinoUrl = "http://localhost:8080",
    trino_catalog: TrinoCatalog = "hive",
    athena_workgroup: AthenaWorkgroup = "primary",
    athena_results: AthenaResults = None,
    json: Json = False,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Show totals, a timeline, principals and incidents from an archive. Needs no store."""
    from tempfile import TemporaryDirectory

    from denyline.archive.engines import Engine
    from denyline.archive.engines.athena import AthenaEngine
    from denyline.archive.engines.duckdb import DuckDbEngine
    from denyline.archive.history import read_history
    from denyline.archive.places import open_place
    from denyline.terminal import printing
    from denyline.terminal.history import show_history
    from denyline_core.common.times import parse_span, utc_now
    from denyline_ingest.aws.clients import Aws
    from denyline_ingest.aws.failures import AWS_ERRORS, explain
    from denyline_ingest.aws.target import Login

    span = parse_span(since, until, utc_now())
    login = Login(region, profile)
    if definitions:
        _print_definitions(engine, archive)
        return

    def open_engine(scratch: Path) -> Engine:
        match engine:
            case "duckdb":
                return DuckDbEngine(open_place(archive, Aws(), login), span, scratch)
            case "athena":
                return AthenaEngine(Aws().client(login, "athena"), athena_workgroup, athena_results)
            case "trino":
                # Nothing else needs Trino's client, so nothing else loads it.
                from denyline.archive.engines.trino import TrinoEngine

                return TrinoEngine(trino_url, trino_catalog)

    try:
        with TemporaryDirectory(prefix="denyline-") as scratch:
            result = read_history(open_engine(Path(scratch)), span, cluster).model_dump(mode="json")
    except AWS_ERRORS as error:
        raise UnreachableError(explain(error, login)) from None
    if json:
        printing.as_json(result)
    else:
        show_history(result)


def _print_definitions(engine: EngineName, place: str) -> None:
    from denyline.archive import definitions

    url = place if "://" in place else Path(place).resolve().as_uri()
    match engine:
        case "duckdb":
            raise BadInputError("DuckDB needs no definitions. Add --engine trino or --engine athena.")
        case "athena":
            statements = definitions.for_athena(url)
        case "trino":
            statements = definitions.for_trino(url)
    for statement in statements:
        print(f"{statement};")
