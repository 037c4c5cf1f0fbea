"""Reading a file as blocks of bytes, and telling the routine lines of a block from the notable ones."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO, NamedTuple

import polars as pl

from denyline_ingest.files import decoding
from denyline_ingest.files.excerpts import routine_calls, routine_requests
from denyline_ingest.files.excerpts.line_parts import LINE
from denyline_ingest.parsers.common.records import frame_of_texts
from denyline_ingest.parsers.control_plane import prefixes, streams
from denyline_queries.db.values import storable

BLOCK_BYTES = 24 << 20
# A line that is no whole event with a time is read together with its neighbours, so this many stay on either side.
CONTEXT = 50
# With more such lines in that context, the parser might no longer take an excerpt for a log.
MAX_STRANGE = 10
# At either end of a block, for a strange line in the next.
EDGE = 2

# The reader of text gives these a meaning, and EKS writes none of them.
_CONTROL_CHARACTERS = (b"\t", b"\r", b"\x1b")


class NotAPlainLogError(Exception):
    """The file is to be read whole."""


class SortedBlock(NamedTuple):
    """Each row has the `start` and the `length` of its line in the block, in bytes."""

    routine: pl.DataFrame
    notable: pl.DataFrame


def read(raw: IO[bytes]) -> Iterator[bytes]:
    """Blocks of whole lines, the same each time."""
    parts: list[bytes | memoryview] = []
    size = 0
    for data in decoding.decompressed(raw, _give_up):
        size += len(data)
        if size < BLOCK_BYTES:
            parts.append(data)
            continue
        end = data.rfind(b"\n") + 1
        if not end:
            raise NotAPlainLogError
        yield _joined([*parts, memoryview(data)[:end]])
        parts = [data[end:]]
        size = 0
    if rest := _joined(parts):
        yield rest


def sort(block: bytes, stream: str | None, now: datetime) -> SortedBlock:
    places, lines = _lines_of(block, stream)
    has_own_time = pl.col("ts") <= pl.lit(storable(now))
    of_known_logs = lines.filter(streams.IS_UNKNOWN | streams.IS_AUTHENTICATOR | streams.IS_AUDIT).select("row", "line")
    calls = routine_calls.timed(of_known_logs).filter(has_own_time)
    events = routine_requests.whole(of_known_logs).filter(has_own_time)
    routine = pl.concat([routine_calls.among(calls), routine_requests.among(events)], how="diagonal")

    is_routine = _marked(lines, routine)
    is_mute = (lines["line"] == "") | _marked(lines, routine_requests.unanswered(events))
    whole_calls = calls.filter(~is_routine.gather(calls["row"])).filter(routine_calls.are_whole())
    is_strange = ~(is_routine | is_mute | _marked(lines, events) | _marked(lines, whole_calls))
    is_notable = ~(is_routine | is_mute) | _are_context(is_strange)

    routine = routine.filter(~is_notable.gather(routine["row"]))
    return SortedBlock(routine.hstack(places[routine["row"]]).drop("row"), places.filter(is_notable))


def lines_at(block: bytes, places: pl.DataFrame) -> bytes:
    return b"".join(block[start : start + length] for start, length in places.select("start", "length").iter_rows())


def _give_up(_notice: str) -> None:
    raise NotAPlainLogError


def _joined(parts: list[bytes | memoryview]) -> bytes:
    block = b"".join(parts)
    if b"\r" in block:
        return block.replace(b"\r\n", b"\n")
    return block


def _lines_of(block: bytes, stream: str | None) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Where each line is, and the line without what `aws logs tail` or an export put before it."""
    if any(character in block for character in _CONTROL_CHARACTERS):
        raise NotAPlainLogError
    try:
        lines = frame_of_texts(pl.read_lines(block).to_series().rechunk(), stream)
    except pl.exceptions.ComputeError:
        raise NotAPlainLogError from None  # It is not UTF-8.
    length = LINE.str.len_bytes() + 1
    places = lines.select(start=length.cum_sum() - length, length=length)
    return places, prefixes.strip(lines).with_row_index("row")


def _marked(lines: pl.DataFrame, some: pl.DataFrame) -> pl.Series:
    return pl.repeat(False, lines.height, eager=True).scatter(some["row"], True)


def _are_context(is_strange: pl.Series) -> pl.Series:
    strange_nearby = is_strange.cast(pl.Int32).rolling_sum(2 * CONTEXT + 1, center=True, min_samples=1)
    if (strange_nearby > MAX_STRANGE).any():
        raise NotAPlainLogError
    row = pl.int_range(len(is_strange), eager=True)
    return (strange_nearby > 0) | (row < EDGE) | (row >= len(is_strange) - EDGE)
