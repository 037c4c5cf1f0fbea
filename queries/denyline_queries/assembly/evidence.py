"""What a diagnosis needs from the store besides the history, fetched only for the episodes that need it."""

from collections import defaultdict
from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from denyline_core.access.rbac import Rbac
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family, Grants, LoadFault
from denyline_core.diagnosis.reasons import Reason
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import split_groups
from denyline_queries.tables import clusters, rbac

_SQL = SqlFile(__name__)
_MAX_LOAD_FAULTS = 1000


class _AllowingReasons(NamedTuple):
    principal: str
    reasons: list[str]


def with_evidence(db: Session, context: Context, episodes: Sequence[Episode]) -> Context:
    cluster = context.history.site.alias
    refused = {episode.principal for episode in episodes if episode.family == Family.FORBIDDEN}
    return replace(
        with_evidence_on_refusals(db, context, refused),
        grants=_grants_by_principal(db, cluster, refused),
        new_nodes=_first_grants_of_new_nodes(db, cluster, episodes),
        load_faults=_load_faults(db, cluster, episodes),
    )


def with_evidence_on_refusals(db: Session, context: Context, refused: Set[str]) -> Context:
    """RBAC, and what it ever allowed these principals."""
    cluster = context.history.site.alias
    return replace(
        context,
        allowed_by=_allowing_reasons_by_principal(db, cluster, refused),
        rbac=rbac.load(db, clusters.only(db, cluster)) if refused else Rbac(),
    )


def _grants_by_principal(db: Session, cluster: str, principals: Set[str]) -> dict[str, list[Grants]]:
    by_principal: dict[str, list[Grants]] = defaultdict(list)
    if principals:
        for grants in db.rows(_grants, _SQL["grants"], cluster=cluster, principals=principals):
            by_principal[grants.principal].append(grants)
    return by_principal


def _grants(principal: str, first: datetime, last: datetime, role_id: str, username: str, groups: str) -> Grants:
    return Grants(principal, first, last, role_id, username, split_groups(groups))


def _allowing_reasons_by_principal(db: Session, cluster: str, principals: Set[str]) -> dict[str, list[str]]:
    """What the authorizer has ever said when it allowed a request of each."""
    if not principals:
        return {}
    rows = db.rows(_AllowingReasons, _SQL["allowing_reasons"], cluster=cluster, principals=principals)
    return {row.principal: row.reasons for row in rows}


def _first_grants_of_new_nodes(db: Session, cluster: str, episodes: Sequence[Episode]) -> list[datetime]:
    """Each of these is a moment at which the authenticator could look up a node's name."""
    if not any(episode.reason == Reason.NODE_NAME_LOOKUP_FAILED for episode in episodes):
        return []
    return db.column(_SQL["first_grants_of_new_nodes"], cluster=cluster)


def _load_faults(db: Session, cluster: str, episodes: Sequence[Episode]) -> list[LoadFault]:
    """What the authenticator said about aws-auth while principals that once got in lost their access."""
    last_successes = []
    last_denials = []
    for episode in episodes:
        if episode.family == Family.AUTHENTICATOR and episode.success_at:
            last_successes.append(episode.success_at)
            last_denials.append(episode.last_seen)
    if not last_successes:
        return []
    since, until = min(last_successes), max(last_denials)
    return db.rows(LoadFault, _SQL["load_faults"], cluster=cluster, since=since, until=until, limit=_MAX_LOAD_FAULTS)
