from collections.abc import Sequence
from dataclasses import replace

from denyline_core.access import names
from denyline_core.access.allowances import Allowance
from denyline_core.access.permissions import Answer, Decision
from denyline_core.access.requests import Request
from denyline_core.common import arn
from denyline_core.common.times import stamp
from denyline_core.common.words import listing
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.forbidden import granting
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes.steps import check

_MAX_ALLOWANCES = 3


@cause("no-permission", "No permission", Trait.ROUTINE, Trait.IGNORES_EKS_USERS)
def no_permission(case: ForbiddenCase) -> Finding | None:
    """The request is forbidden, and nothing shows that it was ever allowed.

    This is common, and often goes on for a long time. The incident lists the caller's permissions, and the fix is the
    smallest grant that allows the request. A 403 from admission control or a quota never gets this cause. Refusals of
    EKS's own `eks:` users are counted, but make no incident.
    """
    if case.refused_by_admission:
        return None
    request = case.episode.request
    decision = case.permissions.decide(request)
    if decision.answer is Answer.YES:
        because = f"By what is in view, it may now {request}: it has {decision.through[0]}."
        return Finding(because, [check("See whether it still fails.", granting.can_i(case))], confidence="likely")
    return granting.grant(case).finding(f"{_what_worked(case.episode)} {_what_it_has(case, decision)}")


def _what_worked(episode: Episode) -> str:
    if episode.success_at is None:
        return f"Nothing in view ever allowed it to {episode.kind_of_request}."
    worked = f"It could {episode.kind_of_request} at {stamp(episode.success_at)}"
    if episode.success_username not in ("", episode.username):
        return f"{worked}, but as {episode.success_username} and not as {episode.username}."
    if episode.name:
        return f"{worked}, but perhaps never the one named {episode.name}."
    return f"{worked}, but the log does not say what allowed that."


def _what_it_has(case: ForbiddenCase, decision: Decision) -> str:
    episode, own = case.episode, case.permissions.own
    if episode.username.startswith(names.NODE_PREFIX) and names.NODES in episode.groups:
        return "A node may reach only what its own pods need."
    if elsewhere := [allowance for allowance in own if _allows_it_elsewhere(allowance, episode.request)]:
        place = f"in {episode.namespace}" if episode.namespace else "for the whole cluster"
        return f"It has {_joined(elsewhere)}, but this request is {place}."

    doubts = decision.missing or case.permissions.doubts
    if own and doubts:
        return f"It has {_joined(own)}. {doubts[0]}, so it may have more."
    if own:
        return f"It has only {_joined(own)}."
    if doubts:
        return f"{doubts[0]}, so what {_identity(episode)} may do is unknown."
    if arn.parse(episode.principal).resource:
        return f"It has no access policy, and no role is bound to {_identity(episode, joiner='or')}."
    return f"No role is bound to {_identity(episode, joiner='or')}."


def _identity(episode: Episode, joiner: str = "and") -> str:
    """What a binding could name. The groups that Kubernetes gives everyone of a kind say nothing."""
    user = "it" if episode.username == episode.principal else f"the user {episode.username}"
    groups = [group for group in episode.groups if not group.startswith("system:")]
    if not groups:
        return user
    noun = "group" if len(groups) == 1 else "groups"
    return f"{user} {joiner} its {noun} {listing(groups)}"


def _allows_it_elsewhere(allowance: Allowance, request: Request) -> bool:
    if request.is_for_url or not allowance.namespaces:
        return False
    return replace(allowance, namespaces=()).could_allow(request)


def _joined(allowances: Sequence[Allowance]) -> str:
    shown = [_described(allowance) for allowance in allowances[:_MAX_ALLOWANCES]]
    if len(allowances) > _MAX_ALLOWANCES:
        shown.append(f"{len(allowances) - _MAX_ALLOWANCES:,} more")
    return listing(shown, most=len(shown))


def _described(allowance: Allowance) -> str:
    return f"{replace(allowance, through='')} (through {allowance.through})"
