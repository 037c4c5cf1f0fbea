"""Reading a file as blocks of bytes, and telling the routine lines of a block from the notable ones."""

from collections.abc import Iterator
from datetime import datetime
from typing import IO, NamedTuple

import polars as pl

from denyline_ingest.files import decoding, decompressing
from denyline_ingest.files.excerpts import routine_calls, routine_requests
from denyline_ingest.files.excerpts.line_parts import LINE
from denyline_ingest.parsers.common.records import frame_of_texts
from denyline_ingest.parsers.control_plane import prefixes, streams

BLOCK_BYTES = 24 << 20
# A line is strange unless it is a whole event with a time. The parser reads a strange line together with its
# neighbours, so this many stay on either side of it.
CONTEXT = 50
# With more strange lines than this among those neighbours, the parser might not take the excerpt for a log.
MAX_STRANGE = 10
# So many lines stay at either end of a block, since the block beside it may have a strange line there.
EDGE = 2

# The reader of text gives these a meaning, and EKS writes none of them.
_CONTROL_CHARACTERS = (b"\t", b"\r", b"\x1b")
_ROUTINE = pl.Schema(
    {"row": pl.UInt32(), "ts": pl.Datetime("us"), "is_grant": pl.Boolean()}
    | dict.fromkeys(("principal", "resource", "variant", "text"), pl.UInt64())
)


class NotAPlainLogError(Exception):
    """The file is to be read whole."""


class ClassifiedBlock(NamedTuple):
    """Each row has the `start` and the `length` of its line in the block, in bytes."""

    routine: pl.DataFrame
    notable: pl.DataFrame


def read(raw: IO[bytes], block_bytes: int) -> Iterator[bytes]:
    """Blocks of whole lines, the same each time."""
    is_compressed = decompressing.opened(raw) is not raw
    raw.seek(0)
    for block in _decompressed_blocks(raw, block_bytes) if is_compressed else _stored_blocks(raw, block_bytes):
        yield block.replace(b"\r\n", b"\n") if b"\r" in block else block


def classify(block: bytes, stream: str | None, now: datetime) -> ClassifiedBlock:
    places, lines = _lines_of(block, stream)
    text = lines["line"]
    is_of_known_log = lines.select(streams.IS_UNKNOWN | streams.IS_AUTHENTICATOR | streams.IS_AUDIT).to_series()
    routine = pl.DataFrame(schema=_ROUTINE)
    is_passed_over = text == ""
    is_other_event = pl.repeat(False, len(text), eager=True)
    for log in (routine_calls, routine_requests):
        of_log = lines.select("row", "line").filter(is_of_known_log & text.str.starts_with(log.START))
        if of_log.height:
            found = log.classify(of_log, now)
            routine = pl.concat([routine, found.routine], how="diagonal")
            is_passed_over |= _marked(lines, found.passed_over)
            is_other_event |= _marked(lines, found.other_events)

    may_be_left_out = is_passed_over | _marked(lines, routine["row"])
    is_notable = ~may_be_left_out | _are_context(is_strange=~(may_be_left_out | is_other_event))
    routine = routine.filter(~is_notable.gather(routine["row"]))
    return ClassifiedBlock(routine.hstack(places[routine["row"]]).drop("row"), places.filter(is_notable))


def lines_at(block: bytes, places: pl.DataFrame) -> bytes:
    return b"".join(block[start : start + length] for start, length in places.select("start", "length").iter_rows())


def _give_up(_notice: str) -> None:
    """A file that is cut or damaged is read whole, and that read gives the notice."""
    raise NotAPlainLogError


def _stored_blocks(raw: IO[bytes], block_bytes: int) -> Iterator[bytes]:
    """The end of each is found first, so that its bytes are copied only once."""
    start = 0
    while True:
        raw.seek(start + block_bytes)
        if len(raw.readline(decoding.MAX_LINE)) == decoding.MAX_LINE:
            raise NotAPlainLogError
        length = raw.tell() - start
        raw.seek(start)
        block = raw.read(length)
        if block:
            yield block
        # This was the end. If the file grows and we read on, the two passes would cut it into different blocks.
        if len(block) < length or not block.endswith(b"\n"):
            return
        start += length


def _decompressed_blocks(raw: IO[bytes], block_bytes: int) -> Iterator[bytes]:
    parts: list[bytes] = []
    size = 0
    for data in decoding.decompressed(raw, _give_up):
        size += len(data)
        if size < block_bytes:
            parts.append(data)
            continue
        end = data.rfind(b"\n") + 1
        if not end:
            raise NotAPlainLogError
        yield b"".join([*parts, data[:end]])
        parts = [data[end:]]
        size = 0
    if rest := b"".join(parts):
        yield rest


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
    may_start_with_a_year = lines["line"].str.starts_with("2")
    if may_start_with_a_year.any():
        lines = prefixes.strip(lines)
    return places, lines.with_row_index("row")


def _marked(lines: pl.DataFrame, rows: pl.Series) -> pl.Series:
    return pl.repeat(False, lines.height, eager=True).scatter(rows, True)


def _are_context(is_strange: pl.Series) -> pl.Series:
    strange_nearby = is_strange.cast(pl.Int32).rolling_sum(2 * CONTEXT + 1, center=True, min_samples=1)
    if (strange_nearby > MAX_STRANGE).any():
        raise NotAPlainLogError
    row = pl.int_range(len(is_strange), eager=True)
    return (strange_nearby > 0) | (row < EDGE) | (row >= len(is_strange) - EDGE)
