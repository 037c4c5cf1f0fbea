"""Finding AWS errors in the logs of pods and tools. Only the error is kept, never the rest of a log.

The lines near a marked one lose their wrappers and are joined into entries, and the message of each is classified.
"""

import re
from datetime import datetime
from functools import lru_cache

import polars as pl

from denyline_ingest.parsers.common import grep
from denyline_ingest.parsers.common.records import AppError, ErrorSource, LocatedError
from denyline_ingest.parsers.pods import (
    broken_lines,
    entries,
    marking,
    messages,
    plugin_output,
    sdk_errors,
    tool_errors,
    wrapped_refusals,
    wrappers,
)
from denyline_ingest.parsers.pods.entries import LogEntry
from denyline_ingest.parsers.pods.meaning import Meaning
from denyline_ingest.parsers.pods.messages import ErrorText

# In records: an error's lines may be wrapped, or lie between those of other pods.
CONTEXT = 8
SAMPLE_LINES = 100

# A line of a pod's log, even if nothing is wrong in it.
_ORDINARY_LINE = r"""(?x)
    level= \w+ \x20                                         # logfmt
    | " (?:level|severity|log) ": \s* ["\d]                 # JSON
    | \b [IWEF] \d{4} \ \d\d:                               # klog
    | ^ \[pod/                                              # kubectl logs --prefix
    | ^ \s* Warning \x20{2,} \w+ \x20                       # an event in kubectl describe
    | \b (?: DEBUG | INFO | WARN(?:ING)? | ERROR | FATAL ) \b
    | \[ \ ? (?:info|warn|error) \]
    | \w (?:Error|Exception) : \x20
    | An\ error\ occurred\ \(                               # the AWS CLI
    | ^ Error (?: \ from\ server\ \( \w+ \) )? : \x20       # Terraform and kubectl
"""
_REQUEST_ID = re.compile(r"(?i)request ?id: ([0-9a-f]{8}-[0-9a-f-]{27})")


def find_errors(lines: pl.DataFrame, now: datetime) -> list[LocatedError]:
    """In the order of their first marked lines."""
    text = lines["line"].str.replace_all("\u00a0", " ", literal=True)  # Copied from a web page.
    lines = broken_lines.mend(lines.with_columns(wrapped_refusals.rejoin(text)))
    text = lines["line"]
    # The title of a pasted report repeats its error.
    is_title = text.str.starts_with("# ")
    marked = marking.is_marked(text, among=grep.contains_any(text, messages.MARKERS) & ~is_title)
    if not marked.any():
        return []
    nearby = lines.with_columns(marked=marked).filter(grep.with_context(text, marked, CONTEXT))
    is_of_terraform = nearby["line"].str.contains(tool_errors.SIGN_OF_TERRAFORM).any()
    errors = []
    for entry in entries.marked_entries(wrappers.unwrap(nearby)):
        if error := _error_in(entry, now, is_of_terraform=is_of_terraform):
            first = entry.marked_lines[0]
            errors.append(LocatedError(first.row, first.id, error))
    return plugin_output.fold(sorted(errors, key=lambda error: error.row))


def count_ordinary_lines(lines: pl.DataFrame) -> int:
    """Among the first lines. They tell a pod's log with nothing wrong in it from a file that is no log."""
    return int(lines["line"].head(SAMPLE_LINES).str.contains(_ORDINARY_LINE).sum())


def _error_in(entry: LogEntry, now: datetime, *, is_of_terraform: bool) -> AppError | None:
    message = messages.read([part.line for part in entry.lines])
    source, meaning = _classify(_REQUEST_ID.sub("request id:", message.full))
    if meaning is None and is_of_terraform:
        source, meaning = "tool", tool_errors.classify_as_terraform(message.full)
    if meaning is None:
        return None
    identity, at = _identity_and_time(entry, message)
    heading = entry.heading
    is_of_pod = source == "pod"
    return AppError(
        identity=identity,
        ts=at or messages.written_time(heading.line) or messages.klog_time(heading.line, now),
        source=source,
        reason=meaning.reason,
        message=message.stored,
        action=meaning.action,
        resource=meaning.resource,
        role=meaning.role,
        session=meaning.session,
        subject=meaning.subject,
        namespace=heading.namespace if is_of_pod else "",
        pod=heading.pod if is_of_pod else "",
        request_id=_last_request_id(message.full),
    )


def _identity_and_time(entry: LogEntry, message: ErrorText) -> tuple[str, datetime | None]:
    """A pull is sent only the marked lines, and must find the identity and the time that a file of all lines gives.

    The identity is hashed into the stored digest, so its form must not change.
    """
    marked = entry.marked_lines
    as_pulled = message
    if len(marked) < len(entry.lines):
        as_pulled = messages.read([part.line for part in marked])
    if at := as_pulled.at or marked[0].sent:
        return f"{at} {as_pulled.full}", at
    return f"{message.at} {message.full}", message.at


def _last_request_id(text: str) -> str:
    request_ids: list[str] = _REQUEST_ID.findall(text)
    if not request_ids:
        return ""
    return request_ids[-1]


@lru_cache(maxsize=256)
def _classify(text: str) -> tuple[ErrorSource, Meaning | None]:
    """Cached, since a pod that is refused says the same thing over and over, but for the request id."""
    if meaning := tool_errors.classify(text):
        return "tool", meaning
    return "pod", sdk_errors.classify(text)
