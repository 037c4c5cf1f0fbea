"""Stored facts: what AWS or a pasted document said of a thing, with a row for each version of it."""

from collections.abc import Sequence, Set
from datetime import datetime
from typing import NamedTuple, cast

from denyline_core.cluster.facts import (
    AwsAuthCopy,
    ClusterSettings,
    ExhaustedBudgets,
    Fact,
    FailedActivity,
    IamUser,
    Launch,
    MissingPrincipal,
    Observation,
    Role,
    Update,
    WarmPoolMove,
    subject_of,
)
from denyline_core.cluster.rbac import RBAC_KINDS, RbacBinding, RbacListing, RbacRole
from denyline_core.cluster.site import Site
from denyline_core.common import arn
from denyline_core.common.times import BEGINNING
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import clusters, dirty
from denyline_queries.tables.documents import dump_fact, load_fact

_SQL = SqlFile(__name__)
# A cluster has thousands of these, so its history leaves them out.
_RBAC_KINDS = (RbacRole.kind, RbacBinding.kind, RbacListing.kind)
# What IAM says of one principal is one series of versions, whichever of these each is.
_IAM_KINDS = (Role.kind, IamUser.kind, MissingPrincipal.kind)


class StoredFactKind(NamedTuple):
    # None for IAM's facts, which belong to an account.
    cluster: str | None
    account: str
    kind: str


class SeenSettings(NamedTuple):
    cluster: str
    settings: ClusterSettings
    at: datetime


class LastSeen(NamedTuple):
    kind: str
    subject: str
    at: datetime


class _FactRow(NamedTuple):
    cluster: str | None
    account: str
    kind: str
    subject: str
    # When this version was first and last seen.
    first: datetime
    last: datetime
    doc: str
    is_imported: bool = False


class _LatestVersion(NamedTuple):
    rowid: int
    kind: str
    subject: str
    last: datetime
    doc: str
    is_imported: bool

    def stands_for(self, row: _FactRow) -> bool:
        """What is pulled needs a pulled row, since alerts see no other."""
        return self.doc == row.doc and (row.is_imported or not self.is_imported)


def add(db: Session, cluster: str, facts: Sequence[Fact], at: datetime, *, is_imported: bool = False) -> int:
    """Store the facts that differ from their last version, and return how many those are."""
    if not facts:
        return 0
    latest_versions = _latest_versions(db, cluster, {fact.kind for fact in facts}.union(_IAM_KINDS))
    last_of_each = {_series(fact.kind, subject_of(fact)): fact for fact in facts}

    unchanged_rowids = []
    new_rows = []
    new_facts = []
    for series, fact in last_of_each.items():
        if isinstance(fact, ClusterSettings):
            clusters.bind(db, cluster, fact.arn, fact.name)
        row = _row(cluster, fact, at)._replace(is_imported=is_imported)
        latest = latest_versions.get(series)
        if latest and latest.stands_for(row) and not _was_written_since(db, cluster, latest):
            unchanged_rowids.append(latest.rowid)
        else:
            new_rows.append(row)
            new_facts.append(fact)

    if unchanged_rowids:
        db.run(_SQL["mark_seen_again"], rowids=unchanged_rowids, at=at)
    if new_rows:
        db.insert("facts", new_rows)
        since = min(_bears_on_time_since(fact, at) for fact in new_facts)
        dirty.mark_history(db, cluster, since, accounts={row.account for row in new_rows if row.account})
    return len(new_rows)


def observations(db: Session, site: Site) -> list[Observation]:
    """Every version of the facts of a cluster and of its account, oldest first. RBAC is left out."""
    return db.rows(_observation, _SQL["observations"], cluster=site.alias, account=site.account, rbac=_RBAC_KINDS)


def rbac_observations(db: Session, cluster: str, moment: datetime) -> list[Observation]:
    """Of each RBAC object and listing, the last version that was seen by this moment."""
    return db.rows(_observation, _SQL["rbac_observations"], cluster=cluster, moment=moment, rbac=_RBAC_KINDS)


def versions_of_rbac_objects(db: Session, cluster: str, targets: Set[str]) -> list[Observation]:
    """Every version that was read of these roles and bindings, oldest first."""
    if not targets:
        return []
    statement = _SQL["versions_of_rbac_objects"]
    return db.rows(_observation, statement, cluster=cluster, targets="\n".join(sorted(targets)), rbac=_RBAC_KINDS)


def rbac_first_whole_at(db: Session, cluster: str) -> datetime | None:
    """When the last of the kinds of RBAC object was first listed. None if some kind never was."""
    moment: datetime | None = db.scalar(
        _SQL["all_first_seen_by"], cluster=cluster, kind=RbacListing.kind, subjects=len(RBAC_KINDS)
    )
    return moment


def last_seen(db: Session, cluster: str, kinds: Sequence[str]) -> list[LastSeen]:
    """Seeing a fact again changes no history, so a cached one does not have these times."""
    return db.rows(LastSeen, _SQL["last_seen"], cluster=cluster, kinds=kinds)


def last_read_in_iam(db: Session) -> dict[str, datetime]:
    """By each principal's identity, whether or not IAM had it."""
    oldest_first = sorted(last_seen(db, "", _IAM_KINDS), key=lambda seen: seen.at)
    return {seen.subject: seen.at for seen in oldest_first}


def newest_settings(db: Session, clusters: Sequence[str]) -> list[SeenSettings]:
    """Of each cluster that was ever described."""
    return db.rows(_seen_settings, _SQL["newest_of_kind"], clusters=clusters, kind=ClusterSettings.kind)


def stored_kinds(db: Session) -> list[StoredFactKind]:
    return db.rows(StoredFactKind, _SQL["stored_kinds"])


def _latest_versions(db: Session, cluster: str, kinds: set[str]) -> dict[tuple[str, str], _LatestVersion]:
    versions = db.rows(_LatestVersion, _SQL["latest_versions"], cluster=cluster, kinds=kinds)
    return {_series(version.kind, version.subject): version for version in versions}


def _series(kind: str, subject: str) -> tuple[str, str]:
    return "iam" if kind in _IAM_KINDS else kind, subject


def _was_written_since(db: Session, cluster: str, version: _LatestVersion) -> bool:
    """A copy of aws-auth is news even if it equals the last one, where a write in between may have differed."""
    if version.kind != AwsAuthCopy.kind:
        return False
    return bool(db.scalar(_SQL["aws_auth_was_written_since"], cluster=cluster, since=version.last))


def _row(cluster: str, fact: Fact, at: datetime) -> _FactRow:
    row = _FactRow(cluster, "", fact.kind, subject_of(fact), first=at, last=at, doc=dump_fact(fact))
    if isinstance(fact, Role | IamUser | MissingPrincipal):
        return row._replace(cluster=None, account=arn.parse(fact.arn).account)
    return row


def _bears_on_time_since(fact: Fact, seen_at: datetime) -> datetime:
    """An update or a launch happened at a known time, and RBAC only bears on now. The rest may have held all along."""
    if fact.kind in _RBAC_KINDS or isinstance(fact, ExhaustedBudgets):
        return seen_at
    if isinstance(fact, Update):
        return fact.created
    if isinstance(fact, Launch | FailedActivity | WarmPoolMove):
        return fact.at
    return BEGINNING


def _seen_settings(cluster: str, doc: str, last: datetime) -> SeenSettings:
    return SeenSettings(cluster, cast("ClusterSettings", load_fact(doc)), last)


def _observation(doc: str, first: datetime, last: datetime) -> Observation:
    return Observation(load_fact(doc), first, last)
