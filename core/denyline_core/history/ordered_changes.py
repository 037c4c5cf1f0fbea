"""Finding changes by their time, in a sequence that has the oldest first."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from datetime import datetime

from denyline_core.cluster.changes import Change
from denyline_core.common.times import Span


def last_before(changes: Sequence[Change], moment: datetime) -> Change | None:
    earlier = bisect_left(changes, moment, key=_time_of)
    return changes[earlier - 1] if earlier else None


def since(changes: Sequence[Change], moment: datetime) -> Sequence[Change]:
    """With those at that very moment."""
    return changes[bisect_left(changes, moment, key=_time_of) :]


def until(changes: Sequence[Change], moment: datetime) -> Sequence[Change]:
    """With those at that very moment."""
    return changes[: bisect_right(changes, moment, key=_time_of)]


def within(changes: Sequence[Change], span: Span) -> Sequence[Change]:
    first = bisect_left(changes, span.start, key=_time_of)
    end = bisect_right(changes, span.end, key=_time_of)
    return changes[first:end]


def _time_of(change: Change) -> datetime:
    return change.at
