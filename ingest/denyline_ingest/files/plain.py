"""Lines of text: logs, JSON Lines, `aws logs tail`, the CLI's text output, and pastes."""

import re
from collections.abc import Iterator

import polars as pl

from denyline_ingest.files import text
from denyline_ingest.files.pieces import BATCH_CHARACTERS, Opened, Piece, Reader
from denyline_ingest.parsers.records import bare

MAX_ROWS = 200_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*m")
_TAB_JOINED = re.compile(r'(?m)^(?:time="|\{"kind").*\t.*')
_GOES_ON = r"^(?:\s|[}\]]|\{$|[Cc]aused by|- |$)"


def read(file: Opened) -> Iterator[Piece]:
    held = pl.Series(dtype=pl.String)
    for block in text.blocks(file.text, BATCH_CHARACTERS):
        lines = pl.concat([held, pl.Series([_tidy(block.removesuffix("\n"), file)]).str.split("\n").explode()])
        # The last record may go on in the next block.
        tail = lines.tail(20_000)
        starts = (~tail.str.contains(_GOES_ON)).arg_true()
        cut = len(lines) - len(tail) + starts[-1] if len(starts) and len(block) >= BATCH_CHARACTERS // 2 else len(lines)
        for start in range(0, cut, MAX_ROWS):
            yield Piece(bare(lines[start : min(start + MAX_ROWS, cut)], file.stream))
        held = pl.Series(lines[cut:].to_list(), dtype=pl.String)
    if len(held):
        yield Piece(bare(held, file.stream))


def _tidy(block: str, file: Opened) -> str:
    if "\x1b" in block:
        block = _COLOUR.sub("", block)
    if "\t" in block:
        if "\nNEXTTOKEN\t" in block:
            file.notice("is incomplete: it ends with a token for a next page.")
        # `--query 'events[].message' --output text` joins a page's messages with tabs.
        block = _TAB_JOINED.sub(lambda line: re.sub(r'\t(?=time="|\{"kind")', "\n", line[0]), block)
    # A byte-order mark in the middle is left by joining files.
    return block if block.isascii() else block.replace("\ufeff", "")


READER = Reader(lambda _: True, read)
