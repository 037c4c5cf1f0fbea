"""Cheap ways to look into a `line`. A pattern costs ten times as much for each byte as a search for plain text."""

from datetime import datetime
from typing import NamedTuple

import polars as pl

from denyline_ingest.parsers.common.timestamps import EARLIEST
from denyline_queries.db.values import storable

LINE = pl.col("line")


class ClassifiedLines(NamedTuple):
    """The lines of one log that are whole events with a time of their own."""

    routine: pl.DataFrame
    # The `row` of each line from which the parser would store nothing.
    passed_over: pl.Series
    # The `row` of each line that is neither.
    other_events: pl.Series


def without(lines: pl.DataFrame, rows: pl.Series) -> pl.DataFrame:
    return lines.filter(~pl.col("row").is_in(rows.implode()))


def position_of(text: str) -> pl.Expr:
    """In bytes, or null."""
    return LINE.str.find(text, literal=True).cast(pl.Int64)


def part(start: pl.Expr | int, length: pl.Expr | int | None = None) -> pl.Expr:
    return LINE.cast(pl.Binary).bin.slice(start, length)


def as_time(text: pl.Expr, form: str, now: datetime) -> pl.Expr:
    """Null for any other form, and for a time that the parser would not believe."""
    time = text.str.to_datetime(form, strict=False, time_unit="us", cache=False)
    return pl.when(time.is_between(EARLIEST, pl.lit(storable(now)))).then(time)
