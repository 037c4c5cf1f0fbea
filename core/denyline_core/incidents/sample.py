"""What an incident is assembled from: its episodes, or a sample of very many, and what all of them add up to."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence, Set
from typing import NamedTuple, Self

from denyline_core.diagnosis.episodes import Episode


class Tally(NamedTuple):
    # By principal. Denials that name nobody are under the empty name.
    denials: Mapping[str, int]
    sessions: Mapping[str, Set[str]]
    # How many kinds of request were refused that no episode of the sample has.
    other_requests: int = 0

    @classmethod
    def of(cls, episodes: Sequence[Episode]) -> Self:
        denials: Counter[str] = Counter()
        sessions: dict[str, set[str]] = defaultdict(set)
        for episode in episodes:
            denials[episode.principal] += episode.denials
            sessions[episode.principal].update(episode.sessions)
        return cls(denials, sessions)

    @property
    def all_denials(self) -> int:
        return sum(self.denials.values())


class Sample(NamedTuple):
    # Oldest first. Each principal's first and last are always among them.
    episodes: Sequence[Episode]
    tally: Tally
