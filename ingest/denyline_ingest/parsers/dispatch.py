"""Handing each kind of line to its parser. Nothing here keeps state.

A pasted document can hold log lines, and one of those can hold a document again. `parse_lines` takes off one such layer
in each turn of its loop.
"""

from collections.abc import Sequence
from datetime import datetime

import polars as pl

from denyline_ingest.parsers import routing, unparsed
from denyline_ingest.parsers.common.records import Contents, Document, LocatedError, LogLine, frame_of
from denyline_ingest.parsers.control_plane import audit, authenticator, streams
from denyline_ingest.parsers.documents import refused_calls
from denyline_ingest.parsers.parsed import ParsedRows
from denyline_ingest.parsers.pastes import free_text
from denyline_ingest.parsers.pods import app_logs, error_rows

MAX_NESTING = 3

_WITHOUT_LINE_ENDS = pl.col("line").str.strip_chars("\r\n")


def parse_lines(lines: pl.DataFrame, now: datetime) -> ParsedRows:
    """Lines of any kind, numbered in `row`."""
    parsed = ParsedRows()
    leftovers: list[ParsedRows] = []
    for depth in range(MAX_NESTING + 1):
        routed = routing.route(lines)
        parsed.passed_over += routed.passed_over
        parsed.extend(_parse_authenticator(routed.authenticator))
        parsed.extend(_parse_audit(routed.audit))

        if routed.may_hold_paste and depth < MAX_NESTING:
            paste = free_text.take_apart(routed.other)
        else:
            paste = free_text.as_it_stands(routed.other)
        parsed.facts += paste.facts
        parsed.extend(_parse_documents(paste.documents))
        leftovers.append(_parse_leftovers(paste, now, is_mostly_log=routed.is_mostly_log))

        if not any(document.contents.lines for document in paste.documents):
            break
        lines = _lines_inside(paste.documents)
    # What a document held comes before the text around it.
    for layer in reversed(leftovers):
        parsed.extend(layer)
    return parsed


def parse_pod_lines(lines: pl.DataFrame, now: datetime) -> ParsedRows:
    """Lines that pods wrote, so that none of them can pass for an event of the control plane."""
    return _parse_errors(app_logs.find_errors(lines, now))


def parse_contents(contents: Contents, now: datetime) -> ParsedRows:
    """What a reader has already taken out of JSON or a table."""
    parsed = _parse_documents([Document(0, contents)])
    if contents.line_count:
        lines = pl.concat([*contents.frames, frame_of(contents.lines)], rechunk=True)
        parsed.extend(parse_lines(lines.with_columns(_WITHOUT_LINE_ENDS, row=pl.lit(0, pl.UInt32)), now))
    return parsed


def _parse_documents(documents: Sequence[Document]) -> ParsedRows:
    """All that they hold, except log lines."""
    parsed = ParsedRows()
    errors = []
    for row, contents in documents:
        parsed.facts += contents.facts
        parsed.trail += contents.trail
        parsed.notices += contents.notices
        parsed.passed_over += contents.passed_over
        errors += [LocatedError(row, error.identity, error) for error in contents.errors]
    parsed.extend(_parse_errors(errors + _refusals_that_count(documents)))
    return parsed


def _refusals_that_count(documents: Sequence[Document]) -> list[LocatedError]:
    refusals = [LocatedError(row, one.identity, one) for row, contents in documents for one in contents.refusals]
    if refused_calls.were_picked_out(len(refusals), sum(contents.passed_over for _, contents in documents)):
        return refusals
    return [refusal for refusal in refusals if refused_calls.is_of_reaching_a_cluster(refusal.error)]


def _lines_inside(documents: Sequence[Document]) -> pl.DataFrame:
    """Each has the row of its document."""
    lines: list[LogLine] = []
    rows: list[int] = []
    for row, contents in documents:
        lines += contents.lines
        rows += [row] * len(contents.lines)
    return frame_of(lines).with_columns(_WITHOUT_LINE_ENDS, pl.Series("row", rows, pl.UInt32))


def _parse_leftovers(paste: free_text.Paste, now: datetime, *, is_mostly_log: bool) -> ParsedRows:
    """Among log lines, what does not parse is kept and counted. Prose and the lines of pods are not."""
    parsed = _parse_authenticator(paste.authenticator)
    if paste.rest.is_empty():
        return parsed
    lines = paste.rest.filter(pl.col("line") != "")
    in_known_stream = streams.IS_AUTHENTICATOR | streams.IS_AUDIT
    maybe_of_pods = lines.filter(~in_known_stream)
    errors = app_logs.find_errors(maybe_of_pods, now)
    parsed.extend(_parse_errors(errors))
    if is_mostly_log:
        lines = lines.filter(~pl.col("row").is_in([error.row for error in errors]))
        is_note = pl.col("line").str.contains(authenticator.WHOLE_LINE)
        parsed.extend(_parse_authenticator(lines.filter(is_note)))
        parsed.extend(_keep_unparsed(lines.filter(~is_note)))
    else:
        parsed.extend(_keep_unparsed(lines.filter(in_known_stream)))
        parsed.passed_over += app_logs.count_ordinary_lines(maybe_of_pods)
    return parsed


def _parse_authenticator(lines: pl.DataFrame) -> ParsedRows:
    parsed = ParsedRows()
    if lines.height:
        parsed.add("auth_lines", authenticator.parse(lines))
    return parsed


def _parse_audit(lines: pl.DataFrame) -> ParsedRows:
    parsed = ParsedRows()
    if lines.height:
        requests, damaged = audit.parse(lines)
        parsed.add("audit_requests", requests)
        parsed.extend(_keep_unparsed(damaged))
        parsed.passed_over = lines.height - requests.height - damaged.height
    return parsed


def _parse_errors(errors: Sequence[LocatedError]) -> ParsedRows:
    parsed = ParsedRows()
    if errors:
        parsed.add("app_errors", error_rows.rows_of(errors))
    return parsed


def _keep_unparsed(lines: pl.DataFrame) -> ParsedRows:
    parsed = ParsedRows()
    if lines.height:
        parsed.add("unparsed", unparsed.rows_of(lines))
    return parsed
