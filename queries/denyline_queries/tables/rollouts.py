"""Stored rollouts: the upgrades and waves of new nodes that upkeep found."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import END, Span
from denyline_core.history.rollouts import Rollout
from denyline_queries.db.paging import FIRST_PAGE, Position
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import dirty

_SQL = SqlFile(__name__)


class ClusterRollout(NamedTuple):
    cluster: str
    rollout: Rollout


class _RolloutRow(NamedTuple):
    cluster: str
    id: str
    started: datetime
    ended: datetime
    status: str
    doc: str


def replace_since(db: Session, cluster: str, since: datetime, rollouts: Sequence[Rollout]) -> list[Rollout]:
    """Of the rollouts that started from `since` on, store these. Returns each version that came or went."""
    rows = [_row(cluster, rollout) for rollout in rollouts if rollout.started >= since]
    differing = {row.doc for row in rows} ^ set(db.column(_SQL["docs_since"], cluster=cluster, since=since))
    if differing:
        db.run(_SQL["delete_since"], cluster=cluster, since=since)
        db.insert("rollouts", rows)
    return [Rollout.model_validate_json(doc) for doc in differing]


def within(
    db: Session, clusters: Sequence[str], span: Span, limit: int, after: Position = FIRST_PAGE
) -> list[ClusterRollout]:
    """The rollouts that overlap the span, newest first."""
    return db.rows(
        _cluster_rollout,
        _SQL["within"],
        clusters=clusters,
        since=span.start,
        until=span.end,
        limit=limit,
        after_at=after.at,
        after_id=after.id,
    )


def with_id(db: Session, clusters: Sequence[str], rollout_id: str) -> ClusterRollout | None:
    return db.first(_cluster_rollout, _SQL["with_id"], clusters=clusters, id=rollout_id)


def earliest_start(db: Session, cluster: str, unfinished_at: datetime) -> datetime | None:
    """When the oldest rollout started that is still under way, or had not yet ended at this time."""
    started: datetime | None = db.scalar(_SQL["earliest_start"], cluster=cluster, unfinished_at=unfinished_at)
    return started


def review_if_under_way(db: Session, cluster: str, now: datetime) -> None:
    """Have upkeep look again while a rollout is under way: a node that never calls shows only as time passes."""
    if earliest_start(db, cluster, unfinished_at=END):
        dirty.mark_for_review(db, cluster, now)


def _row(cluster: str, rollout: Rollout) -> _RolloutRow:
    return _RolloutRow(cluster, rollout.id, rollout.started, rollout.ended, rollout.status, rollout.model_dump_json())


def _cluster_rollout(cluster: str, doc: str) -> ClusterRollout:
    return ClusterRollout(cluster, Rollout.model_validate_json(doc))
