"""Reading the episodes of incidents. A scanner's incident can have a hundred thousand, so a large one is sampled."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from denyline_core.diagnosis.causes import ROUTINE
from denyline_core.incidents.sample import Sample, Tally
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables import episodes

_SQL = SqlFile(__name__)

# An incident with more episodes than this is assembled from a sample.
SAMPLE_EPISODES = 200


class _Members(NamedTuple):
    incident: str
    episodes: int
    row_ids: Sequence[int] | None


class _PrincipalTally(NamedTuple):
    principal: str
    denials: int
    sessions: Sequence[str]


class _Chosen(NamedTuple):
    row_ids: Sequence[int]
    requests: int


def samples_of(db: Session, cluster: str, incident_ids: Sequence[str]) -> dict[str, Sample]:
    """By id. An incident that has no episodes is left out."""
    found = db.rows(_Members, _SQL["members"], cluster=cluster, ids=incident_ids, most=SAMPLE_EPISODES)
    row_ids = [row_id for members in found for row_id in members.row_ids or ()]
    whole = defaultdict(list)
    for incident_id, episode in episodes.with_incidents_in_rows(db, row_ids):
        whole[incident_id].append(episode)

    samples = {incident_id: Sample(own, Tally.of(own)) for incident_id, own in whole.items()}
    for members in found:
        if members.episodes > SAMPLE_EPISODES:
            samples[members.incident] = _sample_of_large(db, cluster, members.incident)
    return samples


def _sample_of_large(db: Session, cluster: str, incident_id: str) -> Sample:
    incident = {"cluster": cluster, "incident": incident_id}
    chosen = db.one(_Chosen, _SQL["choose"], most=SAMPLE_EPISODES, routine_causes=ROUTINE, **incident)
    sample = episodes.in_rows(db, chosen.row_ids)
    principals = db.rows(_PrincipalTally, _SQL["tally"], **incident)
    tally = Tally(
        denials={own.principal: own.denials for own in principals},
        sessions={own.principal: set(own.sessions) for own in principals},
        other_requests=chosen.requests - len({episode.kind_of_request for episode in sample}),
    )
    return Sample(sample, tally)
