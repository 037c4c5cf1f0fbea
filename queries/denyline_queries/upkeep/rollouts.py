"""Finding a cluster's rollouts in its history and in the instances that called, and storing them."""

from datetime import datetime
from typing import NamedTuple

from denyline_core.access.names import NODE_MANAGER
from denyline_core.common.times import DAY, HOUR, Span, floor, utc_now
from denyline_core.history.drain_search import with_drains
from denyline_core.history.evictions import Eviction
from denyline_core.history.history import History
from denyline_core.history.rollout_search import find_rollouts
from denyline_core.history.rollouts import Instance, Rollout
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import minutes, rollouts, sources

_SQL = SqlFile(__name__)


class RebuiltRollouts(NamedTuple):
    # The stored rollouts that started from this time on were replaced.
    since: datetime
    # Every rollout that the history shows, older ones too.
    found: list[Rollout]
    # The versions that came or went.
    changed: list[Rollout]

    @property
    def recent(self) -> list[Rollout]:
        return [rollout for rollout in self.found if rollout.started >= self.since]


def rebuild_rollouts(db: Session, history: History, since: datetime, data: Span) -> RebuiltRollouts:
    """Work out again the rollouts that events from `since` can touch, which may have started earlier."""
    cluster = history.site.alias
    if started := rollouts.earliest_start(db, cluster, unfinished_at=since - HOUR):
        since = min(since, started)
    since = floor(since, DAY)

    instances = _instances_calling_since(db, cluster, since - DAY)
    watched = minutes.watched(db, cluster)
    found = [
        rollout
        for rollout in find_rollouts(history, instances, data, watched, utc_now())
        if not _is_old_news(rollout, data)
    ]
    audited = sources.coverage(db, [cluster])[cluster, sources.AUDIT]
    found = with_drains(found, _evictions_since(db, cluster, since - DAY), audited, now=data.end)
    return RebuiltRollouts(since, found, rollouts.replace_since(db, cluster, since, found))


def _instances_calling_since(db: Session, cluster: str, since: datetime) -> list[Instance]:
    return db.rows(Instance, _SQL["instances_calling_since"], cluster=cluster, since=since)


def _evictions_since(db: Session, cluster: str, since: datetime) -> list[Eviction]:
    return db.rows(Eviction, _SQL["evictions_since"], cluster=cluster, since=since, username=NODE_MANAGER)


def _is_old_news(rollout: Rollout, data: Span) -> bool:
    """A node group that was made without trouble before the data begins."""
    return rollout.kind == "creation" and not rollout.problems and rollout.ended < data.start
