"""Storing events exactly once.

A read is one pull window, one export task or one file. Reading the same events again, by any route, changes nothing.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime

import polars as pl

from denyline_core.times import ALWAYS, Span, as_utc, utc_now
from denyline_queries import history
from denyline_queries.batches import Batch, Table
from denyline_queries.session import Session
from denyline_queries.store import Store

SOURCE_OF: dict[Table, str] = {"auth_lines": "authenticator", "audit_requests": "audit", "app_errors": "workloads"}


class Read:
    def __init__(self, db: Session, imported: datetime | None) -> None:
        self._db = db
        self._imported = imported
        self.stored: Counter[str] = Counter()
        # From the first to the last event, for each cluster and source.
        self.spans: dict[tuple[str, str], Span] = {}
        db.run("events.create_seen")

    def write(self, cluster: str, batch: Batch, also: Callable[[Session], None] | None = None) -> None:
        """One transaction. `also` commits with it, which is how a cursor moves with a window's last batch."""
        with self._db.transaction() as db:
            for table, frame in batch.frames:
                for (guessed,), rows in frame.partition_by("guessed", as_dict=True).items():
                    self._insert(cluster, table, rows, bool(guessed))
            self.stored["changes"] += history.add_changes(db, cluster, batch.changes, batch.trail, self._imported)
            self.stored["facts"] += history.add_facts(db, cluster, batch.facts, self._imported or utc_now())
            if also:
                also(db)
        for moment in (item.change.at for item in batch.trail):
            self._extend(cluster, "cloudtrail", Span(moment, moment))

    def _insert(self, cluster: str, table: Table, rows: pl.DataFrame, guessed: bool) -> None:
        span = Span(*map(as_utc, rows.select(first=pl.col("ts").min(), last=pl.col("ts").max()).row(0)))
        # A guessed time differs from route to route, so such lines are matched at any time.
        since, until = ALWAYS if guessed else span
        values = {"cluster": cluster, "since": since, "until": until, "guessed": guessed, "imported": self._imported}
        if table == "audit_requests":
            rows = rows.unique("digest", keep="first", maintain_order=True).with_row_index("position")
            added = self._db.column("events.insert_unique", table=table, batch=rows, **values)[0]
        else:
            rows = rows.with_row_index("position")
            self._db.run("events.see", batch=rows.select("ts", "digest", "mark"), cluster=cluster)
            added = self._db.column("events.insert_counted", table=table, batch=rows, **values)[0]
        if added:
            self.stored[SOURCE_OF.get(table, table)] += added
            self._db.run("clusters.mark_events", cluster=cluster, since=span.start, until=span.end)
        if table in SOURCE_OF and not guessed:
            self._extend(cluster, SOURCE_OF[table], span)

    def _extend(self, cluster: str, source: str, span: Span) -> None:
        known = self.spans.get((cluster, source), span)
        self.spans[cluster, source] = Span(min(known.start, span.start), max(known.end, span.end))


@contextmanager
def reading(store: Store, imported: datetime | None = None) -> Iterator[Read]:
    """`imported` is the moment of an import, and None for a pull."""
    with store.session() as db:
        yield Read(db, imported)
