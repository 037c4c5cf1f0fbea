"""What preflight knows of a cluster, and how old that is."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from functools import cached_property
from typing import NamedTuple

from denyline_core.access.state import AccessState
from denyline_core.cluster.facts import Budget, Launch, Nodegroup
from denyline_core.cluster.site import Site
from denyline_core.common import arn
from denyline_core.models.report import Incident
from denyline_core.preflight.latent.finding import Use


class Part(StrEnum):
    """The parts of a cluster's state that are read, and go out of date, apart from each other."""

    SETTINGS = "the cluster's settings"
    AWS_AUTH = "aws-auth"
    ENTRIES = "access entries"
    RBAC = "RBAC"
    IAM = "IAM"


class Reading(NamedTuple):
    # None if the part is not wholly in view.
    as_of: datetime | None = None
    # What brings it into view, or up to date.
    command: str = ""
    error: str | None = None
    # When the log that shows it was imported, if that was after `as_of`.
    imported_at: datetime | None = None

    @property
    def received_at(self) -> datetime | None:
        """Whoever imports a log offers it as current, so its import decides whether it is too old to judge by."""
        return self.imported_at or self.as_of

    def is_older_than(self, limit: timedelta, now: datetime) -> bool:
        return self.received_at is not None and now - self.received_at > limit


@dataclass(frozen=True)
class ClusterView:
    site: Site
    state: AccessState
    now: datetime
    readings: Mapping[Part, Reading] = field(default_factory=dict)
    # When IAM was last asked about each principal, by `arn.identity`.
    iam_read_at: Mapping[str, datetime] = field(default_factory=dict)
    cluster_role: str = ""
    nodegroups: Sequence[Nodegroup] = ()
    launches: Sequence[Launch] = ()
    # Those that allow no disruption, and when they were read. None if they never were.
    budgets: Sequence[Budget] = ()
    budgets_read_at: datetime | None = None
    uses: Sequence[Use] = ()
    use_known_since: datetime | None = None
    # The instances that called in each role's last day, by `arn.identity`.
    instances: Mapping[str, Sequence[str]] = field(default_factory=dict)
    open_incidents: Sequence[Incident] = ()
    # Where aws-auth-merger has been seen to run.
    merger_namespaces: frozenset[str] = frozenset()
    # Where aws-auth is known from an imported audit log: when that log ends.
    imported_log_ends: datetime | None = None

    def use_of(self, principal: str) -> Use | None:
        return self._uses_by_identity.get(arn.identity(principal))

    @cached_property
    def _uses_by_identity(self) -> dict[str, Use]:
        return {arn.identity(use.principal): use for use in self.uses}
