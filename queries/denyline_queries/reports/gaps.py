"""What denyline could not see, in words for people. "No denials" must never look like "no data"."""

from collections.abc import Sequence
from datetime import datetime

from denyline_core.common.times import BEGINNING, END, MINUTE, Span, age, stamp
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.models.report import Gap
from denyline_core.preflight.latent.logs import enable_logging
from denyline_queries.db.session import Session
from denyline_queries.reports import freshness, sight
from denyline_queries.reports.freshness import Freshness, SourceState
from denyline_queries.tables import sources
from denyline_queries.tables.clusters import Cluster

MAX_HOLES = 20
MAX_NOTICES = 20
# A stretch without data that is no longer than this is not worth a mention.
TOLERATED_HOLE = 5 * MINUTE

_EMPTY_STORE = Gap(
    source="store", summary="The store is empty. Run `denyline sync --cluster NAME` or `denyline import PATH`."
)
COST_OF_ABSENCE = {
    sources.AUTHENTICATOR: "No authenticator log, so denied callers cannot be named.",
    sources.AUDIT: "No audit log, so writes of aws-auth and 403s cannot be seen.",
    sources.EKS: (
        "No EKS state, so upgrades and access entries cannot be seen. "
        "Pull the cluster, or add `aws eks describe-*` output."
    ),
    sources.IAM: (
        "No IAM state, so a stale access entry cannot be confirmed. "
        "Allow iam:GetRole, or add `aws iam get-role` output."
    ),
    sources.CLOUDTRAIL: (
        "No CloudTrail, so changes to access entries and roles have no author. "
        "Allow cloudtrail:LookupEvents, or add `aws cloudtrail lookup-events` output."
    ),
}


def find_gaps(db: Session, clusters: Sequence[Cluster], span: Span, now: datetime) -> list[Gap]:
    if not clusters:
        return _why_no_cluster(db, now)
    names = [cluster.name for cluster in clusters]
    return [*_troubled_sources(db, clusters, now), *_unread_stretches(db, names, span, now), *_notices(db, names)]


def _why_no_cluster(db: Session, now: datetime) -> list[Gap]:
    seen = sight.judge(db, [], now)
    if seen.is_first_run:
        return [_EMPTY_STORE]
    return [*(Gap(source="store", summary=spot.summary) for spot in seen.faults), *_notices(db, [])]


def _troubled_sources(db: Session, clusters: Sequence[Cluster], now: datetime) -> list[Gap]:
    sources_by_cluster = freshness.by_cluster(db, clusters, now)
    gaps = []
    for cluster in clusters:
        if cluster.unwatched_since:
            gaps.append(_no_longer_watched(cluster.name, cluster.unwatched_since))
        for source in sources_by_cluster[cluster.name]:
            if trouble := _trouble_with(source, cluster, now):
                gaps.append(Gap(cluster=cluster.name, source=source.source, summary=trouble))
    return gaps


def _no_longer_watched(cluster: str, since: datetime) -> Gap:
    summary = (
        f"No longer watched since {stamp(since)}, so its incidents are as they were last seen. "
        f"To remove it, run `denyline forget --cluster {cluster}`."
    )
    return Gap(cluster=cluster, source="cluster", summary=summary)


def _trouble_with(source: Freshness, cluster: Cluster, now: datetime) -> str | None:
    if source.state == SourceState.ABSENT and cluster.is_watched:
        return f"The source {source.source} has not been read yet. `denyline serve` reads it while it runs."
    if source.state == SourceState.ABSENT:
        return COST_OF_ABSENCE[source.source] + _how_to_turn_on(source, cluster)
    if source.state == SourceState.FAILING:
        return source.error
    if source.state == SourceState.LATE and source.last_success:
        return f"{_how_late(source.last_success, source.read_until, now)} Is `denyline serve` running?"
    if source.state == SourceState.SILENT:
        since = f"since {stamp(source.newest_event)}" if source.newest_event else "at all"
        return f"The log is being read, but has had no line {since}.{_how_to_turn_on(source, cluster)}"
    if source.state == SourceState.OFF:
        return f"EKS says that this log is off. Turn it on: {enable_logging(ClusterCommands(cluster.site))}"
    return None


def _how_late(last_success: datetime, read_until: datetime | None, now: datetime) -> str:
    if read_until and last_success - read_until > TOLERATED_HOLE:
        return f"Read only up to {stamp(read_until)}."
    return f"Last read {age(last_success, now)}."


def _how_to_turn_on(source: Freshness, cluster: Cluster) -> str:
    if source.source not in sources.CONTROL_PLANE_LOGS:
        return ""
    return f" If it is off, turn it on: {enable_logging(ClusterCommands(cluster.site))}"


def _unread_stretches(db: Session, clusters: Sequence[str], span: Span, now: datetime) -> list[Gap]:
    covered = sources.coverage(db, clusters)
    gaps = []
    for cluster in clusters:
        for log in sources.CONTROL_PLANE_LOGS:
            for hole in _holes(covered[cluster, log], span, now)[-MAX_HOLES:]:
                summary = f"No {log} log was read from {stamp(hole.start)} to {stamp(hole.end)}."
                gaps.append(Gap(cluster=cluster, source=log, summary=summary, start=hole.start, end=hole.end))
    return gaps


def _holes(covered: Sequence[Span], span: Span, now: datetime) -> list[Span]:
    """The parts of the span that were not read. Where the span is open, it reaches as far as what was read."""
    has_no_start = span.start == BEGINNING
    has_no_end = span.end == END
    if not covered and (has_no_start or has_no_end):
        return []
    start = covered[0].start if has_no_start else span.start
    end = covered[-1].end if has_no_end else min(span.end, now)
    return [hole for hole in Span(start, end).without(covered) if hole.length > TOLERATED_HOLE]


def _notices(db: Session, clusters: Sequence[str]) -> list[Gap]:
    return [
        Gap(cluster=notice.cluster or None, source=notice.source, summary=notice.summary)
        for notice in sources.newest_notices(db, clusters, MAX_NOTICES)
    ]
