"""The clusters in the store. Each has a name that is unique there, and is bound to at most one ARN."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from denyline_core.cluster.site import UNNAMED, Site
from denyline_core.common import arn
from denyline_core.common.errors import BadInputError, NotFoundError
from denyline_core.common.words import listing
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)
# EKS's own rule, plus the dot. It keeps a name safe in paths, URLs and partitions.
_NAME = re.compile(r"[0-9A-Za-z][\w.-]{0,127}", re.ASCII)


class WhichClusterError(BadInputError):
    """The store holds several, and none was named. A page asks in its own words, since it has no flags."""


@dataclass(frozen=True)
class Cluster:
    name: str
    site: Site
    labels: dict[str, str] = field(default_factory=dict)
    # The times of the events that upkeep has yet to look at.
    dirty_since: datetime | None = None
    dirty_until: datetime | None = None
    # The earliest moment that a change or a fact bears on, of those that upkeep has yet to look at.
    history_dirty_since: datetime | None = None
    # Grows whenever the cluster's changes or facts do. A stored cluster starts at 0.
    history_revision: int = -1
    # Set once a server has stopped watching it, until it is watched or pulled again.
    unwatched_since: datetime | None = None
    # Whether the last server to run watched it.
    is_watched: bool = False
    # Whether upkeep has met imported evidence that may bear on it.
    has_imports: bool = False

    def has_labels(self, labels: Sequence[str]) -> bool:
        """Whether it has every one of these `key=value` labels."""
        own = {f"{key}={value}" for key, value in self.labels.items()}
        return own.issuperset(labels)


class ClusterName(NamedTuple):
    alias: str
    # Empty where only a name was given.
    arn: str


class _ClusterRow(NamedTuple):
    name: str
    arn: str
    eks_name: str
    labels: str
    dirty_since: datetime | None
    dirty_until: datetime | None
    history_dirty_since: datetime | None
    history_revision: int
    unwatched_since: datetime | None
    is_watched: bool
    has_imports: bool

    def to_cluster(self) -> Cluster:
        return Cluster(
            name=self.name,
            site=Site(self.name, self.arn, self.eks_name),
            labels=json.loads(self.labels),
            dirty_since=self.dirty_since,
            dirty_until=self.dirty_until,
            history_dirty_since=self.history_dirty_since,
            history_revision=self.history_revision,
            unwatched_since=self.unwatched_since,
            is_watched=self.is_watched,
            has_imports=self.has_imports,
        )


def split(text: str) -> ClusterName:
    """Read a cluster as people give it: `NAME`, `ARN` or `ALIAS=ARN`."""
    alias, _, name_or_arn = text.strip().rpartition("=")
    parsed = arn.parse(name_or_arn)
    if parsed.service == "eks" and parsed.kind == "cluster":
        name = alias or parsed.name
        if _NAME.fullmatch(name):
            return ClusterName(name, name_or_arn)
    elif not alias and _NAME.fullmatch(name_or_arn):
        return ClusterName(name_or_arn, "")
    raise BadInputError(f"{text!r} is not a cluster. Give a name, an ARN or ALIAS=ARN.")


def all_clusters(db: Session) -> list[Cluster]:
    return [row.to_cluster() for row in db.rows(_ClusterRow, _SQL["all_clusters"])]


def find(db: Session, text: str) -> Cluster | None:
    """The cluster with this ARN, or else the one with this name, unless that is bound to another ARN."""
    given = split(text)
    candidates = all_clusters(db)
    if given.arn:
        for cluster in candidates:
            if cluster.site.arn == given.arn:
                return cluster
        candidates = [cluster for cluster in candidates if not cluster.site.arn]
    return _named(candidates, given.alias)


def select(db: Session, cluster: str | None = None, labels: Sequence[str] = ()) -> list[Cluster]:
    """The named cluster or all of them, narrowed by `key=value` labels."""
    candidates = [_find_or_fail(db, cluster)] if cluster else all_clusters(db)
    return [candidate for candidate in candidates if candidate.has_labels(labels)]


def at_least_one(db: Session, cluster: str | None, labels: Sequence[str] = ()) -> list[Cluster]:
    """As `select`, for an answer that would read as all clear if it were about no cluster."""
    if chosen := select(db, cluster, labels):
        return chosen
    if all_clusters(db):
        raise NotFoundError(f"No cluster that was asked for has {listing(labels)} among its labels.")
    raise NotFoundError("The store is empty. Run `denyline sync --cluster NAME` or `denyline import PATH` first.")


def only(db: Session, cluster: str | None) -> Cluster:
    """The named cluster. The name may be left out where the store holds just one."""
    chosen = at_least_one(db, cluster)
    if len(chosen) > 1:
        raise WhichClusterError(f"Say which with --cluster: the store holds {_list_names(chosen)}.")
    return chosen[0]


def unknown(text: str | None) -> Cluster:
    """A cluster of which the store holds nothing."""
    given = split(text or UNNAMED)
    return Cluster(given.alias, Site(given.alias, given.arn))


def for_unnamed_files(db: Session) -> str:
    """The name of the cluster that gets files which say of no cluster that they are its own."""
    if not all_clusters(db):
        return UNNAMED
    return only(db, None).name


def ensure(db: Session, text: str) -> str:
    """Create the cluster if it is new, bind its ARN if one is given, and return its name."""
    given = split(text)
    if cluster := find(db, text):
        name = cluster.name
    else:
        name = given.alias
        # The name can be taken by a cluster with another ARN, which `bind` then refuses.
        if not _named(all_clusters(db), name):
            db.run(_SQL["create"], cluster=name)
    bind(db, name, given.arn)
    return name


def bind(db: Session, name: str, cluster_arn: str, eks_name: str = "") -> None:
    """Record a cluster's ARN and its name in EKS. Neither changes once it is known."""
    site = next(cluster.site for cluster in all_clusters(db) if cluster.name == name)
    if cluster_arn and site.arn not in ("", cluster_arn):
        raise BadInputError(
            f"The name {name} already stands for {site.arn}. Give this cluster a name of its own: "
            f"--cluster {name}-{arn.parse(cluster_arn).region}={cluster_arn}"
        )
    bound = Site(name, site.arn or cluster_arn, site.eks_name or eks_name)
    if bound != site:
        db.run(_SQL["bind"], cluster=name, arn=bound.arn, eks_name=bound.eks_name)


def label(db: Session, name: str, labels: Mapping[str, str]) -> None:
    db.run(_SQL["label"], cluster=name, labels=json.dumps(dict(labels)))


def watch(db: Session, name: str) -> None:
    db.run(_SQL["watch"], cluster=name)


def unwatch_others(db: Session, watched: Sequence[str], now: datetime) -> list[str]:
    """Mark those that were watched and no longer are, and return their names. Their labels go too."""
    return db.column(_SQL["unwatch_others"], watched=watched, now=now)


def note_pull(db: Session, name: str) -> None:
    """Someone pulls it by hand, so how its sources fare is news again."""
    db.run(_SQL["note_pull"], cluster=name)


def forget_if_empty(db: Session, name: str) -> None:
    """Remove a cluster of which nothing was ever read, such as one whose name was mistyped."""
    if db.column(_SQL["delete_if_empty"], cluster=name):
        db.run(_SQL["delete_attempts"], cluster=name)
        db.cache.clear()


def _find_or_fail(db: Session, text: str) -> Cluster:
    if cluster := find(db, text):
        return cluster
    names = _list_names(all_clusters(db)) or "none"
    raise NotFoundError(f"The store holds no cluster {text!r}. It holds: {names}.")


def _named(clusters: Sequence[Cluster], name: str) -> Cluster | None:
    return next((cluster for cluster in clusters if cluster.name == name), None)


def _list_names(clusters: Sequence[Cluster]) -> str:
    return listing([cluster.name for cluster in clusters], most=10)
