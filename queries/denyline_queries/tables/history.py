"""Loading a cluster's history, which is its changes and facts in the form that the rules work on."""

from datetime import datetime
from typing import NamedTuple

from denyline_core.cluster.bindings import binding_of, bindings_in
from denyline_core.cluster.changes import Change
from denyline_core.diagnosis.episodes import Family
from denyline_core.history.history import History
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import changes, facts
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.documents import load_change

_SQL = SqlFile(__name__)


class _CachedHistory(NamedTuple):
    history: History
    revision: int
    rbac_targets: set[str]

    def will_do_for(self, cluster: Cluster, rbac_targets: set[str]) -> bool:
        return self.revision == cluster.history_revision and self.rbac_targets.issuperset(rbac_targets)


def load(db: Session, cluster: Cluster, refusals_since: datetime | None = None) -> History:
    """Busy clusters write RBAC objects all day, so a history leaves those out.

    With `refusals_since` it has the ones that could explain a 403: one from that time on, or one in a stored episode.
    """
    rbac_targets = _rbac_targets(db, cluster.name, refusals_since) if refusals_since else set()
    cached = db.cache.get(cluster.name, _CachedHistory)
    if cached and cached.will_do_for(cluster, rbac_targets):
        return cached.history

    site = cluster.site
    observations = [*facts.observations(db, site), *facts.versions_of_rbac_objects(db, cluster.name, rbac_targets)]
    earlier = cached.history if cached else None
    history = History(site, changes.for_history(db, site, rbac_targets), observations, earlier)
    db.cache.put(cluster.name, _CachedHistory(history, cluster.history_revision, rbac_targets))
    return history


def _rbac_targets(db: Session, cluster: str, since: datetime) -> set[str]:
    """The bindings that ever allowed or named a principal who was refused, and their roles."""
    bindings = []
    for reason in _reasons_that_allowed_the_refused(db, cluster, since):
        if allowing := binding_of(reason):
            bindings.append(allowing)
    for change in _writes_that_name_the_refused(db, cluster, since):
        bindings += bindings_in(change.target, change.document)
    return {binding.target for binding in bindings} | {binding.role_target for binding in bindings}


def _reasons_that_allowed_the_refused(db: Session, cluster: str, since: datetime) -> list[str]:
    return db.column(_SQL["reasons_that_allowed_the_refused"], cluster=cluster, since=since, forbidden=Family.FORBIDDEN)


def _writes_that_name_the_refused(db: Session, cluster: str, since: datetime) -> list[Change]:
    docs = db.column(_SQL["writes_that_name_the_refused"], cluster=cluster, since=since, forbidden=Family.FORBIDDEN)
    return [load_change(doc) for doc in docs]
