"""Prints one incident as a colleague would tell it: the verdict, then who, the change, the fix and the evidence."""

from denyline.terminal.fix import show_steps
from denyline.terminal.printing import diff, heading, say, verbatim
from denyline_core.cluster.site import shown_name
from denyline_core.common.times import stamp
from denyline_core.common.words import clip, count, listing
from denyline_core.models.report import ChangeReport, Incident, Principal

MAX_PRINCIPALS = 20
MAX_SESSIONS = 4
MAX_DIFF_LINES = 30
MAX_EVIDENCE = 4
MAX_EVIDENCE_LENGTH = 400
_STYLES = {"critical": "bold red", "warning": "bold yellow", "info": "bold"}


def show_incident(incident: Incident) -> None:
    _show_verdict(incident)
    _show_principals(incident)
    _show_changes(incident)
    _show_latent_faults(incident)
    _show_rollouts(incident)
    _show_fix(incident)
    _show_evidence(incident)


def _show_verdict(incident: Incident) -> None:
    state = f"resolved {stamp(incident.resolved_at)}" if incident.resolved_at else incident.status
    if incident.time_unknown and not incident.resolved_at:
        state = "time unknown"
    where = f" on {incident.cluster}" if shown_name(incident.cluster) else ""
    say(f"{incident.severity.upper()}: {incident.title}{where} ({state})", _STYLES[incident.severity])
    say(incident.summary)
    say(f"{incident.cause}, confidence {incident.confidence}, incident {incident.id}", "dim")


def _show_principals(incident: Incident) -> None:
    if incident.principals:
        heading("Who")
    for principal in incident.principals[:MAX_PRINCIPALS]:
        line = principal.name
        if principal.denials:
            line += f": {count(principal.denials, incident.failure)}"
        if sessions := _sessions(principal):
            line += f", as {sessions}"
        say(line, indent="  ")


def _sessions(principal: Principal) -> str:
    names = list(principal.sessions[:MAX_SESSIONS])
    if others := principal.session_count - len(names):
        names.append(f"{others:,} more")
    return listing(names, most=len(names))


def _show_changes(incident: Incident) -> None:
    if incident.trigger or incident.related_changes or incident.resolved_by:
        heading("The change")
    if incident.trigger:
        _show_change(incident.trigger)
    for change in incident.related_changes:
        _show_change(change, prefix="Related: ")
    if incident.resolved_by:
        _show_change(incident.resolved_by, prefix="Repaired: ")


def _show_change(change: ChangeReport, prefix: str = "") -> None:
    line = f"{prefix}{change.summary} at {stamp(change.at)}"
    if change.user_agent:
        line += f", with {change.user_agent}"
    say(line, indent="  ")
    first_lines = change.diff.split("\n")[:MAX_DIFF_LINES]
    diff("\n".join(first_lines), indent="    ")


def _show_latent_faults(incident: Incident) -> None:
    if incident.latent:
        heading("Why it hurt")
    for fault in incident.latent:
        say(fault.summary, indent="  ")


def _show_rollouts(incident: Incident) -> None:
    if incident.rollouts:
        heading("Rollouts it hurt")
    for rollout in incident.rollouts:
        say(f"{rollout.title}, from {stamp(rollout.started)}: {rollout.status} ({rollout.id})", indent="  ")


def _show_fix(incident: Incident) -> None:
    if incident.resolved_at:
        heading("The fix (it is resolved: check each step against what was done)")
    else:
        heading("The fix")
    show_steps(incident.fix)


def _show_evidence(incident: Incident) -> None:
    heading("Evidence")
    for evidence in incident.evidence[:MAX_EVIDENCE]:
        one_line = clip(evidence.text, MAX_EVIDENCE_LENGTH).replace("\n", " ")
        verbatim(one_line, "dim", indent="  ")
