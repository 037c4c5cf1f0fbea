"""The writes of roles and bindings that changed something, by the object that they wrote and by whom they name.

A tool such as Argo CD applies every object again every few minutes. Such a write explains nothing and repairs nothing.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

from denyline_core.access.rbac import Rbac
from denyline_core.cluster.bindings import Binding, bindings_in, collection_of
from denyline_core.cluster.changes import Change, order_of_effect
from denyline_core.cluster.facts import Observation
from denyline_core.cluster.rbac import RbacBinding, RbacObject, RbacRole, Subject, as_rbac_binding
from denyline_core.history import ordered_changes
from denyline_core.history.rbac_replay import after_write


class RbacWrites:
    def __init__(self, writes: Iterable[Change], reads: Iterable[Observation] = ()) -> None:
        """Both come oldest first. `reads` has the versions of the objects that were read from the cluster."""
        self._by_target: defaultdict[str, list[Change]] = defaultdict(list)
        self._by_subject: defaultdict[Subject, set[Binding]] = defaultdict(set)
        self._reads: defaultdict[str, list[tuple[datetime, RbacObject]]] = defaultdict(list)
        self._with_collections: dict[str, list[Change]] = {}
        for read in reads:
            if isinstance(read.fact, RbacRole | RbacBinding):
                self._reads[read.fact.target].append((read.first, read.fact))
        for write in writes:
            if not self._changes_nothing(write):
                self._add(write)

    def all(self) -> list[Change]:
        """Every write, with those of one object together."""
        return [write for writes in self._by_target.values() for write in writes]

    def of(self, target: str) -> Sequence[Change]:
        """The writes that name this very object, oldest first."""
        return self._by_target.get(target, ())

    def reaching(self, target: str) -> Sequence[Change]:
        """The writes of an object and the deletions of its whole collection, oldest first."""
        if target not in self._with_collections:
            wholesale = [write for write in self.of(collection_of(target)) if not write.hit_unknown_objects]
            reaching = [*self.of(target), *wholesale]
            self._with_collections[target] = sorted(reaching, key=order_of_effect)
        return self._with_collections[target]

    def last_before(self, target: str, moment: datetime) -> Change | None:
        return ordered_changes.last_before(self.of(target), moment)

    def since(self, target: str, moment: datetime) -> Sequence[Change]:
        return ordered_changes.since(self.of(target), moment)

    def bindings_of(self, username: str, groups: Iterable[str]) -> set[Binding]:
        """The bindings that ever named this user or one of these groups."""
        subjects = [Subject("User", username), *(Subject("Group", group) for group in groups)]
        return {binding for subject in subjects for binding in self._by_subject.get(subject, ())}

    def _add(self, write: Change) -> None:
        self._by_target[write.target].append(write)
        for binding in bindings_in(write.target, write.document):
            for subject in as_rbac_binding(binding).subjects or ():
                self._by_subject[subject].add(binding)

    def _changes_nothing(self, write: Change) -> bool:
        earlier = self.of(write.target)
        if not earlier or not _repeats(earlier[-1], write):
            return False
        of_collection = self.of(collection_of(write.target))
        if of_collection and order_of_effect(of_collection[-1]) >= order_of_effect(earlier[-1]):
            return False
        return not self._was_read_otherwise(earlier[-1], write)

    def _was_read_otherwise(self, previous: Change, write: Change) -> bool:
        """A read between two equal writes may show that another, which no log has, came between them."""
        reads = self._reads.get(write.target, [])
        position = bisect_right(reads, write.at, key=lambda read: read[0])
        if not position:
            return False
        read_at, read = reads[position - 1]
        as_read = Rbac({write.target: read})
        return read_at > previous.settled and after_write(as_read, replace(write, action="update")) != as_read


def _repeats(previous: Change, write: Change) -> bool:
    """A write without a body may have done anything, and a creation shows that the object was gone."""
    if write.document is None or write.document != previous.document:
        return False
    return write.action == "update" or write.action == previous.action == "delete"
