"""Finding out who was refused, and so whose routine lines a verdict needs."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from typing import NamedTuple

import polars as pl

from denyline_core.common.errors import BadInputError
from denyline_ingest.files import readers
from denyline_ingest.files.readers import Source
from denyline_ingest.parsers.parser import Parser
from denyline_queries.tables.batches import Table

_principal = pl.col("principal").hash()


class Refusals(NamedTuple):
    """Principals and resources are hashed, as those of routine lines are."""

    # Each `principal` that the authenticator denied.
    denied: pl.DataFrame
    # Each `principal` and `resource` of a 403.
    forbidden: pl.DataFrame
    # The `principal` and `ts` of each grant among the same lines.
    granted: pl.DataFrame


def find(files: Sequence[Source], now: datetime) -> Refusals:
    none = pl.DataFrame(schema={"principal": pl.UInt64, "resource": pl.UInt64, "ts": pl.Datetime("us")})
    denied = [none.select("principal")]
    forbidden = [none.select("principal", "resource")]
    granted = [none.select("principal", "ts")]
    # Without its subresource. The path of a request for no resource thus becomes empty.
    resource = pl.col("resource").str.extract("^[^/]*", 0).hash()
    for table, rows in _rows_of(files, now):
        if table == "auth_lines":
            denied.append(rows.filter(kind="denied").select(_principal).unique())
            granted.append(rows.filter(kind="granted").select(_principal, "ts").unique())
        elif table == "audit_requests":
            forbidden.append(rows.filter(code=403).select(_principal, resource).unique())
    return Refusals(*(pl.concat(frames).unique() for frames in (denied, forbidden, granted)))


def _rows_of(files: Sequence[Source], now: datetime) -> Iterator[tuple[Table, pl.DataFrame]]:
    for source in files:
        parser = Parser(now)
        # The import will say what is wrong with it.
        with suppress(OSError, BadInputError), readers.opened(source) as (file, _):
            for chunk in readers.chunks(source, file):
                yield from parser.parse(chunk.lines, chunk.contents).frames
