"""Writing events to a CSV, JSON Lines or Parquet file, a part at a time."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import BinaryIO, Literal

import polars as pl

from denyline_core.common.words import printable
from denyline_queries.db import parquet
from denyline_queries.db.session import Session
from denyline_queries.reports import events
from denyline_queries.reports.events import EventFilter

MAX_EXPORT = 5_000_000
EXPORT_SECONDS = 300

Format = Literal["csv", "jsonl", "parquet"]

_TIME_AS_TEXT = pl.col("at").dt.to_string("%Y-%m-%dT%H:%M:%S%.fZ")
# A spreadsheet runs a cell that starts like a formula, and callers choose much of this text.
_FORMULAS_QUOTED = pl.all().str.replace(r"^(\s*[=+\-@])", "'$1")
# Control characters, those that turn text around or hide in it, and Unicode's line breaks.
_UNPRINTABLE = r"[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]"


def export(db: Session, matching: EventFilter, file_format: Format, path: Path) -> bool:
    """Write the events, oldest first. Returns whether they were cut at the limit."""
    found = 0

    def frames_within_limit() -> Iterator[pl.DataFrame]:
        nonlocal found
        for frame in events.oldest_first(db, matching, MAX_EXPORT + 1):
            yield frame.head(MAX_EXPORT - found).with_columns(pl.col("at").dt.replace_time_zone("UTC"))
            found += frame.height

    with path.open("wb") as file:
        _WRITERS[file_format](frames_within_limit(), file)
    return found > MAX_EXPORT


def _write_csv(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for index, frame in enumerate(frames):
        inert = pl.DataFrame([_spelled_out(column) for column in frame.with_columns(_TIME_AS_TEXT)]).select(
            _FORMULAS_QUOTED
        )
        inert.write_csv(file, include_header=index == 0)


def _spelled_out(column: pl.Series) -> pl.Series:
    """A CSV file gets printed in a terminal too. The other formats have escapes of their own."""
    found = column.str.extract_all(_UNPRINTABLE).explode().drop_nulls().unique()
    if found.is_empty():
        return column
    return column.str.replace_many({character: printable(character) for character in found})


def _write_json_lines(frames: Iterator[pl.DataFrame], file: BinaryIO) -> None:
    for frame in frames:
        frame.with_columns(_TIME_AS_TEXT).write_ndjson(file)


_WRITERS: dict[Format, Callable[[Iterator[pl.DataFrame], BinaryIO], None]] = {
    "csv": _write_csv,
    "jsonl": _write_json_lines,
    "parquet": parquet.write,
}
