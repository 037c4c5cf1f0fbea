"""An in-memory DuckDB for the two things that it does faster than polars: JSON and MD5."""

from functools import cache
from typing import Any

import duckdb
import polars as pl

# DuckDB holds the parsed JSON of a whole Arrow chunk. That of a larger one faults in new pages each time.
_CHUNK_ROWS = 256
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    # Our queries use all that they read. Looking for fields that they do not is a third of the time to plan one.
    "disabled_optimizers": "unused_columns",
}


@cache
def _database() -> duckdb.DuckDBPyConnection:
    return duckdb.connect(config=_CONFIG)


def select(query: str, lines: pl.DataFrame, **values: object) -> pl.DataFrame:
    """Run a query in which the frame is the table `lines`."""
    table = lines.to_arrow(compat_level=pl.CompatLevel.newest())
    with _database().cursor() as cursor:
        cursor.register("lines", table.from_batches(table.to_batches(_CHUNK_ROWS), table.schema))
        return pl.DataFrame(cursor.sql(query, params=values or None).to_arrow_table())


def md5(texts: pl.Series) -> pl.Series:
    """The stored identity of a line. Never a library's own `hash()`, which changes between versions."""
    return select("SELECT md5_number_lower(text) FROM lines", texts.to_frame("text")).to_series()
