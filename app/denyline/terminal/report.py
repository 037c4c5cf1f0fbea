"""Prints the report: the worst incidents in full, the others in a line each, then latent faults, gaps and totals."""

from collections.abc import Sequence

from denyline.terminal.incident import show_incident
from denyline.terminal.printing import bullet, command, heading, say, verbatim
from denyline_core.cluster.site import shown_name
from denyline_core.common.words import count
from denyline_core.models.report import ClusterFault, Gap, Incident, Report, Totals, Undecided

MAX_IN_FULL = 5
MAX_IN_BRIEF = 40


def show_report(report: Report) -> None:
    if report.why_no_incident:
        say(report.why_no_incident, "bold")
    in_full = _worth_showing_in_full(report.incidents)
    for number, incident in enumerate(in_full):
        if number > 0:
            say()
            say("─" * 60, "dim")
        show_incident(incident)
    _show_in_brief([incident for incident in report.incidents if incident not in in_full])
    for number, undecided in enumerate(report.undecided):
        if number > 0 or report.incidents:
            say()
        _show_undecided(undecided)
    _show_latent_faults(_not_yet_shown(report.latent, in_full))
    show_gaps(report.gaps)
    if report.totals.has_logs:
        say()
        say(f"Read: {report.totals.in_words}.", "dim")


def show_gaps(gaps: Sequence[Gap]) -> None:
    if gaps:
        heading("What we could not see")
    clusters = {gap.cluster for gap in gaps if gap.cluster}
    for gap in gaps:
        if shown_name(gap.cluster) and len(clusters) > 1:
            bullet(f"{gap.cluster}: {gap.source}: {gap.summary}")
        else:
            bullet(f"{gap.source}: {gap.summary}")


def totals_line(totals: Totals) -> str:
    decisions = f"{count(totals.granted, 'grant')}, {count(totals.denied, 'denial')}"
    audit = f"{totals.audit_401:,} audit 401s and {totals.audit_403:,} audit 403s"
    return f"Read: {decisions}, {audit}; {count(totals.unparsed, 'line')} did not parse."


def _show_undecided(undecided: Undecided) -> None:
    say(f"No cause found in {undecided.file}", "bold yellow")
    if undecided.seen:
        verbatim(undecided.seen, "dim", indent="  ")
    say(undecided.summary)
    heading("What would decide")
    say(undecided.collect.summary, indent="  ")
    command(undecided.collect.command, indent=4)


def _worth_showing_in_full(incidents: Sequence[Incident]) -> Sequence[Incident]:
    """Noise gets only a line each, unless it is all there is."""
    serious = [incident for incident in incidents if incident.severity != "info"]
    return (serious or incidents)[:MAX_IN_FULL]


def _show_in_brief(incidents: Sequence[Incident]) -> None:
    if incidents:
        heading("Also seen")
    for incident in incidents[:MAX_IN_BRIEF]:
        bullet(f"{incident.summary} ({incident.cause}, {incident.status}, {incident.id})")
    if len(incidents) > MAX_IN_BRIEF:
        say(f"and {len(incidents) - MAX_IN_BRIEF:,} more, which --json has", indent="  ")


def _not_yet_shown(faults: Sequence[ClusterFault], shown: Sequence[Incident]) -> list[ClusterFault]:
    """An incident names the latent faults of its own principals."""
    named = set()
    for incident in shown:
        for fault in incident.latent:
            named |= {(fault.cause, principal.name) for principal in incident.principals}
    return [fault for fault in faults if (fault.cause, fault.principal) not in named]


def _show_latent_faults(faults: Sequence[ClusterFault]) -> None:
    if faults:
        heading("Latent faults")
    for fault in faults[:MAX_IN_BRIEF]:
        bullet(f"{fault.cluster}: {fault.summary}" if shown_name(fault.cluster) else fault.summary)
