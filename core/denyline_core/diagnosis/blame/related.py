"""What led up to a trigger, or was tried and refused, in the hour before."""

from denyline_core.access.names import EKS_PREFIX
from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import Nodegroup
from denyline_core.common import arn
from denyline_core.common.times import HOUR, Span
from denyline_core.diagnosis.episodes import Episode
from denyline_core.history.history import History

MAX_SHOWN = 5


def refused_writes(episode: Episode, history: History) -> list[Change]:
    """Attempts to map the principal, such as Terraform's 409 on aws-auth."""
    window = Span(episode.denied_since - HOUR, episode.denied_since)
    attempts = history.refused_in(window)
    return [change for change in attempts if _could_have_mapped(change, episode.principal)][-MAX_SHOWN:]


def leading_to(trigger: Change, episode: Episode, history: History) -> list[Change]:
    """The changes that made a controller rewrite aws-auth."""
    if trigger.kind != "aws-auth":
        return []
    return [*history.merged_into(trigger)[-MAX_SHOWN:], *_deleted_nodegroups(trigger, episode, history)]


def _could_have_mapped(change: Change, principal: str) -> bool:
    return change.kind == "aws-auth" or arn.identity(change.target) == arn.identity(principal)


def _deleted_nodegroups(trigger: Change, episode: Episode, history: History) -> list[Change]:
    """EKS drops a role from aws-auth with the last managed group that uses it."""
    roles = {group.name: group.role for group in history.latest(Nodegroup)}
    window = Span(trigger.at - HOUR, trigger.at)

    def took_the_row(deletion: Change) -> bool:
        if role := deletion.role or roles.get(deletion.target):
            return arn.identity(role) == arn.identity(episode.principal)
        return trigger.actor.startswith(EKS_PREFIX)

    deletions = [change for change in history.find("nodegroup") if change.action == "delete"]
    return [change for change in deletions if window.holds(change.at) and took_the_row(change)]
