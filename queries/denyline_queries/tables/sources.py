"""How the reading of each source has gone: the time that it covered, the last attempt, and notices of its limits."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import Span, utc_now
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)

# The sources that reports single out. The store takes any other name too.
AUTHENTICATOR = "authenticator"
AUDIT = "audit"
WORKLOADS = "workloads"
CLOUDTRAIL = "cloudtrail"
EC2 = "ec2"
EKS = "eks"
IAM = "iam"
KUBERNETES = "kubernetes"
DISCOVERY = "discovery"
CONTROL_PLANE_LOGS = (AUTHENTICATOR, AUDIT)

# The stretches of time that were read, oldest first, by cluster and source. It is empty for a source never read.
Coverage = defaultdict[tuple[str, str], list[Span]]


class SourceAttempts(NamedTuple):
    """What all the attempts to pull a source have come to. `error` is that of the last one."""

    cluster: str
    source: str
    last_success: datetime | None = None
    error: str | None = None
    bytes_scanned: int = 0


class SourceNotice(NamedTuple):
    # Empty for a notice about denyline as a whole.
    cluster: str
    source: str
    summary: str


class _CoverageRow(NamedTuple):
    cluster: str
    source: str
    since: datetime
    until: datetime


def cover(db: Session, cluster: str, source: str, span: Span, *, pulled: bool = True) -> None:
    """Record that this stretch was read, as one with the stretches that it touches."""
    owner = {"cluster": cluster, "source": source, "pulled": pulled}
    touching = db.rows(Span, _SQL["take_touching_coverage"], since=span.start, until=span.end, **owner)
    merged = _enclosing([span, *touching])
    db.run(_SQL["add_coverage"], since=merged.start, until=merged.end, **owner)


def coverage(db: Session, clusters: Sequence[str], *, only_pulled: bool = False) -> Coverage:
    """A file may be a selection of its time's lines, so a pull asks for `only_pulled` stretches."""
    covered: Coverage = defaultdict(list)
    for row in db.rows(_CoverageRow, _SQL["coverage"], clusters=clusters, only_pulled=only_pulled):
        spans = covered[row.cluster, row.source]
        span = Span(row.since, row.until)
        if spans and span.start <= spans[-1].end:
            spans[-1] = _enclosing([spans[-1], span])
        else:
            spans.append(span)
    return covered


def extent(covered: Coverage) -> Span | None:
    """From the start of the logs to the newest moment that was read, which is never later than the clock."""
    by_source: dict[str, list[Span]] = defaultdict(list)
    for (_, source), spans in covered.items():
        by_source[source] += spans

    # CloudTrail reaches far further back than the logs, so other sources count only where there is no log.
    leading = by_source[AUTHENTICATOR] + by_source[AUDIT]
    if not leading:
        leading = [span for spans in by_source.values() for span in spans]
    if not leading:
        return None
    start = min(span.start for span in leading)
    end = max(span.end for span in leading + by_source[WORKLOADS])
    clock = utc_now()
    return Span(min(start, clock), min(end, clock))


def record_attempt(
    db: Session, cluster: str, source: str, at: datetime, error: str | None = None, bytes_scanned: int = 0
) -> None:
    db.run(_SQL["record_attempt"], cluster=cluster, source=source, at=at, error=error, bytes_scanned=bytes_scanned)


def forget_attempts(db: Session, cluster: str, source: str) -> None:
    db.run(_SQL["forget_attempts"], cluster=cluster, source=source)


def attempts(db: Session, clusters: Sequence[str]) -> list[SourceAttempts]:
    return db.rows(SourceAttempts, _SQL["attempts"], clusters=clusters)


def set_notice(db: Session, cluster: str, source: str, subject: str, at: datetime, summary: str) -> None:
    """Replace the last notice on this subject. An empty summary only clears it."""
    db.run(_SQL["clear_notice"], cluster=cluster, source=source, subject=subject)
    if summary:
        db.run(_SQL["add_notice"], cluster=cluster, source=source, subject=subject, at=at, summary=summary)


def newest_notices(db: Session, clusters: Sequence[str], limit: int) -> list[SourceNotice]:
    return db.rows(SourceNotice, _SQL["newest_notices"], clusters=clusters, limit=limit)


def notices_about(db: Session, source: str) -> list[str]:
    return [notice.summary for notice in db.rows(SourceNotice, _SQL["notices_about"], source=source)]


def _enclosing(spans: Sequence[Span]) -> Span:
    return Span(min(span.start for span in spans), max(span.end for span in spans))
