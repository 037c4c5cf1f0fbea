"""Bringing a cluster's rollups, episodes, rollouts and incidents up to date with what was stored."""

from dataclasses import replace
from datetime import datetime

from denyline_core.common.times import BEGINNING, DAY, END, MINUTE, Span, floor
from denyline_core.diagnosis.context import Context
from denyline_queries.alerts.incidents import announce
from denyline_queries.alerts.routing import Alerting
from denyline_queries.assembly import live
from denyline_queries.db.session import Session
from denyline_queries.db.store import Store
from denyline_queries.tables import clusters, dirty
from denyline_queries.tables.clusters import Cluster
from denyline_queries.upkeep import bearings, outdated, pulled_only, stale_incidents
from denyline_queries.upkeep.diagnosis import diagnose_denials
from denyline_queries.upkeep.incidents import update_incidents
from denyline_queries.upkeep.inferred import diagnose_inferred
from denyline_queries.upkeep.rollouts import rebuild_rollouts
from denyline_queries.upkeep.rollups import roll_up


def refresh(store: Store, name: str, alerting: Alerting | None = None) -> None:
    """Incidents, their ids and their alerts commit together. Only `serve` passes `alerting`."""
    with store.write() as db:
        cluster = clusters.only(db, name)
        has_imports = pulled_only.branch_off_at_first_import(db, cluster)
        _bring_up_to_date(db, cluster)
        if has_imports:
            _refresh_without_imports(db, cluster, alerting)
        elif alerting:
            announce(db, cluster, alerting)


def refresh_all(store: Store) -> None:
    """CloudTrail and IAM are shared, so a write for one cluster can leave others to do."""
    with store.read() as db:
        names = [cluster.name for cluster in clusters.all_clusters(db)]
    for name in names:
        refresh(store, name)


def _refresh_without_imports(db: Session, cluster: Cluster, alerting: Alerting | None) -> None:
    if not pulled_only.has_evidence(db, cluster.name):
        return
    with db.pulled_only() as pulled:
        _bring_up_to_date(pulled, cluster)
        if alerting:
            announce(pulled, cluster, alerting)
    if alerting:
        pulled_only.link_to_pages(db, cluster.name)


def _bring_up_to_date(db: Session, cluster: Cluster) -> None:
    data = live.data_span(db, cluster)
    since = _first_dirty_day(cluster)
    keys = stale_incidents.due_to_go_quiet(db, cluster.name, now=data.end)
    if since is None and not keys:
        return

    if cluster.dirty_since and cluster.dirty_until:
        roll_up(db, cluster.name, Span(cluster.dirty_since, cluster.dirty_until))
        keys |= stale_incidents.with_new_successes(db, cluster.name, cluster.dirty_since)
    context = live.context(db, cluster, refusals_since=since or END)
    outdated.begin(db)
    if since:
        keys |= _diagnose(db, cluster, context, since, data)
    update_incidents(db, context, keys, now=data.end)
    dirty.clear(db, cluster.name)


def _diagnose(db: Session, cluster: Cluster, context: Context, since: datetime, data: Span) -> set[str]:
    """Bring rollouts and episodes up to date. Returns the keys of the incidents that may be different for it."""
    rollouts = rebuild_rollouts(db, context.history, since, data)
    context = replace(context, rollouts=rollouts.found)
    reviewed = bearings.review(db, cluster, context, since)
    diagnose_denials(db, cluster, context, reviewed, since)
    inferred_keys = diagnose_inferred(db, context, rollouts, now=data.end)

    keys = outdated.keys_that_lose_or_gain(db, cluster.name)
    keys |= stale_incidents.with_new_history(db, cluster.name, reviewed, since)
    keys |= stale_incidents.near_rollouts(db, cluster.name, rollouts.changed)
    if reviewed.changed_for_all or rollouts.changed:
        keys |= inferred_keys
    return keys


def _first_dirty_day(cluster: Cluster) -> datetime | None:
    """Episodes end at midnight, so upkeep starts at one. A line just after it may pair with one just before."""
    marks = [mark for mark in (cluster.dirty_since, cluster.history_dirty_since) if mark]
    if not marks:
        return None
    return max(BEGINNING, floor(min(marks) - MINUTE, DAY))
