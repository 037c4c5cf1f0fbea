"""Times on a page are in the zone that its reader chose: those that they type, and those inside sentences."""

import re
from collections.abc import Mapping
from datetime import UTC, datetime, tzinfo
from zoneinfo import ZoneInfo

from denyline_core.common.errors import BadInputError
from denyline_core.common.times import INSTANT, SECOND, Span, parse_span

_CLOCK = r"\d{4}-\d\d-\d\d[ ]\d\d:\d\d:\d\d"
PRINTED_TIME = re.compile(rf"{_CLOCK} (?:[A-Z][A-Za-z]{{1,3}}[TC]\b|MSK|WI[BA]|WITA|[+-]\d{{2,4}})")
_TO_THE_SECOND = re.compile(rf"{_CLOCK}(?: \S+)?")
# Text is escaped by now, so each `<` opens a tag of a template.
_VERBATIM_OR_STAMP = re.compile(
    rf"""
      <(?P<tag> pre | code | textarea | bdi )\b .*? </(?P=tag)>   # log text, commands, and what was pasted
    | <input\b [^>]* >                                            # what was typed
    | (?P<clock> {_CLOCK} ) [ ]UTC
    """,
    re.VERBOSE | re.DOTALL,
)


class BadPeriodError(BadInputError):
    """A page answers it with the form as it was filled in."""


def zone_in(query: Mapping[str, str]) -> ZoneInfo | None:
    try:
        return ZoneInfo(query["tz"])
    except (KeyError, ValueError, OSError):  # No time zone was chosen, or there is none of that name.
        return None


def parse_page_span(since: str, until: str, now: datetime, zone: tzinfo) -> Span:
    """Pages print no fractions, so an `until` as they print it takes in the whole of its second."""
    try:
        span = parse_span(since.strip(), until.strip(), now, zone)
    except BadInputError as error:
        raise BadPeriodError(str(error)) from None
    if _TO_THE_SECOND.fullmatch(until.strip()):
        return Span(span.start, span.end + SECOND - INSTANT)
    return span


def printed(moment: datetime, zone: tzinfo) -> str:
    return f"{moment.astimezone(zone):%Y-%m-%d %H:%M:%S %Z}"


def with_stamps_in(zone: tzinfo, html: str) -> str:
    """Summaries are written once for all readers, with their times in UTC."""
    if zone is UTC:
        return html

    def converted(found: re.Match[str]) -> str:
        if found["clock"] is None:
            return found[0]
        try:
            return printed(datetime.fromisoformat(found["clock"]).replace(tzinfo=UTC), zone)
        except (ValueError, OverflowError):  # A caller can choose a name that only looks like a time.
            return found[0]

    return _VERBATIM_OR_STAMP.sub(converted, html)
