"""Everything that decides access to a cluster at one moment, and how much of it is known."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

from denyline_core.access.rbac import Rbac
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.facts import AccessEntry
from denyline_core.common import arn


class LoggedUser(NamedTuple):
    """What a line of "access granted" says."""

    principal: str
    username: str
    groups: tuple[str, ...]


@dataclass(frozen=True)
class AccessState:
    """`aws_auth` and `mode` are None where they are unknown. Principals are keyed by `arn.identity`."""

    aws_auth: AwsAuth | None = None
    mode: str | None = None
    entries: Mapping[str, AccessEntry] = field(default_factory=dict)
    # An entry is tied to its role's hidden id, so it dies with the role although it stays listed.
    # https://docs.aws.amazon.com/eks/latest/APIReference/API_AccessEntry.html
    stale: frozenset[str] = frozenset()
    rbac: Rbac = field(default_factory=Rbac)
    # The cluster's own AWS account, where that is known.
    account: str = ""

    # Pasted rows may be only a part of aws-auth. Entries are whole after ListAccessEntries.
    aws_auth_is_partial: bool = False
    entries_are_whole: bool = False
    # The entries of which some policies were seen to be associated, but never listed.
    unlisted_policies: frozenset[str] = frozenset()

    # The roles and users that IAM has, with their paths, and those that it was seen not to have.
    iam_arns: Mapping[str, str] = field(default_factory=dict)
    deleted: frozenset[str] = frozenset()
    # For each principal whose last call was let in.
    last_let_in_as: Mapping[str, LoggedUser] = field(default_factory=dict)
    # Those whose last call is newer than the mappings above, and was not treated as these say.
    contradicted: frozenset[str] = frozenset()

    def as_in_iam(self, principal: str) -> str:
        """A user calls with its path, which people often leave out. A role calls without one, so it stays as it is."""
        if arn.parse(principal).kind != "user":
            return principal
        return self._true_arns.get(arn.identity(principal), principal)

    @property
    def accounts(self) -> tuple[str, ...]:
        """Those of mapAccounts."""
        return self.aws_auth.accounts if self.aws_auth else ()

    @cached_property
    def principals(self) -> list[str]:
        """Everyone whom a row or an entry is meant for, or who was let in, under the name that a report gives."""
        rows = self.aws_auth.rows if self.aws_auth else ()
        written = self._bound_in_mapped_accounts()
        written += [row.arn.strip() for row in rows if row.arn.strip()]
        written += [entry.principal for entry in self.entries.values()]
        written += [logged.principal for logged in self.last_let_in_as.values()]
        by_identity = {arn.identity(name): name for name in written}
        return sorted(arn.canonical(self._true_arns.get(key, name)) for key, name in by_identity.items())

    @cached_property
    def permissions_found(self) -> dict[str, Any]:
        """Where `everyones_permissions` keeps its answer. The check of each fix asks it of the same state again."""
        return {}

    def _bound_in_mapped_accounts(self) -> list[str]:
        """These need no row: mapAccounts lets each in under its ARN, and a binding names that."""
        users = (subject.name for subject in self.rbac.subjects if subject.kind == "User")
        return [name for name in users if arn.parse(name).account in self.accounts and name == arn.canonical(name)]

    @cached_property
    def _true_arns(self) -> dict[str, str]:
        """A row may have any letter case and the wrong path. IAM, the logs and EKS have the right ones."""
        of_entries = {key: entry.principal for key, entry in self.entries.items()}
        of_logs = {key: logged.principal for key, logged in self.last_let_in_as.items()}
        return {**of_entries, **of_logs, **self.iam_arns}
