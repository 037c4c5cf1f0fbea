"""Latent faults that IAM shows: entries that died with their role, and roles that are gone."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from denyline_core.access import iam_principals
from denyline_core.access.edits import DropEntry
from denyline_core.access.resolve import Via, resolve
from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry, Nodegroup
from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.fixes import mappings
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.remedy import Remedy
from denyline_core.fixes.rows import edit_aws_auth
from denyline_core.fixes.settling import settle
from denyline_core.fixes.steps import follow_up, write
from denyline_core.preflight.latent.finding import LatentCause, LatentFinding
from denyline_core.preflight.latent.rows import has_every_row, why_dead


def stale_entries(state: AccessState, commands: ClusterCommands) -> Iterator[LatentFinding]:
    for identity in sorted(state.stale.intersection(state.entries) - state.deleted):
        entry = state.entries[identity]
        via = resolve(entry.principal, state).via
        if via is Via.AWS_AUTH:
            effect = "Only its aws-auth row lets it in"
        elif via is Via.ACCOUNT:
            effect = "Only mapAccounts lets it in, without the entry's groups and policies"
        elif has_every_row(state):
            effect = "It is denied whenever it calls"
        else:
            effect = "It is denied whenever it calls, unless a row of aws-auth that is not in view maps it"
        kind = arn.parse(entry.principal).kind
        yield LatentFinding(
            LatentCause.STALE_ACCESS_ENTRY,
            arn.canonical(entry.principal),
            f"The access entry of {arn.short(entry.principal)} belongs to a deleted {kind} of that name. {effect}.",
            settle([_renew(entry, state)], state, commands).steps,
            blocking=via is not Via.AWS_AUTH,
        )


def _renew(stale: AccessEntry, state: AccessState) -> Remedy:
    """Like the row that lets it in today. With no row, the role behind the name may be anyone's."""
    has_row = resolve(stale.principal, state).via is Via.AWS_AUTH
    user = mappings.mapped_as(stale.principal, state) if has_row else mappings.user_of_entry(stale)
    if user.is_node and stale.type not in ("", "STANDARD"):
        user = replace(user, node_type=stale.type)
    return Remedy(
        draft=partial(mappings.new_entry, stale.principal, user),
        principal=arn.canonical(stale.principal),
        is_node=user.is_node,
        entitled_to=user,
        needs_decision=not has_row,
    )


def deleted_principals(
    state: AccessState, commands: ClusterCommands, nodegroups: Sequence[Nodegroup]
) -> Iterator[LatentFinding]:
    for principal in iam_principals.relied_on(state, nodegroups):
        identity = arn.identity(principal)
        if identity not in state.deleted:
            continue
        groups = [group.name for group in nodegroups if arn.identity(group.role) == identity]
        if groups:
            yield _deleted_node_role(principal, groups)
        elif leftovers := _leftovers(principal, state, commands):
            yield leftovers


def _deleted_node_role(role: str, nodegroups: Sequence[str]) -> LatentFinding:
    """A node group's role can never be changed."""
    name, groups = arn.short(role), listing(nodegroups)
    return LatentFinding(
        LatentCause.PRINCIPAL_DELETED,
        role,
        f"{name}, the role of {groups}, no longer exists in IAM, so no node can join or renew its credentials.",
        [
            write(f"Replace {groups} with a node group whose role exists, or create {name} again with its policies."),
            follow_up("Check again: an access entry of the old role does not work for a new one of that name."),
        ],
        blocking=True,
    )


def _leftovers(principal: str, state: AccessState, commands: ClusterCommands) -> LatentFinding | None:
    """An entry is tied to the id of the role that is gone. A row holds only its name, so it works for the next."""
    identity = arn.identity(principal)
    kind = arn.parse(principal).kind
    sentences = [f"{arn.short(principal)} no longer exists in IAM."]
    fix = []
    if entry := state.entries.get(identity):
        sentences.append(f"Its access entry is left over, and will not work for a new {kind} of that name.")
        deletion = Remedy(draft=lambda _: [DropEntry(entry.principal)], needs_decision=True)
        fix += settle([deletion], state, commands).steps
    if row := _live_row_of(identity, state):
        sentences.append(
            f"Its aws-auth row is left over: whoever creates a {kind} of that name gets its access ({row})."
        )
        fix += edit_aws_auth(commands, f"Remove the row of {row.arn}.")
    if not fix:
        return None
    return LatentFinding(LatentCause.PRINCIPAL_DELETED, principal, " ".join(sentences), fix)


def _live_row_of(identity: str, state: AccessState) -> Row | None:
    if state.aws_auth is None or state.mode == "API":
        return None
    live_rows = (row for row in state.aws_auth.effective.values() if not why_dead(row))
    return next((row for row in live_rows if arn.identity(row.arn) == identity), None)
