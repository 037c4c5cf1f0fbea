"""Removing what is old. DuckDB reuses the freed blocks, so the file stops growing."""

from datetime import datetime, timedelta
from typing import NamedTuple

from denyline_core.common.times import DAY, floor
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.store import Store
from denyline_queries.tables.batches import Table
from denyline_queries.upkeep import refresh

_SQL = SqlFile(__name__)
_TABLES_WITH_EVIDENCE: tuple[Table, ...] = ("auth_lines", "audit_requests", "app_errors")


class _ClusterCutoff(NamedTuple):
    cluster: str
    before: datetime


def apply(store: Store, now: datetime, routine_for: timedelta, evidence_for: timedelta) -> None:
    """Whole days go at once. Routine events go first, and what explains an incident stays far longer."""
    # Nothing may go before it is counted in the rollups.
    refresh.refresh_all(store)
    routine_cutoff = floor(now - routine_for, DAY)
    evidence_cutoff = floor(now - evidence_for, DAY)
    with store.write() as db:
        _drop_routine_events(db, routine_cutoff)
        _drop_bookkeeping(db, routine_cutoff)
        _drop_evidence(db, evidence_cutoff)
        for cutoff in _cutoffs_for_derived_rows(db, evidence_cutoff):
            _drop_derived_rows(db, cutoff.cluster, floor(cutoff.before, DAY))
            with db.pulled_only() as pulled:
                _drop_derived_rows(pulled, cutoff.cluster, floor(cutoff.before, DAY))
    store.checkpoint()


def _drop_routine_events(db: Session, before: datetime) -> None:
    db.run(_SQL["record_thinned_days"], before=before)
    db.run(_SQL["thin_auth_lines"], before=before)
    db.run(_SQL["thin_audit_requests"], before=before)
    _drop_events(db, "unparsed", before)
    _thin_callers(db, before)
    with db.pulled_only() as pulled:
        _thin_callers(pulled, before)


def _thin_callers(db: Session, before: datetime) -> None:
    db.run(_SQL["thin_callers"], before=before)


def _drop_bookkeeping(db: Session, before: datetime) -> None:
    db.run(_SQL["drop_settled_messages"], before=before)
    db.run(_SQL["drop_notices"], before=before)
    db.run(_SQL["drop_expired_mutes"], before=before)


def _drop_evidence(db: Session, before: datetime) -> None:
    for table in _TABLES_WITH_EVIDENCE:
        _drop_events(db, table, before)
    db.run(_SQL["drop_changes"], before=before)
    db.run(_SQL["drop_bodies"])
    db.run(_SQL["drop_facts"], before=before)


def _drop_events(db: Session, table: Table, before: datetime) -> None:
    db.run(_SQL["drop_events"].on(table), before=before)


def _cutoffs_for_derived_rows(db: Session, before: datetime) -> list[_ClusterCutoff]:
    """What is derived from events lasts as long as the oldest event that is still stored."""
    return db.rows(_ClusterCutoff, _SQL["cutoffs_for_derived_rows"], before=before)


def _drop_derived_rows(db: Session, cluster: str, before: datetime) -> None:
    db.run(_SQL["drop_minutes"], cluster=cluster, before=before)
    db.run(_SQL["drop_successes"], cluster=cluster, before=before)
    db.run(_SQL["drop_instances"], cluster=cluster, before=before)
    db.run(_SQL["drop_callers"], cluster=cluster, before=before)
    db.run(_SQL["drop_rollouts"], cluster=cluster, before=before)
    db.run(_SQL["drop_closed_incidents"], cluster=cluster, before=before)
    db.run(_SQL["drop_episodes_without_incident"], cluster=cluster, before=before)
