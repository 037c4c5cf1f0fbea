"""Moments and spans of time, always in UTC, and how people type and read them."""

import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta, tzinfo
from typing import NamedTuple

from denyline_core.common.errors import BadInputError
from denyline_core.common.words import duration

BEGINNING = datetime(1970, 1, 1, tzinfo=UTC)
END = datetime(9000, 1, 1, tzinfo=UTC)
# The least by which two stored times differ.
INSTANT = timedelta(microseconds=1)
MICROSECOND = timedelta(microseconds=1)
SECOND = timedelta(seconds=1)
MINUTE = timedelta(minutes=1)
HOUR = timedelta(hours=1)
DAY = timedelta(days=1)

_UNITS = {"s": SECOND, "m": MINUTE, "h": HOUR, "d": DAY, "w": 7 * DAY}
_DURATION = re.compile(r"(?P<number>[0-9]{1,6})(?P<unit>[smhdw])")
# A shorter number could be a date, such as 20260818.
_EPOCH_MILLISECONDS = re.compile(r"0|[0-9]{11,14}")
# The plus of an offset arrives as a space when a URL was not encoded.
_SPACE_FOR_PLUS = re.compile(
    r"""
    (?<= :\d\d )        # the end of the time
    [ ]
    (?= \d\d:\d\d $ )   # the offset
    """,
    re.VERBOSE,
)
_ZONE_NAME = re.compile(r"(?P<time>.*\d) +(?P<name>[A-Z]{3,5})")


class Span(NamedTuple):
    """A stretch of time that includes both of its ends."""

    start: datetime = BEGINNING
    end: datetime = END

    def overlaps(self, other: "Span") -> bool:
        return self.start <= other.end and other.start <= self.end

    def holds(self, moment: datetime) -> bool:
        return self.start <= moment <= self.end

    @property
    def length(self) -> timedelta:
        return self.end - self.start

    def without(self, covered: Iterable["Span"]) -> list["Span"]:
        """The parts of this span that none of the others covers, oldest first."""
        holes = []
        reached = self.start
        for span in sorted(covered):
            hole_end = min(span.start, self.end)
            if reached < hole_end:
                holes.append(Span(reached, hole_end))
            reached = max(reached, span.end)
        if reached < self.end:
            holes.append(Span(reached, self.end))
        return holes


ALWAYS = Span()


def utc_now() -> datetime:
    return datetime.now(UTC)


def as_utc(moment: datetime) -> datetime:
    """A time without a zone is taken to be UTC, never the machine's own."""
    if moment.tzinfo is None:
        return moment.replace(tzinfo=UTC)
    return moment.astimezone(UTC)


def floor(moment: datetime, step: timedelta) -> datetime:
    return moment - (moment - BEGINNING) % step


def epoch_ms(moment: datetime) -> int:
    return (moment - BEGINNING) // timedelta(milliseconds=1)


def parse_duration(text: str) -> timedelta | None:
    """Read `90s`, `15m`, `6h`, `7d` or `2w`. None for anything else."""
    found = _DURATION.fullmatch(text.strip().lower())
    if found is None:
        return None
    return int(found["number"]) * _UNITS[found["unit"]]


def parse_moment(text: str, now: datetime, zone: tzinfo = UTC) -> datetime:
    """Read `6h`, `7d`, a date, RFC 3339, epoch milliseconds or a printed time. One that names no zone is in `zone`."""
    text = text.strip()
    try:
        moment = _read_moment(text, now, zone)
    except (ValueError, OverflowError):
        raise BadInputError(
            f"{text!r} is not a time. Use 6h, 7d, 2026-08-18, 2026-08-18T13:05:00Z or epoch milliseconds."
        ) from None
    return min(max(moment, BEGINNING), END)


def _read_moment(text: str, now: datetime, zone: tzinfo) -> datetime:
    ago = parse_duration(text)
    if ago is not None:
        return now - ago
    if _EPOCH_MILLISECONDS.fullmatch(text):
        return BEGINNING + timedelta(milliseconds=int(text))
    timestamp = _SPACE_FOR_PLUS.sub("+", text.upper())
    if named := _ZONE_NAME.fullmatch(timestamp):
        return _in_named_zone(datetime.fromisoformat(named["time"]), named["name"], zone)
    moment = datetime.fromisoformat(timestamp)
    return as_utc(moment.replace(tzinfo=moment.tzinfo or zone))


def _in_named_zone(clock: datetime, name: str, zone: tzinfo) -> datetime:
    """A name such as IST is shared by several zones, so only UTC and those of the reader's zone are known."""
    if name in ("UTC", "GMT"):
        return as_utc(clock)
    # When the clocks go back an hour comes twice, and the name says which is meant.
    for fold in (0, 1):
        moment = clock.replace(tzinfo=zone, fold=fold)
        if str(moment.tzname()).upper() == name:
            return as_utc(moment)
    raise BadInputError(
        f"{name} is not the name of {zone} time on that day. Leave it out, or give an offset such as +09:00."
    )


def parse_span(since: str | None, until: str | None, now: datetime, zone: tzinfo = UTC) -> Span:
    """A side that is not given is left open."""
    start = parse_moment(since, now, zone) if since else BEGINNING
    end = parse_moment(until, now, zone) if until else END
    if start > end:
        raise BadInputError(f"since ({stamp(start)}) is after until ({stamp(end)}).")
    return Span(start, end)


def stamp(moment: datetime) -> str:
    """The one way in which a time is written for people."""
    return f"{moment.astimezone(UTC):%Y-%m-%d %H:%M:%S} UTC"


def age(moment: datetime, now: datetime) -> str:
    """The one way in which an age is written for people."""
    if moment > now:
        return f"in {duration(moment - now)}"
    return f"{duration(now - moment)} ago"


def stamp_and_age(moment: datetime, now: datetime) -> str:
    return f"{stamp(moment)} ({age(moment, now)})"
