"""Reading a log group with FilterLogEvents, and recovering when its page tokens go wrong.

boto3's paginator gives up on a repeated token, so the pages are turned by hand. An event may then come twice, and the
store drops the second. https://docs.aws.amazon.com/boto3/latest/reference/services/logs/paginator/FilterLogEvents.html
"""

from collections.abc import Iterator
from threading import Event
from typing import Any

import polars as pl
from botocore.exceptions import ClientError

from denyline_core.common.errors import UnreachableError
from denyline_core.common.times import Span, epoch_ms
from denyline_ingest.aws.cloudwatch.cost import ReadCost
from denyline_ingest.aws.cloudwatch.selections import Selection
from denyline_ingest.aws.failures import code_of, message_of
from denyline_ingest.aws.rate import StoppedError
from denyline_ingest.parsers.common.records import frame_of_events

MAX_RESTARTS = 6
# After so many restarts from the start of the window, the next ones start at the newest event that was read.
RESTARTS_FROM_THE_START = 2
# In seconds. These come on top of botocore's own retries.
THROTTLING_PAUSES = (2, 4)

LogEvents = list[dict[str, Any]]


class _BrokenTokenError(Exception):
    """CloudWatch rejected a page token of its own, or keeps giving ones that it gave before."""


def read(logs: Any, selection: Selection, window: Span, cost: ReadCost, stopping: Event) -> Iterator[pl.DataFrame]:
    """A frame of log lines for each page."""
    for pattern in selection.patterns:
        for events in _pages(logs, _request(selection, pattern, window), stopping):
            cost.pages += 1
            yield frame_of_events(events).with_columns(
                pl.col("line").fill_null(""), pl.col("stream").fill_null(selection.stream_prefix)
            )


def _request(selection: Selection, pattern: str, window: Span) -> dict[str, Any]:
    request = {"logGroupName": selection.group, "startTime": epoch_ms(window.start), "endTime": epoch_ms(window.end)}
    if selection.stream_prefix:
        # Streams come and go, so a stored list of their names would miss some.
        request["logStreamNamePrefix"] = selection.stream_prefix
    if pattern:
        request["filterPattern"] = pattern
    return request


def _pages(logs: Any, request: dict[str, Any], stopping: Event) -> Iterator[LogEvents]:
    """When a token breaks, the window is read again."""
    restarts = 0
    newest = 0
    while restarts <= MAX_RESTARTS:
        try:
            for events in _follow_tokens(logs, request, stopping):
                yield events
                if events:
                    newest = max(newest, events[-1].get("timestamp", 0))
            return
        except _BrokenTokenError:
            restarts += 1
        if restarts > RESTARTS_FROM_THE_START and newest > request["startTime"]:
            # It keeps failing at one place. Events come in time order, so all before that place have been read.
            request = request | {"startTime": newest}
            restarts = RESTARTS_FROM_THE_START
    raise UnreachableError("CloudWatch keeps repeating or rejecting its own page tokens.")


def _follow_tokens(logs: Any, request: dict[str, Any], stopping: Event) -> Iterator[LogEvents]:
    """An empty page is not the end. Only a page without a token is."""
    seen: set[str] = set()
    was_repeated = False
    while True:
        page = _fetch_page(logs, request, stopping)
        yield page.get("events", [])
        token = page.get("nextToken")
        if not token:
            return
        is_repeated = token in seen
        if is_repeated and was_repeated:
            raise _BrokenTokenError
        was_repeated = is_repeated
        seen.add(token)
        request = request | {"nextToken": token}


def _fetch_page(logs: Any, request: dict[str, Any], stopping: Event) -> dict[str, Any]:
    pauses = list(THROTTLING_PAUSES)
    while True:
        try:
            return dict(logs.filter_log_events(**request))
        except ClientError as error:
            if "nextToken" in request and _is_about_a_token(error):
                raise _BrokenTokenError from error
            if code_of(error) != "ThrottlingException" or not pauses:
                raise
        if stopping.wait(pauses.pop(0)):
            raise StoppedError


def _is_about_a_token(error: ClientError) -> bool:
    code = code_of(error)
    return code == "InvalidParameterException" or "Token" in code or "token" in message_of(error).lower()
