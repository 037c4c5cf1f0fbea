"""Latent faults: what is wrong in a cluster's access, and has locked nobody out yet."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import MINUTE, floor
from denyline_core.models.report import ClusterFault
from denyline_core.preflight.latent import find_latent
from denyline_queries.db.session import Session
from denyline_queries.reports import usage
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.history import load as load_history

RECHECK_EVERY = 10 * MINUTE


class _CheckConditions(NamedTuple):
    """How things stood when the faults were looked for."""

    history_revision: int
    upkeep_is_done: bool
    period: datetime

    def still_hold(self, now: "_CheckConditions") -> bool:
        """Faults that were looked for in the middle of a poll are looked for again after it."""
        is_as_complete = self.upkeep_is_done or not now.upkeep_is_done
        return is_as_complete and (self.history_revision, self.period) == (now.history_revision, now.period)


class _CachedFaults(NamedTuple):
    conditions: _CheckConditions
    faults: Sequence[ClusterFault]


def faults(db: Session, clusters: Sequence[Cluster], now: datetime) -> list[ClusterFault]:
    return [fault for cluster in clusters for fault in _faults_of(db, cluster, now)]


def _faults_of(db: Session, cluster: Cluster, now: datetime) -> Sequence[ClusterFault]:
    conditions = _CheckConditions(
        history_revision=cluster.history_revision,
        upkeep_is_done=cluster.dirty_since is None,
        period=floor(now, RECHECK_EVERY),
    )
    cached = db.cache.get(cluster.name, _CachedFaults)
    if cached and cached.conditions.still_hold(conditions):
        return cached.faults

    history = load_history(db, cluster)
    found = find_latent(history, usage.uses(db, history), usage.existing_nodegroups(history))
    db.cache.put(cluster.name, _CachedFaults(conditions, found))
    return found
