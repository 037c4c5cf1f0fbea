"""Listing who has used each cluster, and what maps them now."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

from denyline_core.access.resolve import NOT_IN_VIEW, resolve
from denyline_core.access.state import AccessState
from denyline_core.access.users import unseen_mappings
from denyline_core.common.times import ALWAYS, BEGINNING, Span
from denyline_core.history.present import access_state
from denyline_core.models.report import Model
from denyline_queries.db.paging import Page, Position, page_of
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import split_groups
from denyline_queries.reports import usage
from denyline_queries.reports.usage import PrincipalActivity
from denyline_queries.tables import history, rbac
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.denials import FAMILIES_OF_DENIALS, denial_query, denials_of

_SQL = SqlFile(__name__)


class PrincipalReport(Model):
    cluster: str
    name: str
    first_grant: datetime | None
    last_grant: datetime | None
    last_denial: datetime | None
    denials: int
    instances: int
    username: str
    groups: list[str]
    mapped_by: str

    @property
    def last_seen(self) -> datetime:
        return max(self.last_grant or BEGINNING, self.last_denial or BEGINNING)


def page(db: Session, clusters: Sequence[Cluster], span: Span, limit: int, after: Position) -> Page[PrincipalReport]:
    """The principals that were active in the span, with their figures for it, the most recently seen first."""
    reports = []
    for cluster in clusters:
        state = access_state(history.load(db, cluster), rbac.load(db, cluster))
        reports += [_report(cluster, activity, state) for activity in _activity_within(db, cluster.name, span)]
    return page_of(reports, limit, after, lambda report: Position(report.last_seen, f"{report.cluster} {report.name}"))


def _activity_within(db: Session, cluster: str, span: Span) -> list[PrincipalActivity]:
    ever = usage.activity(db, cluster)
    if span == ALWAYS:
        return ever
    statement = _SQL["figures_within"].over(denials_of(FAMILIES_OF_DENIALS))
    rows: list[dict[str, Any]] = db.rows(dict, statement, **denial_query(db, cluster, span))
    figures = {row["principal"]: row for row in rows}
    return [activity._replace(**figures[activity.principal]) for activity in ever if activity.principal in figures]


def _report(cluster: Cluster, activity: PrincipalActivity, state: AccessState) -> PrincipalReport:
    return PrincipalReport(
        cluster=cluster.name,
        name=activity.principal,
        first_grant=activity.first_grant,
        last_grant=activity.last_grant,
        last_denial=activity.last_denial,
        denials=activity.denials,
        instances=activity.instances,
        username=activity.username,
        groups=list(split_groups(activity.groups)),
        mapped_by=_mapped_by(activity.principal, state),
    )


def _mapped_by(principal: str, state: AccessState) -> str:
    if not principal.startswith("arn:"):
        return "not an IAM identity"
    mapping = resolve(principal, state)
    if not mapping.via and unseen_mappings(state):
        return str(NOT_IN_VIEW)
    return str(mapping)
