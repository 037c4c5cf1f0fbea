"""Finding the episodes that new events or new history can alter, and taking them out of the store.

A strand is the denials whose episodes are cut together, such as one principal's 403s for one request. Two temporary
tables last through one upkeep: `recut` has the days on which each strand is to be cut again, and `replaced` has the
outline of each episode that was taken out, from which its successors learn their incident.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import DAY, MINUTE, Span, floor
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.reasons import Reason
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import episodes
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.denials import LABELS
from denyline_queries.upkeep.bearings import Bearings
from denyline_queries.upkeep.denials import PAGE_EPISODES, Days
from denyline_queries.upkeep.rollups import SLICE_EVENTS

_SQL = SqlFile(__name__)
# A line can tell more about a denial that is this far from it.
_NEARBY = 3 * MINUTE


class Outdated(NamedTuple):
    to_cut_again: list[Days]
    # The rows of the episodes that keep their bounds and may get another cause, oldest first.
    to_diagnose_again: list[int]


def begin(db: Session) -> None:
    db.run(_SQL["create_recut"])
    db.run(_SQL["create_replaced"])


def find_outdated(db: Session, cluster: Cluster, bearings: Bearings, since: datetime) -> Outdated:
    """The episodes that are to be cut again are deleted. `since` is the first day that new history can bear on."""
    if cluster.dirty_since and cluster.dirty_until:
        _mark_strands_with_new_events(db, cluster.name, Span(cluster.dirty_since, cluster.dirty_until))
    changed = {"cluster": cluster.name, "owners": bearings.changed, "since": since, **LABELS}
    if bearings.changed:
        db.run(_SQL["mark_strands_across_cuts"], cuts=bearings.cuts, **changed)

    days = db.rows(Days, _SQL["days_to_cut_again"], cluster=cluster.name, events=SLICE_EVENTS)
    if days:
        first_day = days[0].start
        take_out(db, db.column(_SQL["row_ids_to_cut_again"], cluster=cluster.name, since=first_day, **LABELS))
    return Outdated(days, db.column(_SQL["row_ids_to_diagnose_again"], **changed) if bearings.changed else [])


def take_in_pages(db: Session, row_ids: Sequence[int]) -> Iterator[list[Episode]]:
    for start in range(0, len(row_ids), PAGE_EPISODES):
        page = row_ids[start : start + PAGE_EPISODES]
        taken = episodes.in_rows(db, page)
        take_out(db, page)
        yield taken


def take_out(db: Session, row_ids: Sequence[int]) -> None:
    if row_ids:
        db.run(_SQL["note_replaced"], row_ids=episodes.frame_of_row_ids(row_ids))
        episodes.delete(db, row_ids)


def keys_that_lose_or_gain(db: Session, cluster: str) -> set[str]:
    return set(db.column(_SQL["keys_that_lose_or_gain"], cluster=cluster))


def _mark_strands_with_new_events(db: Session, cluster: str, new_events: Span) -> None:
    db.run(
        _SQL["mark_strands_with_new_events"],
        cluster=cluster,
        since=new_events.start,
        until=new_events.end,
        nearby_since=new_events.start - _NEARBY,
        nearby_until=new_events.end + _NEARBY,
        first_day=floor(new_events.start - _NEARBY, DAY),
        name_lookup_reason=Reason.NODE_NAME_LOOKUP_FAILED,
        **LABELS,
    )
