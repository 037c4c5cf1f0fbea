"""Who may make this request?"""

from typing import Literal

from denyline_core.access.holders import Holders, who_may
from denyline_core.access.permissions import Decision
from denyline_core.access.requests import Request
from denyline_core.common import arn, service_accounts
from denyline_core.common.words import count
from denyline_core.models.report import Model
from denyline_queries.db.paging import Position, page_by_name
from denyline_queries.db.session import Session
from denyline_queries.reports.access.can import MAX_LISTED, in_words
from denyline_queries.reports.access.present import StatePart, load_state, parts_of
from denyline_queries.reports.access.spelling import spelling_hints
from denyline_queries.tables.clusters import Cluster

HolderKind = Literal["iam", "account", "service-account", "user", "group"]


class Holder(Model):
    name: str
    kind: HolderKind
    through: list[str]
    missing: list[str]


class WhoCan(Model):
    cluster: str
    request: str
    summary: str
    # Those who certainly may.
    items: list[Holder]
    next: str | None
    # The groups whose members may. The IAM principals in them are among the items.
    groups: list[Holder]
    # Those of whom it cannot be told.
    unknown: list[Holder]
    # What is out of view and could add others. With none of that, the lists are whole.
    missing: list[str]
    caveats: list[str]
    state: list[StatePart]


def who_can(db: Session, cluster: Cluster, request: Request, limit: int, after: Position) -> WhoCan:
    state = load_state(db, cluster)
    holders = who_may(request, state)
    everyone = as_list(holders)
    allowed = [holder for holder in everyone if holder.through]
    unknown = [holder for holder in everyone if not holder.through]
    callers = [holder for holder in allowed if holder.kind != "group"]
    page = page_by_name(callers, limit, after, lambda holder: holder.name)
    return WhoCan(
        cluster=cluster.name,
        request=str(request),
        summary=_summary(request, len(callers), is_whole=not unknown and not holders.missing),
        items=page.items,
        next=page.next,
        groups=[holder for holder in allowed if holder.kind == "group"],
        unknown=unknown,
        missing=list(holders.missing[:MAX_LISTED]),
        caveats=spelling_hints(request, state),
        state=parts_of(db, cluster, state),
    )


def as_list(holders: Holders) -> list[Holder]:
    found = []
    for name, decision in holders.principals.items():
        found.append(_holder(name, "iam" if arn.parse(name).resource else "account", decision))
    for name, decision in holders.users.items():
        found.append(_holder(name, "service-account" if service_accounts.namespace_of(name) else "user", decision))
    for name, decision in holders.groups.items():
        found.append(_holder(name, "group", decision))
    return found


def _summary(request: Request, principals: int, *, is_whole: bool) -> str:
    asked = in_words(request)
    if is_whole and principals:
        return f"{count(principals, 'principal')} may {asked}."
    if is_whole:
        return f"No IAM principal, and no user that a binding names, may {asked}."
    if principals:
        return f"At least {count(principals, 'principal')} may {asked}. There may be more."
    return f"We cannot tell who may {asked}."


def _holder(name: str, kind: HolderKind, decision: Decision) -> Holder:
    through = [str(allowance) for allowance in decision.through[:MAX_LISTED]]
    return Holder(name=name, kind=kind, through=through, missing=list(decision.missing[:MAX_LISTED]))
