"""Reading lines of text: logs, JSON Lines, `aws logs tail`, the CLI's text output, and pastes."""

from collections.abc import Iterator

import polars as pl

from denyline_ingest.files import decoding
from denyline_ingest.files.chunks import BATCH_CHARACTERS, Chunk, OpenedFile, Reader
from denyline_ingest.parsers.common import grep
from denyline_ingest.parsers.common.records import frame_of_texts

MAX_ROWS = 200_000
MAX_RECORD_LINES = 20_000

COLOUR_CODE = r"\x1b\[[0-9;]*m"
# How gzip starts in base64.
_PACKED_RECORD = '"H4sI'
_EVENT_START = r'(?:time="|\{"kind")'


def read(file: OpenedFile) -> Iterator[Chunk]:
    pending: list[pl.Series] = []
    characters = 0
    rows = 0
    for block in decoding.blocks(file.text):
        if characters >= BATCH_CHARACTERS or rows >= MAX_ROWS:
            complete, last_record = _split_off_last_record(pl.concat(pending))
            yield Chunk(frame_of_texts(complete, file.stream))
            pending = [last_record]
            characters = 0
            rows = 0
        lines = _lines_of(block, file)
        pending.append(lines)
        # Packed records are all unpacked at once, so a block that has them is a batch by itself.
        characters += BATCH_CHARACTERS if _PACKED_RECORD in block else len(block)
        rows += len(lines)
    if pending:
        yield Chunk(frame_of_texts(pl.concat(pending), file.stream))


def _split_off_last_record(lines: pl.Series) -> tuple[pl.Series, pl.Series]:
    """The last record may go on in the next block, so it is parsed with that."""
    tail = lines.tail(MAX_RECORD_LINES)
    record_starts = (~tail.str.contains(grep.CONTINUATION)).arg_true()
    cut = len(lines)
    if not record_starts.is_empty():
        cut = len(lines) - len(tail) + record_starts[-1]
    if lines[cut:].str.len_bytes().cast(pl.Int64).sum() > BATCH_CHARACTERS:
        cut = len(lines)  # One that never ends would be carried from batch to batch.
    # A copy, since a slice would keep the whole batch in memory.
    return lines[:cut], pl.Series(lines[cut:].to_list(), dtype=pl.String)


def _lines_of(block: str, file: OpenedFile) -> pl.Series:
    # A byte-order mark in the middle is left by joining files.
    lines = pl.Series([block.replace("\ufeff", "").removesuffix("\n")]).str.split("\n").explode()
    if "\x1b" in block:
        lines = lines.str.replace_all(COLOUR_CODE, "")
    if "\t" in block:
        if lines.str.starts_with("NEXTTOKEN\t").any():
            file.notice("is incomplete: it ends with a token for a next page.")
        lines = _split_tabbed_events(lines)
    return lines


def _split_tabbed_events(lines: pl.Series) -> pl.Series:
    """`--query 'events[].message' --output text` joins a page's messages with tabs."""
    holds_several = lines.str.contains(f"^{_EVENT_START}.*\t{_EVENT_START}")
    if not holds_several.any():
        return lines
    broken_up = lines.str.replace_all(f"\t({_EVENT_START})", "\n$1")
    return broken_up.zip_with(holds_several, lines).str.split("\n").explode()


READER = Reader(recognises=lambda _: True, read=read)
