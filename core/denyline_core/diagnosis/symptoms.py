"""What a tool printed is only a symptom where the logs or EKS's records hold the cause."""

from collections.abc import Sequence

from denyline_core.common.times import DAY, Span
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.reasons import Reason

_SYMPTOMS_OF_A_DENIAL = (
    Reason.CLIENT_UNAUTHORIZED,
    Reason.AWS_AUTH_ALREADY_EXISTS,
    Reason.CONSOLE_NO_ACCESS,
    Reason.NODEGROUP_ACCESS_DENIED,
)


def is_only_a_symptom(episode: Episode, logged: Sequence[Episode], context: Context) -> bool:
    """`logged` are episodes of the authenticator's denials and of 403s."""
    if episode.family != Family.TOOL:
        return False
    match episode.reason:
        case Reason.PRINTED_FORBIDDEN:
            refused = [other for other in logged if other.family == Family.FORBIDDEN]
            same_caller = [other for other in refused if episode.principal in (other.principal, other.username)]
            return _is_near_any(episode, same_caller)
        case Reason.ROLLOUT_FAILED:
            nodes = [other for other in logged if other.is_node]
            return any(rollout.problems for rollout in context.rollouts) or _is_near_any(episode, nodes)
    denied = [other for other in logged if other.family == Family.AUTHENTICATOR]
    return episode.reason in _SYMPTOMS_OF_A_DENIAL and _is_near_any(episode, denied)


def _is_near_any(episode: Episode, logged: Sequence[Episode]) -> bool:
    """The time of what a tool printed is often a guess."""
    around = Span(episode.first_seen - DAY, episode.last_seen + DAY)
    return any(not other.pulled or other.span.overlaps(around) for other in logged)
