"""Who may make a request: the IAM principals, and the other users and groups that bindings name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from denyline_core.access import names
from denyline_core.access.permissions import Answer, Decision, Permissions, permissions_after, permissions_of
from denyline_core.access.requests import EVERYTHING, Request
from denyline_core.access.state import AccessState
from denyline_core.access.users import Admission, admit_principal, outdated_mappings, unseen_mappings


@dataclass(frozen=True)
class Holders:
    """Those who may, or of whom it cannot be told. Nobody else may, unless `missing` says what is out of view."""

    # IAM principals, and the accounts of mapAccounts by their ids.
    principals: Mapping[str, Decision]
    # Service accounts, and user names that no IAM principal has.
    users: Mapping[str, Decision]
    groups: Mapping[str, Decision]
    missing: Sequence[str]


def who_may(request: Request, state: AccessState) -> Holders:
    everyone = everyones_permissions(state)
    groups = dict(_bound("Group", request, state))
    unseen_bindings = [allowance.doubt for allowance in state.rbac.unseen.that_could_allow(request)]
    return Holders(
        principals=_without_noes({name: permissions.decide(request) for name, permissions in everyone.items()}),
        users=other_holders(request, everyone, state),
        groups=_without_noes(groups),
        missing=[*unseen_mappings(state), *outdated_mappings(state), *unseen_bindings],
    )


def other_holders(request: Request, everyone: Mapping[str, Permissions], state: AccessState) -> dict[str, Decision]:
    """The service accounts and user names that bindings allow it, less those under which an IAM principal arrives."""
    of_iam = {permissions.admission.user.username for permissions in everyone.values() if permissions.admission.user}
    return _without_noes({name: decision for name, decision in _bound("User", request, state) if name not in of_iam})


def admin_groups(everyone: Mapping[str, Permissions], state: AccessState) -> dict[str, Decision]:
    """The groups that a binding makes admins, and whose members no list of IAM principals shows."""
    users = (permissions.admission.user for permissions in everyone.values())
    of_iam = {names.MASTERS} | {group for user in users if user for group in user.groups}
    return {
        group: decision
        for group, decision in _bound("Group", EVERYTHING, state)
        if decision.answer is Answer.YES and (group not in of_iam or _is_given_by_kubernetes(group))
    }


def _is_given_by_kubernetes(group: str) -> bool:
    return group == names.AUTHENTICATED or group.startswith(names.SERVICE_ACCOUNTS)


def _bound(kind: str, request: Request, state: AccessState) -> Iterator[tuple[str, Decision]]:
    """What its own bindings decide, for each subject of this kind."""
    for subject in state.rbac.subjects:
        if subject.kind == kind:
            own = Permissions(Admission(), (state.rbac.allowances_of(subject),))
            yield subject.name, own.decide(request)


def everyones_permissions(state: AccessState) -> Mapping[str, Permissions]:
    """Of each IAM principal that is meant to be mapped or was let in, and of each account in mapAccounts."""
    remembered: dict[str, Permissions] = state.permissions_found
    if remembered:
        return remembered
    of_principals = {name: permissions_after(admit_principal(name, state), state.rbac) for name in state.principals}
    of_accounts = {account: permissions_of(account, state) for account in state.accounts}
    # In one step, so that another thread never finds a part of the answer.
    remembered.update(of_principals | of_accounts)
    return remembered


def _without_noes(decisions: Mapping[str, Decision]) -> dict[str, Decision]:
    return {name: decision for name, decision in decisions.items() if decision.answer is not Answer.NO}
