"""Near misses: a row or an entry that was meant to map a principal, and does not."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, auto

from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry
from denyline_core.common import arn

_SSO_ROLE = re.compile(r"(?P<permission_set>.*/awsreservedsso_.+)_[0-9a-z]+")


class FlawKind(Enum):
    """Where a principal has several near misses, the earliest kind here is the one to report."""

    # The principal stands in a section that does not parse.
    INVALID = auto()
    PATH = auto()
    WRONG_ARN = auto()
    WRONG_SECTION = auto()
    # The same permission set of IAM Identity Center, with another suffix.
    SSO_RENAMED = auto()


@dataclass(frozen=True)
class Flaw:
    kind: FlawKind
    row: Row | None = None
    entry: AccessEntry | None = None
    # The row does not name the principal, and may have been meant for another.
    guessed: bool = False

    @property
    def written_arn(self) -> str:
        if self.row:
            return self.row.arn
        if self.entry:
            return self.entry.principal
        return ""


def flaw_in_aws_auth(principal: str, aws_auth: AwsAuth, *, is_node: bool) -> Flaw | None:
    if _stands_in_broken_section(principal, aws_auth):
        return Flaw(FlawKind.INVALID)
    flaws = [flaw for row in aws_auth.rows if (flaw := _flaw_in_row(principal, row, is_node))]
    return min(flaws, key=lambda flaw: (flaw.guessed, flaw.kind.value), default=None)


def flaw_in_entries(principal: str, entries: Mapping[str, AccessEntry]) -> Flaw | None:
    own_key = arn.identity(principal)
    for key, entry in entries.items():
        if key != own_key and _same_permission_set(principal, entry.principal):
            return Flaw(FlawKind.SSO_RENAMED, entry=entry)
    return None


def _stands_in_broken_section(principal: str, aws_auth: AwsAuth) -> bool:
    caller = _as_matched(principal)
    mention = re.compile(rf"{re.escape(caller.account)}:\S*/{re.escape(caller.name)}(?![\w+=,.@-])")
    return any(mention.search(aws_auth.data[fault.section].lower()) for fault in aws_auth.broken)


def _flaw_in_row(principal: str, row: Row, is_node: bool) -> Flaw | None:
    caller = _as_matched(principal)
    written = arn.parse(row.arn.lower())
    if written.account != caller.account:
        return None
    if written.kind in ("instance-profile", "fargateprofile"):
        return _flaw_in_profile_row(caller, written, row, is_node)
    if arn.identity(row.arn) != arn.identity(principal):
        return Flaw(FlawKind.SSO_RENAMED, row) if _same_permission_set(principal, row.arn) else None
    if written.kind == caller.kind and written.resource != caller.resource:
        return Flaw(FlawKind.PATH, row)
    if row.arn.lower() == arn.canonical(principal).lower():
        return Flaw(FlawKind.WRONG_SECTION, row)
    return Flaw(FlawKind.WRONG_ARN, row)


def _flaw_in_profile_row(caller: arn.Arn, profile: arn.Arn, row: Row, is_node: bool) -> Flaw | None:
    """A profile's ARN does not name its role, so only a matching name makes this certain."""
    if profile.name == caller.name:
        return Flaw(FlawKind.WRONG_ARN, row)
    could_use_it = is_node if profile.kind == "instance-profile" else "fargate" in caller.name
    if could_use_it:
        return Flaw(FlawKind.WRONG_ARN, row, guessed=True)
    return None


def _as_matched(principal: str) -> arn.Arn:
    """The authenticator compares ARNs in lower case, without a role's path or session."""
    return arn.parse(arn.canonical(principal).lower())


def _same_permission_set(one: str, other: str) -> bool:
    permission_set = _permission_set(one)
    return permission_set is not None and permission_set == _permission_set(other)


def _permission_set(principal: str) -> str | None:
    found = _SSO_ROLE.fullmatch(arn.identity(principal))
    return found["permission_set"] if found else None
