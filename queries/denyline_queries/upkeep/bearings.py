"""Finding whom the history treats differently than when their episodes were diagnosed."""

from collections import defaultdict
from datetime import datetime
from typing import NamedTuple

import polars as pl

from denyline_core.access.users import KubernetesUser
from denyline_core.common.times import BEGINNING, END
from denyline_core.diagnosis import bearing
from denyline_core.diagnosis.bearing import Bearing
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Family
from denyline_queries.assembly.evidence import with_evidence_on_refusals
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import as_frame, split_groups
from denyline_queries.tables.clusters import Cluster

_SQL = SqlFile(__name__)
# A bearing's owner is a refused principal, or one of these. `owner` in the SQL file has them too.
_PODS = "*pods"
_OTHERS = "*"
# Each node and each session has a user name of its own, and bindings seldom name those.
_MAX_UNBOUND_USERS = 50


class Bearings(NamedTuple):
    # The columns `owner` and `changed_at`.
    cuts: pl.DataFrame
    # The owners whose bearing has changed.
    changed: set[str]

    @property
    def changed_for_all(self) -> bool:
        return _OTHERS in self.changed


class _RefusedUser(NamedTuple):
    principal: str
    username: str
    groups: str


class _Digest(NamedTuple):
    cluster: str
    owner: str
    digest: str


class _Cut(NamedTuple):
    owner: str
    changed_at: datetime


def review(db: Session, cluster: Cluster, context: Context, first_day: datetime) -> Bearings:
    """Work out the bearings that the new rows can have changed, and store them."""
    users = _refused_users(db, cluster, first_day)
    context = with_evidence_on_refusals(db, context, set(users))
    bearings = {principal: bearing.on_refusals_of(principal, own, context) for principal, own in users.items()}
    bearings[_PODS] = bearing.on_errors_of_pods(context)
    bearings[_OTHERS] = bearing.on_other_episodes(context)
    return Bearings(_cuts(bearings), _store_changed(db, cluster.name, bearings))


def _refused_users(db: Session, cluster: Cluster, first_day: datetime) -> dict[str, list[KubernetesUser]]:
    found = db.rows(
        _RefusedUser,
        _SQL["refused_users"],
        cluster=cluster.name,
        first_day=first_day,
        since=cluster.dirty_since or END,
        until=cluster.dirty_until or BEGINNING,
        has_new_history=cluster.history_dirty_since is not None,
        forbidden_family=Family.FORBIDDEN,
        limit=_MAX_UNBOUND_USERS,
    )
    users = defaultdict(list)
    for principal, username, groups in found:
        users[principal].append(KubernetesUser(username, split_groups(groups)))
    return users


def _cuts(bearings: dict[str, Bearing]) -> pl.DataFrame:
    cuts = [_Cut(owner, moment) for owner, own in bearings.items() for moment in own.cuts]
    # A frame needs at least one row, and a cut before all time divides nothing.
    return as_frame([_Cut(_OTHERS, BEGINNING), *cuts])


def _store_changed(db: Session, cluster: str, bearings: dict[str, Bearing]) -> set[str]:
    stored = set(db.rows(_Digest, _SQL["digests"], cluster=cluster))
    changed = list({_Digest(cluster, owner, own.digest) for owner, own in bearings.items()} - stored)
    owners = {digest.owner for digest in changed}
    if changed:
        db.run(_SQL["delete"], cluster=cluster, owners=owners)
        db.insert("bearings", changed)
    return owners
