"""From the episodes that share a cause and a trigger to one incident."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.cluster.changes import Change
from denyline_core.common.times import END, SECOND, Span
from denyline_core.diagnosis.blame import related
from denyline_core.diagnosis.cause import Trait
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.verdict import Verdict, diagnose
from denyline_core.fixes.plan import FixPlan
from denyline_core.fixes.tools import Writer
from denyline_core.history.change_report import describe
from denyline_core.history.history import History
from denyline_core.incidents.evidence import evidence_of
from denyline_core.incidents.fix import Outage, draw_up
from denyline_core.incidents.hurt_rollouts import hurt_rollouts
from denyline_core.incidents.sample import Sample, Tally
from denyline_core.incidents.severity import severity_of
from denyline_core.incidents.status import status_of, time_resolved
from denyline_core.incidents.summary import summarize
from denyline_core.models.report import Confidence, Incident, LatentFault, Principal

# An outage must not make the report unreadable. Counts stay whole.
MAX_PRINCIPALS = 200
MAX_SESSIONS = 100
# One write mends them all where a fix is edits. Advice in words is repeated for each principal.
MAX_FIXED_PRINCIPALS = 10


class Assembled(NamedTuple):
    incident: Incident
    # The checked edits behind its fix, from which the fix can be written as code.
    plan: FixPlan | None
    # The tool whose next run could undo the fix, and the format to offer first.
    writer: Writer | None


def assemble(
    incident_id: str, sample: Sample, context: Context, recoveries: Mapping[str, datetime], now: datetime
) -> Assembled:
    """`recoveries` holds, for each principal that is let in again, when that first happened."""
    history, tally = context.history, sample.tally
    episodes = sorted(sample.episodes, key=lambda episode: (episode.last_seen, episode.signal))
    denied = [episode for episode in episodes if episode.denials] or episodes
    leading = _latest_of_each_principal(denied)
    verdicts = _verdicts_on(leading, context)
    lead = verdicts[0]
    last_seen = denied[-1].last_seen
    resolved_at = time_resolved(lead, [episode.principal for episode in leading], recoveries)
    repair = _named_repair(lead, resolved_at)
    rollouts = hurt_rollouts(context.rollouts, episodes, lead.cause, _time_in_force(lead, resolved_at))
    principals = _principals(denied, tally)
    is_over = resolved_at is not None
    outage = Outage(
        verdicts, denied, rollouts, is_resolved=is_over, incident_id=incident_id, other_requests=tally.other_requests
    )
    fix = draw_up(outage, context)
    incident = Incident(
        id=incident_id,
        cluster=history.site.alias,
        cause=lead.cause.id,
        title=lead.cause.title,
        confidence=_confidence(lead),
        severity=severity_of(lead, episodes, len(principals)),
        status=status_of(lead, last_seen, resolved_at, now),
        first_seen=min(episode.first_seen for episode in denied),
        last_seen=last_seen,
        resolved_at=resolved_at,
        denials=tally.all_denials,
        summary=summarize(leading, Sample(denied, tally), rollouts, lead.finding.because, is_over=is_over),
        principals=principals[:MAX_PRINCIPALS],
        trigger=describe(lead.trigger, history) if lead.trigger else None,
        resolved_by=describe(repair, history) if repair else None,
        related_changes=[describe(change, history) for change in _related_changes(verdicts, history)],
        latent=_latent_faults(verdicts),
        rollouts=[rollout.tie() for rollout in rollouts],
        fix=fix.steps,
        evidence=evidence_of(episodes, rollouts),
        time_unknown=all(episode.time_unknown for episode in denied),
    )
    return Assembled(incident, fix.plan, fix.writer)


def _verdicts_on(leading: Sequence[Episode], context: Context) -> list[Verdict]:
    lead = diagnose(leading[0], context)
    most = MAX_PRINCIPALS if lead.finding.remedies else MAX_FIXED_PRINCIPALS
    return [lead, *(diagnose(episode, context) for episode in leading[1:most])]


def _latest_of_each_principal(episodes: Sequence[Episode]) -> list[Episode]:
    """Nodes lead, since they are what pages."""
    latest = {episode.principal: episode for episode in episodes}
    return sorted(latest.values(), key=lambda episode: (not episode.is_node, episode.principal))


def _confidence(lead: Verdict) -> Confidence:
    blame = lead.finding.blame
    if blame and not blame.certain:
        return "likely"
    return lead.finding.confidence


def _named_repair(lead: Verdict, resolved_at: datetime | None) -> Change | None:
    """A change that was only inferred, or that came after the recovery, is not named."""
    repair = lead.repair
    if repair is None or not repair.id:
        return None
    if resolved_at and repair.at > resolved_at + SECOND:
        return None
    return repair


def _time_in_force(lead: Verdict, resolved_at: datetime | None) -> Span | None:
    if lead.trigger is None:
        return None
    if lead.repair:
        return Span(lead.trigger.at, lead.repair.at)
    return Span(lead.trigger.at, resolved_at or END)


def _principals(episodes: Sequence[Episode], tally: Tally) -> list[Principal]:
    """The most denied first."""
    principals = [_principal(name, tally) for name in {episode.principal for episode in episodes} if name]
    return sorted(principals, key=lambda principal: (-principal.denials, principal.name))


def _principal(name: str, tally: Tally) -> Principal:
    sessions = sorted(tally.sessions[name])
    shown = sessions[:MAX_SESSIONS]
    return Principal(name=name, denials=tally.denials[name], sessions=shown, session_count=len(sessions))


def _related_changes(verdicts: Sequence[Verdict], history: History) -> list[Change]:
    trigger = verdicts[0].trigger
    by_id = {}
    for verdict in verdicts:
        for change in (*verdict.finding.related, *_changes_around(verdict, history)):
            if change.id and change != trigger:
                by_id[change.id] = change
    return sorted(by_id.values(), key=lambda change: change.at)


def _changes_around(verdict: Verdict, history: History) -> list[Change]:
    if verdict.trigger:
        return related.leading_to(verdict.trigger, verdict.episode, history)
    if verdict.cause.has(Trait.SHOWS_REFUSED_WRITES):
        return related.refused_writes(verdict.episode, history)
    return []


def _latent_faults(verdicts: Sequence[Verdict]) -> list[LatentFault]:
    by_summary = {fault.summary: fault for verdict in verdicts for fault in verdict.finding.latent}
    return list(by_summary.values())
