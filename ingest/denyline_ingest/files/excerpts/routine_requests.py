"""Recognising routine audit events: requests that worked, and that neither change access nor belong to a rollout.

Only valid JSON in the API server's order of keys is known. There a key in quotes cannot be part of a string, and all
that a caller can nest comes after the outcome. So the first match of a key before the outcome is the event's own.
"""

from collections.abc import Iterator
from datetime import datetime

import polars as pl

from denyline_ingest.files.excerpts.line_parts import LINE, ClassifiedLines, as_time, part, position_of, without
from denyline_ingest.parsers.common import memory_db
from denyline_ingest.parsers.control_plane import audit, audit_rbac

START = '{"kind":"Event","apiVersion":"audit.k8s.io/v1","level":"'

_TIME_KEY = '"requestReceivedTimestamp":"'
_TIME_LENGTH = len("2026-03-01T00:00:00.000000Z")
_STAGE_TIME_LENGTH = len('","stageTimestamp":"') + _TIME_LENGTH
_CODE_KEY = '"code":'
# Those of requests that got past authorization, with what follows the number.
_CODES = [b"%d}" % code for code in (101, 200, 201, 202, 204, 304, 400, 404, 409, 410, 422)]

_head = pl.col("head")
_resource = pl.col("resource")


def classify(lines: pl.DataFrame, now: datetime) -> ClassifiedLines:
    events = _whole(lines, now)
    routine = _routine(events)
    others = without(events, routine["row"])
    # The stage before a request's outcome says nothing that the next does not.
    is_unanswered = _has(LINE, '"stage":"RequestReceived"') & ~_has(LINE, '"responseStatus"')
    return ClassifiedLines(routine, others.filter(is_unanswered)["row"], others.filter(~is_unanswered)["row"])


def _whole(lines: pl.DataFrame, now: datetime) -> pl.DataFrame:
    """The events that are not damaged, each with its `ts` and its `annotations`."""
    lines = lines.filter(memory_db.select("SELECT json_valid(line) FROM lines", lines.select("line")).to_series())
    time_at = pl.col("time_at")
    lines = lines.with_columns(time_at=position_of(_TIME_KEY) + len(_TIME_KEY)).with_columns(
        ts=as_time(part(time_at, _TIME_LENGTH).cast(pl.String, strict=False), "%Y-%m-%dT%H:%M:%S.%6fZ", now),
        annotations=part(time_at + _TIME_LENGTH + _STAGE_TIME_LENGTH).cast(pl.String, strict=False),
    )
    time_was_in_a_body = _has(pl.col("annotations"), _TIME_KEY)
    return lines.filter(pl.col("ts").is_not_null(), ~time_was_in_a_body, _has(LINE, '"auditID":"'))


def _routine(events: pl.DataFrame) -> pl.DataFrame:
    """A row for each routine one of the whole events, with its `row` and `ts`, and three hashes.

    They are of its `principal`, its `resource`, and its `variant`, which holds the binding that allowed it.
    """
    events = events.with_columns(outcome_at=position_of('"responseStatus":{'), code_at=position_of(_CODE_KEY))
    code = part(pl.col("code_at") + len(_CODE_KEY), len(_CODES[0]))
    events = events.filter(pl.col("code_at") > pl.col("outcome_at"), code.is_in(_CODES))
    events = events.with_columns(head=part(0, pl.col("outcome_at")).cast(pl.String))
    events = events.with_columns(arn=_value(_head, '"canonicalArn":["'), resource=_value(_head, '"resource":"'))
    username = _value(pl.when(pl.col("arn").is_null()).then(_head), '"username":"')
    events = events.with_columns(_resource.fill_null(""), principal=pl.coalesce("arn", username))
    exceptions = pl.concat(found["row"] for found in (*_not_plainly_written(events), *_bearing_on_access(events)))
    return without(events, exceptions).select(
        "row", "ts", pl.col("principal", "resource").hash(), variant=pl.col("annotations").hash()
    )


def _not_plainly_written(events: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """The parser might find another principal or resource in these."""
    principal = pl.col("principal")
    yield events.filter(principal.is_null() | _has(principal, "\\") | _has(_resource, "\\"))
    yield events.filter(_has(LINE, '"impersonatedUser"'))
    yield events.filter(_resource == "").filter(_has(LINE, '"objectRef"'))


def _bearing_on_access(events: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """All that `audit.KEPT_BY_DEFAULT` keeps of the requests that worked, and a little more."""
    is_write = _head.str.contains(f'"verb":"(?:{"|".join(audit.WRITE_VERBS)})"')
    yield events.filter(_resource.is_in(audit_rbac.RESOURCES)).filter(is_write)
    of_config_maps = events.filter(_resource == "configmaps")
    yield of_config_maps.filter(_has(_head, '"verb":"delete'))
    yield of_config_maps.filter(_has(_head, '"name":"aws-auth"')).filter(is_write)
    yield events.filter(_resource == "nodes").filter(_has(_head, '"verb":"create"'))
    yield events.filter(_resource == "pods").filter(_has(_head, '"subresource":"eviction"'))


def _has(text: pl.Expr, wanted: str) -> pl.Expr:
    return text.str.contains(wanted, literal=True)


def _value(text: pl.Expr, key: str) -> pl.Expr:
    return text.str.extract(f'{pl.escape_regex(key)}[^"]*', 0).str.strip_prefix(key)
