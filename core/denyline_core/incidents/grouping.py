"""Which episodes form one incident: those of one key, until the principal recovers and is denied again days later."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import DAY
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.incident_key import IncidentKey
from denyline_core.diagnosis.symptoms import is_only_a_symptom
from denyline_core.diagnosis.verdict import diagnose


class DiagnosedEpisode(NamedTuple):
    episode: Episode
    key: IncidentKey


@dataclass(frozen=True)
class Run:
    """Episodes of one key that follow one another, such as those of one day."""

    key: IncidentKey
    # Of the first episode: when it began, and when its request had last worked.
    first_seen: datetime
    success_at: datetime | None
    # Of the last episode.
    last_began: datetime
    last_seen: datetime
    episodes: int
    # The ids of the stored incidents that held any of its denials.
    former_ids: frozenset[str]

    def followed_by(self, later: "Run") -> "Run":
        return replace(
            self,
            last_began=later.last_began,
            last_seen=later.last_seen,
            episodes=self.episodes + later.episodes,
            former_ids=self.former_ids | later.former_ids,
        )


def diagnose_episodes(
    episodes: Sequence[Episode], context: Context, logged: Sequence[Episode] = ()
) -> list[DiagnosedEpisode]:
    """Leaves out those that make no incident. `logged` are the denials of which a tool's error may be a symptom."""
    diagnosed = []
    for episode in episodes:
        verdict = diagnose(episode, context)
        if verdict.key and not is_only_a_symptom(episode, logged, context):
            diagnosed.append(DiagnosedEpisode(verdict.episode, verdict.key))
    return diagnosed


def group(days: Iterable[Run]) -> list[Run]:
    """Join each key's days into a run for each incident, oldest first."""
    incidents: list[Run] = []
    newest_of_key: dict[str, int] = {}
    for day in sorted(days, key=lambda day: (day.first_seen, day.key.text)):
        newest = newest_of_key.get(day.key.text)
        if newest is None or _is_relapse(day, incidents[newest]):
            newest_of_key[day.key.text] = len(incidents)
            incidents.append(day)
        else:
            incidents[newest] = incidents[newest].followed_by(day)
    return incidents


def _is_relapse(run: Run, previous: Run) -> bool:
    """With no trigger to join them, a principal that recovered and fails again days later starts a new incident."""
    if run.key.trigger:
        return False
    recovered = run.success_at is not None and run.success_at > previous.last_seen
    return recovered and run.first_seen - previous.last_seen > DAY
