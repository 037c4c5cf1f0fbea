"""Prometheus metrics, read from the store at each scrape. No label names a principal or an instance: those are many."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from fastapi import APIRouter
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from starlette.responses import PlainTextResponse, Response

from denyline_core.common.times import utc_now
from denyline_core.models.report import SEVERITIES
from denyline_queries.db.session import Session
from denyline_queries.db.store import Store
from denyline_queries.reports import freshness, incidents, totals
from denyline_queries.reports.freshness import Freshness
from denyline_queries.tables import clusters, outbox
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.sources import DISCOVERY, notices_about
from denyline_web.metrics.findings import findings
from denyline_web.scope import names
from denyline_web.services import Wired

router = APIRouter(tags=["probes"])


@router.get("/metrics", response_class=PlainTextResponse)
def metrics(services: Wired) -> Response:
    return Response(generate_latest(_StoreMetrics(services.store)), media_type=CONTENT_TYPE_LATEST)


@dataclass(frozen=True)
class _StoreMetrics:
    store: Store

    def collect(self) -> list[Metric]:
        now = utc_now()
        with self.store.read() as db:
            all_clusters = clusters.all_clusters(db)
            # Nothing is known of the others' present, so they must fire no rule and pass none.
            current = [cluster for cluster in all_clusters if not cluster.unwatched_since]
            sources = freshness.by_cluster(db, current, now)
            return [
                _writable(self.store),
                *_totals(db),
                _unwatched(all_clusters),
                _discovery(db),
                _open_incidents(db, current),
                *findings(db, current, sources, now, is_writable=not self.store.write_failure),
                *_sources(sources),
                *_outbox(db),
            ]


def _writable(store: Store) -> Metric:
    return GaugeMetricFamily("denyline_store_writable", "0 while writes fail.", value=int(not store.write_failure))


def _totals(db: Session) -> Iterator[Metric]:
    denials = CounterMetricFamily("denyline_denials", "Denials in the store.", labels=["cluster", "kind"])
    grants = CounterMetricFamily("denyline_grants", "Grants in the store.", labels=["cluster"])
    unparsed = CounterMetricFamily("denyline_unparsed_lines", "Lines that did not parse.", labels=["cluster"])
    for cluster, total in totals.by_cluster(db).items():
        denials.add_metric([cluster, "denied"], total.denied)
        denials.add_metric([cluster, "audit_401"], total.audit_401)
        denials.add_metric([cluster, "audit_403"], total.audit_403)
        grants.add_metric([cluster], total.granted)
        unparsed.add_metric([cluster], total.unparsed)
    yield from (denials, grants, unparsed)


def _unwatched(all_clusters: Sequence[Cluster]) -> Metric:
    gauge = GaugeMetricFamily("denyline_cluster_unwatched", "1 if it is no longer watched.", labels=["cluster"])
    for cluster in all_clusters:
        gauge.add_metric([cluster.name], int(cluster.unwatched_since is not None))
    return gauge


def _discovery(db: Session) -> Metric:
    """A cluster that was never found has no series of its own that could say so."""
    is_failing = bool(notices_about(db, DISCOVERY))
    return GaugeMetricFamily("denyline_discovery_failing", "1 while clusters may be missing.", value=int(is_failing))


def _open_incidents(db: Session, all_clusters: Sequence[Cluster]) -> Metric:
    gauge = GaugeMetricFamily("denyline_open_incidents", "Open incidents.", labels=["cluster", "severity"])
    counts = incidents.counts(db, incidents.IncidentFilter(names(all_clusters), status="open"))
    for cluster in all_clusters:
        for severity in SEVERITIES:
            gauge.add_metric([cluster.name, severity], counts[cluster.name, "open", severity])
    return gauge


def _sources(by_cluster: Mapping[str, Sequence[Freshness]]) -> Iterator[Metric]:
    labels = ["cluster", "source"]
    success = GaugeMetricFamily("denyline_ingest_last_success_timestamp_seconds", "Last good pull.", labels=labels)
    scanned = CounterMetricFamily("denyline_insights_scanned_bytes", "Billed by Logs Insights.", labels=labels)
    for cluster, sources in by_cluster.items():
        for source in sources:
            was_tried = source.last_success or source.error
            if not was_tried:
                continue
            # A source that has only ever failed must look stale.
            timestamp = source.last_success.timestamp() if source.last_success else 0
            success.add_metric([cluster, source.source], timestamp)
            scanned.add_metric([cluster, source.source], source.bytes_scanned)
    yield from (success, scanned)


def _outbox(db: Session) -> Iterator[Metric]:
    labels = ["destination"]
    waiting = GaugeMetricFamily("denyline_outbox_waiting_messages", "Not yet delivered.", labels=labels)
    failed = GaugeMetricFamily("denyline_outbox_failed_messages", "Given up since the last delivery.", labels=labels)
    for state in outbox.states(db):
        waiting.add_metric([state.destination], state.waiting)
        failed.add_metric([state.destination], state.failed)
    yield from (waiting, failed)
