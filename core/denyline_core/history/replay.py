"""What one change does to a cluster's access state. Replaying them all in order gives the state at any moment."""

from collections.abc import Sequence
from dataclasses import replace

from denyline_core.access.state import AccessState
from denyline_core.cluster import aws_auth
from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import AccessEntry, AccessPolicy
from denyline_core.common import arn

# No other kind of change alters the state.
KINDS = ("aws-auth", "auth-mode", "access-entry", "access-policy", "iam-role")


def initial_state(changes: Sequence[Change]) -> AccessState:
    """An entry that is edited or deleted before we see it created was there from the start."""
    first_changes: dict[str, Change] = {}
    for change in changes:
        if change.kind in ("access-entry", "access-policy"):
            first_changes.setdefault(arn.identity(change.target), change)
    entries = {}
    for identity, change in first_changes.items():
        if not _creates_entry(change):
            entries[identity] = AccessEntry(change.target)
    return AccessState(entries=entries)


def apply(state: AccessState, change: Change) -> AccessState:
    match change.kind:
        case "aws-auth":
            return replace(state, aws_auth=_aws_auth_after(change))
        case "auth-mode":
            return replace(state, mode=change.mode)
        case "access-entry" | "access-policy":
            return _apply_to_entry(state, change)
        case "iam-role":
            return _apply_to_role(state, change)
    return state


def _creates_entry(change: Change) -> bool:
    return change.kind == "access-entry" and change.action == "create"


def _deletes_entry(change: Change) -> bool:
    return change.kind == "access-entry" and change.action == "delete"


def _aws_auth_after(change: Change) -> aws_auth.AwsAuth | None:
    """A deleted aws-auth is known to map nobody. After a write that was logged without its body, it is unknown."""
    if change.action == "delete":
        return aws_auth.parse({})
    if change.data is None:
        return None
    return aws_auth.parse(change.data)


def _apply_to_entry(state: AccessState, change: Change) -> AccessState:
    identity = arn.identity(change.target)
    entries = dict(state.entries)
    stale = state.stale
    if _deletes_entry(change):
        entries.pop(identity, None)
        stale -= {identity}
    elif _creates_entry(change) and change.entry:
        entries[identity] = change.entry
        stale -= {identity}
    elif identity in entries:
        entries[identity] = _edited(entries[identity], change)
    return replace(state, entries=entries, stale=stale)


def _edited(entry: AccessEntry, change: Change) -> AccessEntry:
    if change.entry:
        return _updated(entry, change.entry)
    if change.policy is None:
        return entry
    if change.action != "delete":
        return replace(entry, policies=(*_policies_except(entry, change.policy), change.policy))
    if entry.policies is None:
        # Taking one policy away says nothing of the others, so they stay unknown.
        return entry
    return replace(entry, policies=_policies_except(entry, change.policy))


def _updated(entry: AccessEntry, update: AccessEntry) -> AccessEntry:
    """What an update leaves out stays as it was."""
    if update.username:
        entry = replace(entry, username=update.username)
    if update.groups is not None:
        entry = replace(entry, groups=update.groups)
    if update.policies is not None:
        entry = replace(entry, policies=update.policies)
    return entry


def _policies_except(entry: AccessEntry, excluded: AccessPolicy) -> tuple[AccessPolicy, ...]:
    return tuple(policy for policy in entry.policies or () if policy.arn != excluded.arn)


def _apply_to_role(state: AccessState, change: Change) -> AccessState:
    identity = arn.identity(change.target)
    entry = state.entries.get(identity)
    if entry and _leaves_entry_stale(change, entry):
        return replace(state, stale=state.stale | {identity})
    return state


def _leaves_entry_stale(role_change: Change, entry: AccessEntry) -> bool:
    """An entry holds the id that its role had when the entry was made, so it never works for a later role.

    See `principalArn` in https://docs.aws.amazon.com/eks/latest/APIReference/API_AccessEntry.html
    """
    if role_change.action == "delete":
        return True
    return entry.created is not None and entry.created < role_change.at
