"""A cluster's access state as the store knows it now, and how old each part of that is."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from denyline_core.access.state import AccessState, LoggedUser
from denyline_core.cluster import manifest
from denyline_core.cluster.facts import AwsAuthCopy, Listing
from denyline_core.common.times import BEGINNING, Span
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.history.history import History
from denyline_core.history.present import access_state
from denyline_core.models.report import Model
from denyline_queries.db.session import Session
from denyline_queries.db.values import split_groups
from denyline_queries.reports import usage
from denyline_queries.reports.access.contradictions import contradicted
from denyline_queries.reports.usage import PrincipalActivity
from denyline_queries.tables import facts, history, rbac, sources
from denyline_queries.tables.clusters import Cluster

_DATED_KINDS = (AwsAuthCopy.kind, Listing.kind)
_RBAC = "RBAC"
_GET_RBAC = "kubectl get clusterroles,clusterrolebindings,roles,rolebindings --all-namespaces -o json"


class StatePart(Model):
    """`as_of` is null where the part is not wholly in view. `command` brings it in, or up to date."""

    cluster: str
    part: str
    as_of: datetime | None
    command: str = ""


def load_state(db: Session, cluster: Cluster) -> AccessState:
    activity = usage.activity(db, cluster.name)
    let_in = [
        LoggedUser(used.principal, used.username, split_groups(used.groups))
        for used in activity
        if _was_last_let_in(used)
    ]
    known = history.load(db, cluster)
    state = access_state(known, rbac.load(db, cluster), let_in)
    read_at = [part.as_of for part in parts_of(db, cluster, state) if part.as_of and part.part != _RBAC]
    if not read_at:
        return state
    return replace(state, contradicted=contradicted(activity, state, known, min(read_at)))


def parts_of(db: Session, cluster: Cluster, state: AccessState) -> list[StatePart]:
    """The parts that count in the cluster's authentication mode."""
    seen = {(fact.kind, fact.subject): fact.at for fact in facts.last_seen(db, cluster.name, _DATED_KINDS)}
    audit_log = sources.coverage(db, [cluster.name])[cluster.name, sources.AUDIT]
    load = f"denyline import --cluster {cluster.name} -"

    def part(name: str, as_of: datetime | None, command: str) -> StatePart:
        return StatePart(cluster=cluster.name, part=name, as_of=as_of, command=command)

    parts = []
    if state.mode != "API":
        as_of = aws_auth_as_of(history.load(db, cluster), seen.get((AwsAuthCopy.kind, "")), audit_log)
        is_whole = state.aws_auth is not None and not state.aws_auth_is_partial
        parts.append(part("aws-auth", as_of if is_whole else None, f"{manifest.GET_COMMAND} | {load}"))
    if state.mode != "CONFIG_MAP":
        listed_at = seen.get((Listing.kind, "access-entry"))
        parts.append(part("access entries", listed_at, ClusterCommands(cluster.site).denyline_check()))
    listed_at = state.rbac.listed_at if state.rbac.is_whole else None
    parts.append(part(_RBAC, _kept_current(listed_at, audit_log), f"{_GET_RBAC} | {load}"))
    return parts


def _was_last_let_in(used: PrincipalActivity) -> bool:
    if used.last_grant is None or not used.principal.startswith("arn:"):
        return False
    return used.last_unmapped is None or used.last_unmapped < used.last_grant


def aws_auth_as_of(known: History, copied_at: datetime | None, audit_log: Sequence[Span]) -> datetime | None:
    """The last moment at which the content in view is known to have been in force."""
    writes = [write.at for write in known.find("aws-auth") if write.id]
    return _kept_current(max([*writes, copied_at or BEGINNING]), audit_log)


def _kept_current(known_at: datetime | None, audit_log: Sequence[Span]) -> datetime | None:
    """The audit log shows every later write, for as long as it was read without a gap."""
    if known_at is None:
        return None
    return next((span.end for span in audit_log if span.holds(known_at)), known_at)
