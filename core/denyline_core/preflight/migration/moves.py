"""One row's move to an access entry, or why it would not keep its permissions there."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from denyline_core.access import names, templates
from denyline_core.access.applying import apply
from denyline_core.access.compare import AccessDifference, compare_one
from denyline_core.access.edits import Edit
from denyline_core.access.permissions import Answer, Permissions
from denyline_core.access.state import AccessState
from denyline_core.access.users import KubernetesUser
from denyline_core.cluster.facts import AccessEntry
from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.fixes.equivalents import node_type_of
from denyline_core.fixes.iam import is_of_another_account
from denyline_core.fixes.mappings import new_entry
from denyline_core.models.migration import Remark
from denyline_core.preflight.migration.rows import LiveRow

_SESSION_TEMPLATES = ("{{SessionName}}", "{{SessionNameRaw}}")
_NAMED_AFTER_INSTANCES = (
    "Its row names EC2 instances after their sessions. Only Auto Mode's type does that, and it brings a policy "
    f"that the row does not give. Other nodes need the user name {names.NODE_USERNAME}."
)


@dataclass(frozen=True)
class Move:
    # With its policies.
    entry: AccessEntry
    edits: Sequence[Edit]
    is_admin: bool
    # What changes, although no permission does.
    notes: Sequence[str]


def move_of(live: LiveRow, state: AccessState, node_names: Sequence[str]) -> Move | Remark:
    """`state` has access entries turned on. `node_names` are the sessions of the role's nodes."""
    principal = live.principal
    if why := _why_no_entry_fits(live, state):
        return Remark(name=principal, summary=why)
    user = _as_an_entry_can_hold(live, node_names)
    if user.node_type == "EC2":
        return Remark(name=principal, summary=_NAMED_AFTER_INSTANCES)
    edits = new_entry(principal, user, state)
    after, refusals = apply(edits, state)
    if refusals:
        return Remark(name=principal, summary=refusals[0])
    difference = compare_one(principal, state, after)
    if why := why_it_differs(difference, state):
        return Remark(name=principal, summary=why)
    is_admin = difference.before.admin.answer is Answer.YES
    notes = [f"An entry cannot have {lost}. That changes no permission." for lost in _not_carried_over(difference)]
    entry = after.entries[arn.identity(principal)]
    if entry.type == "HYBRID_LINUX" and not any(node_names):
        notes.append("None of its nodes is in view, so the type rests on the user name alone.")
    return Move(entry, edits, is_admin, notes)


def why_it_differs(difference: AccessDifference, state: AccessState) -> str | None:
    """None only where an entry certainly gives what the row gave."""
    before, after = difference.before, difference.after
    if _is_admin(before) and _is_admin(after):
        return None
    dropped = listing(list(_not_carried_over(difference)), most=5)
    cause = f"An entry cannot have {dropped}" if dropped else "Its entry would differ from its row"
    remedy = "Give the row a user name and groups that an entry can have, and bind those."
    if difference.loss and _is_node(before):
        return f"{cause}, so its nodes would not keep their identity. Give each kind of node its own role."
    if lost := difference.lost or _in_doubt(before, after):
        return f"{cause}, so it would lose {listing(lost)}. {remedy}"
    if gained := difference.gained or _in_doubt(after, before):
        return f"{cause}, so it would gain {listing(gained)}. {remedy}"
    if dropped and state.rbac.unseen.all:
        return f"{cause}, and what it would lose by that cannot be told until all of RBAC is in view."
    return None


def _why_no_entry_fits(live: LiveRow, state: AccessState) -> str | None:
    parts, key = arn.parse(live.principal), arn.identity(live.principal)
    lacks_path = key not in state.iam_arns and live.principal == arn.canonical(live.principal)
    if live.has_rival:
        return "Rows name this user under several paths, and IAM's record, which says which is right, is not in view."
    if live.row.username.startswith(names.NODE_PREFIX) != (names.NODES in live.row.groups):
        return f"A node needs both a user name {names.NODE_PREFIX}... and {names.NODES}. Its row has one: fix it first."
    if lacks_path and parts.kind == "role" and parts.name.lower().startswith("awsservicerolefor"):
        return "It is a service-linked role, and EKS makes no access entry for one."
    if lacks_path and arn.permission_set_of(live.principal) and is_of_another_account(live.principal, state.account):
        return f"Its entry needs its path, which only the account {parts.account} knows. Import `aws iam get-role`."
    return None


def _as_an_entry_can_hold(live: LiveRow, node_names: Sequence[str]) -> KubernetesUser:
    """A template that is the same for every session is filled in. Of the rest, only a session's name can stay."""
    username = templates.expand(live.row.username, live.principal)
    groups = dict.fromkeys(templates.expand(group, live.principal) for group in live.row.groups)
    user = KubernetesUser(username, tuple(groups))
    if user.is_node:
        return replace(user, node_type=node_type_of(user, node_names))
    kept = tuple(group for group in groups if group and "{{" not in group)
    return KubernetesUser("" if _has_other_template(username) else username, kept)


def _has_other_template(username: str) -> bool:
    for template in _SESSION_TEMPLATES:
        username = username.replace(template, "")
    return "{{" in username


def _not_carried_over(difference: AccessDifference) -> Iterator[str]:
    old, new = difference.before.admission.user, difference.after.admission.user
    if old and new and old.username != new.username:
        yield f"the user name {old.username}" if old.username else "an empty user name"
    for group in difference.lost_groups:
        is_made_up_for = group == names.MASTERS and _is_admin(difference.after)
        if group and group != names.AUTHENTICATED and not is_made_up_for:
            yield f"the group {group}"


def _in_doubt(having: Permissions, other: Permissions) -> list[str]:
    """What only the one may have, such as a binding that names one of its sessions."""
    others = set(other.allowances)
    doubted = [allowance for allowance in having.allowances if allowance.doubt and allowance.through]
    return [str(allowance) for allowance in doubted if allowance not in others]


def _is_admin(permissions: Permissions) -> bool:
    return permissions.admin.answer is Answer.YES and not _is_node(permissions)


def _is_node(permissions: Permissions) -> bool:
    user = permissions.admission.user
    return user is not None and user.is_node
