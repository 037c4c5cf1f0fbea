"""The series that alerts are routed by: what is wrong in each cluster, with its cause and the cluster's labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime

from prometheus_client.core import GaugeMetricFamily, Metric

from denyline_queries.db.session import Session
from denyline_queries.reports import failing_rollouts, incidents, latent, visibility
from denyline_queries.reports.freshness import Freshness
from denyline_queries.reports.incidents import CauseCount
from denyline_queries.reports.visibility import Topic
from denyline_queries.tables.clusters import Cluster
from denyline_web.metrics.label_names import label_names
from denyline_web.scope import names

# The Prometheus labels of each cluster, by its name.
_Labels = Mapping[str, dict[str, str]]


def findings(
    db: Session,
    clusters: Sequence[Cluster],
    sources: Mapping[str, Sequence[Freshness]],
    now: datetime,
    *,
    is_writable: bool,
) -> Iterator[Metric]:
    labels = _labels_by_cluster(clusters)
    # A store that cannot be written cannot record that its pulls fail either, so its sources still look well.
    visible = {
        cluster.name: visibility.visible_topics(db, cluster, sources[cluster.name]) if is_writable else set()
        for cluster in clusters
    }
    yield _info(labels)
    yield _visible(labels, visible)

    def gauge(name: str, meaning: str, topic: Topic, counts: Iterable[CauseCount]) -> Metric:
        family = GaugeMetricFamily(name, f"{meaning} Absent where none was found and the cluster is not visible.")
        _add_counts(family, labels, counts, {cluster for cluster, topics in visible.items() if topic in topics})
        return family

    opened = incidents.open_by_cause(db, names(clusters))
    yield gauge("denyline_open_incidents_by_cause", "Open incidents.", Topic.INCIDENTS, opened)
    faults = _latent_faults(db, clusters, now)
    yield gauge("denyline_latent_faults", "Faults that have hurt nobody yet.", Topic.LATENT_FAULTS, faults)
    failing = failing_rollouts.by_cause(db, names(clusters), now)
    yield gauge("denyline_failing_rollouts", "Rollouts that are stuck or failed lately.", Topic.ROLLOUTS, failing)


def _labels_by_cluster(clusters: Sequence[Cluster]) -> _Labels:
    name_of = label_names(key for cluster in clusters for key in cluster.labels)
    labels = {}
    for cluster in clusters:
        own = {name_of[key]: value for key, value in cluster.labels.items()}
        labels[cluster.name] = {"cluster": cluster.name, **own}
    return labels


def _info(labels: _Labels) -> Metric:
    gauge = GaugeMetricFamily("denyline_cluster_info", "Always 1. It carries the cluster's labels.")
    for own in labels.values():
        gauge.add_sample(gauge.name, own, 1)
    return gauge


def _visible(labels: _Labels, visible: Mapping[str, set[Topic]]) -> Metric:
    gauge = GaugeMetricFamily("denyline_cluster_visible", "1 if all that the topic depends on is being read.")
    for cluster, own in labels.items():
        for topic in Topic:
            gauge.add_sample(gauge.name, own | {"topic": topic.value}, int(topic in visible[cluster]))
    return gauge


def _add_counts(gauge: Metric, labels: _Labels, counts: Iterable[CauseCount], visible: set[str]) -> None:
    """What was found always counts. But a 0 says that there is nothing to find, so only a visible cluster gets one."""
    by_cluster = defaultdict(list)
    for count in sorted(counts):
        by_cluster[count.cluster].append(count)
    for cluster, own in labels.items():
        for count in by_cluster[cluster]:
            gauge.add_sample(gauge.name, own | {"cause": count.cause, "severity": count.severity}, count.number)
        if cluster in visible and not by_cluster[cluster]:
            gauge.add_sample(gauge.name, own, 0)


def _latent_faults(db: Session, clusters: Sequence[Cluster], now: datetime) -> list[CauseCount]:
    """Nobody is locked out yet, so none is critical."""
    counts: Counter[tuple[str, str, str]] = Counter()
    for fault in latent.faults(db, clusters, now):
        severity = "warning" if fault.blocking else "info"
        counts[fault.cluster, fault.cause, severity] += 1
    return [CauseCount(*key, number) for key, number in counts.items()]
