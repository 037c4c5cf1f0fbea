"""Whom a change of the access state can concern, so that a principal's trail passes over all other changes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from operator import is_not

from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth, Row
from denyline_core.cluster.changes import Change
from denyline_core.common import arn
from denyline_core.common.arn import ANY_FAMILY

_FEW_EDITS = 8


def families_concerned(change: Change, before: AccessState, after: AccessState) -> set[str]:
    """Every principal whose `arn.family` is not among these resolves as it did."""
    if change.kind == "auth-mode":
        return {ANY_FAMILY}
    if change.kind != "aws-auth":
        return {arn.family(change.target)}
    old, new = before.aws_auth, after.aws_auth
    if old is None or new is None or _what_bears_on_all(old) != _what_bears_on_all(new):
        return {ANY_FAMILY}
    return _with_other_rows(old.rows, new.rows)


def _what_bears_on_all(version: AwsAuth) -> object:
    """A section that does not parse has no rows, and is searched for a principal's name."""
    return version.accounts, [(fault, version.data[fault.section]) for fault in version.broken]


def _with_other_rows(before: Sequence[Row], after: Sequence[Row]) -> set[str]:
    """Versions share the rows that they have in common, so a few edits are found by identity alone."""
    old, new = before, after
    families: set[str] = set()
    for _ in range(_FEW_EDITS):
        shared = next(compress(count(), map(is_not, old, new)), min(len(old), len(new)))
        old, new = old[shared:], new[shared:]
        if not old or not new:
            return families | {row.family for row in (*old, *new)}
        is_insertion = len(new) > 1 and new[1] is old[0]
        is_removal = len(old) > 1 and old[1] is new[0] and not is_insertion
        if not is_insertion:
            families.add(old[0].family)
            old = old[1:]
        if not is_removal:
            families.add(new[0].family)
            new = new[1:]
    return _by_comparing_families(before, after)


def _by_comparing_families(old: Sequence[Row], new: Sequence[Row]) -> set[str]:
    """The order of rows counts within a family, and between a family's rows and those that may be meant for anyone."""
    before, after = _by_family(old), _by_family(new)
    if ANY_FAMILY in before or ANY_FAMILY in after:
        return {ANY_FAMILY}
    return {family for family in {*before, *after} if before[family] != after[family]}


def _by_family(rows: Sequence[Row]) -> defaultdict[str, list[Row]]:
    by_family = defaultdict(list)
    for row in rows:
        by_family[row.family].append(row)
    return by_family
