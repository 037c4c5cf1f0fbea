"""`denyline explain`: the report, from files, from a live cluster or from the store."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Any, Literal

import typer

from denyline.cli.options import (
    PATHS_HELP,
    Cluster,
    Data,
    Json,
    Labels,
    Profile,
    ReadCluster,
    Region,
    Since,
    Until,
    api_for,
)
from denyline_core.common.errors import BadInputError
from denyline_core.common.words import count

if TYPE_CHECKING:
    from denyline_core.common.times import Span
    from denyline_core.models.report import Report, Severity

commands = typer.Typer()

OptionalPaths = Annotated[list[str] | None, typer.Argument(metavar="[PATH]...", help=PATHS_HELP, show_default=False)]
Budget = Annotated[
    int,
    typer.Option(
        metavar="SECONDS",
        min=1,
        help="How many seconds to spend searching older logs for the change behind an incident.",
    ),
]
FailOn = Annotated[
    Literal["critical", "warning", "info"] | None,
    typer.Option(
        case_sensitive=False,
        help="Exit 1 if an incident this severe or worse is open, and 3 if the logs are missing or behind.",
    ),
]


@commands.command()
def explain(
    paths: OptionalPaths = None,
    cluster: Cluster = None,
    since: Since = None,
    until: Until = None,
    label: Labels = None,
    budget: Budget = 60,
    fail_on: FailOn = None,
    json: Json = False,
    data: Data = None,
    profile: Profile = None,
    region: Region = None,
    read_cluster: ReadCluster = False,
) -> None:
    """Show who is denied, why, and how to fix it.

    With paths, it reads only those files, on this machine, and stores nothing.
    With --cluster, it first pulls what is missing.
    With neither, it reads the store.
    """
    from denyline_core.common.times import parse_span, utc_now
    from denyline_core.models.report import Report

    if read_cluster and (paths or not cluster):
        raise BadInputError("--read-cluster is for a live cluster. Name one with --cluster, and give no paths.")
    span = parse_span(since, until, utc_now())
    if paths:
        report = _report_on_files(paths, cluster, span, profile, region)
        _show(report, as_json=json)
        if fail_on:
            _exit_unless_clear(report, fail_on, clusters=[])
        return

    from denyline.cli.searching import ChangeSearch

    failure = None
    unread = []
    clusters = []
    with api_for(data) as api:
        if cluster:
            search = ChangeSearch(api, cluster, profile, region, quiet=json, read_cluster=read_cluster)
            failure = search.run(span, budget)
            unread = search.gaps
        report = Report.model_validate(api.get("/report", cluster=cluster, since=since, until=until, label=label))
        # A period that has ended does not depend on how current the logs are.
        if fail_on and not until:
            clusters = api.get("/status", cluster=cluster, label=label)["clusters"]
    _show(report.model_copy(update={"gaps": [*report.gaps, *unread]}), as_json=json)
    if failure:
        raise failure
    if fail_on:
        _exit_unless_clear(report, fail_on, clusters)


def _exit_unless_clear(report: "Report", severity: "Severity", clusters: Sequence[Any]) -> None:
    from denyline.cli import gating
    from denyline.terminal import printing

    if found := gating.open_incidents(report, severity):
        printing.warn(f"--fail-on {severity}: {count(len(found), 'open incident')}.")
        raise typer.Exit(1)
    gating.require_logs(report, clusters)


def _report_on_files(
    paths: list[str], cluster: str | None, span: "Span", profile: str | None, region: str | None
) -> "Report":
    from denyline.cli.paths import local_files, total_size
    from denyline.terminal import printing
    from denyline_ingest.files.explaining import explain_files

    with local_files(paths, profile, region) as files, printing.progress("Reading", total_size(files)) as advance:
        return explain_files(files, cluster, span, advance)


def _show(report: "Report", *, as_json: bool) -> None:
    from denyline.terminal import printing
    from denyline.terminal.report import show_report

    if as_json:
        printing.as_json(report.model_dump(mode="json"))
    else:
        show_report(report)
