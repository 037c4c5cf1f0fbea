"""What is "now" to the incidents of a cluster, and what is known of it."""

from datetime import datetime

from denyline_core.common.times import Span, utc_now
from denyline_core.diagnosis.context import Context
from denyline_queries.db.session import Session
from denyline_queries.tables import history, sources
from denyline_queries.tables.clusters import Cluster


def context(db: Session, cluster: Cluster, refusals_since: datetime) -> Context:
    has_audit_log = bool(sources.coverage(db, [cluster.name])[cluster.name, sources.AUDIT])
    return Context(history.load(db, cluster, refusals_since), has_audit_log=has_audit_log)


def data_span(db: Session, cluster: Cluster) -> Span:
    """From the start of the logs to what is "now" to an incident. Only a pull moves that in a watched cluster."""
    clock = utc_now()
    data = sources.extent(sources.coverage(db, [cluster.name])) or Span(clock, clock)
    now = _pulled_until(db, cluster) or data.end
    return Span(min(data.start, now), now)


def _pulled_until(db: Session, cluster: Cluster) -> datetime | None:
    if not cluster.is_watched:
        return None
    pulled = sources.extent(sources.coverage(db, [cluster.name], only_pulled=True))
    return pulled.end if pulled else None
