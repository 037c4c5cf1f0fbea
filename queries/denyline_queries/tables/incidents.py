"""Stored incidents, as upkeep reads and writes them. `reports/incidents.py` reads them for people.

An incident is retired when it is merged into another, or when later evidence disproves it. Its id still resolves.
"""

from collections.abc import Mapping, Sequence, Set
from datetime import datetime
from typing import NamedTuple

from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)


class StoredIncident(NamedTuple):
    """`doc` is the incident as reports give it. The columns from `cause` to `resolved_at` repeat parts of that."""

    id: str
    cluster: str
    key: str
    # Counts up as incidents are first stored. In a merge, the one with the lowest keeps its id.
    serial: int
    cause: str
    severity: str
    status: str
    first_seen: datetime
    last_seen: datetime
    resolved_at: datetime | None
    # When it will go quiet, if nothing more happens.
    recheck_at: datetime | None
    # Its latest denial was read from CloudWatch and not from a file. Only such incidents may alert.
    pulled: bool
    doc: str
    retired: bool = False


class IncidentName(NamedTuple):
    id: str
    key: str
    serial: int


def names_with_keys(db: Session, cluster: str, keys: Set[str]) -> list[IncidentName]:
    """Of those that are not retired."""
    return db.rows(IncidentName, _SQL["names_with_keys"], cluster=cluster, keys=keys)


def last_serial(db: Session) -> int:
    return int(db.scalar(_SQL["last_serial"]))


def ids_in_use(db: Session, among: Set[str]) -> set[str]:
    return set(db.column(_SQL["ids_in_use"], ids=among)) if among else set()


def put_changed(db: Session, incidents: Sequence[StoredIncident]) -> None:
    """Each replaces the stored incident with its id, if there is one and it differs."""
    stored = set(db.rows(StoredIncident, _SQL["with_ids"], ids=[incident.id for incident in incidents]))
    if changed := [incident for incident in incidents if incident not in stored]:
        db.run(_SQL["delete"], ids=[incident.id for incident in changed])
        db.insert("incidents", changed)


def retire(db: Session, successors: Mapping[str, str | None]) -> None:
    """`successors` has, by each id to retire, the incident into which it was merged."""
    if successors:
        db.run(_SQL["retire"], ids=list(successors), successors=list(successors.values()))
