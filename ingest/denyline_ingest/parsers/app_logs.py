"""Finding AWS errors in the logs of pods and tools. Only the error is kept, never the rest of a log."""

import json
import re
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from typing import Any

import polars as pl

from denyline_core.documents import text
from denyline_ingest.parsers import logfmt, pod_entries, pod_wrappers, sdk_errors, tool_errors
from denyline_ingest.parsers.nearby import fitting, having, within_reach
from denyline_ingest.parsers.pod_entries import TIME, Entry, PodLine
from denyline_ingest.parsers.records import AppError, moment
from denyline_ingest.parsers.sdk_errors import Meaning

MAX_MESSAGE = 1500
# In records: an error's lines may be wrapped, or lie between those of other pods.
REACH = 8
# A line of a pod's log, even if nothing is wrong in it.
ORDINARY = (
    r'level=\w+ |"(?:level|severity|log)":\s*["\d]|\b[IWEF]\d{4} \d\d:|^\[pod/|^\s*Warning {2,}\w+ '
    r"|\b(?:DEBUG|INFO|WARN(?:ING)?|ERROR|FATAL)\b|\[ ?(?:info|warn|error)\]"
    r"|\w(?:Error|Exception): |An error occurred \(|^Error(?: from server \(\w+\))?: "
)
MARKERS = sdk_errors.MARKERS + tool_errors.MARKERS
MARKED = f"{sdk_errors.MARKED}|{tool_errors.MARKED}"

_MARKER = re.compile("|".join(map(re.escape, MARKERS)))
_REQUEST_ID = re.compile(r"(?i)request ?id: ([0-9a-f]{8}-[0-9a-f-]{27})")
_WRITTEN_TIME = re.compile(rf"\W{{0,8}}(?:\w{{1,9}}\W{{1,3}})?({TIME})")
_KLOG_TIME = re.compile(r"\b[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d+)")
_LOGFMT = re.compile(rf'\s*(?=time=|ts=|level=)(?:[\w.-]++=(?:{logfmt.QUOTED}|[^ "]*+)(?: +|$))++')
_DECODER = json.JSONDecoder(strict=False)
_TIME_KEYS = ("time", "ts", "timestamp", "@timestamp", "message_time")


def find_errors(lines: pl.DataFrame, now: datetime) -> list[tuple[int, str | None, AppError]]:
    """Each error with the row and the CloudWatch id of its first marked line."""
    marked = fitting(lines["line"], MARKED, among=having(lines["line"], MARKERS))
    near = lines.with_columns(marked=marked).filter(within_reach(lines["line"], marked, REACH))
    found = []
    for entry in pod_entries.entries(pod_wrappers.unwrap(near)) if near.height else ():
        if error := _error(entry, now):
            first = next(line for line in entry.lines if line.marked)
            found.append((first.row, first.id, error))
    return sorted(found, key=lambda error: error[0])


def _error(entry: Entry, now: datetime) -> AppError | None:
    lines = entry.lines
    said, written = _message(lines)
    source, meaning = _classify(_REQUEST_ID.sub("request id:", said))
    if meaning is None:
        return None
    # A pull is sent only the marked lines, and must find the identity and the time that a file of all lines gives.
    marked = [line for line in lines if line.marked]
    core, at = (said, written) if len(marked) == len(lines) else _message(marked)
    at = at or marked[0].sent
    first = _MARKER.search(said)
    start = max(0, (first.start() if first else 0) - MAX_MESSAGE // 3)
    request_ids = _REQUEST_ID.findall(said)
    return AppError(
        identity=f"{at} {core}" if at else f"{written} {said}",
        ts=at or written or _time_before(entry.heading.line) or _klog_time(entry.heading.line, now),
        source=source,
        message=said[start : start + MAX_MESSAGE],
        namespace=lines[0].namespace if source == "pod" else "",
        pod=lines[0].pod if source == "pod" else "",
        request_id=request_ids[-1] if request_ids else "",
        **meaning._asdict(),
    )


@lru_cache(maxsize=256)
def _classify(said: str) -> tuple[str, Meaning | None]:
    """A pod that is refused says the same thing over and over."""
    return ("tool", printed) if (printed := tool_errors.classify(said)) else ("pod", sdk_errors.classify(said))


def _message(lines: Sequence[PodLine]) -> tuple[str, datetime | None]:
    """The fields of an entry that hold the error, on one line, and the time that the entry gives."""
    whole = "\n".join(part.line for part in lines)
    head, brace, tail = whole.partition("{")
    record, rest = _leading_json(brace + tail)
    first, _, others = whole.partition("\n")
    if record is None and _LOGFMT.fullmatch(first):
        head, record, rest = "", dict(logfmt.fields(first)), others
    said, at = "", _time_before(whole)
    if record is not None:
        at = next(filter(None, (moment(record.get(key)) for key in _TIME_KEYS)), at)
        telling = (value for value in _strings(record, 0) if _MARKER.search(value))
        parts = [head if _MARKER.search(head) else "", text(record, "msg"), text(record, "message"), *telling]
        said = ": ".join(dict.fromkeys(filter(None, parts))) + (f" {rest}" if _MARKER.search(rest) else "")
    if record is None:
        said = logfmt.unescape(whole)
    return " ".join(said.replace("│", " ").split()), at


def _leading_json(said: str) -> tuple[dict[str, Any] | None, str]:
    """The object that the text begins with, if any, and what follows it."""
    try:
        value, end = _DECODER.raw_decode(said) if said else (None, 0)
    except (ValueError, RecursionError):
        return None, said
    return value, said[end:]


def _time_before(line: str) -> datetime | None:
    found = _WRITTEN_TIME.match(line)
    return moment(found[1].replace(",", ".").replace("/", "-")) if found else None


def _strings(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < 6:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth + 1)


def _klog_time(line: str, now: datetime) -> datetime | None:
    """klog writes no year, so take the last time that this date came round."""
    found = _KLOG_TIME.search(line[:200])
    dates = (moment(f"{year}-{found[1]}-{found[2]}T{found[3]}") for year in (now.year, now.year - 1)) if found else ()
    return next((at for at in dates if at and at.date() <= now.date()), None)
