"""An edit is one typed change to the access state. `apply` carries edits out, and `compare` says what that did."""

from collections.abc import Mapping
from dataclasses import dataclass

from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry, AccessPolicy
from denyline_core.cluster.rbac import RbacObject


@dataclass(frozen=True)
class PutSections:
    """Writes these sections of aws-auth, and leaves the others as they are."""

    data: Mapping[str, str]


@dataclass(frozen=True)
class DropSections:
    sections: tuple[str, ...]


@dataclass(frozen=True)
class PutRow:
    row: Row


@dataclass(frozen=True)
class DropRows:
    principal: str


@dataclass(frozen=True)
class CreateEntry:
    entry: AccessEntry


@dataclass(frozen=True)
class UpdateEntry:
    """EKS resets what an update leaves out, so this has both the user name and the groups."""

    principal: str
    username: str
    groups: tuple[str, ...] | None


@dataclass(frozen=True)
class DropEntry:
    """Its policies go with it."""

    principal: str


@dataclass(frozen=True)
class MapNodeRole:
    """What EKS does for a managed node group or a Fargate profile: an entry or a row, unless there is one."""

    principal: str
    type: str = "EC2_LINUX"


@dataclass(frozen=True)
class Associate:
    """A policy that the entry already has gets the new scope."""

    principal: str
    policy: AccessPolicy
    # As it was written, since EKS refuses a scope whose type and namespaces disagree.
    scope_type: str = ""


@dataclass(frozen=True)
class Dissociate:
    principal: str
    policy: str


@dataclass(frozen=True)
class PutRbac:
    object: RbacObject


@dataclass(frozen=True)
class DropRbac:
    target: str


@dataclass(frozen=True)
class CreatePrincipal:
    """A role or a user in IAM. It has a new id, even under an old name."""

    principal: str


@dataclass(frozen=True)
class DeletePrincipal:
    principal: str


@dataclass(frozen=True)
class SwitchMode:
    mode: str


Edit = (
    PutSections
    | DropSections
    | PutRow
    | DropRows
    | CreateEntry
    | UpdateEntry
    | DropEntry
    | MapNodeRole
    | Associate
    | Dissociate
    | PutRbac
    | DropRbac
    | CreatePrincipal
    | DeletePrincipal
    | SwitchMode
)
