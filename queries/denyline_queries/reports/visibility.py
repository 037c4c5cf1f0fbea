"""For which topics enough of a cluster is being read that finding nothing means that there is nothing."""

from collections.abc import Sequence
from enum import StrEnum
from typing import NamedTuple

from denyline_queries.db.session import Session
from denyline_queries.reports import state_in_view
from denyline_queries.reports.freshness import Freshness, SourceState
from denyline_queries.tables import sources
from denyline_queries.tables.clusters import Cluster


class Topic(StrEnum):
    """The values are labels of a metric, so never change one."""

    INCIDENTS = "incidents"
    ROLLOUTS = "rollouts"
    LATENT_FAULTS = "latent-faults"


_NEEDED_SOURCES = {
    Topic.INCIDENTS: {*sources.CONTROL_PLANE_LOGS},
    Topic.ROLLOUTS: {*sources.CONTROL_PLANE_LOGS, sources.EKS},
    # The audit log keeps aws-auth current, and the authenticator's log shows which roles nodes use.
    Topic.LATENT_FAULTS: {*sources.CONTROL_PLANE_LOGS, sources.EKS, sources.IAM},
}


class _CachedWholeness(NamedTuple):
    history_revision: int
    is_whole: bool


def visible_topics(db: Session, cluster: Cluster, its_sources: Sequence[Freshness]) -> set[Topic]:
    """Imported files say nothing of the present, so they make no topic visible."""
    current = {source.source for source in its_sources if source.state == SourceState.OK}
    topics = {topic for topic, needed in _NEEDED_SOURCES.items() if needed <= current}
    if Topic.LATENT_FAULTS in topics and not _state_is_whole(db, cluster):
        topics.remove(Topic.LATENT_FAULTS)
    return topics


def _state_is_whole(db: Session, cluster: Cluster) -> bool:
    cached = db.cache.get(cluster.name, _CachedWholeness)
    if cached and cached.history_revision == cluster.history_revision:
        return cached.is_whole

    is_whole = all(part.in_view == "all" for part in state_in_view.parts(db, [cluster]))
    db.cache.put(cluster.name, _CachedWholeness(cluster.history_revision, is_whole))
    return is_whole
