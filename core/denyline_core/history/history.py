"""One cluster's history: who had access at any moment, and the changes that made it so.

`History(site, changes, observations).state_at(noon)` is what decided access at noon, and `.trail(role)` is how that
role was mapped over time.
"""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property
from hashlib import sha256
from typing import TypeVar

from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.changes import Change, order_of_effect
from denyline_core.cluster.facts import ClusterSettings, Fact, IamUser, Observation, Role, subject_of
from denyline_core.cluster.rbac import RbacObject
from denyline_core.cluster.site import Site
from denyline_core.common import arn
from denyline_core.common.times import END, Span
from denyline_core.history import inferred, merger, ordered_changes, replay
from denyline_core.history.rbac_writes import RbacWrites
from denyline_core.history.timeline import AccessTimeline
from denyline_core.history.trail import Trail, follow

FactType = TypeVar("FactType")


@dataclass(frozen=True)
class Version:
    """One version of aws-auth. Either side is None where its content is unknown."""

    change: Change
    before: AwsAuth | None
    after: AwsAuth | None


class History:
    def __init__(
        self,
        site: Site,
        changes: Iterable[Change],
        observations: Iterable[Observation] = (),
        earlier: "History | None" = None,
    ) -> None:
        """`earlier` is a history from before the newest changes came. It saves work, and makes no other difference."""
        self.site = site
        seen = sorted(observations, key=lambda observation: observation.first)
        self.observations = [observation for observation in seen if not isinstance(observation.fact, RbacObject)]
        self._latest_facts = _latest_facts(self.observations)

        witnessed = _without_duplicates(changes)
        refused = [change for change in witnessed if change.refused]
        accepted = [change for change in witnessed if not change.refused]
        self.refused = sorted(refused, key=lambda change: change.at)
        self.changes = inferred.complete(accepted, self.observations)

        self._by_kind: defaultdict[str, list[Change]] = defaultdict(list)
        self._by_target: defaultdict[str, list[Change]] = defaultdict(list)
        for change in self.changes:
            self._by_kind[change.kind].append(change)
            self._by_target[arn.identity(change.target)].append(change)

        self.rbac = RbacWrites(self.find("rbac"), seen)
        self._timeline: AccessTimeline = AccessTimeline(
            self.find(*replay.KINDS), earlier._timeline if earlier else None
        )
        self._trails: dict[tuple[str, bool, bool], Trail] = {}

    def state_at(self, moment: datetime = END) -> AccessState:
        return self._timeline.state_at(moment)

    def trail(self, principal: str, *, is_node: bool = False, entry_dead: bool = False) -> Trail:
        """`entry_dead` asks how things look if the principal's access entry never worked."""
        question = principal, is_node, entry_dead
        if question not in self._trails:
            self._trails[question] = follow(principal, self._timeline, is_node=is_node, entry_dead=entry_dead)
        return self._trails[question]

    def versions(self) -> Sequence[Version]:
        """The versions of aws-auth, oldest first. A write that changed nothing makes none."""
        return self._versions

    def versions_until(self, moment: datetime) -> Sequence[Version]:
        return self._versions[: bisect_right(self._versions, moment, key=lambda version: version.change.at)]

    def version_made_by(self, write: Change) -> Version | None:
        return self._versions_by_id.get(write.id)

    @cached_property
    def _versions(self) -> list[Version]:
        writes = (step for step in self._timeline.steps if step.change.kind == "aws-auth")
        return [Version(write.change, write.before.aws_auth, write.after.aws_auth) for write in writes]

    @cached_property
    def _versions_by_id(self) -> dict[str, Version]:
        return {version.change.id: version for version in reversed(self._versions)}

    def cuts(self) -> list[datetime]:
        """The moments at which an episode must end, because what follows may have another cause.

        A write of RBAC concerns only some callers, and is not among them.
        """
        # The authenticator looks up the names of nodes with the cluster's role. While that is unknown, any may be it.
        cluster_role = self.settings.role if self.settings else None
        changes = [
            *(step.change for step in self._timeline.steps),
            *self.find("trust-policy"),
            *self.find("iam-policy", target=cluster_role),
        ]
        return sorted({change.at for change in changes})

    def merged_into(self, write: Change) -> list[Change]:
        """The deletions of ConfigMaps that made aws-auth-merger do this write of aws-auth."""
        return merger.deleted_sources(write, self.find("aws-auth"), self.find("configmap"))

    def refused_in(self, span: Span) -> Sequence[Change]:
        return ordered_changes.within(self.refused, span)

    @cached_property
    def last_edits(self) -> list[Change]:
        """Each author's last write of each mapping or RBAC object, oldest first, less those that changed nothing."""
        writes = [version.change for version in self._versions]
        writes += [*self.find("access-entry", "access-policy"), *self.rbac.all()]
        last = {(write.kind, write.target, write.actor, write.session, write.user_agent): write for write in writes}
        return sorted(last.values(), key=order_of_effect)

    @cached_property
    def fingerprint(self) -> str:
        """A digest of all that a verdict can depend on, apart from RBAC."""
        steps = self._timeline.steps
        calls = [change for change in self.changes if change.kind not in ("aws-auth", "configmap", "rbac")]
        merges = [sources for step in steps if (sources := self.merged_into(step.change))]
        refused = [replace(change, data=None) for change in self.refused if change.kind not in ("configmap", "rbac")]
        facts = [(seen.fact, seen.first) for seen in self.observations]
        parts = [ascii((self.site, calls, merges, refused, facts)), *(step.fingerprint for step in steps)]
        return sha256("".join(parts).encode()).hexdigest()

    def find(self, *kinds: str, target: str | None = None) -> Sequence[Change]:
        """The changes of these kinds, oldest first. Any spelling of the target's ARN will do."""
        if target is not None:
            return [change for change in self._by_target.get(arn.identity(target), ()) if change.kind in kinds]
        if len(kinds) == 1:
            return self._by_kind.get(kinds[0], ())
        return sorted((change for kind in kinds for change in self.find(kind)), key=order_of_effect)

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
