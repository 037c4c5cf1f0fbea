"""Stored episodes, each with the key that its diagnosis gave it and the incident that it is part of."""

from collections.abc import Iterable, Sequence, Set
from datetime import datetime
from typing import NamedTuple

from pydantic import TypeAdapter

from denyline_core.common.times import DAY, Span, utc_now
from denyline_core.diagnosis.causes import HARMLESS
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.incident_key import IncidentKey
from denyline_core.incidents.grouping import DiagnosedEpisode
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

_SQL = SqlFile(__name__)
_EPISODE = TypeAdapter(Episode)
_MAX_UNRESOLVED = 1000


class Streak(NamedTuple):
    """The denials of one request, for one reason, since it last worked. They may span many episodes."""

    family: str
    principal: str
    reason: str
    verb: str
    api_group: str
    resource: str
    namespace: str
    success_at: datetime | None
    start: datetime

    @property
    def signal(self) -> tuple[str, ...]:
        """Equal to the `signal` of its episodes."""
        return self.family, self.principal, self.reason, self.verb, self.api_group, self.resource, self.namespace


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
    doc: str


def add(db: Session, cluster: str, episodes: Iterable[tuple[str, DiagnosedEpisode]]) -> None:
    """Each episode comes after the id of its incident."""
    db.insert("episodes", [_row(cluster, incident_id, diagnosed) for incident_id, diagnosed in episodes])


def move_to_incident(db: Session, cluster: str, key: IncidentKey, starting_in: Span, incident_id: str) -> None:
    db.run(
        _SQL["move_to_incident"],
        cluster=cluster,
        key=key.text,
        since=starting_in.start,
        until=starting_in.end,
        incident=incident_id,
    )


def take_outdated(db: Session, cluster: str, since: datetime, rollouts_since: datetime) -> list[DiagnosedEpisode]:
    """Delete and return the episodes that upkeep is about to work out again."""
    return db.rows(
        _diagnosed_episode,
        _SQL["take_outdated"],
        cluster=cluster,
        since=since,
        rollouts_since=rollouts_since,
        aws_auth_family=Family.AWS_AUTH,
        rollout_family=Family.ROLLOUT,
    )


def with_keys(db: Session, cluster: str, keys: Set[str]) -> list[DiagnosedEpisode]:
    return db.rows(_diagnosed_episode, _SQL["with_keys"], cluster=cluster, keys=keys)


def of_incident(db: Session, cluster: str, incident_id: str) -> list[DiagnosedEpisode]:
    """Oldest first."""
    return db.rows(_diagnosed_episode, _SQL["of_incident"], cluster=cluster, incident=incident_id)


def streaks(db: Session, cluster: str, principals: Set[str]) -> list[Streak]:
    return db.rows(Streak, _SQL["streaks"], cluster=cluster, principals=principals)


def that_kept_someone_out(db: Session, cluster: str, since: datetime) -> list[Episode]:
    """The cluster's own denials from `since` on, without those whose cause is harmless."""
    docs = db.column(
        _SQL["that_kept_someone_out"], cluster=cluster, since=since, pod_family=Family.POD, harmless_causes=HARMLESS
    )
    return [_EPISODE.validate_json(doc) for doc in docs]


def unresolved(db: Session, cluster: str, families: Sequence[Family]) -> list[Episode]:
    """The latest episode of each kind in the incidents that are open, or went quiet within a day."""
    docs = db.column(
        _SQL["unresolved"], cluster=cluster, families=families, quiet_since=utc_now() - DAY, limit=_MAX_UNRESOLVED
    )
    return [_EPISODE.validate_json(doc) for doc in docs]


def _row(cluster: str, incident_id: str, diagnosed: DiagnosedEpisode) -> _EpisodeRow:
    episode = diagnosed.episode
    return _EpisodeRow(
        cluster=cluster,
        incident=incident_id,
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
        doc=_EPISODE.dump_json(episode, exclude_defaults=True).decode(),
    )


def _diagnosed_episode(key: str, cause: str, trigger_id: str, incident: str, doc: str) -> DiagnosedEpisode:
    return DiagnosedEpisode(_EPISODE.validate_json(doc), IncidentKey(key, cause, trigger_id), frozenset([incident]))
