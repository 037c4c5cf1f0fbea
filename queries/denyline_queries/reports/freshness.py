"""How up to date each of a cluster's sources is."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from denyline_core.common.times import BEGINNING, HOUR, MINUTE
from denyline_core.models.report import Model
from denyline_queries.db.session import Session
from denyline_queries.tables import facts, minutes, sources
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.sources import SourceAttempts

LATE_AFTER = 15 * MINUTE
# EKS's own components authenticate all the time, so an hour without a line is not just a quiet cluster.
SILENT_AFTER = HOUR

# These are listed even if they were never read.
_EXPECTED_SOURCES = (sources.AUTHENTICATOR, sources.AUDIT, sources.EKS, sources.IAM, sources.CLOUDTRAIL)
# These answer for any name, whether or not there is such a cluster.
_OF_THE_ACCOUNT = (sources.CLOUDTRAIL, sources.EC2)
_KINDS_OF_IAM_FACT = ("role", "iam-user", "missing-principal")
_KINDS_OF_EKS_FACT = ("cluster", "nodegroup", "update", "access-entry")


class SourceState(StrEnum):
    OK = "ok"
    # The last pull failed.
    FAILING = "failing"
    # The last pull worked, but was a while ago, or read a log only up to a while ago.
    LATE = "late"
    # It is being pulled, and has no lines.
    SILENT = "silent"
    # It is being pulled, and EKS says that the cluster does not write it.
    OFF = "off"
    # It was only ever imported.
    FILES = "files"
    # It was never read.
    ABSENT = "absent"
    # It was pulled, until the server stopped watching its cluster. That is neither a failure nor health.
    UNWATCHED = "unwatched"


class Freshness(Model):
    source: str
    # A `SourceState`. The API promises only text, so that states can be added.
    state: str
    last_success: datetime | None = None
    read_until: datetime | None = None
    newest_event: datetime | None = None
    error: str | None = None
    bytes_scanned: int = 0


class _SourceRecord(NamedTuple):
    """All that the store knows of one source of one cluster."""

    attempts: SourceAttempts
    read_until: datetime | None
    newest_event: datetime | None
    has_facts: bool
    # When EKS last said that this log is off, unless it has said otherwise since.
    seen_off_at: datetime | None
    is_unwatched: bool


def by_cluster(db: Session, clusters: Sequence[Cluster], now: datetime) -> dict[str, list[Freshness]]:
    names = [cluster.name for cluster in clusters]
    covered = sources.coverage(db, names)
    attempts = {(tried.cluster, tried.source): tried for tried in sources.attempts(db, names)}
    newest_events = _newest_events(db, names)
    with_facts = _sources_with_facts(db, clusters)
    unwatched = {cluster.name for cluster in clusters if cluster.unwatched_since}
    logs_off = _logs_that_are_off(db, names)

    def record_of(cluster: str, source: str) -> _SourceRecord:
        spans = covered.get((cluster, source))
        return _SourceRecord(
            attempts=attempts.get((cluster, source), SourceAttempts(cluster, source)),
            read_until=spans[-1].end if spans else None,
            newest_event=newest_events.get((cluster, source)),
            has_facts=(cluster, source) in with_facts,
            seen_off_at=logs_off.get((cluster, source)),
            is_unwatched=cluster in unwatched and (cluster, source) in attempts,
        )

    found = {}
    for cluster in clusters:
        name = cluster.name
        seen = {source for owner, source in (*attempts, *covered) if owner == name}
        listed = [*_EXPECTED_SOURCES, *sorted(seen.difference(_EXPECTED_SOURCES))]
        records = {source: record_of(name, source) for source in listed}
        if cluster.is_watched and _was_never_found(records):
            records |= {source: _unread(record) for source, record in records.items() if source in _OF_THE_ACCOUNT}
        found[name] = [_freshness(record, now) for record in records.values()]
    return found


def _was_never_found(records: Mapping[str, _SourceRecord]) -> bool:
    """Its name may be mistyped: EKS fails for it, and no source of its own has ever answered."""
    own = [records[source] for source in (sources.EKS, *sources.CONTROL_PLANE_LOGS)]
    has_answered = any(record.attempts.last_success or _has_data(record) for record in own)
    return bool(records[sources.EKS].attempts.error) and not has_answered


def _unread(record: _SourceRecord) -> _SourceRecord:
    return record._replace(attempts=record.attempts._replace(last_success=None), read_until=None)


def _newest_events(db: Session, clusters: Sequence[str]) -> dict[tuple[str, str], datetime | None]:
    newest = {}
    for lines in minutes.newest_lines(db, clusters):
        newest[lines.cluster, sources.AUTHENTICATOR] = lines.authenticator
        newest[lines.cluster, sources.AUDIT] = lines.audit
    return newest


def _sources_with_facts(db: Session, clusters: Sequence[Cluster]) -> set[tuple[str, str]]:
    """Imported state covers no stretch of time, so its facts are all that shows of it."""
    found = set()
    for owner, account, kind in facts.stored_kinds(db):
        if kind in _KINDS_OF_IAM_FACT:
            found |= {(cluster.name, sources.IAM) for cluster in clusters if _is_taken_to_be_in(cluster, account)}
        elif owner and kind in _KINDS_OF_EKS_FACT:
            found.add((owner, sources.EKS))
    return found


def _is_taken_to_be_in(cluster: Cluster, account: str) -> bool:
    """Files need not name their cluster's account. A watched cluster lacks one only while EKS has not found it."""
    if cluster.site.account:
        return cluster.site.account == account
    return not cluster.is_watched


def _logs_that_are_off(db: Session, clusters: Sequence[str]) -> dict[tuple[str, str], datetime]:
    off = {}
    for cluster, settings, seen_at in facts.newest_settings(db, clusters):
        for log in sources.CONTROL_PLANE_LOGS:
            if settings.logging is not None and log not in settings.logging:
                off[cluster, log] = seen_at
    return off


def _freshness(record: _SourceRecord, now: datetime) -> Freshness:
    return Freshness(
        source=record.attempts.source,
        state=_state(record, now).value,
        last_success=record.attempts.last_success,
        read_until=record.read_until,
        newest_event=record.newest_event,
        error=None if record.is_unwatched else record.attempts.error,
        bytes_scanned=record.attempts.bytes_scanned,
    )


def _state(record: _SourceRecord, now: datetime) -> SourceState:
    if record.is_unwatched:
        return SourceState.UNWATCHED
    if record.attempts.error:
        return SourceState.FAILING
    if record.attempts.last_success is None:
        return SourceState.FILES if _has_data(record) else SourceState.ABSENT
    if _is_late(record.attempts.source, now - record.attempts.last_success) or _is_behind(record, now):
        return SourceState.LATE
    if _is_silent(record):
        return SourceState.SILENT
    if _is_off(record):
        return SourceState.OFF
    return SourceState.OK


def _is_late(source: str, age: timedelta) -> bool:
    """A cluster may be read just once, since the audit log then keeps that read current."""
    return source != sources.KUBERNETES and age > LATE_AFTER


def _is_behind(record: _SourceRecord, now: datetime) -> bool:
    """A pull of an earlier period succeeds, and says nothing of the present."""
    if record.attempts.source not in sources.CONTROL_PLANE_LOGS or record.read_until is None:
        return False
    return now - record.read_until > LATE_AFTER


def _has_data(record: _SourceRecord) -> bool:
    return any((record.read_until, record.newest_event, record.has_facts))


def _is_off(record: _SourceRecord) -> bool:
    """A later line shows that the log was turned on again."""
    return record.seen_off_at is not None and (record.newest_event or BEGINNING) <= record.seen_off_at


def _is_silent(record: _SourceRecord) -> bool:
    if record.attempts.source != sources.AUTHENTICATOR or record.read_until is None:
        return False
    return record.read_until - (record.newest_event or BEGINNING) > SILENT_AFTER
