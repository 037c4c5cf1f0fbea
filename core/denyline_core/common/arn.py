"""Reading and comparing ARNs, the names that AWS gives to roles, users and everything else.

One role has several spellings: `arn:aws:iam::111122223333:role/team/ci` in IAM, and
`arn:aws:sts::111122223333:assumed-role/ci/build-7` when it calls. Pasted ARNs are often redacted, so the account may
be any text.
"""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

# Stands for every `stem`.
ANY_STEM = "*"

# `mi-` is a machine outside EC2 that Systems Manager manages, such as a hybrid node.
_INSTANCE_ID = re.compile(r"m?i-(\w{8}|\w{17})")
_REDACTED_INSTANCE_ID = re.compile(
    r"""
    i-
    ( [0-9a-fxX*\#.]+   # shortened or masked: i-0abc... or i-xxxxxxxx
    | \w* [<{\[] .*     # replaced by a label: i-<id> or i-0[REDACTED]
    )
    """,
    re.VERBOSE,
)
_SSO_ROLE_NAME = re.compile(r"AWSReservedSSO_(?P<permission_set>.+)_[0-9a-z]+", re.IGNORECASE)
_MASKED_ACCOUNT = re.compile(r"(?P<leading>\d*) [xX*\#]{3,} (?P<trailing>\d*)", re.VERBOSE)


class Arn(NamedTuple):
    partition: str
    service: str
    region: str
    account: str
    resource: str

    @property
    def kind(self) -> str:
        """`role` for `role/team/ci`."""
        return self.resource.partition("/")[0]

    @property
    def name(self) -> str:
        """`ci` for both `role/team/ci` and `assumed-role/ci/build-7`."""
        parts = self.resource.split("/")
        ends_in_session = self.kind == "assumed-role" and len(parts) > 2
        if ends_in_session:
            return parts[-2]
        return parts[-1]


_NOT_AN_ARN = Arn("", "", "", "", "")
# The search for near misses compares each unmapped principal with every row of aws-auth.
_remembered = lru_cache(maxsize=4096)


@_remembered
def parse(text: str) -> Arn:
    """The parts of an ARN. All are empty if the text is not one."""
    prefix, *parts = text.strip().split(":", 5)
    if prefix.lower() != "arn" or len(parts) != 5:
        return _NOT_AN_ARN
    return Arn(*parts)


@_remembered
def canonical(text: str) -> str:
    """The name under which the authenticator knows a caller: a role has neither path nor session.

    https://docs.aws.amazon.com/eks/latest/userguide/creating-access-entries.html
    """
    arn = parse(text)
    if arn.kind in ("role", "assumed-role"):
        return f"arn:{arn.partition}:iam::{arn.account}:role/{arn.name}"
    return text


@_remembered
def identity(text: str) -> str:
    """A key that is equal for every spelling of one role or user."""
    arn = parse(canonical(text).lower())
    if not arn.resource:
        return text
    return f"{arn.partition}:{arn.account}:{arn.kind}/{arn.name}"


def stem(text: str) -> str:
    """An identity, less the suffix that IAM Identity Center changes. A near miss always has the same stem."""
    own = identity(text).lower()
    return own.rpartition("_")[0] if "/awsreservedsso_" in own else own


def short(principal: str) -> str:
    """`role/nodes` for an ARN; any other name as it is."""
    return parse(principal).resource or principal


def short_names(principals: Iterable[str]) -> list[str]:
    """Each principal once. Those that would read the same are told apart, as in `role/ci in 111122223333`."""
    distinct = list(dict.fromkeys(principals))
    accounts = Counter(name for name, _account in {(short(one), parse(one).account) for one in distinct})
    names = []
    for principal in distinct:
        name, account = short(principal), parse(principal).account
        names.append(f"{name} in {account}" if account and accounts[name] > 1 else name)
    return names


def session_of(text: str) -> str:
    """`build-7` for `assumed-role/ci/build-7`. Empty for any other kind of ARN."""
    arn = parse(text)
    if arn.kind != "assumed-role":
        return ""
    return arn.resource.rpartition("/")[2]


def permission_set_of(text: str) -> str:
    """`Developer` for the role `AWSReservedSSO_Developer_0a1b` of IAM Identity Center. Empty for any other ARN."""
    found = _SSO_ROLE_NAME.fullmatch(parse(text).name)
    return found["permission_set"] if found else ""


def with_session(role: str, session: str) -> str:
    """The ARN under which this session of a role calls."""
    arn = parse(role)
    return f"arn:{arn.partition}:sts::{arn.account}:assumed-role/{arn.name}/{session}"


def is_instance(session: str) -> bool:
    """An instance assumes its role with its own id as the session's name."""
    return _INSTANCE_ID.fullmatch(session) is not None


def may_be_instance(session: str) -> bool:
    """Also true for an instance id that was shortened or masked before it was pasted."""
    return is_instance(session) or _REDACTED_INSTANCE_ID.fullmatch(session) is not None


def may_be_same_account(one: str, other: str) -> bool:
    if one == other:
        return True
    return _may_be_mask_of(one, other) or _may_be_mask_of(other, one)


def _may_be_mask_of(masked: str, account: str) -> bool:
    """A masked account, such as `1111xxxx3333`, could be any that has the digits which were left."""
    digits = _MASKED_ACCOUNT.fullmatch(masked)
    if digits is None:
        return False
    return re.fullmatch(rf"{digits['leading']}[\dxX*#]+{digits['trailing']}", account) is not None
