"""Finding AWS errors in the logs of pods and tools. Only the error is kept, never the rest of a log."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Any

import polars as pl

from denyline_core.documents import text
from denyline_ingest.parsers import logfmt, sdk_errors
from denyline_ingest.parsers.records import AppError, moment

MAX_MESSAGE = 1500
MAX_ENTRY = 20_000
MARKED = "|".join(map(re.escape, sdk_errors.MARKERS)).replace("\\ ", " ")
# A line of a pod's log, even if nothing is wrong in it.
ORDINARY = r'level=\w+ |"(?:level|severity|log)":\s*"|^[IWEF]\d{4} \d\d:|^\[pod/|\b(?:INFO|WARN|ERROR)\b'

_TIME = r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"
_PREFIX = rf"^(?:\[pod/([^/\]]+)/[^\]]*\] )?(?:({_TIME}) (?:std(?:out|err) [FP] )?)?"
_GOES_ON = r"(?:\s+\S|[Cc]aused by|│|status code: |Unauthorized Exception!)"
_STREAM = re.compile(r"containers\.([^_]+)_([^_]+)_")
_REQUEST_ID = re.compile(r"(?i)request ?id: ([0-9a-f]{8}-[0-9a-f-]{27})")
_KLOG_TIME = re.compile(r"\b[IWEF](\d\d)(\d\d) (\d\d:\d\d:\d\d\.\d+)")
_MARKED = re.compile(MARKED)


@dataclass
class _Entry:
    """One log record, which may have spread over lines."""

    row: int
    id: str | None
    text: str
    sent: datetime | None
    pod: str
    namespace: str


def find_errors(lines: pl.DataFrame, now: datetime) -> list[tuple[int, str | None, AppError]]:
    """Each error with the row and the CloudWatch id of its first line."""
    marked = lines["line"].str.contains(MARKED)
    if not marked.any():
        return []
    goes_on = pl.col("line").str.contains(_PREFIX + _GOES_ON)
    near = lines.with_columns(marked=marked, entry=(~goes_on).cum_sum())
    near = near.filter(pl.col("entry").is_in(near.filter("marked")["entry"].implode()))
    errors = ((entry, _error(entry, now)) for entry in _entries(near))
    return [(entry.row, entry.id, error) for entry, error in errors if error]


def _entries(lines: pl.DataFrame) -> Iterator[_Entry]:
    entry: _Entry | None = None
    for row, event_id, line, sent, stream in lines.select("row", "id", "line", "sent", "stream").iter_rows():
        new = _unwrap(_Entry(row, event_id, line, moment(sent), *_pod_of(stream)))
        # Two indented errors in a row are two errors, as in the events of `kubectl describe`.
        another = (
            entry and new.text[:1].isspace() and sdk_errors.classify(entry.text[:2000]) and _MARKED.search(new.text)
        )
        if entry and entry.pod == new.pod and re.match(_GOES_ON, new.text) and not another:
            entry.text += (
                "\n" + new.text if len(entry.text) < MAX_ENTRY and not new.text.lstrip().startswith("at ") else ""
            )
            continue
        if entry:
            yield entry
        entry = new
    if entry:
        yield entry


def _pod_of(stream: str | None) -> tuple[str, str]:
    found = _STREAM.search(stream or "")
    return (found[1], found[2]) if found else ("", "")


def _unwrap(entry: _Entry) -> _Entry:
    """Take off what kubectl, the container runtime and Fluent Bit put around a line."""
    if prefix := re.match(_PREFIX, entry.text):
        entry.pod, entry.sent = prefix[1] or entry.pod, moment(prefix[2]) or entry.sent
        entry.text = entry.text[prefix.end() :]
    record = _json(entry.text) if '"log' in entry.text else None
    if record and (log := text(record, "log") or (record.get("log_processed") and json.dumps(record["log_processed"]))):
        entry.pod = text(record, "kubernetes", "pod_name") or entry.pod
        entry.namespace = text(record, "kubernetes", "namespace_name") or entry.namespace
        entry.text, entry.sent = log.rstrip(), moment(record.get("time")) or entry.sent
    entry.text = entry.text[:MAX_ENTRY]
    return entry


def _json(line: str) -> dict[str, Any] | None:
    try:
        value = json.loads(line) if line.startswith("{") else None
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _error(entry: _Entry, now: datetime) -> AppError | None:
    said, written = _message(entry.text)
    flat = " ".join(said.replace("│", " ").split())
    meaning = sdk_errors.classify_printed(flat)
    source = "tool" if meaning else "pod"
    if not (meaning := meaning or sdk_errors.classify(flat)):
        return None
    first = _MARKED.search(flat)
    start = max(0, (first.start() if first else 0) - MAX_MESSAGE // 3)
    request_ids = _REQUEST_ID.findall(flat)
    return AppError(
        identity=f"{'' if written else entry.sent} {flat} {written}",
        ts=written or entry.sent or _klog_time(entry.text, now),
        source=source,
        message=flat[start : start + MAX_MESSAGE],
        namespace=entry.namespace if source == "pod" else "",
        pod=entry.pod if source == "pod" else "",
        request_id=request_ids[-1] if request_ids else "",
        **meaning._asdict(),
    )


def _message(line: str) -> tuple[str, datetime | None]:
    """The fields of a record that hold the error, and the time that the record gives."""
    head, brace, tail = line.partition("{")
    record = _json(brace + tail)
    if (
        record is None
        and re.match(r"(?:time|ts|level)=", line.lstrip())
        and line.count('"') % 2 == 0
        and "\n" not in line
    ):
        head, record = "", logfmt.fields(line)
    written = re.match(rf"\W{{0,3}}(?:\w{{1,9}}\W{{1,3}})?({_TIME})", line)
    at = moment(written[1].replace(",", ".")) if written else None
    if record is None:
        return logfmt.unescape(line), at
    times = (moment(record.get(key)) for key in ("time", "ts", "timestamp", "@timestamp"))
    titles = [text(record, key) for key in ("msg", "message")]
    parts = [
        head if _MARKED.search(head) else "",
        *titles,
        *(value for value in _strings(record, 0) if _MARKED.search(value)),
    ]
    return ": ".join(dict.fromkeys(filter(None, parts))), next(filter(None, times), at)


def _strings(value: object, depth: int) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list) and depth < 5:
        for item in value.values() if isinstance(value, dict) else value:
            yield from _strings(item, depth + 1)


def _klog_time(line: str, now: datetime) -> datetime | None:
    """klog writes no year, so take the last time that this date came round."""
    found = _KLOG_TIME.search(line[:200])
    dates = (moment(f"{year}-{found[1]}-{found[2]}T{found[3]}") for year in (now.year, now.year - 1)) if found else ()
    return next((at for at in dates if at and at.date() <= now.date()), None)
