"""Carrying out edits on a copy of the access state."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from denyline_core.access import names
from denyline_core.access.aggregation import as_controlled, reaggregated
from denyline_core.access.edits import (
    Associate,
    CreateEntry,
    CreatePrincipal,
    DeletePrincipal,
    Dissociate,
    DropEntry,
    DropRbac,
    DropRows,
    DropSections,
    Edit,
    MapNodeRole,
    PutRbac,
    PutRow,
    PutSections,
    SwitchMode,
    UpdateEntry,
)
from denyline_core.access.refusals import why_refused
from denyline_core.access.resolve import resolve
from denyline_core.access.state import AccessState
from denyline_core.cluster import aws_auth
from denyline_core.cluster.aws_auth import SECTIONS, AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry, AccessPolicy
from denyline_core.cluster.rbac import RbacObject
from denyline_core.common import arn


class Applied(NamedTuple):
    state: AccessState
    # A refused edit changes nothing. The others still go through, as they do when a tool applies them one by one.
    refusals: list[str]


def apply(edits: Iterable[Edit], state: AccessState) -> Applied:
    refusals = []
    for edit in edits:
        if reason := why_refused(edit, state):
            refusals.append(reason)
        else:
            state = _after(edit, state)
    return Applied(state, refusals)


def _after(edit: Edit, state: AccessState) -> AccessState:
    match edit:
        case PutSections() | DropSections() | PutRow() | DropRows():
            return replace(state, aws_auth=_aws_auth_after(edit, state.aws_auth))
        case CreateEntry(entry=entry):
            return _with_new_entry(state, entry)
        case UpdateEntry() | Associate() | Dissociate():
            return _with_edited_entry(state, edit)
        case DropEntry():
            key = arn.identity(edit.principal)
            return replace(state, entries=_without(key, state.entries), stale=state.stale - {key})
        case MapNodeRole():
            return _with_node_role(state, edit)
        case PutRbac():
            return _with_rbac_object(state, edit.object.target, edit.object)
        case DropRbac():
            return _with_rbac_object(state, edit.target, None)
        case CreatePrincipal() | DeletePrincipal():
            return _with_principal(state, edit)
        case SwitchMode():
            return _with_mode(state, edit.mode)


def _aws_auth_after(edit: PutSections | DropSections | PutRow | DropRows, present: AwsAuth | None) -> AwsAuth | None:
    if isinstance(edit, PutSections):
        return _with_sections(present, edit.data)
    if isinstance(edit, DropSections):
        return _with_sections(present, dict.fromkeys(edit.sections, ""))
    if present is None:
        return None
    if isinstance(edit, PutRow):
        return replace(present, rows=(*present.rows, edit.row))
    key = arn.identity(edit.principal)
    return replace(present, rows=tuple(row for row in present.rows if arn.identity(row.arn) != key))


def _with_sections(present: AwsAuth | None, data: Mapping[str, str]) -> AwsAuth | None:
    written = aws_auth.parse(data)
    if written is None or set(data) == set(SECTIONS):
        return written
    if present is None:
        return None
    return AwsAuth(
        data={**present.data, **written.data},
        rows=(*(row for row in present.rows if row.section not in data), *written.rows),
        accounts=written.accounts if "mapAccounts" in data else present.accounts,
        faults=(*(fault for fault in present.faults if fault.section not in data), *written.faults),
    )


def _with_new_entry(state: AccessState, entry: AccessEntry) -> AccessState:
    key = arn.identity(entry.principal)
    return replace(
        state,
        entries={**state.entries, key: replace(entry, policies=entry.policies or ())},
        stale=state.stale - {key},
        unlisted_policies=state.unlisted_policies - {key},
    )


def _with_edited_entry(state: AccessState, edit: UpdateEntry | Associate | Dissociate) -> AccessState:
    key = arn.identity(edit.principal)
    entry = state.entries.get(key)
    if entry is None:
        return state
    if isinstance(edit, UpdateEntry):
        edited = replace(entry, username=edit.username, groups=edit.groups)
        return replace(state, entries={**state.entries, key: edited})
    policy_arn = edit.policy if isinstance(edit, Dissociate) else edit.policy.arn
    policies = [policy for policy in entry.policies or () if policy.arn != policy_arn]
    if isinstance(edit, Associate):
        policies.append(edit.policy)
    if entry.policies is None:
        state = replace(state, unlisted_policies=state.unlisted_policies | {key})
    return replace(state, entries={**state.entries, key: replace(entry, policies=tuple(policies))})


def _with_node_role(state: AccessState, edit: MapNodeRole) -> AccessState:
    if state.mode != "CONFIG_MAP":
        if arn.identity(edit.principal) in state.entries:
            return state
        return _with_new_entry(state, AccessEntry(edit.principal, edit.type, groups=()))
    username, groups = names.identity_of_nodes(edit.type)
    present = resolve(edit.principal, state).row
    if present and present.username == username:
        return state
    return _after(PutRow(Row("mapRoles", "rolearn", arn.canonical(edit.principal), username, groups)), state)


def _with_rbac_object(state: AccessState, target: str, written: RbacObject | None) -> AccessState:
    objects = _without(target, state.rbac.objects)
    if written:
        objects[target] = as_controlled(written, state.rbac.objects.get(target))
    objects = reaggregated(objects, state.rbac.objects.get(target), written)
    return replace(state, rbac=replace(state.rbac, objects=objects))


def _with_principal(state: AccessState, edit: CreatePrincipal | DeletePrincipal) -> AccessState:
    """Either way, an entry that it has now is tied to an id that is gone."""
    key = arn.identity(edit.principal)
    stale = state.stale | {key}.intersection(state.entries)
    if isinstance(edit, DeletePrincipal):
        return replace(state, stale=stale, deleted=state.deleted | {key})
    return replace(state, stale=stale, deleted=state.deleted - {key}, iam_arns={**state.iam_arns, key: edit.principal})


def _with_mode(state: AccessState, mode: str) -> AccessState:
    if state.mode != "CONFIG_MAP" or mode == "CONFIG_MAP":
        return replace(state, mode=mode)
    # Until now there could be no entry. EKS makes one for the cluster's creator.
    state = replace(state, mode=mode, entries={}, entries_are_whole=True)
    for logged in state.last_let_in_as.values():
        if logged.username == names.CREATOR:
            admin = names.access_policy_arn(names.CLUSTER_ADMIN_POLICY, arn.parse(logged.principal).partition)
            state = _with_new_entry(state, AccessEntry(logged.principal, "STANDARD", "", (), (AccessPolicy(admin),)))
    return state


def _without(key: str, mapping: Mapping[str, Any]) -> dict[str, Any]:
    copy = dict(mapping)
    copy.pop(key, None)
    return copy
