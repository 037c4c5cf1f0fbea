"""Decoding many events of `aws logs filter-log-events` at once, which is several times faster than one by one.

A run is a stretch of text with nothing but whole, ordinary events in it. Whatever is odd in any way is in no run, and
is left to be read value by value.
"""

import re
from collections.abc import Iterator
from typing import Annotated, NamedTuple, NotRequired

import polars as pl
from pydantic import ConfigDict, Field, TypeAdapter, with_config
from pydantic_core import from_json
from typing_extensions import TypedDict

from denyline_core.common.times import as_utc, epoch_ms
from denyline_ingest.parsers.common.records import frame_of_events
from denyline_ingest.parsers.common.timestamps import EARLIEST, LATEST

# In characters. A shorter run costs more than it saves.
MIN_RUN = 16 << 10

_PAGE_START = '"events"'
_BETWEEN_EVENTS = re.compile(r'\}\s{0,99},\s{0,99}\{\s{0,99}"(?:logStreamName|timestamp|eventId)"')

_Text = Annotated[str, Field(min_length=1)]


@with_config(ConfigDict(strict=True, extra="forbid"))
class _Event(TypedDict):
    message: _Text
    timestamp: Annotated[int, Field(ge=epoch_ms(as_utc(EARLIEST)), lt=epoch_ms(as_utc(LATEST)))]
    # `get-log-events` gives neither of these two.
    logStreamName: NotRequired[_Text]
    eventId: NotRequired[_Text]
    ingestionTime: NotRequired[int]


_EVENTS = TypeAdapter(list[_Event], config=ConfigDict(defer_build=True))


class EventRun(NamedTuple):
    """It starts after one closing brace and ends after another, so a list is still whole without it."""

    start: int
    end: int
    lines: pl.DataFrame


def find(text: str) -> Iterator[EventRun]:
    """The runs in any part of a file. Only the caller can tell whether they are items of a list that it reads."""
    position = 0
    while first := _BETWEEN_EVENTS.search(text, position):
        position = _end_of_page(text, first.start())
        start = first.start() + 1
        end = text.rfind(first[0], start, position) + 1
        if end - start < MIN_RUN:
            continue
        if (lines := _decode(text[text.index("{", start) : end])) is not None:
            yield EventRun(start, end, lines)


def _end_of_page(text: str, start: int) -> int:
    next_page = text.find(_PAGE_START, start)
    return len(text) if next_page < 0 else next_page


def _decode(items: str) -> pl.DataFrame | None:
    try:
        events = _EVENTS.validate_python(from_json(f"[{items}]", cache_strings="keys"))
    except ValueError:
        return None
    return frame_of_events(events)
