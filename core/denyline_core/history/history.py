"""One cluster's history: who had access at any moment, and the changes that made it so.

`History(site, changes, observations).state_at(noon)` is what decided access at noon, and `.trail(role)` is how that
role was mapped over time.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from itertools import pairwise
from typing import TypeVar

from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import ClusterSettings, Fact, IamUser, Observation, Role, subject_of
from denyline_core.cluster.site import Site
from denyline_core.common import arn
from denyline_core.common.times import END
from denyline_core.history import inferred, merger, replay
from denyline_core.history.rbac_writes import RbacWrites
from denyline_core.history.trail import Trail, follow

FactType = TypeVar("FactType")


@dataclass(frozen=True)
class Version:
    """One version of aws-auth. Either side is None where its content is unknown."""

    change: Change
    before: AwsAuth | None
    after: AwsAuth | None


class History:
    def __init__(self, site: Site, changes: Iterable[Change], observations: Iterable[Observation] = ()) -> None:
        self.site = site
        self.observations = sorted(observations, key=lambda observation: observation.first)
        self._latest_facts = _latest_facts(self.observations)

        witnessed = _without_duplicates(changes)
        refused = [change for change in witnessed if change.refused]
        accepted = [change for change in witnessed if not change.refused]
        self.refused = sorted(refused, key=lambda change: change.at)
        self.changes = inferred.complete(accepted, self.observations)

        # The changes that altered the state. `_states` has one item more: the state before the first of them.
        self._effective_changes: list[Change] = []
        self._states = [replay.initial_state(self.changes)]
        for change in self.changes:
            state = replay.apply(self._states[-1], change)
            if state != self._states[-1]:
                self._effective_changes.append(change)
                self._states.append(state)

        self.rbac = RbacWrites(self.find("rbac"), self.observations)
        self._aws_auth_writes = list(self.find("aws-auth"))
        self._deleted_configmaps = list(self.find("configmap"))
        self._trails: dict[tuple[str, bool, bool], Trail] = {}

    def state_at(self, moment: datetime = END) -> AccessState:
        changes_so_far = bisect_right(self._effective_changes, moment, key=lambda change: change.at)
        return self._states[changes_so_far]

    def trail(self, principal: str, *, is_node: bool = False, entry_dead: bool = False) -> Trail:
        """`entry_dead` asks how things look if the principal's access entry never worked."""
        question = principal, is_node, entry_dead
        if question not in self._trails:
            self._trails[question] = follow(
                principal, self._effective_changes, self._states, is_node=is_node, entry_dead=entry_dead
            )
        return self._trails[question]

    def versions(self) -> list[Version]:
        """The versions of aws-auth, oldest first. A write that changed nothing makes none."""
        versions = []
        for change, (before, after) in zip(self._effective_changes, pairwise(self._states), strict=True):
            if change.kind == "aws-auth":
                versions.append(Version(change, before.aws_auth, after.aws_auth))
        return versions

    def cuts(self) -> list[datetime]:
        """The moments at which an episode must end, because what follows may have another cause.

        A write of RBAC concerns only some callers, and is not among them.
        """
        # The authenticator looks up the names of nodes with the cluster's role. While that is unknown, any may be it.
        cluster_role = self.settings.role if self.settings else None
        changes = [
            *self._effective_changes,
            *self.find("trust-policy"),
            *self.find("iam-policy", target=cluster_role),
        ]
        return sorted({change.at for change in changes})

    def merged_into(self, write: Change) -> list[Change]:
        """The deletions of ConfigMaps that made aws-auth-merger do this write of aws-auth."""
        return merger.deleted_sources(write, self._aws_auth_writes, self._deleted_configmaps)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a verdict can depend on, apart from RBAC."""
        calls = [change for change in self.changes if change.kind not in ("aws-auth", "configmap", "rbac")]
        writes = [(version.change, self.merged_into(version.change)) for version in self.versions()]
        refused = [change for change in self.refused if change.kind not in ("configmap", "rbac")]
        facts = [(seen.fact, seen.first) for seen in self.observations]
        return sha256(ascii((self.site, calls, writes, refused, facts)).encode()).hexdigest()

    def find(self, *kinds: str, target: str | None = None) -> Iterator[Change]:
        """The changes of these kinds, oldest first. Any spelling of the target's ARN will do."""
        of_kind = (change for change in self.changes if change.kind in kinds)
        if target is None:
            return of_kind
        wanted = arn.identity(target)
        return (change for change in of_kind if arn.identity(change.target) == wanted)

    def latest(self, kind: type[FactType]) -> list[FactType]:
        """The newest version of each fact of this kind."""
        return [fact for fact in self._latest_facts.values() if isinstance(fact, kind)]

    def role(self, principal: str) -> Role | None:
        fact = self._latest_facts.get(("role", arn.identity(principal)))
        return fact if isinstance(fact, Role) else None

    def role_or_user(self, principal: str) -> Role | IamUser | None:
        user = self._latest_facts.get((IamUser.kind, arn.identity(principal)))
        return user if isinstance(user, IamUser) else self.role(principal)

    @property
    def settings(self) -> ClusterSettings | None:
        fact = self._latest_facts.get(("cluster", ""))
        return fact if isinstance(fact, ClusterSettings) else None


def _latest_facts(oldest_first: Iterable[Observation]) -> dict[tuple[str, str], Fact]:
    """By kind and subject."""
    latest: dict[tuple[str, str], Fact] = {}
    for observation in oldest_first:
        fact = observation.fact
        latest[fact.kind, subject_of(fact)] = fact
    return latest


def _without_duplicates(changes: Iterable[Change]) -> list[Change]:
    """An event that was exported once whole and once cut short has one id. The whole one wins."""
    whole_last = sorted(changes, key=lambda change: (_has_content(change), change.at, change.id))
    by_event = {(change.id, change.kind, change.target, change.refused): change for change in whole_last}
    return list(by_event.values())


def _has_content(change: Change) -> bool:
    return change.data is not None or change.document is not None
