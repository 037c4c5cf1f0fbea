"""The types in which sources deliver to the parser: log lines, and the contents of documents."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, NamedTuple

import polars as pl

from denyline_core.cluster.facts import Fact
from denyline_queries.db.values import storable
from denyline_queries.tables.batches import TrailChange

# A frame of log lines has the fields of `LogLine`.
SCHEMA = pl.Schema({"line": pl.String(), "sent": pl.Datetime("us"), "id": pl.String(), "stream": pl.String()})
_EVENT_SCHEMA = {"message": pl.String, "timestamp": pl.Int64, "eventId": pl.String, "logStreamName": pl.String}

# CloudWatch's own limit.
MAX_STREAM_NAME = 512

ErrorSource = Literal["pod", "tool", "cloudtrail"]


class LogLine(NamedTuple):
    """A line, with what its envelope said about it: the time, CloudWatch's event id and the log stream."""

    line: str
    sent: datetime | None = None
    id: str | None = None
    stream: str | None = None


class AppError(NamedTuple):
    """A row of `app_errors`. `identity` is equal for one error read by two routes."""

    identity: str
    ts: datetime | None
    source: ErrorSource
    # The value of a `Reason`, or whatever reason a cause declares with its signature.
    reason: str
    message: str
    action: str = ""
    resource: str = ""
    role: str = ""
    session: str = ""
    namespace: str = ""
    pod: str = ""
    subject: str = ""
    provider: str = ""
    audience: str = ""
    request_id: str = ""


class LocatedError(NamedTuple):
    """An error, with the row and the event id of the line that it was found in."""

    row: int
    event_id: str | None
    error: AppError


@dataclass
class Contents:
    """What documents held. Its length is the number of things that were recognised."""

    lines: list[LogLine] = field(default_factory=list)
    facts: list[Fact] = field(default_factory=list)
    trail: list[TrailChange] = field(default_factory=list)
    errors: list[AppError] = field(default_factory=list)
    # CloudTrail's refusals of people and tools. The parser chooses which of them become errors.
    refusals: list[AppError] = field(default_factory=list)
    # For the user. Each follows a file's name in a sentence.
    notices: list[str] = field(default_factory=list)
    # Recognised, but of no use to us.
    passed_over: int = 0
    # What the gzipped records among them came to.
    unpacked_bytes: int = 0
    # Log lines that were decoded many at once. They come before `lines`.
    frames: list[pl.DataFrame] = field(default_factory=list)

    def add_frame(self, lines: pl.DataFrame, stream: str | None) -> None:
        """`stream` is for the lines that name none."""
        if self.lines:
            self.frames.append(frame_of(self.lines))
            self.lines = []
        streams = pl.coalesce("stream", pl.lit(storable(stream), pl.String))
        self.frames.append(lines.with_columns(streams.str.head(MAX_STREAM_NAME)))

    @property
    def line_count(self) -> int:
        return len(self.lines) + sum(frame.height for frame in self.frames)

    def __len__(self) -> int:
        return self.line_count + len(self.facts) + len(self.trail) + len(self.errors) + self.passed_over

    @property
    def is_empty(self) -> bool:
        return len(self) == 0 and not self.notices


class Document(NamedTuple):
    """The contents of a document that stood among other lines, and the row that it began on."""

    row: int
    contents: Contents


def frame_of(lines: Sequence[LogLine]) -> pl.DataFrame:
    columns = {}
    # An envelope names its stream once, and the frame has a copy for each line.
    lines = [_with_stream_cut(line) for line in lines]
    for index, name in enumerate(SCHEMA):
        columns[name] = [storable(line[index]) for line in lines]
    return pl.DataFrame(columns, schema=SCHEMA)


def _with_stream_cut(line: LogLine) -> LogLine:
    if line.stream is None or len(line.stream) <= MAX_STREAM_NAME:
        return line
    return line._replace(stream=line.stream[:MAX_STREAM_NAME])


def frame_of_events(events: Sequence[Mapping[str, object]]) -> pl.DataFrame:
    """For events as CloudWatch's API gives them."""
    return pl.DataFrame(events, schema=_EVENT_SCHEMA).select(
        line="message",
        sent=pl.from_epoch("timestamp", "ms").dt.cast_time_unit("us"),
        id="eventId",
        stream="logStreamName",
    )


def frame_of_texts(texts: pl.Series, stream: str | None = None) -> pl.DataFrame:
    """For lines that came without an envelope."""
    return pl.DataFrame({"line": texts}).with_columns(
        sent=pl.lit(None, SCHEMA["sent"]), id=pl.lit(None, pl.String), stream=pl.lit(stream, pl.String)
    )
