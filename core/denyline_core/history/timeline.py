"""The access states that a cluster went through, each with the change that led to it and whom that concerns."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from denyline_core.access.state import AccessState
from denyline_core.cluster.changes import Change
from denyline_core.common import arn
from denyline_core.history import replay
from denyline_core.history.concerns import stems_concerned


@dataclass(frozen=True)
class StateStep:
    """A change that altered the state."""

    change: Change
    before: AccessState
    after: AccessState

    @cached_property
    def stems(self) -> set[str]:
        return stems_concerned(self.change, self.before, self.after)

    @cached_property
    def fingerprint(self) -> str:
        """Tells this change from any other. Its id and time stand for a body of aws-auth, which is long."""
        return ascii((replace(self.change, data=None), self.change.data is None))


class AccessTimeline:
    def __init__(self, changes: Sequence[Change], earlier: "AccessTimeline | None" = None) -> None:
        """The changes come oldest first. As far as `earlier` had the same ones, its steps are reused."""
        self.start = replay.initial_state(changes)
        self._changes = changes
        # For each change, None if it altered nothing.
        self._outcomes: list[StateStep | None] = earlier._outcomes_shared_with(self) if earlier else []
        self.steps: list[StateStep] = list(filter(None, self._outcomes))
        for change in changes[len(self._outcomes) :]:
            self._replay(change)

    @property
    def end(self) -> AccessState:
        return self.steps[-1].after if self.steps else self.start

    def state_at(self, moment: datetime) -> AccessState:
        steps_so_far = bisect_right(self.steps, moment, key=lambda step: step.change.at)
        return self.steps[steps_so_far - 1].after if steps_so_far else self.start

    def concerning(self, principal: str) -> list[StateStep]:
        """The steps that may have altered how a principal resolves, oldest first."""
        by_stem = self._positions_by_stem
        positions = {*by_stem.get(arn.stem(principal), ()), *by_stem.get(arn.ANY_STEM, ())}
        return [self.steps[position] for position in sorted(positions)]

    @cached_property
    def _positions_by_stem(self) -> dict[str, list[int]]:
        positions = defaultdict(list)
        for position, step in enumerate(self.steps):
            for stem in step.stems:
                positions[stem].append(position)
        return positions

    def _replay(self, change: Change) -> None:
        before = self.end
        after = replay.apply(before, change)
        step = StateStep(change, before, after) if after != before else None
        self._outcomes.append(step)
        if step:
            self.steps.append(step)

    def _outcomes_shared_with(self, later: "AccessTimeline") -> list[StateStep | None]:
        if later.start != self.start:
            return []
        shared = 0
        for own, other in zip(self._changes, later._changes, strict=False):
            if own is not other and own != other:
                break
            shared += 1
        return self._outcomes[:shared]
