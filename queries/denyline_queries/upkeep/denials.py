"""Cutting the denials of some days into episodes.

SQL first finds where each episode starts and ends, and numbers it in the temporary table `bounds`. Further
statements each add one kind of detail to those numbers. The episodes are then read in pages, however many there are.
"""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from denyline_core.common.times import Span
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import split_groups
from denyline_queries.tables.denials import denial_query, denials_of

_SQL = SqlFile(__name__)
_MAX_SESSIONS = 5000

# Upkeep holds about this many episodes at a time.
PAGE_EPISODES = 5000


class Days(NamedTuple):
    """Whole days, and the families that have a strand to cut on them."""

    start: datetime
    end: datetime
    families: Sequence[Family]


class _Extent(NamedTuple):
    episodes: int
    first_seen: datetime
    last_seen: datetime
    has_nameless: bool


class _CallerHints(NamedTuple):
    number: int
    hints: Sequence[str]


def cut_into_episodes(db: Session, cluster: str, days: Days, cuts: pl.DataFrame) -> Iterator[list[Episode]]:
    """The episodes of the strands in `recut`, in pages, oldest first. None runs across one of its owner's `cuts`."""
    denials = denials_of(days.families)
    query = denial_query(db, cluster, Span(days.start, days.end))
    db.run(_SQL["create_bounds"].over(denials), cuts=cuts, **query)
    extent = db.one(_Extent, _SQL["extent"])
    if not extent.episodes:
        return

    query |= {"first_denial": extent.first_seen, "last_denial": extent.last_seen}
    db.run(_SQL["create_end_lines"].over(denials), **query)
    db.run(_SQL["create_denied_sessions"].over(denials), **query)
    if Family.AUTHENTICATOR in days.families:
        db.run(_SQL["add_paired_sessions"], **query | {"since": extent.first_seen, "until": extent.last_seen})
    db.run(_SQL["create_last_successes"], **query)
    hints = {}
    if extent.has_nameless:
        hints = dict(db.rows(_CallerHints, _SQL["caller_hints"].over(denials), **query))

    def episode(number: int, **columns: Any) -> Episode:
        return _episode(hints=tuple(hints.get(number, ())), **columns)

    for first in range(1, extent.episodes + 1, PAGE_EPISODES):
        yield db.rows(episode, _SQL["page"], first=first, last=first + PAGE_EPISODES - 1, most_sessions=_MAX_SESSIONS)


def _episode(family: str, groups: str, success_groups: str, sessions: Sequence[str], **as_they_are: Any) -> Episode:
    return Episode(
        family=Family(family),
        groups=split_groups(groups),
        success_groups=split_groups(success_groups),
        sessions=tuple(sessions),
        **as_they_are,
    )
