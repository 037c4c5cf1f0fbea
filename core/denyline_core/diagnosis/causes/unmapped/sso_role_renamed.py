from dataclasses import replace
from functools import partial

from denyline_core.access.flaws import Flaw, FlawKind
from denyline_core.access.users import KubernetesUser
from denyline_core.common import arn
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes import mappings
from denyline_core.fixes.equivalents import is_default_username
from denyline_core.fixes.iam import get_role
from denyline_core.fixes.remedy import Remedy
from denyline_core.fixes.steps import check


@cause("sso-role-renamed", "The SSO role has a new name", Trait.IMPLIES_FORMER_ACCESS)
def sso_role_renamed(case: UnmappedCase) -> Finding | None:
    """The mapped role `AWSReservedSSO_<set>_<suffix>` differs from the caller's role only in its suffix.

    IAM Identity Center creates a new role when a permission set is assigned again. The fix gives the new role the
    mapping of the old one.
    """
    flaw = case.flaw(FlawKind.SSO_RENAMED)
    if flaw is None:
        return None
    namesake = arn.parse(flaw.written_arn).name
    # Anyone who may create roles can give one such a name, but not this path.
    is_genuine = check(
        "Confirm that its path starts with /aws-reserved/.", get_role(case.episode.principal, "Role.Path")
    )
    return Finding(
        f"Only its namesake {namesake} is mapped: a re-assigned permission set gets a new suffix.",
        [is_genuine],
        case.blame or case.namesake_deleted,
        remedies=[_map_like(flaw, case.episode.principal)],
    )


def _map_like(flaw: Flaw, principal: str) -> Remedy:
    if flaw.entry:
        user = mappings.user_of_entry(flaw.entry)
        # The user name that EKS filled in is the old role's.
        if is_default_username(user.username, flaw.entry.principal):
            user = replace(user, username="")
        draft = partial(mappings.let_in_by_entry, principal, user)
    else:
        assert flaw.row, "a flaw is in a row or in an entry"
        user = KubernetesUser(flaw.row.username, flaw.row.groups)
        draft = partial(mappings.let_in, principal, user)
    return Remedy(draft=draft, principal=principal, entitled_to=user, needs_decision=True)
