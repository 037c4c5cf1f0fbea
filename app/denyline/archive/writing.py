"""Writes the store's days to the archive. A day is written whole, so repeating or interrupting a run does no harm."""

import tempfile
from collections.abc import Iterable, Sequence
from datetime import datetime
from pathlib import Path

import polars as pl

from denyline.archive import layout
from denyline.archive.places import ArchivePlace
from denyline_core.cluster.site import Site
from denyline_queries.db import parquet
from denyline_queries.db.store import Store
from denyline_queries.tables import archive
from denyline_queries.tables.archive import ArchiveTable, EventDay
from denyline_queries.tables.clusters import Cluster
from denyline_queries.upkeep import refresh
from denyline_web.services import Archived


def write_archive(store: Store, clusters: Sequence[Cluster], place: ArchivePlace) -> Archived:
    refresh.refresh_all(store)
    sites = {cluster.name: cluster.site for cluster in clusters}
    keys = place.keys(layout.VERSION)
    with store.read() as db:
        event_days = archive.event_days(db, list(sites), place.url)
        # An archive that has been emptied since is written again in full.
        incident_days = archive.changed_incident_days(db, list(sites), place.url, is_empty=not keys)

    due = [day for day in event_days if _needs_writing(day, sites[day.cluster], keys)]
    for day in due:
        _write_day(store, place, "events", sites[day.cluster], day.day, fingerprint=day.events)
    for changed in incident_days:
        _write_day(store, place, "incidents", sites[changed.cluster], changed.day, changed.fingerprint)
    return Archived(
        place=place.url,
        days_written=len(due),
        days_unchanged=len(event_days) - len(due),
        days_thinned=[f"{day.cluster} {layout.day_name(day.day)}" for day in due if day.thinned],
    )


def _needs_writing(day: EventDay, site: Site, keys: set[str]) -> bool:
    if layout.key_of("events", site, day.day) not in keys:
        return True
    if day.thinned:
        # Retention has removed some of its events, so the archive knows more of it than the store does.
        return False
    return day.events != day.archived_events


def _write_day(
    store: Store, place: ArchivePlace, table: ArchiveTable, site: Site, day: datetime, fingerprint: int
) -> None:
    """The store keeps the fingerprint, to tell next time whether the day has changed."""
    with tempfile.TemporaryDirectory(prefix="scratch-", dir=store.folder) as scratch, store.session() as db:
        file = Path(scratch, "day.parquet")
        _write_parquet(archive.rows_of_day(db, table, site.alias, day), file)
        place.put(layout.key_of(table, site, day), file)
    with store.write() as db:
        archive.record_written(db, place.url, table, site.alias, day, fingerprint)


def _write_parquet(frames: Iterable[pl.DataFrame], file: Path) -> None:
    # Athena's and Trino's Hive tables hold milliseconds. Cut them here, so that no engine rounds up.
    in_milliseconds = pl.col(pl.Datetime).dt.truncate("1ms").dt.cast_time_unit("ms")
    parquet.write((frame.with_columns(in_milliseconds) for frame in frames), file)
