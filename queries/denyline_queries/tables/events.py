"""Storing events exactly once.

A read is one pull window, one export task or one file. Reading the same events again, by any route, changes nothing.
A row's `digest` is a hash of its line. Its `mark` also tells identical lines apart, but only within one read.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from typing import NamedTuple

import polars as pl

from denyline_core.common.times import ALWAYS, Span, as_utc, utc_now
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.store import Store
from denyline_queries.tables import changes, dirty, exec_arguments, facts, sources
from denyline_queries.tables.batches import Batch, Table

_SQL = SqlFile(__name__)
_SOURCE_OF_TABLE: dict[Table, str] = {
    "auth_lines": sources.AUTHENTICATOR,
    "audit_requests": sources.AUDIT,
    "app_errors": sources.WORKLOADS,
}


class _Neighbourhood(NamedTuple):
    """The stored events among which a row's duplicates can be."""

    table: Table
    cluster: str
    guessed: bool
    since: datetime
    until: datetime


class Read:
    def __init__(self, db: Session, imported: datetime | None) -> None:
        self._db = db
        self._imported = imported
        # How much was new, for each source and for "changes", "facts" and "unparsed".
        self.stored: Counter[str] = Counter()
        # From the first to the last event, for each cluster and source.
        self.spans: dict[tuple[str, str], Span] = {}
        db.run(_SQL["create_lines_read"])

    def write(self, cluster: str, batch: Batch, also: Callable[[Session], None] | None = None) -> None:
        """One transaction. `also` commits with it, which is how a cursor moves with a window's last batch."""
        with self._db.transaction() as db:
            for table, frame in batch.frames:
                for guessed in frame["guessed"].unique(maintain_order=True):
                    self._write_events(cluster, table, frame.filter(guessed=guessed), guessed=guessed)
            self.stored["changes"] += changes.add(db, cluster, batch.changes, batch.trail, self._imported)
            seen_at = self._imported or utc_now()
            self.stored["facts"] += facts.add(db, cluster, batch.facts, seen_at, is_imported=bool(self._imported))
            if also:
                also(db)
        for record in batch.trail:
            self._widen_span(cluster, sources.CLOUDTRAIL, Span(record.change.at, record.change.at))

    def _write_events(self, cluster: str, table: Table, rows: pl.DataFrame, *, guessed: bool) -> None:
        span = _span_of(rows)
        # A guessed time differs from route to route, so such lines are matched at any time.
        searched = ALWAYS if guessed else span
        nearby = _Neighbourhood(table, cluster, guessed, searched.start, searched.end)
        find_new = _new_requests if table == "audit_requests" else _new_lines
        new = find_new(self._db, rows, nearby)

        if self._imported is None and new.height < rows.height:
            self._claim_imported_copies(rows, nearby)

        source = _SOURCE_OF_TABLE.get(table)
        if not new.is_empty():
            kept = exec_arguments.removed_from(new.drop("mark"))
            self._db.run(_SQL["insert"].on(table), batch=kept, cluster=cluster, imported=self._imported)
            self.stored[source or table] += new.height
            dirty.mark_events(self._db, cluster, _span_of(new))
        if source and not guessed:
            self._widen_span(cluster, source, span)

    def _claim_imported_copies(self, rows: pl.DataFrame, nearby: _Neighbourhood) -> None:
        """A pulled event counts as pulled, and so can alert, even if a file brought it first."""
        statement = _SQL["claim_imported_copies"].on(nearby.table)
        if times := self._db.column(statement, batch=rows.select("digest"), **nearby._asdict()):
            dirty.mark_events(self._db, nearby.cluster, Span(min(times), max(times)))

    def _widen_span(self, cluster: str, source: str, span: Span) -> None:
        so_far = self.spans.get((cluster, source), span)
        self.spans[cluster, source] = Span(min(so_far.start, span.start), max(so_far.end, span.end))


@contextmanager
def reading(store: Store, imported: datetime | None = None) -> Iterator[Read]:
    """`imported` is the moment of an import, and None for a pull."""
    with store.session() as db:
        yield Read(db, imported)


def _span_of(rows: pl.DataFrame) -> Span:
    first, last = rows.select(first=pl.col("ts").min(), last=pl.col("ts").max()).row(0)
    return Span(as_utc(first), as_utc(last))


def _new_requests(db: Session, rows: pl.DataFrame, nearby: _Neighbourhood) -> pl.DataFrame:
    """A request is stored once, however many stages logged it."""
    rows = rows.filter(pl.col("digest").is_first_distinct())
    stored = _count_stored_copies(db, rows, nearby)
    return rows.filter(~pl.col("digest").is_in(stored["digest"].implode()))


def _new_lines(db: Session, rows: pl.DataFrame, nearby: _Neighbourhood) -> pl.DataFrame:
    """Identical lines are separate events, so the store holds as many copies as the fullest read showed."""
    rows = rows.filter(pl.col("mark").is_first_distinct())
    db.run(_SQL["remember_lines_read"], batch=rows.select("ts", "digest", "mark"), cluster=nearby.cluster)
    stored = _count_stored_copies(db, rows, nearby)
    if stored.is_empty():
        return rows

    read = db.frame(_SQL["count_copies_read"], batch=stored, **nearby._asdict())
    shortfalls = stored.join(read, on="digest").select("digest", missing=pl.col("read") - pl.col("stored"))
    copy_number = pl.int_range(pl.len()).over("digest")
    # `missing` is null for a line of which no copy is stored.
    is_new = (copy_number < pl.col("missing")).fill_null(True)
    return rows.join(shortfalls, on="digest", how="left", maintain_order="left").filter(is_new).drop("missing")


def _count_stored_copies(db: Session, rows: pl.DataFrame, nearby: _Neighbourhood) -> pl.DataFrame:
    """The columns `digest` and `stored`, for those of the rows that have a copy in the store."""
    return db.frame(_SQL["count_stored_copies"].on(nearby.table), batch=rows.select("digest"), **nearby._asdict())
