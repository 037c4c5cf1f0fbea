"""Drafts that map a principal, or correct its mapping, in whichever way the cluster allows."""

import re
from collections.abc import Sequence
from dataclasses import replace

from denyline_core.access import names
from denyline_core.access.edits import (
    Associate,
    CreateEntry,
    DropEntry,
    DropRows,
    Edit,
    PutRow,
    PutSections,
    UpdateEntry,
)
from denyline_core.access.resolve import Via, resolve
from denyline_core.access.state import AccessState
from denyline_core.access.users import KubernetesUser
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import ARN_KEY, Row
from denyline_core.cluster.facts import NODE_ENTRY_TYPES, AccessEntry, AccessPolicy
from denyline_core.common import arn
from denyline_core.fixes.equivalents import entry_like, node_user

# EKS takes these nodes only through an access entry.
_ENTRY_ONLY_TYPES = ("EC2",)


def let_in(principal: str, user: KubernetesUser, state: AccessState, *, instead_of: str = "") -> list[Edit]:
    """By a row, unless only an entry will do. `instead_of` is the ARN in a row that was meant for it."""
    if resolve(principal, state).via in (Via.ACCESS_ENTRY, Via.AWS_AUTH):
        return []
    if state.mode == "API" or (user.node_type in _ENTRY_ONLY_TYPES and state.mode == "API_AND_CONFIG_MAP"):
        return new_entry(principal, user, state)
    dropped = [DropRows(instead_of)] if instead_of else []
    return [*dropped, PutRow(_row(principal, user))]


def put_back_sections(last_good: AwsAuth, state: AccessState) -> list[Edit]:
    """Those that no longer parse, or all if aws-auth is gone. A row that the broken text lacks was meant to go."""
    present = state.aws_auth
    if present is None or not present.data:
        return [PutSections(last_good.data)]
    broken = {fault.section: last_good.data.get(fault.section, "[]\n") for fault in present.broken}
    if not broken:
        return []
    rows = (row for row in last_good.rows if row.section in broken)
    removed = [row for row in rows if not _mentions(present.data[row.section], row.arn)]
    return [PutSections(broken), *(DropRows(row.arn) for row in removed)]


def _mentions(text: str, principal: str) -> bool:
    return re.search(rf"{re.escape(principal.strip())}(?![\w+=.@/-])", text, re.IGNORECASE) is not None


def let_in_by_entry(principal: str, user: KubernetesUser, state: AccessState) -> list[Edit]:
    """An entry that was made since may still lack its policies."""
    standing = resolve(principal, state).entry_in_force
    if standing is None:
        return new_entry(principal, user, state)
    wanted = entry_like(standing.principal, user)
    if standing.policies is None or standing.type != wanted.type:
        return []
    held = {policy.arn for policy in standing.policies}
    return [Associate(standing.principal, policy) for policy in wanted.policies or () if policy.arn not in held]


def new_entry(principal: str, user: KubernetesUser, state: AccessState) -> list[Edit]:
    """An entry's type and the role behind it never change, so one that it has is deleted first."""
    key = arn.identity(principal)
    standing = state.entries.get(key)
    exact_arn = state.iam_arns.get(key) or (standing.principal if standing else principal)
    entry = entry_like(exact_arn, user)
    dropped = [DropEntry(standing.principal)] if standing else []
    policies = [Associate(exact_arn, policy) for policy in entry.policies or ()]
    return [*dropped, CreateEntry(replace(entry, policies=())), *policies]


def make_node(principal: str, node_type: str, state: AccessState) -> list[Edit]:
    mapping = resolve(principal, state)
    node = node_user(node_type)
    if entry := mapping.entry_in_force:
        return [] if entry.type == node_type else new_entry(principal, node, state)
    of_nodes = (*node.groups, names.FARGATE_PROXY)
    # One space too many folds two groups into one, with " - " between them.
    others = [group for group in mapping.groups or () if group not in of_nodes and " - " not in group]
    return _replace_row(principal, replace(node, groups=(*node.groups, *others)), state)


def add_group(principal: str, group: str, state: AccessState) -> list[Edit]:
    user = mapped_as(principal, state)
    if group in user.groups:
        return []
    return _correct(principal, replace(user, groups=(*user.groups, group)), state)


def rename(principal: str, username: str, state: AccessState) -> list[Edit]:
    return _correct(principal, replace(mapped_as(principal, state), username=username), state)


def give_back(principal: str, former: KubernetesUser, state: AccessState) -> list[Edit]:
    """Its former user name and groups. It keeps the groups that it has."""
    user = mapped_as(principal, state)
    groups = _joined(user.groups, former.groups)
    return _correct(principal, replace(user, username=former.username or user.username, groups=groups), state)


def add_policy(principal: str, policy: AccessPolicy, state: AccessState) -> list[Edit]:
    """A second association replaces the scope, so this keeps the namespaces that it has."""
    entry = state.entries.get(arn.identity(principal))
    held = [own for own in (entry.policies or () if entry else ()) if own.arn == policy.arn]
    if held and not held[0].namespaces:
        return []
    if held and policy.namespaces:
        policy = AccessPolicy(policy.arn, _joined(held[0].namespaces, policy.namespaces))
    return [] if policy in held else [Associate(entry.principal if entry else principal, policy)]


def mapped_as(principal: str, state: AccessState) -> KubernetesUser:
    """As its row or entry is written, with the templates in place."""
    mapping = resolve(principal, state)
    if entry := mapping.entry_in_force:
        return user_of_entry(entry)
    return KubernetesUser(mapping.username, mapping.groups or ())


def user_of_entry(entry: AccessEntry) -> KubernetesUser:
    if entry.type in NODE_ENTRY_TYPES:
        return replace(node_user(entry.type), policies=entry.policies or ())
    return KubernetesUser(entry.username, entry.groups or (), entry.policies or ())


def _correct(principal: str, user: KubernetesUser, state: AccessState) -> list[Edit]:
    standing = resolve(principal, state).entry_in_force
    if standing is None:
        return _replace_row(principal, user, state)
    present = entry_like(standing.principal, user_of_entry(standing))
    wanted = entry_like(standing.principal, user)
    edits: list[Edit] = []
    if (wanted.username, wanted.groups) != (present.username, present.groups):
        edits.append(UpdateEntry(standing.principal, wanted.username, wanted.groups))
    new_policies = [policy for policy in wanted.policies or () if policy not in (standing.policies or ())]
    return [*edits, *(Associate(standing.principal, policy) for policy in new_policies)]


def _replace_row(principal: str, user: KubernetesUser, state: AccessState) -> list[Edit]:
    row = _row(principal, user)
    standing = resolve(principal, state).row
    if standing and (standing.username, set(standing.groups)) == (row.username, set(row.groups)):
        return []
    return [DropRows(principal), PutRow(row)]


def _row(principal: str, user: KubernetesUser) -> Row:
    section = "mapRoles" if arn.parse(arn.canonical(principal)).kind == "role" else "mapUsers"
    return Row(section, ARN_KEY[section], arn.canonical(principal), user.username, user.groups)


def _joined(*lists: Sequence[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(item for items in lists for item in items))
