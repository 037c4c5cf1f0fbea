"""What a principal had before it lost its mapping, so that a fix gives back that and never more."""

from dataclasses import replace
from functools import partial

from denyline_core.access import names
from denyline_core.access.applying import apply
from denyline_core.access.edits import Edit
from denyline_core.access.state import AccessState
from denyline_core.access.users import KubernetesUser
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.episodes import Episode
from denyline_core.fixes import mappings, premises
from denyline_core.fixes.equivalents import node_type_of, node_user
from denyline_core.fixes.remedy import Premise, Remedy


def restore_row(case: UnmappedCase, flawed: Row | None = None, *, is_guess: bool = False) -> Remedy:
    """`flawed` is a row that was meant for it. It goes, unless that is a guess."""
    principal, user = case.episode.principal, former_user(case, flawed)
    remedy = _remedy(case, user, _dead_entry(case))
    never_worked = flawed is not None and not (case.before.row or case.episode.success_at)
    remedy = replace(remedy, needs_decision=is_guess or never_worked)
    if _nobody_can_write_rows(case):
        return remedy
    instead_of = flawed.arn if flawed and not is_guess else ""
    return replace(remedy, draft=partial(mappings.let_in, principal, user, instead_of=instead_of))


def restore_sections(case: UnmappedCase, last_good: AwsAuth) -> Remedy:
    row = restore_row(case)
    if _nobody_can_write_rows(case):
        return row
    sections = partial(mappings.put_back_sections, last_good)

    def draft(state: AccessState) -> list[Edit]:
        edits = sections(state)
        return [*edits, *row.draft(apply(edits, state).state)]

    return replace(row, draft=draft, as_it_was=sections)


def restore_entry(case: UnmappedCase, entry: AccessEntry | None = None) -> Remedy:
    """As that entry was, if it is in view. Otherwise as its row was, or as it was last let in."""
    if entry is None:
        return _remedy(case, former_user(case), _dead_entry(case))
    user = mappings.user_of_entry(entry) if _is_described(entry) else former_user(case)
    premise = _dead_entry(case) or partial(premises.has_arn, _newest_arn(case) or entry.principal)
    remedy = _remedy(case, replace(user, policies=entry.policies or ()), premise)
    return replace(remedy, is_new_grant=remedy.is_new_grant and not _is_described(entry))


def former_user(case: UnmappedCase, flawed: Row | None = None) -> KubernetesUser:
    """One that nothing in view ever mapped gets only the identity of a node, or a name with no group."""
    episode = case.episode
    if row := case.before.row or case.during.row:
        return _typed(KubernetesUser(row.username, row.groups), episode)
    if flawed:
        return _typed(KubernetesUser(flawed.username, _no_more_than_it_had(flawed, episode)), episode)
    if episode.success_at is not None:
        return _typed(KubernetesUser(_as_template(episode), episode.success_groups), episode)
    if case.node_type:
        return node_user(case.node_type)
    if episode.is_node or any(session.startswith("fargate-") for session in episode.sessions):
        return node_user(node_type_of(KubernetesUser(names.NODE_USERNAME), episode.sessions))
    return KubernetesUser("" if case.commands.has_entries else episode.principal)


def _remedy(case: UnmappedCase, user: KubernetesUser, premise: Premise | None) -> Remedy:
    principal = case.episode.principal
    is_shown = case.before.row or case.during.row or case.during.flaw or case.episode.success_at
    return Remedy(
        draft=partial(mappings.let_in_by_entry, principal, user),
        premise=premise,
        principal=principal,
        is_node=user.is_node,
        entitled_to=user,
        is_new_grant=not is_shown,
        otherwise=[_retype(principal, user)] if user.node_type else [],
    )


def _retype(principal: str, node: KubernetesUser) -> Remedy:
    """For a node role that has since been mapped as something else."""
    draft = partial(mappings.make_node, principal, node.node_type)
    return Remedy(draft=draft, principal=principal, is_node=True, entitled_to=node, needs_decision=True)


def _nobody_can_write_rows(case: UnmappedCase) -> bool:
    """The admins went with the rows. An entry is made through AWS, and needs none."""
    had_admins = case.last_good is not None and any(names.MASTERS in row.groups for row in case.last_good.rows)
    return case.commands.has_entries and case.entries_are_whole and had_admins and not case.commands.admins


def _newest_arn(case: UnmappedCase) -> str:
    """A role that was made again may have another path."""
    creations = [call.target for call in case.recreation if call.action == "create"]
    return creations[-1] if creations else ""


def _dead_entry(case: UnmappedCase) -> Premise | None:
    if case.during.entry is None or not case.during.entry_is_stale:
        return None
    return partial(premises.is_dead, case.during.entry)


def _is_described(entry: AccessEntry) -> bool:
    return bool(entry.type) and (entry.type != "STANDARD" or entry.groups is not None)


def _typed(user: KubernetesUser, episode: Episode) -> KubernetesUser:
    if not user.is_node:
        return user
    node_names = (*episode.sessions, episode.success_username.removeprefix(names.NODE_PREFIX))
    return replace(user, node_type=node_type_of(user, node_names))


def _no_more_than_it_had(row: Row, episode: Episode) -> tuple[str, ...]:
    """The write that broke a row may have added groups to it as well."""
    if episode.success_at is None:
        return row.groups
    return tuple(group for group in row.groups if group in episode.success_groups)


def _as_template(episode: Episode) -> str:
    """The user name of the last grant, with a template in place of what differs from session to session."""
    username = episode.success_username
    if username.startswith(names.NODE_PREFIX):
        # EC2 names a machine ip-10-0-0-1.ec2.internal or i-0123.ec2.internal. Any other node has its session's name.
        name = username.removeprefix(names.NODE_PREFIX)
        is_dns_name = name.startswith("ip-") or (name.startswith("i-") and "." in name)
        is_fargate = names.FARGATE_PROXY in episode.success_groups
        return names.NODE_USERNAME if is_dns_name and not is_fargate else names.SESSION_NODE_USERNAME
    for session in episode.sessions:
        # The authenticator writes the @ of a session's name as a dash.
        if username.endswith((f":{session}", f"/{session}", f":{session.replace('@', '-')}")):
            username = username[: -len(session)] + "{{SessionName}}"
    return username
