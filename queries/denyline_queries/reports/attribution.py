"""A timeline that knows whose denials each bucket holds, and that can be narrowed to one incident."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import INSTANT, MINUTE, Span, floor
from denyline_core.diagnosis.episodes import Family
from denyline_core.models.report import Incident, Model
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.reports.timeline import Bucket, Timeline, timeline
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.denials import FAMILIES_OF_DENIALS, denial_query, denials_of

_SQL = SqlFile(__name__)


class Share(Model):
    """One principal's denials in one bucket and one incident."""

    start: datetime
    incident: str
    principal: str
    denied: int
    forbidden: int
    # Errors of pods and tools, which are not in the cluster's own logs.
    errors: int


class AttributedTimeline(Timeline):
    clusters: list[str]
    # The largest first. A denial whose line is past retention has no share.
    shares: list[Share]
    # Its bars are counted from lines, and retention has removed some of those.
    is_thinned: bool = False


class _WhereDenied(NamedTuple):
    """Where a cluster's denials are to be looked for."""

    cluster: str
    families: list[Family]


def of_clusters(db: Session, clusters: Sequence[Cluster], span: Span, now: datetime) -> AttributedTimeline:
    line = timeline(db, clusters, span, now)
    shares = [share for share in _shares(db, _names(clusters), line) if share.denied or share.forbidden]
    shares.sort(key=lambda share: share.denied + share.forbidden, reverse=True)
    return AttributedTimeline(**dict(line), clusters=_names(clusters), shares=shares)


def of_incident(db: Session, cluster: Cluster, incident: Incident, span: Span, now: datetime) -> AttributedTimeline:
    """Its buckets hold the incident's own denials, and the grants to its principals."""
    line = timeline(db, [cluster], span, now)
    shares = _shares(db, [cluster.name], line, incident.id)
    since, until = _in_whole_minutes(line)
    scope = {"cluster": cluster.name, "since": since, "until": until}
    granted = db.rows(Bucket, _SQL["grants"], incident=incident.id, step_ms=line.step_seconds * 1000, **scope)
    return AttributedTimeline(
        **dict(line) | {"buckets": _buckets_of(shares, granted, line)},
        clusters=[cluster.name],
        shares=shares,
        is_thinned=db.scalar(_SQL["is_thinned"], **scope),
    )


def _shares(db: Session, clusters: Sequence[str], line: Timeline, incident_id: str = "") -> list[Share]:
    span = _in_whole_minutes(line)
    scope = {"clusters": clusters, "since": span.start, "until": span.end, "incident": incident_id}
    shares = []
    for denied in db.rows(_WhereDenied, _SQL["families_with_denials"], families=FAMILIES_OF_DENIALS, **scope):
        shares += db.rows(
            Share,
            _SQL["shares"].over(denials_of(denied.families)),
            incident=incident_id,
            step_ms=line.step_seconds * 1000,
            error_families=[Family.POD, Family.TOOL],
            **denial_query(db, denied.cluster, span),
        )
    return shares


def _buckets_of(shares: Sequence[Share], granted: Sequence[Bucket], line: Timeline) -> list[Bucket]:
    grants = {bucket.start: bucket.granted for bucket in granted}
    denied = dict.fromkeys((bucket.start for bucket in line.buckets), 0)
    forbidden = denied.copy()
    for share in shares:
        denied[share.start] += share.denied + share.errors
        forbidden[share.start] += share.forbidden
    return [
        Bucket(start=start, granted=grants.get(start, 0), denied=denied[start], forbidden=forbidden[start])
        for start in denied
    ]


def _in_whole_minutes(line: Timeline) -> Span:
    """What the timeline's own buckets count."""
    return Span(floor(line.since, MINUTE), floor(line.until, MINUTE) + (MINUTE - INSTANT))


def _names(clusters: Sequence[Cluster]) -> list[str]:
    return [cluster.name for cluster in clusters]
