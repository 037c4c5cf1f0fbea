"""Preflight's answer to a proposed change: pass, blocked or cannot tell. It never passes what it has not judged."""

from collections.abc import Iterable, Sequence
from datetime import datetime

from denyline_core.common import arn
from denyline_core.common.times import stamp
from denyline_core.common.words import count, listing
from denyline_core.models.preflight import Affected, Concern, Outcome, Preflight
from denyline_core.preflight.concerns import find_concerns
from denyline_core.preflight.impact import Impact, find_impact
from denyline_core.preflight.needs import check_needs
from denyline_core.preflight.proposal import Proposal
from denyline_core.preflight.rehearsal import rehearse
from denyline_core.preflight.upgrades import check_readiness
from denyline_core.preflight.view import ClusterView


def preflight(proposal: Proposal, view: ClusterView) -> Preflight:
    rehearsal = rehearse(proposal, view)
    impact = find_impact(rehearsal)
    readiness = check_readiness(rehearsal)
    concerns = _distinct([*find_concerns(rehearsal), *readiness.findings])
    needs = check_needs(rehearsal, impact.weighed)
    unknowns = _distinct([*proposal.unknowns, *needs.unmet, *impact.unknowns, *readiness.unknowns])
    outcome, reason = _decide(proposal, impact, concerns, unknowns)
    return Preflight(
        cluster=view.site.alias,
        verdict=outcome,
        summary=f"{reason} {_how_far_back(view.use_known_since)}",
        locked_out=impact.locked_out,
        changed=impact.changed,
        findings=concerns,
        cannot_tell=unknowns,
        known_since=view.use_known_since,
        judged=proposal.judged,
        state=needs.ages,
    )


def _decide(
    proposal: Proposal, impact: Impact, concerns: Sequence[Concern], unknowns: Sequence[Concern]
) -> tuple[Outcome, str]:
    """Harm that is in view blocks the change, whatever else is out of view."""
    if impact.locked_out:
        return "blocked", f"This would lock out {_names_of(impact.locked_out)}."
    for concern in concerns:
        if concern.blocking:
            return "blocked", concern.summary
    if unknowns:
        return "cannot-tell", unknowns[0].summary
    if not proposal.judged and concerns:
        return "pass", "Nothing that was read changes who has access, but see the findings."
    if not proposal.judged:
        return "pass", "Nothing in it bears on access to this cluster."
    sentences = ["Nobody is locked out."]
    if impact.changed:
        sentences.append(f"{count(len(impact.changed), 'principal')} would change.")
    if admins := [affected for affected in impact.changed if affected.gains_admin]:
        sentences.append(f"{_names_of(admins)} would become admin.")
    return "pass", " ".join(sentences)


def _names_of(affected: Sequence[Affected]) -> str:
    return listing(arn.short_names(item.name for item in affected))


def _distinct(concerns: Iterable[Concern]) -> list[Concern]:
    return list(dict.fromkeys(concerns))


def _how_far_back(since: datetime | None) -> str:
    if since is None:
        return "No use of this cluster is known."
    return f"Use is known back to {stamp(since)}."
