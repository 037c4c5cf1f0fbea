"""Finding when each principal of an incident was first let in again."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

import polars as pl

from denyline_core.common.times import END, INSTANT, as_utc
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.reasons import Reason
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import as_frame
from denyline_queries.tables.clusters import Cluster

_SQL = SqlFile(__name__)
# The logs show no success for the other families.
_FAMILIES_THAT_RECOVER = (Family.AUTHENTICATOR, Family.FORBIDDEN)

# When each principal of one incident recovered, for those that have.
Recoveries = dict[str, datetime]


class _Awaited(NamedTuple):
    """A principal of an incident. It has recovered when any request that was denied works later than `after`."""

    incident: str
    principal: str
    after: datetime
    # No import can show its recovery.
    needs_pulled: bool


class _Recovery(NamedTuple):
    incident: str
    principal: str
    ts: datetime


def find_recoveries(db: Session, cluster: Cluster, incidents: Mapping[str, Sequence[Episode]]) -> dict[str, Recoveries]:
    """By each incident's id, given a sample of its episodes, oldest first. One search serves all the incidents."""
    recoveries: dict[str, Recoveries] = {incident_id: {} for incident_id in incidents}
    awaited = []
    for incident_id, incident in incidents.items():
        for principal, episodes in _by_principal(incident).items():
            if episodes[0].reason != Reason.NODE_NAME_LOOKUP_FAILED:
                awaited.append(_awaited(incident_id, episodes, cluster))
            elif named_at := _first_node_named_again(db, cluster.name, principal, _last_denial(episodes)):
                recoveries[incident_id][principal] = named_at

    for incident_id, principal, at in _first_successes(db, cluster.name, awaited):
        recoveries[incident_id][principal] = at
    return recoveries


def _by_principal(episodes: Sequence[Episode]) -> dict[str, list[Episode]]:
    by_principal = defaultdict(list)
    for episode in episodes:
        if episode.principal and episode.family in _FAMILIES_THAT_RECOVER:
            by_principal[episode.principal].append(episode)
    return by_principal


def _last_denial(episodes: Sequence[Episode]) -> datetime:
    return max(episode.last_seen for episode in episodes)


def _awaited(incident_id: str, episodes: Sequence[Episode], cluster: Cluster) -> _Awaited:
    after = _last_denial(episodes)
    first = episodes[0]
    if first.reason == Reason.NOT_MAPPED and first.first_seen < after:
        # A role is mapped or not as a whole, so a grant in the second of its last denial is the repair.
        after -= INSTANT
    needs_pulled = cluster.is_watched and cluster.has_imports and any(episode.pulled for episode in episodes)
    return _Awaited(incident_id, first.principal, after, needs_pulled)


def _first_node_named_again(db: Session, cluster: str, role: str, after: datetime) -> datetime | None:
    named_at: datetime | None = db.scalar(_SQL["first_node_named_again"], cluster=cluster, role=role, after=after)
    return named_at


def _first_successes(db: Session, cluster: str, awaited: Sequence[_Awaited]) -> list[_Recovery]:
    """The daily rollup says which requests have worked since, and bounds the search among the events."""
    if not awaited:
        return []
    worked = db.frame(_SQL["worked_by_the_rollup"], cluster=cluster, principals=as_frame(awaited))
    if worked.is_empty():
        return []
    since, until = worked.select(pl.col("after").min(), pl.col("in_rollup").max()).row(0)
    if worked["needs_pulled"].any():
        until = END
    return db.rows(
        _Recovery, _SQL["first_successes"], cluster=cluster, worked=worked, since=as_utc(since), until=as_utc(until)
    )
