"""Choosing the routine lines that a report depends on, and counting the grants among the rest.

The rules follow from what upkeep and the report read of routine rows. Whoever makes them read more adds a rule here.
"""

from collections.abc import Sequence
from math import ceil

import polars as pl

from denyline_core.common.times import Span
from denyline_ingest.files.excerpts.refusals import Refusals
from denyline_queries.db.values import storable

# Identical grants are looked for among so many at a time, which bounds the memory.
GRANTS_AT_ONCE = 2_000_000

_ts = pl.col("ts")
_is_call = pl.col("is_grant").is_not_null()
_PLACE = ("block", "start", "length")
_GRANT = ("principal", "ts")


def needed(routine: pl.LazyFrame, refusals: Refusals) -> pl.DataFrame:
    """Of one file's routine lines. Each has its place, and its `principal`, `ts` and `is_grant`."""
    calls = routine.filter(_is_call)
    requests = routine.filter(~_is_call)
    forbidden = refusals.forbidden.lazy()
    # Coverage is from a log's first line to its last, and the rollup of minutes says when it was silent.
    minutes = routine.group_by(_is_call.alias("log"), minute=_ts.dt.truncate("1m")).agg(_ts.min())
    last = routine.group_by(_is_call.alias("log")).agg(_ts.max())
    landmarks = pl.concat([minutes.select("log", "ts"), last])
    rules = [
        routine.with_columns(log=_is_call).join(landmarks, on=["log", "ts"], how="semi").unique(["log", "ts"]),
        # The rollups have each identity's first and last grant of a day, and each instance's first and last call.
        _first_and_last_each_day(calls),
        # Who was denied needs every line: for the last grant before, the sessions denied, and the recovery.
        calls.join(refusals.denied.lazy(), on="principal", how="semi"),
        # So does a refused request, with its namesakes in other API groups.
        requests.join(forbidden, on=["principal", "resource"], how="semi"),
        # Of a refused principal's other requests, only the bindings that allowed them count.
        requests.join(forbidden, on="principal", how="semi").unique(["principal", "variant"]),
    ]
    return pl.concat(rule.select(*_PLACE, *_GRANT, "is_grant").collect() for rule in rules)


def grants_to_parse(needed_lines: list[pl.DataFrame], refusals: Refusals) -> pl.DataFrame:
    """A principal's grants of one second are parsed in all files or in none, so no copy is counted a second time."""
    of_files = [lines.filter("is_grant").select(_GRANT) for lines in needed_lines]
    return pl.concat([refusals.granted, *of_files]).unique()


def places(routine: pl.LazyFrame, needed_lines: pl.DataFrame, parsed_grants: pl.DataFrame) -> pl.DataFrame:
    grants = routine.filter("is_grant").join(parsed_grants.lazy(), on=_GRANT, how="semi")
    return pl.concat([needed_lines.select(_PLACE), grants.select(_PLACE).collect()]).unique()


def count_other_grants(reads: Sequence[pl.LazyFrame], parsed_grants: pl.DataFrame, span: Span) -> int:
    """Given the routine lines of each read. As in the store, a line counts as often as the fullest read has it."""
    of_reads = [lines.select(*_GRANT, "is_grant", "text", read=pl.lit(number)) for number, lines in enumerate(reads)]
    is_in_span = _ts.is_between(pl.lit(storable(span.start)), pl.lit(storable(span.end)))
    grants = pl.concat(of_reads).filter("is_grant", is_in_span)
    grants = grants.join(parsed_grants.lazy(), on=_GRANT, how="anti")
    lines_of_each = grants.group_by("read").len().collect()["len"]
    lines = int(lines_of_each.sum())
    if len(lines_of_each) <= 1:
        return lines
    shares = ceil(lines / GRANTS_AT_ONCE)
    return sum(_count_once(grants.filter(pl.col("text") % shares == share)) for share in range(shares))


def _count_once(grants: pl.LazyFrame) -> int:
    copies = grants.group_by("text", "read").len()
    return int(copies.group_by("text").agg(pl.col("len").max()).select(pl.col("len").sum()).collect().item())


def _first_and_last_each_day(calls: pl.LazyFrame) -> pl.LazyFrame:
    ends = calls.group_by("variant", _ts.dt.date().alias("day")).agg(first=_ts.min(), last=_ts.max())
    moments = ends.unpivot(["first", "last"], index="variant", value_name="ts")
    return calls.join(moments, on=["variant", "ts"], how="semi")
