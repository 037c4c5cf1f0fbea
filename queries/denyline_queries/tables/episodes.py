"""Stored episodes, each with the key that its diagnosis gave it and the incident that it is part of."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

import polars as pl
from pydantic import TypeAdapter

from denyline_core.common.times import DAY, utc_now
from denyline_core.diagnosis.causes import HARMLESS
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.incident_key import IncidentKey
from denyline_core.incidents.grouping import DiagnosedEpisode
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import as_frame
from denyline_queries.tables.denials import LABELS

_SQL = SqlFile(__name__)
_EPISODE = TypeAdapter(Episode)
_MAX_UNRESOLVED = 1000


class Streak(NamedTuple):
    """The denials of one request, for one reason, since it last worked. They may span many episodes."""

    signal: tuple[str, ...]
    success_at: datetime | None


class _EpisodeRow(NamedTuple):
    """`doc` is the whole episode. The columns before it repeat the parts that SQL searches by."""

    cluster: str
    incident: str
    key: str
    cause: str
    trigger_id: str
    family: str
    principal: str
    reason: str
    verb: str
    api_group: str
    resource: str
    namespace: str
    first_seen: datetime
    last_seen: datetime
    success_at: datetime | None
    denials: int
    username: str
    groups: str
    sessions: str
    pulled: bool
    is_node: bool
    is_own_read: bool
    doc: str


class _Signal(NamedTuple):
    """An episode's `signal`, with the names of its columns."""

    family: str
    principal: str
    reason: str
    verb: str
    api_group: str
    resource: str
    namespace: str


def add(db: Session, cluster: str, episodes: Iterable[DiagnosedEpisode]) -> None:
    """They have no incident until upkeep gives them one, in the same transaction."""
    db.insert("episodes", [_row(cluster, diagnosed) for diagnosed in episodes])


def key_of(db: Session, cluster: str, incident_id: str) -> IncidentKey | None:
    """None for an incident whose episodes are gone."""
    return db.first(IncidentKey, _SQL["key_of"], cluster=cluster, incident=incident_id)


def frame_of_row_ids(row_ids: Sequence[int]) -> pl.DataFrame:
    return pl.DataFrame({"row_id": row_ids}, schema={"row_id": pl.Int64})


def in_rows(db: Session, row_ids: Sequence[int]) -> list[Episode]:
    """Oldest first."""
    return [episode for _, episode in with_incidents_in_rows(db, row_ids)]


def with_incidents_in_rows(db: Session, row_ids: Sequence[int]) -> list[tuple[str, Episode]]:
    """Oldest first, each after the id of its incident."""
    return db.rows(_with_incident, _SQL["in_rows"], row_ids=frame_of_row_ids(row_ids)) if row_ids else []


def delete(db: Session, row_ids: Sequence[int]) -> None:
    db.run(_SQL["delete"], row_ids=frame_of_row_ids(row_ids))


def inferred_by_row_id(db: Session, cluster: str, rollouts_since: datetime) -> dict[int, DiagnosedEpisode]:
    """The episodes about aws-auth itself, and those about the rollouts that started from this time on."""
    return dict(db.rows(_with_row_id, _SQL["inferred"], cluster=cluster, rollouts_since=rollouts_since, **LABELS))


def streak_starts(db: Session, cluster: str, like: Iterable[Episode]) -> dict[Streak, datetime]:
    """When each stored streak began that has the signal of any of these episodes."""
    signals = as_frame(list({_Signal(*episode.signal) for episode in like}))
    return dict(db.rows(_with_start, _SQL["streaks"], cluster=cluster, signals=signals))


def last_of_each_day(db: Session, cluster: str) -> list[Episode]:
    """Of each caller that the authenticator denied or the API server refused."""
    return in_rows(db, db.column(_SQL["last_of_each_day"], cluster=cluster, **LABELS))


def that_kept_someone_out(db: Session, cluster: str, since: datetime) -> list[Episode]:
    """The cluster's own denials from `since` on, without those whose cause is harmless."""
    docs = db.column(
        _SQL["that_kept_someone_out"], cluster=cluster, since=since, pod_family=Family.POD, harmless_causes=HARMLESS
    )
    return [_EPISODE.validate_json(doc) for doc in docs]


def unresolved(db: Session, cluster: str, families: Sequence[Family]) -> list[Episode]:
    """The latest episode of each kind in the incidents that are open, or went quiet within a day."""
    row_ids = db.column(
        _SQL["unresolved"], cluster=cluster, families=families, quiet_since=utc_now() - DAY, limit=_MAX_UNRESOLVED
    )
    return sorted(in_rows(db, row_ids), key=lambda episode: episode.last_seen, reverse=True)


def _row(cluster: str, diagnosed: DiagnosedEpisode) -> _EpisodeRow:
    episode = diagnosed.episode
    return _EpisodeRow(
        cluster=cluster,
        incident="",
        key=diagnosed.key.text,
        cause=diagnosed.key.cause,
        trigger_id=diagnosed.key.trigger,
        family=episode.family,
        principal=episode.principal,
        reason=episode.reason,
        verb=episode.verb,
        api_group=episode.api_group,
        resource=episode.resource,
        namespace=episode.namespace,
        first_seen=episode.first_seen,
        last_seen=episode.last_seen,
        success_at=episode.success_at,
        denials=episode.denials,
        username=episode.username,
        groups="\n".join(episode.groups),
        sessions="\n".join(episode.sessions),
        pulled=episode.pulled,
        is_node=episode.is_node,
        is_own_read=episode.is_own_read,
        doc=_EPISODE.dump_json(episode, exclude_defaults=True).decode(),
    )


def _with_start(success_at: datetime | None, start: datetime, **signal: str) -> tuple[Streak, datetime]:
    return Streak(_Signal(**signal), success_at), start


def _with_incident(incident: str, doc: str) -> tuple[str, Episode]:
    return incident, _EPISODE.validate_json(doc)


def _with_row_id(row_id: int, key: str, cause: str, trigger_id: str, doc: str) -> tuple[int, DiagnosedEpisode]:
    return row_id, DiagnosedEpisode(_EPISODE.validate_json(doc), IncidentKey(key, cause, trigger_id))
