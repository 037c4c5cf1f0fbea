"""Which events of an import belong to one read.

Identical lines in one read are so many events, and the same lines in another read are those events again. A file is
one read, and so are all the files of one export task. Events with CloudWatch ids can be told apart across files, so all
of those in an import are one read too.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

import polars as pl

from denyline_ingest.files.chunks import Chunk
from denyline_ingest.files.readers import Source
from denyline_ingest.files.writer import BackgroundWriter
from denyline_ingest.parsers.common.records import Contents
from denyline_ingest.parsers.parser import Parser
from denyline_queries.db.store import Store
from denyline_queries.tables import sources
from denyline_queries.tables.events import Read, reading

_EVENTS_WITH_IDS = "events with CloudWatch ids"
_CLI_TEXT_WITH_ID = r"^EVENTS\t\d{20}"


class OpenRead(NamedTuple):
    read: Read
    parser: Parser
    cleanup: ExitStack


class OpenReads:
    """The reads of one import, each opened when it is first needed. `stored` counts what the closed ones stored."""

    def __init__(self, store: Store, now: datetime, writer: BackgroundWriter) -> None:
        self.stored: Counter[str] = Counter()
        self._store = store
        self._now = now
        self._writer = writer
        self._open: dict[str, OpenRead] = {}

    def split(self, chunk: Chunk, source: Source) -> Iterator[tuple[OpenRead, Chunk]]:
        """The parts of a file's chunk, each with the read that it belongs to."""
        if chunk.lines is not None:
            has_ids = chunk.lines["line"].head(3).str.contains(_CLI_TEXT_WITH_ID).any()
            yield self._get(_EVENTS_WITH_IDS if has_ids else key_of(source)), chunk
        if chunk.contents is not None:
            with_ids, rest = _split_by_id(chunk.contents)
            if not with_ids.is_empty:
                yield self._get(_EVENTS_WITH_IDS), Chunk(contents=with_ids)
            if not rest.is_empty:
                yield self._get(key_of(source)), Chunk(contents=rest)

    def close_all_but_those_of(self, source: Source) -> None:
        for key in self._open.keys() - {key_of(source), _EVENTS_WITH_IDS}:
            self._close(key)

    def close_all(self) -> None:
        for key in list(self._open):
            self._close(key)

    def _get(self, key: str) -> OpenRead:
        if key not in self._open:
            cleanup = ExitStack()
            read = cleanup.enter_context(reading(self._store, self._now))
            self._open[key] = OpenRead(read, Parser(self._now), cleanup)
        return self._open[key]

    def _close(self, key: str) -> None:
        read, _, cleanup = self._open.pop(key)
        with cleanup:
            self._writer.flush()
            self.stored += read.stored
        with self._store.write() as db:
            for (cluster, source), span in read.spans.items():
                sources.cover(db, cluster, source, span, pulled=False)


def _split_by_id(contents: Contents) -> tuple[Contents, Contents]:
    """The lines that have a CloudWatch id, and all else."""
    with_ids = Contents(lines=[line for line in contents.lines if line.id])
    rest = replace(contents, lines=[line for line in contents.lines if not line.id], frames=[])
    if contents.frames:
        lines = pl.concat(contents.frames)
        has_id = lines["id"].is_not_null()
        with_ids.frames = [lines.filter(has_id)]
        rest.frames = [lines.filter(~has_id)]
    return with_ids, rest


def key_of(source: Source) -> str:
    if source.export:
        return source.export.task
    return f"file {source.path}"
