"""Finding, listing and counting incidents."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from denyline_core.common import arn
from denyline_core.common.errors import NotFoundError
from denyline_core.common.times import ALWAYS, Span
from denyline_core.models.report import SEVERITIES, Incident
from denyline_queries.db.paging import Page, Position, paged
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile, Statement

_SQL = SqlFile(__name__)


@dataclass(frozen=True)
class IncidentFilter:
    """An empty status, severity, cause or principal matches any."""

    clusters: Sequence[str]
    span: Span = ALWAYS
    status: str = ""
    severity: str = ""
    cause: str = ""
    principal: str = ""


class CauseCount(NamedTuple):
    cluster: str
    cause: str
    severity: str
    number: int


class _FoundIncident(NamedTuple):
    doc: str
    withdrawn: bool


class _IncidentCount(NamedTuple):
    cluster: str
    status: str
    severity: str
    incidents: int


def by_id(db: Session, incident_id: str) -> Incident:
    """The id of a merged incident leads to the one that it became part of."""
    found = db.first(_FoundIncident, _SQL["by_id"], id=incident_id)
    if found is None:
        raise NotFoundError(f"There is no incident {incident_id!r}. If `explain` found it in files, import them first.")
    incident = Incident.model_validate_json(found.doc)
    if not found.withdrawn:
        return incident
    summary = f"Withdrawn, because later evidence showed otherwise. It said: {incident.summary}"
    return incident.model_copy(update={"status": "resolved", "summary": summary, "trigger": None})


def ranked(db: Session, matching: IncidentFilter, limit: int) -> list[Incident]:
    """What most needs a person comes first."""
    docs = db.column(_among(matching, _SQL["ranked"]), limit=limit, worst_first=SEVERITIES, **_parameters(matching))
    return [Incident.model_validate_json(doc) for doc in docs]


def page(db: Session, matching: IncidentFilter, limit: int, after: Position) -> Page[Incident]:
    docs = db.column(
        _among(matching, _SQL["newest_first"]),
        limit=limit + 1,
        after_at=after.at,
        after_id=after.id,
        **_parameters(matching),
    )
    incidents = [Incident.model_validate_json(doc) for doc in docs]
    return paged(incidents, limit, lambda incident: Position(incident.first_seen, incident.id))


def counts(db: Session, matching: IncidentFilter) -> Counter[tuple[str, str, str]]:
    """By cluster, status and severity."""
    rows = db.rows(_IncidentCount, _among(matching, _SQL["counts"]), **_parameters(matching))
    return Counter({(row.cluster, row.status, row.severity): row.incidents for row in rows})


def open_by_cause(db: Session, clusters: Sequence[str]) -> list[CauseCount]:
    return db.rows(CauseCount, _SQL["open_by_cause"], clusters=clusters)


def _among(matching: IncidentFilter, statement: Statement) -> Statement:
    """The search for a principal is slow to plan, even where it would not be run."""
    if matching.principal.strip():
        return statement.over(_SQL["of_principal"])
    return statement.on("incidents")


def _parameters(matching: IncidentFilter) -> dict[str, object]:
    return {
        "clusters": matching.clusters,
        "since": matching.span.start,
        "until": matching.span.end,
        "status": matching.status,
        "severity": matching.severity,
        "cause": matching.cause,
        "principal": arn.canonical(matching.principal.strip()),
    }
