"""A change: a write that can alter who has access, such as an edit of aws-auth or the deletion of a role.

Changes come from the audit log or CloudTrail. They are stored as JSON, so only add fields, with defaults.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from denyline_core.cluster.facts import AccessEntry, AccessPolicy
from denyline_core.common import arn, service_accounts
from denyline_core.common.times import MINUTE, SECOND

Kind = Literal[
    "aws-auth",
    "configmap",
    "rbac",
    "access-entry",
    "access-policy",
    "auth-mode",
    "iam-role",
    "iam-policy",
    "trust-policy",
    "nodegroup",
    "cluster",
]
Action = Literal["create", "update", "delete"]

# Writes to Kubernetes objects, from the audit log. Every other kind is a call to AWS.
_KUBERNETES_KINDS = ("aws-auth", "configmap", "rbac")
# The control plane watches these objects, so a write acts almost at once. AWS's own changes take longer to spread.
_WATCHED_KINDS = ("aws-auth", "rbac")


@dataclass(frozen=True)
class Change:
    """A change with no id was inferred from a difference in state. It explains, but is never blamed."""

    at: datetime
    kind: Kind
    action: Action
    target: str = ""
    id: str = ""
    # The name of the AWS call, such as DeleteRole.
    call: str = ""
    actor: str = ""
    session: str = ""
    user_agent: str = ""
    # Why the write was refused. Empty if it went through.
    refused: str = ""
    # Between two polls, a change is only known to lie between `at` and `until`.
    until: datetime | None = None
    # The sections of aws-auth after the write. None where the log does not hold them.
    data: Mapping[str, str] | None = None
    document: dict[str, Any] | None = None
    entry: AccessEntry | None = None
    policy: AccessPolicy | None = None
    mode: str = ""
    update_id: str = ""
    role: str = ""

    @property
    def settled(self) -> datetime:
        """By now every control-plane instance acts on it."""
        made_by = self.until or self.at
        if self.kind in _WATCHED_KINDS:
            return made_by + 5 * SECOND
        return made_by + MINUTE

    @property
    def is_held_by_finalizer(self) -> bool:
        """An RBAC object was deleted, and stays in force as `document` has it until a later deletion without one."""
        return self.kind == "rbac" and self.action == "delete" and self.document is not None

    @property
    def hit_unknown_objects(self) -> bool:
        """A delete by a selector whose matches were not logged. It is stored as an update of the whole collection."""
        return self.action == "update" and self.call == "deletecollection"

    @property
    def author(self) -> str:
        """`role/admin (carol)`, or `service account flux-system/kustomize`."""
        who = arn.short(self.actor) or "someone"
        if who.startswith(service_accounts.PREFIX):
            namespace_and_name = who.removeprefix(service_accounts.PREFIX).replace(":", "/")
            who = f"service account {namespace_and_name}"
        if self.session:
            return f"{who} ({self.session})"
        return who

    @property
    def summary(self) -> str:
        """`role/admin (carol) called DeleteRole on role/nodes`."""
        deed = self._kubernetes_write() if self.kind in _KUBERNETES_KINDS else self._aws_call()
        if self.refused:
            return f"{self.author} {deed} and was refused ({self.refused})"
        return f"{self.author} {deed}"

    def _kubernetes_write(self) -> str:
        target = self.target or "aws-auth"
        if self.refused:
            return f"tried to {self.action} {target}"
        if self.hit_unknown_objects:
            return f"deleted what a selector matched of {target}"
        if self.call == "deletecollection" and self.target and not self.target.endswith("*"):
            return f"deleted {target} and whatever else that request matched"
        return f"{self.action}d {target}"

    def _aws_call(self) -> str:
        policy_name = arn.parse(self.policy.arn).name if self.policy else ""
        details = " ".join(filter(None, [policy_name, self.mode]))
        phrase = f"called {self.call}"
        if details:
            phrase += f" ({details})"
        if self.target:
            phrase += f" on {arn.short(self.target)}"
        return phrase


def order_of_effect(change: Change) -> tuple[datetime, bool, str, str]:
    """Of changes at one moment a deletion comes first, so that what is deleted and made again exists afterwards."""
    return change.at, change.action != "delete", change.kind, change.id
