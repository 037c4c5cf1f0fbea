"""What preflight says of an upgrade, apart from whether its new nodes would be let in."""

from collections.abc import Iterator
from typing import NamedTuple

from denyline_core.cluster.facts import Nodegroup
from denyline_core.common.words import duration
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.models.preflight import Concern
from denyline_core.preflight import new_nodes
from denyline_core.preflight.needs import MAX_AGE
from denyline_core.preflight.rehearsal import Rehearsal
from denyline_core.preflight.upgrade_readiness import budget_in_words, health_in_words, pods_of, would_be_refused

_MAX_BUDGETS = 20


class Readiness(NamedTuple):
    findings: list[Concern]
    unknowns: list[Concern]


def check_readiness(rehearsal: Rehearsal) -> Readiness:
    readiness = Readiness([], [])
    upgrades = [launch for launch in new_nodes.launches(rehearsal) if launch.action == "upgrade"]
    groups = {group.name: group for group in rehearsal.view.nodegroups}
    for upgrade in upgrades:
        if group := groups.get(upgrade.name):
            _judge_health(group, readiness, is_remapped=new_nodes.changes_its_mapping(upgrade, rehearsal))
    if upgrades:
        readiness.findings.extend(_about_unseen_budgets(rehearsal))
        _judge_budgets(rehearsal, readiness)
    return readiness


def _judge_health(group: Nodegroup, readiness: Readiness, *, is_remapped: bool) -> None:
    if not group.problems:
        if group.status == "DEGRADED":
            readiness.unknowns.append(Concern(summary=f"{group.name} is DEGRADED, and EKS does not say why."))
        return
    may_be_the_repair = is_remapped and {problem.code for problem in group.problems} == {"AccessDenied"}
    if would_be_refused(group) and not may_be_the_repair:
        readiness.findings.append(Concern(summary=health_in_words(group), blocking=True))
    else:
        readiness.unknowns.append(Concern(summary=health_in_words(group)))


def _about_unseen_budgets(rehearsal: Rehearsal) -> Iterator[Concern]:
    view = rehearsal.view
    read = ClusterCommands(view.site).denyline_check("--read-cluster")
    if view.budgets_read_at is None:
        yield Concern(summary="Disruption budgets are not in view, so the drain was not judged.", command=read)
    elif view.now - view.budgets_read_at > MAX_AGE:
        age = duration(view.now - view.budgets_read_at)
        yield Concern(summary=f"What we know of disruption budgets is {age} old.", command=read)


def _judge_budgets(rehearsal: Rehearsal, readiness: Readiness) -> None:
    """Pods are never read, so it is unknown whether a budget has one on this group's nodes."""
    commands = ClusterCommands(rehearsal.view.site)
    tight_first = sorted(rehearsal.view.budgets, key=lambda budget: not budget.is_too_tight)
    unexcused = [budget for budget in tight_first if budget.title not in rehearsal.proposal.intended]
    for budget in unexcused[:_MAX_BUDGETS]:
        summary = f"{budget_in_words(budget)} It stops the drain if it has a pod on this group's nodes."
        concern = Concern(summary=summary, command=pods_of(budget, commands))
        # Unhealthy pods are mostly those of a deployment that is under way.
        (readiness.unknowns if budget.is_too_tight else readiness.findings).append(concern)
    if len(unexcused) > _MAX_BUDGETS:
        readiness.findings.append(Concern(summary=f"{len(unexcused) - _MAX_BUDGETS:,} more allow no disruption."))
