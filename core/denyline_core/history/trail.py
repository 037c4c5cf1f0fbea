"""How one principal has been mapped over time: at first, and after each change that made a difference to it."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from denyline_core.access.resolve import Resolution, resolve
from denyline_core.access.state import AccessState
from denyline_core.cluster.changes import Change
from denyline_core.common import arn
from denyline_core.history.timeline import AccessTimeline


@dataclass(frozen=True)
class Transition:
    """A change that altered how one principal resolves."""

    change: Change
    before: Resolution
    after: Resolution


@dataclass(frozen=True)
class Trail:
    """How one principal resolved at first, and every transition since, oldest first."""

    start: Resolution
    transitions: tuple[Transition, ...]
    # False for a cluster whose mode has never allowed access entries.
    has_entries: bool = True

    def until(self, moment: datetime) -> Sequence[Transition]:
        return self.transitions[: self._count_until(moment)]

    def after(self, moment: datetime) -> Sequence[Transition]:
        return self.transitions[self._count_until(moment) :]

    def at(self, moment: datetime) -> Resolution:
        count = self._count_until(moment)
        return self.transitions[count - 1].after if count else self.start

    def _count_until(self, moment: datetime) -> int:
        return bisect_right(self.transitions, moment, key=lambda transition: transition.change.at)


def follow(principal: str, timeline: AccessTimeline, *, is_node: bool, entry_dead: bool) -> Trail:
    def resolved_in(state: AccessState) -> Resolution:
        if entry_dead:
            state = replace(state, stale=state.stale | {arn.identity(principal)})
        if state.aws_auth:
            state = replace(state, aws_auth=state.aws_auth.as_far_as_it_concerns(principal))
        return resolve(principal, state, is_node=is_node)

    start = before = resolved_in(timeline.start)
    transitions = []
    for step in timeline.concerning(principal):
        after = resolved_in(step.after)
        if before != after:
            transitions.append(Transition(step.change, before, after))
        before = after
    return Trail(start, tuple(transitions), has_entries=timeline.end.mode != "CONFIG_MAP")
