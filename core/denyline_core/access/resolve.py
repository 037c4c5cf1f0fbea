"""What maps an IAM principal to a Kubernetes user name and groups. Diagnosis and preflight both ask this."""

from dataclasses import dataclass
from enum import StrEnum

from denyline_core.access.flaws import Flaw, FlawKind, flaw_in_aws_auth, flaw_in_entries
from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Fault, Row
from denyline_core.cluster.facts import AccessEntry
from denyline_core.common import arn


class Via(StrEnum):
    ACCESS_ENTRY = "access-entry"
    AWS_AUTH = "aws-auth"
    # The principal's account is listed under mapAccounts.
    ACCOUNT = "account"


_IN_WORDS = {Via.ACCESS_ENTRY: "access entry", Via.AWS_AUTH: "aws-auth", Via.ACCOUNT: "aws-auth mapAccounts"}


@dataclass(frozen=True)
class Resolution:
    """With no `via`, nothing maps the principal if `known` is true, and we cannot tell if it is false."""

    via: Via | None
    known: bool
    username: str = ""
    groups: tuple[str, ...] | None = None
    # The principal's entry and row, whether or not they are what maps it.
    entry: AccessEntry | None = None
    entry_is_stale: bool = False
    row: Row | None = None
    flaw: Flaw | None = None
    # The sections of aws-auth that do not parse.
    broken: tuple[Fault, ...] = ()

    @property
    def entry_in_force(self) -> AccessEntry | None:
        return self.entry if self.via is Via.ACCESS_ENTRY else None

    def has_flaw(self, kind: FlawKind) -> bool:
        return self.flaw is not None and self.flaw.kind is kind

    def __str__(self) -> str:
        if self.via:
            return _IN_WORDS[self.via]
        if self.entry_is_stale:
            return "only a stale access entry"
        return "nothing" if self.known else "not in view"


NOT_IN_VIEW = Resolution(None, known=False)


def resolve(principal: str, state: AccessState, *, is_node: bool = False) -> Resolution:
    """A live access entry wins; then an aws-auth row; then mapAccounts. Groups are never merged.

    https://docs.aws.amazon.com/eks/latest/userguide/migrating-access-entries.html
    """
    key = arn.identity(principal)
    entry = None if state.mode == "CONFIG_MAP" else state.entries.get(key)
    is_stale = entry is not None and key in state.stale
    aws_auth = state.aws_auth or AwsAuth({})
    row = aws_auth.effective.get(arn.canonical(principal).lower())
    if entry and not is_stale:
        return Resolution(Via.ACCESS_ENTRY, True, entry.username, entry.groups, entry, row=row)
    if state.mode == "API":
        flaw = flaw_in_entries(principal, state.entries)
        return Resolution(None, True, entry=entry, entry_is_stale=is_stale, row=row, flaw=flaw)
    if row:
        return Resolution(Via.AWS_AUTH, True, row.username, row.groups, entry, is_stale, row)
    if arn.parse(principal).account in aws_auth.accounts:
        return Resolution(Via.ACCOUNT, True, arn.canonical(principal), (), entry, is_stale)
    return Resolution(
        None,
        known=state.aws_auth is not None,
        entry=entry,
        entry_is_stale=is_stale,
        flaw=flaw_in_aws_auth(principal, aws_auth, is_node=is_node) or flaw_in_entries(principal, state.entries),
        broken=aws_auth.broken,
    )
