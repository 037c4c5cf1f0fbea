"""Episodes without a denial, of an aws-auth that broke unnoticed or a node role that EKS calls unmapped."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime

from denyline_core.cluster.facts import Nodegroup
from denyline_core.common import arn
from denyline_core.common.times import BEGINNING
from denyline_core.diagnosis.causes.tools.nodegroup_access_denied import HEALTH_ISSUE
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.reasons import Reason
from denyline_core.history.history import History
from denyline_core.history.rollouts import Rollout


def broken_aws_auth(history: History, rollouts: Sequence[Rollout], now: datetime) -> Iterator[Episode]:
    """One for each write that broke aws-auth, and for each rollout that EKS refused because of it."""
    for version in history.versions():
        if not (version.after and version.after.broken):
            continue
        was_broken = version.before is not None and bool(version.before.broken)
        is_ignored = history.state_at(version.change.at).mode == "API"
        if was_broken or is_ignored:
            continue
        # An imported copy has no time of its own.
        at = now if version.change.at == BEGINNING else version.change.at
        yield _about_aws_auth(Reason.AWS_AUTH_INVALID, at, f"aws-auth {version.after.broken[0]}")
    for rollout in rollouts:
        if rollout.blocked_by_aws_auth:
            said = f"{rollout.nodegroup}: {rollout.problems[0].message}"
            yield _about_aws_auth(Reason.AWS_AUTH_BLOCKS_NODEGROUP, rollout.started, said)


def nodegroups_without_access(history: History, now: datetime) -> list[Episode]:
    """One for each group whose health says that its role is not mapped."""
    episodes = []
    for group in history.latest(Nodegroup):
        if issue := next((problem for problem in group.problems if HEALTH_ISSUE.search(problem.message)), None):
            episode = _about_aws_auth(Reason.NODEGROUP_ACCESS_DENIED, now, f"{group.name}: {issue.message}")
            episodes.append(replace(episode, principal=arn.canonical(group.role), role=group.role, name=group.name))
    return episodes


def with_unexplained_health(
    inferred: Sequence[Episode], unhealthy: Sequence[Episode], denied: Sequence[Episode]
) -> list[Episode]:
    """A group's health counts unless a broken aws-auth or an episode of its role says more.

    It then also answers for a rollout that failed with that very issue.
    """
    others = [episode for episode in inferred if not _only_quotes_the_health(episode)]
    if any(episode.family == Family.AWS_AUTH for episode in others):
        return list(inferred)
    known = {arn.identity(episode.principal) for episode in (*denied, *others)}
    unexplained = [episode for episode in unhealthy if arn.identity(episode.role) not in known]
    return [*others, *unexplained] if unexplained else list(inferred)


def _only_quotes_the_health(episode: Episode) -> bool:
    return episode.reason == Reason.ROLLOUT_FAILED and HEALTH_ISSUE.search(episode.last_line) is not None


def _about_aws_auth(reason: Reason, at: datetime, message: str) -> Episode:
    return Episode(Family.AWS_AUTH, reason, at, at, message=message, last_line=message, pulled=True)
