"""From the lines of pods' logs to their entries: unwrapped, and joined where one spread over lines."""

import json
import re
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

import polars as pl

from denyline_core.documents import text
from denyline_core.times import SECOND
from denyline_ingest.parsers.records import moment

MAX_ENTRY = 20_000
# A pull sees only some lines, so two that follow one another may be minutes apart.
MAX_PAUSE = 2 * SECOND
TIME = r"\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?"

_PREFIX = re.compile(
    r"(?:\[pod/([^/\]]+)/[^\]]*\] )?(?:(\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) (?:std(?:out|err) [FP] )?)?"
)
_STREAM = re.compile(r"containers\.([^_]+)_([^_]+)_")
# However far a paste is indented, these begin an entry.
_BEGINS = re.compile(
    rf'[\s│]*(?:\[?{TIME}|(?:time|ts|level)=|\{{"|[IWEF]\d{{4}} '
    r"|(?:DEBUG|INFO|WARN|ERROR|FATAL|Warning|Normal|Message:)\s)"
)
_GOES_ON = re.compile(
    r"[\s│}\]]|</|[Cc]aused by|status code: |Unauthorized Exception!|SharedCredsLoad:|EC2RoleRequestError:"
    r"|CredentialsEndpointError:|is not authorized to|on resource:|because no |with an explicit deny"
)
_BREAKS_OFF = re.compile(r"(?:User:|authorized to|perform:?|resource:|Exception:|Error:)\s*$")
_EXCEPTION = re.compile(r"(?:[\w$]+\.)*\w+(?:Error|Exception)(?::|$)|botocore\.")
_FRAME = re.compile(r'(?m)^[ \t]+(?:at |File "|\.\.\. \d+ ).*\n?')
_TRACEBACK = "Traceback (most recent"
_CHAINED = ("During handling of the above", "The above exception was")
_OPENING = 30
_DECODER = json.JSONDecoder(strict=False)


class PodLine(NamedTuple):
    row: int
    id: str | None
    text: str
    sent: datetime | None
    marked: bool
    pod: str
    namespace: str


class Entry:
    """What one call of a logger wrote. `heading` is its first line, which may be no part of the error."""

    def __init__(self, first: PodLine) -> None:
        self.heading = first
        self.lines: list[PodLine] = []
        self.marked = False
        self._size = 0
        # Loggers write a message or a traceback, and under it the exception.
        self._announced = bool(first.sent or _BEGINS.match(first.text))
        self._raised = False
        self._openings: set[str] = set()

    def takes(self, line: PodLine) -> bool:
        last = self.lines[-1]
        if (last.sent and line.sent and abs(line.sent - last.sent) > MAX_PAUSE) or _BEGINS.match(line.text):
            return False
        if line.text.startswith((_TRACEBACK, *_CHAINED)):
            return not (self._raised and line.text.startswith(_TRACEBACK))
        if _EXCEPTION.match(line.text) and not _GOES_ON.match(line.text):
            return self._announced and not self._raised
        return not self._repeats(line) and bool(_GOES_ON.match(line.text) or _BREAKS_OFF.search(last.text[-30:]))

    def add(self, line: PodLine) -> None:
        if _EXCEPTION.match(line.text):
            self._raised = True
            if not self.marked:
                self.lines, self._size = [], 0
        elif line.text.startswith((_TRACEBACK, *_CHAINED)):
            self._announced, self._raised = True, False
        if self._size < MAX_ENTRY:
            self.lines.append(line)
            self.marked |= line.marked
            self._size += len(line.text)
            self._openings.add(line.text[:_OPENING])

    def _repeats(self, line: PodLine) -> bool:
        """The same error again: in an indented paste, or pulled without the line that it went on from."""
        opening = line.text[:_OPENING]
        indented = line.text[0].isspace() and opening in self._openings
        return line.marked and (indented or self.heading.text[:_OPENING] == opening)


def entries(lines: pl.DataFrame) -> Iterator[Entry]:
    """Those with a line that is `marked`, in no order. The lines of several pods may be interleaved."""
    current: dict[tuple[str, str], Entry] = {}
    for row, event_id, raw, sent, stream, marked in lines["row", "id", "line", "sent", "stream", "marked"].iter_rows():
        named = _STREAM.search(stream or "")
        line = _unwrap(PodLine(row, event_id, raw, moment(sent), marked, *(named.groups() if named else ("", ""))))
        if not line.text:
            continue
        entry = current.get((line.namespace, line.pod))
        if entry is None or not entry.takes(line):
            if entry and entry.marked:
                yield entry
            entry = current[line.namespace, line.pod] = Entry(line)
        entry.add(line)
    yield from (entry for entry in current.values() if entry.marked)


def leading_json(line: str) -> tuple[dict[str, Any] | None, str]:
    """The object that the text begins with, if any, and what follows it."""
    try:
        value, end = _DECODER.raw_decode(line) if line.startswith("{") else (None, 0)
    except (ValueError, RecursionError):
        return None, line
    return value, line[end:]


def _unwrap(line: PodLine) -> PodLine:
    """Take off what kubectl, the container runtime and Fluent Bit put around a line, and any stack frames."""
    said, sent, pod, namespace = line.text, line.sent, line.pod, line.namespace
    if (prefix := _PREFIX.match(said)) and prefix.end():
        said, sent, pod = said[prefix.end() :], moment(prefix[2]) or sent, prefix[1] or pod
    record = leading_json(said)[0] if '"log"' in said or '"log_processed"' in said else None
    if record and (isinstance(record.get("log"), str) or record.get("log_processed")):
        said = text(record, "log") or json.dumps(record.get("log_processed") or "").strip('"')
        sent = moment(record.get("time")) or sent
        pod = text(record, "kubernetes", "pod_name") or pod
        namespace = text(record, "kubernetes", "namespace_name") or namespace
    return PodLine(line.row, line.id, _FRAME.sub("", said)[:MAX_ENTRY].rstrip(), sent, line.marked, pod, namespace)
