"""Stored changes: the writes that can alter access, from a cluster's audit log and from CloudTrail."""

from collections.abc import Sequence, Set
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from denyline_core.cluster.changes import Change
from denyline_core.cluster.site import Site
from denyline_core.common.json_paths import each, get, text
from denyline_core.common.times import BEGINNING, MINUTE, Span, utc_now
from denyline_queries.db import bodies
from denyline_queries.db.paging import Position
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import as_frame
from denyline_queries.tables import dirty
from denyline_queries.tables.batches import TrailChange
from denyline_queries.tables.documents import digest_of, digest_of_body, dump_change, load_change

_SQL = SqlFile(__name__)
# A repair, or a mode that was switched later, also bears on everything that came before it.
_KINDS_THAT_REACH_BACK = ("access-entry", "access-policy", "auth-mode")


class _ChangeRow(NamedTuple):
    ts: datetime
    id: str
    kind: str
    target: str
    doc: str
    digest: str
    # The JSON without the body of aws-auth, and a digest of the body or the document.
    head: str
    body: str | None
    action: str
    writer: str
    is_refused: bool
    subjects: str
    imported: datetime | None
    # A change from the audit log has a cluster. One from CloudTrail has the other three.
    cluster: str | None
    account: str
    region: str
    eks_name: str


class _AddedChange(NamedTuple):
    ts: datetime
    account: str


class _Loaded(NamedTuple):
    """What the last history was made of, by head and body. The next has mostly the same."""

    changes: dict[tuple[str, str | None], Change]


def add(
    db: Session, cluster: str, audited: Sequence[Change], trail: Sequence[TrailChange], imported: datetime | None
) -> int:
    """Store the changes that are new, and return how many those are."""
    rows = [_row(change, imported, cluster=cluster) for change in audited]
    written = zip(rows, audited, strict=True)
    bodies.add(db, cluster, {row.body: change.data for row, change in written if row.body and change.data is not None})
    for change, account, region, eks_name in trail:
        rows.append(_row(change, imported, account=account, region=region, eks_name=eks_name))
    if not rows:
        return 0
    batch = as_frame(list(dict.fromkeys(rows)))
    added = db.rows(_AddedChange, _SQL["add_new"], batch=batch)
    # A pulled change counts as pulled, even if a file brought it first.
    claimed = [] if imported else db.rows(_AddedChange, _SQL["claim_imported_copies"], batch=batch)
    news = [*added, *claimed]
    if not news:
        return 0

    if any(record.change.kind in _KINDS_THAT_REACH_BACK for record in trail):
        since = BEGINNING
    else:
        since = min(change.ts for change in news) - MINUTE
    accounts = {change.account for change in news} if trail else set()
    dirty.mark_history(db, cluster, since, accounts)
    return len(added)


def for_history(db: Session, site: Site, rbac_targets: Set[str]) -> list[Change]:
    """A cluster's changes, but of RBAC objects only those named, and without most writes that repeat the one before."""
    found = db.frame(
        _SQL["for_history"], rbac_targets="\n".join(rbac_targets), clock=utc_now(), **_site_parameters(site)
    )
    cached = db.cache.get(site.alias, _Loaded)
    known = cached.changes if cached else {}
    keys: list[tuple[str, str | None]] = found.rows()
    new_keys = [key for key in keys if key not in known]
    sections = bodies.load(db, site.alias, {body for _, body in new_keys if body})
    loaded = {key: known[key] for key in keys if key in known}
    for head, body in new_keys:
        change = load_change(head)
        loaded[head, body] = replace(change, data=sections[body]) if body else change
    db.cache.put(site.alias, _Loaded(loaded))
    return [loaded[key] for key in keys]


def last_rbac_writes(db: Session, cluster: str, moment: datetime) -> list[Change]:
    """Of each RBAC object or collection, the last write by this moment."""
    return [load_change(doc) for doc in db.column(_SQL["last_rbac_writes"], cluster=cluster, moment=moment)]


def rbac_write_before(db: Session, cluster: str, write: Change) -> list[Change]:
    """The last earlier write of the same object, if there is one."""
    docs = db.column(_SQL["rbac_write_before"], cluster=cluster, target=write.target, moment=write.at)
    return [load_change(doc) for doc in docs]


def rbac_created_in(db: Session, cluster: str, span: Span) -> list[str]:
    """The targets of the RBAC objects that were created in the span."""
    return db.column(_SQL["rbac_created_in"], cluster=cluster, since=span.start, until=span.end)


def last_import_of_aws_auth(db: Session, cluster: str) -> datetime | None:
    """When the newest write of aws-auth was imported. None if it was pulled, or there is none."""
    imported: datetime | None = db.scalar(_SQL["last_import_of_aws_auth"], cluster=cluster)
    return imported


def newest(db: Session, site: Site, span: Span, kinds: Sequence[str], limit: int, after: Position) -> list[Change]:
    """With no `kinds`, changes of every kind. They come without the body of aws-auth, which the history has."""
    docs = db.column(
        _SQL["newest"],
        since=span.start,
        until=span.end,
        kinds=kinds,
        limit=limit,
        after_at=after.at,
        after_id=after.id,
        **_site_parameters(site),
    )
    return [load_change(doc) for doc in docs]


def _row(
    change: Change,
    imported: datetime | None,
    *,
    cluster: str | None = None,
    account: str = "",
    region: str = "",
    eks_name: str = "",
) -> _ChangeRow:
    doc = dump_change(change)
    body = change.document if change.data is None else change.data
    subjects = [text(subject, "name") for subject in each(get(change.document, "subjects"))]
    return _ChangeRow(
        ts=change.at,
        id=change.id,
        kind=change.kind,
        target=change.target,
        doc=doc,
        digest=digest_of(doc),
        head=doc if change.data is None else dump_change(replace(change, data=None)),
        body=None if body is None else digest_of_body(body),
        action=change.action,
        writer=f"{change.actor} {change.user_agent}",
        is_refused=bool(change.refused),
        subjects="\n".join(subjects),
        imported=imported,
        cluster=cluster,
        account=account,
        region=region,
        eks_name=eks_name,
    )


def _site_parameters(site: Site) -> dict[str, str]:
    return {"cluster": site.alias, "account": site.account, "region": site.region, "eks_name": site.name}
