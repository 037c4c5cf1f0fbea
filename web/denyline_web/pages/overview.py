"""The front page: open incidents, the timeline, latent faults, and how fresh each source is."""

from collections import Counter
from collections.abc import Sequence

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from denyline_core.common.times import DAY, HOUR, Span
from denyline_core.models.report import Incident
from denyline_queries.db.session import Session
from denyline_queries.reports import attribution, incidents, latent, sight, status, timeline
from denyline_queries.tables import outbox
from denyline_queries.tables.clusters import Cluster
from denyline_web.pages.responses import page, view_of
from denyline_web.rendering.chart import Chart
from denyline_web.scope import Scope, Scoped, names

router = APIRouter()

MAX_INCIDENTS = 25


@router.get("/")
def overview(request: Request, scope: Scoped) -> HTMLResponse:
    with scope.read() as (db, clusters):
        span = _span_to_show(db, clusters, scope)
        # An open incident shows whatever the span is.
        is_open = incidents.IncidentFilter(names(clusters), status="open")
        opened = incidents.ranked(db, is_open, MAX_INCIDENTS)
        severities = _count_by_severity(db, is_open)
        ended = _resolved_or_quiet(db, names(clusters), span)
        counts = attribution.of_clusters(db, clusters, span, scope.now)
        statuses = status.cluster_statuses(db, clusters, scope.now)
        faults = latent.faults(db, clusters, scope.now)
        failing_destinations = [state for state in outbox.states(db) if state.error]
        seen = sight.judge(db, clusters, scope.now)
    return page(
        request,
        "overview",
        sight=seen,
        opened=opened,
        ended=ended,
        severities=severities,
        chart=Chart(counts, [*opened, *ended], view_of(request)),
        gaps=counts.gaps,
        clusters=statuses,
        latent=faults,
        failing_destinations=failing_destinations,
    )


def _span_to_show(db: Session, clusters: Sequence[Cluster], scope: Scope) -> Span:
    """Unless the reader chose a start, the last day of data, which for an import may lie long ago."""
    if scope.since:
        return scope.span
    data = timeline.data_span(db, names(clusters), scope.now)
    is_live = timeline.is_any_pulled(db, clusters) or scope.now - HOUR < data.end < scope.now
    if scope.until:
        end = scope.until
    elif is_live:
        end = scope.now
    else:
        end = data.end
    start = max(data.start, end - DAY)
    return Span(min(start, end), end)


def _resolved_or_quiet(db: Session, clusters: Sequence[str], span: Span) -> list[Incident]:
    resolved = incidents.ranked(db, incidents.IncidentFilter(clusters, span, status="resolved"), MAX_INCIDENTS)
    quiet = incidents.ranked(db, incidents.IncidentFilter(clusters, span, status="quiet"), MAX_INCIDENTS)
    return _serious_first([*resolved, *quiet])[:MAX_INCIDENTS]


def _count_by_severity(db: Session, wanted: incidents.IncidentFilter) -> Counter[str]:
    severities = Counter[str]()
    for (_cluster, _status, severity), number in incidents.counts(db, wanted).items():
        severities[severity] += number
    return severities


def _serious_first(found: Sequence[Incident]) -> list[Incident]:
    return sorted(found, key=lambda incident: incident.severity == "info")
