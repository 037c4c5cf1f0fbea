"""Grouping the stored episodes of some keys into incidents, and storing those."""

from collections.abc import Iterator, Mapping, Sequence, Set
from datetime import datetime
from itertools import count
from typing import Any, NamedTuple

from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.incident_key import IncidentKey
from denyline_core.incidents import grouping
from denyline_core.incidents.grouping import Run
from denyline_core.incidents.sample import Sample
from denyline_core.incidents.status import QUIET_AFTER
from denyline_core.models.report import Incident
from denyline_queries.assembly.incidents import assemble
from denyline_queries.assembly.samples import SAMPLE_EPISODES, samples_of
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.db.values import as_frame
from denyline_queries.tables import incidents
from denyline_queries.tables.denials import LABELS
from denyline_queries.tables.incidents import IncidentName, StoredIncident
from denyline_queries.upkeep.denials import PAGE_EPISODES
from denyline_queries.upkeep.incident_ids import assign_ids

_SQL = SqlFile(__name__)


class _Membership(NamedTuple):
    """The episodes of this key that begin in this time are of this incident."""

    id: str
    key: str
    since: datetime
    until: datetime


def update_incidents(db: Session, context: Context, keys: Set[str], now: datetime) -> None:
    """Assemble the incidents of these keys again. Every episode that has no incident yet must have one of them."""
    if not keys:
        return
    cluster = context.history.site.alias
    stored = {name.id: name for name in incidents.names_with_keys(db, cluster, keys)}
    days = db.rows(_run, _SQL["days"], cluster=cluster, keys=keys, **LABELS)
    runs = assign_ids(db, cluster, grouping.group(days), stored)

    _give_episodes_their_incidents(db, cluster, runs)
    serials = _serials(db, runs, stored)
    for page in _in_pages(runs):
        samples = samples_of(db, cluster, page)
        keys_by_id = {incident_id: runs[incident_id].key for incident_id in page}
        assembled = (one.incident for one in assemble(db, context, samples, keys_by_id, now))
        rows = [_to_stored(one, keys_by_id[one.id], samples[one.id], serials[one.id], now) for one in assembled]
        incidents.put_changed(db, rows)

    successors = _successors(runs)
    # There is no successor where later evidence disproved an incident.
    incidents.retire(db, {old_id: successors.get(old_id) for old_id in stored.keys() - runs.keys()})


def _run(key: str, cause: str, trigger_id: str, former_ids: Sequence[str], **as_they_are: Any) -> Run:
    return Run(IncidentKey(key, cause, trigger_id), former_ids=frozenset(former_ids), **as_they_are)


def _give_episodes_their_incidents(db: Session, cluster: str, runs: Mapping[str, Run]) -> None:
    rows = [_Membership(incident_id, run.key.text, run.first_seen, run.last_began) for incident_id, run in runs.items()]
    if rows:
        db.run(_SQL["give_episodes_their_incidents"], cluster=cluster, memberships=as_frame(rows))


def _serials(db: Session, runs: Mapping[str, Run], stored: Mapping[str, IncidentName]) -> dict[str, int]:
    unused = count(incidents.last_serial(db) + 1)
    return {incident_id: stored[incident_id].serial if incident_id in stored else next(unused) for incident_id in runs}


def _in_pages(runs: Mapping[str, Run]) -> Iterator[list[str]]:
    """The ids, so many at a time that their samples make one page of episodes."""
    page: list[str] = []
    episodes = 0
    for incident_id, run in runs.items():
        page.append(incident_id)
        episodes += min(run.episodes, SAMPLE_EPISODES)
        if episodes >= PAGE_EPISODES:
            yield page
            page, episodes = [], 0
    if page:
        yield page


def _to_stored(incident: Incident, key: IncidentKey, sample: Sample, serial: int, now: datetime) -> StoredIncident:
    latest = max(sample.episodes, key=lambda episode: (episode.last_seen, episode.pulled))
    return StoredIncident(
        id=incident.id,
        cluster=incident.cluster,
        key=key.text,
        serial=serial,
        cause=incident.cause,
        severity=incident.severity,
        status=incident.status,
        first_seen=incident.first_seen,
        last_seen=incident.last_seen,
        resolved_at=incident.resolved_at,
        recheck_at=_goes_quiet_at(incident, now),
        pulled=latest.pulled,
        doc=incident.model_dump_json(),
    )


def _goes_quiet_at(incident: Incident, now: datetime) -> datetime | None:
    quiet_at = incident.last_seen + QUIET_AFTER
    if incident.status == "open" and quiet_at > now:
        return quiet_at
    return None


def _successors(runs: Mapping[str, Run]) -> dict[str, str]:
    """For each former id, the oldest incident that now holds any of its denials."""
    return {former: incident_id for incident_id, run in reversed(list(runs.items())) for former in run.former_ids}
