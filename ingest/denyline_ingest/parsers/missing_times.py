"""Giving a time to each row whose line had none, as is common in pastes."""

from datetime import datetime

import polars as pl

from denyline_core.common.times import MINUTE
from denyline_queries.db.values import storable
from denyline_queries.tables.batches import Batch, Table

RowsByTable = dict[Table, pl.DataFrame]

_CLOCK_SKEW = 5 * MINUTE


def fill(tables: RowsByTable, fallback: object) -> tuple[RowsByTable, object]:
    """A row takes the time of its envelope, else that of the nearest row with one, else `fallback`.

    Such a row is marked as `guessed`. The second result is the fallback for the next batch.
    """
    tables = {table: _with_envelope_times(rows) for table, rows in tables.items()}
    known = [rows.select("row", nearest="ts").drop_nulls() for rows in tables.values()]
    for table, rows in tables.items():
        if rows["ts"].null_count():
            tables[table] = _with_nearest_times(rows, pl.concat(known), fallback)
    for times in known:
        if times.height:
            return tables, times["nearest"][-1]
    return tables, fallback


def without_future_times(rows: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """A line whose own time has yet to come takes that of its envelope, if it has one."""
    is_ahead = pl.col("ts") > pl.lit(storable(now + _CLOCK_SKEW))
    return rows.with_columns(ts=pl.when(is_ahead).then(pl.coalesce("sent", "ts")).otherwise("ts"))


def count_guessed(batch: Batch) -> int:
    """How many events have a time that is not their own. An unparsed line is no event."""
    return sum(int(rows["guessed"].sum()) for table, rows in batch.frames if table != "unparsed")


def _with_envelope_times(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.with_columns(guessed=pl.col("ts").is_null(), ts=pl.coalesce("ts", "sent"))


def _with_nearest_times(rows: pl.DataFrame, known: pl.DataFrame, fallback: object) -> pl.DataFrame:
    joined = rows.sort("row").join_asof(known.sort("row"), on="row", strategy="nearest")
    return joined.with_columns(ts=pl.coalesce("ts", "nearest", pl.lit(fallback))).drop("nearest")
