"""Recognising the authenticator's routine lines: grants, and STS's answers before a decision.

Only the exact form that EKS writes is known. A caller's lines differ in little but their time and port, so one of each
set of such lines is examined for all.
"""

from datetime import datetime

import polars as pl

from denyline_ingest.files.excerpts.line_parts import LINE, ClassifiedLines, as_time, part, position_of, without
from denyline_ingest.parsers.control_plane import authenticator

START = 'time="'

_TIME_LENGTH = len("2026-03-01T00:00:00Z")
_TIME_END = len(START) + _TIME_LENGTH
_BEFORE_PORT = ' client="127.0.0.1:'
_PORT_LENGTH = 5
_VALUE = r'(?:"[^"=\\]*"|[^\x20"=\\]*)'
_ROUTINE_LINE = rf"""(?x)
    ^ time="[^"]{{{_TIME_LENGTH}}}" \ level=info \ msg=
    (?:
        "STS\ response" (?: \ accesskeyid=[0-9A-Z]* )? (?: \ accountid=[0-9]* )?
        \ arn="[^"=\\]*" \ client="[^"=\\]*"
        |
        "access\ granted"
        \ arn="[^"=\\]*" \ client="[^"=\\]*" \ groups={_VALUE}
    )
    \ method=POST \ path=/authenticate
    (?: \ (?:session|stsendpoint|uid|userid|username) = {_VALUE} )* $
"""


def classify(lines: pl.DataFrame, now: datetime) -> ClassifiedLines:
    timed = _timed(lines, now)
    routine = _routine(timed)
    others = without(timed, routine["row"]).filter(_is_whole())
    return ClassifiedLines(routine, passed_over=others["row"].clear(), other_events=others["row"])


def _timed(lines: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The lines that start with a time, each with its `ts`."""
    # Many lines in a row have the same second, which is converted once.
    runs = lines.select(LINE.str.slice(len(START), _TIME_LENGTH).rle()).unnest("line")
    times = runs.select(ts=as_time(pl.col("value"), "%Y-%m-%dT%H:%M:%SZ", now).repeat_by("len").explode())
    return lines.hstack(times).drop_nulls("ts")


def _is_whole() -> pl.Expr:
    """True for a line that is the authenticator's, whatever stands around it."""
    is_known = LINE.str.contains(authenticator.REQUEST, literal=True) | LINE.str.contains(authenticator.NOTE)
    return is_known & LINE.str.contains(authenticator.WHOLE_LINE) & ~LINE.str.contains(f" {START}", literal=True)


def _routine(lines: pl.DataFrame) -> pl.DataFrame:
    """A row for each routine one of the timed lines, with its `row`, `ts` and `is_grant`, and three hashes.

    They are of its `principal`, its whole `text`, and its `variant`: all that a rollup takes from it, but for the time.
    """
    lines = lines.with_columns(port_at=position_of(_BEFORE_PORT) + len(_BEFORE_PORT), text=LINE.hash())
    lines = lines.with_columns(likeness=_likeness())
    examined = _examine(lines.filter(pl.col("likeness").is_first_distinct()))
    return lines.select("row", "ts", "text", "likeness").join(examined, on="likeness").drop("likeness")


def _likeness() -> pl.Expr:
    """Equal for lines that differ only in their time and their port."""
    port_at = pl.col("port_at")
    port = part(port_at, _PORT_LENGTH).cast(pl.String, strict=False).cast(pl.UInt32, strict=False)
    before = part(_TIME_END, (port_at - _TIME_END).clip(0))
    after = part(port_at + _PORT_LENGTH)
    return pl.when(port.is_null()).then("text").otherwise(before.hash(1) ^ after.hash(2))


def _examine(lines: pl.DataFrame) -> pl.DataFrame:
    lines = lines.filter(LINE.str.contains(_ROUTINE_LINE))
    lines = lines.with_columns(
        arn=LINE.str.extract(' arn="([^"]*)"'), after_client=LINE.str.find(" (?:groups|method)=")
    )
    return lines.select(
        "likeness",
        is_grant=LINE.str.contains(' msg="access granted"', literal=True),
        principal=authenticator.principal().hash(),
        variant=pl.col("arn").hash(1) ^ part(pl.col("after_client")).hash(2),
    )
