"""Whom a change of the access state can concern, so that a principal's trail passes over all other changes."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import compress, count
from operator import is_not

from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.changes import Change
from denyline_core.common import arn
from denyline_core.common.arn import ANY_STEM

# A version with more edits than this is compared stem by stem.
_FEW_EDITS = 8


def stems_concerned(change: Change, before: AccessState, after: AccessState) -> set[str]:
    """Every principal whose `arn.stem` is not among these resolves as it did."""
    if change.kind == "auth-mode":
        return {ANY_STEM}
    if change.kind != "aws-auth":
        return {arn.stem(change.target)}
    old, new = before.aws_auth, after.aws_auth
    if old is None or new is None or _what_bears_on_all(old) != _what_bears_on_all(new):
        return {ANY_STEM}
    return _stems_of_edited_rows(old.rows, new.rows)


def _what_bears_on_all(version: AwsAuth) -> object:
    """A section that does not parse has no rows, and is searched for a principal's name."""
    return version.accounts, [(fault, version.data[fault.section]) for fault in version.broken]


def _stems_of_edited_rows(before: Sequence[Row], after: Sequence[Row]) -> set[str]:
    """Versions share the rows that they have in common, so a few edits are found by identity alone."""
    old, new = before, after
    stems: set[str] = set()
    for _ in range(_FEW_EDITS):
        shared = _length_of_shared_start(old, new)
        old, new = old[shared:], new[shared:]
        if not old or not new:
            return stems | {row.stem for row in (*old, *new)}
        is_insertion = len(new) > 1 and new[1] is old[0]
        is_removal = len(old) > 1 and old[1] is new[0] and not is_insertion
        if not is_insertion:
            stems.add(old[0].stem)
            old = old[1:]
        if not is_removal:
            stems.add(new[0].stem)
            new = new[1:]
    return _stems_whose_rows_differ(before, after)


def _length_of_shared_start(old: Sequence[Row], new: Sequence[Row]) -> int:
    """This passes over every row of every version, so it has no loop in Python."""
    positions_that_differ = compress(count(), map(is_not, old, new))
    return next(positions_that_differ, min(len(old), len(new)))


def _stems_whose_rows_differ(old: Sequence[Row], new: Sequence[Row]) -> set[str]:
    """The order of rows counts among those of one stem, and between those and rows that may be meant for anyone."""
    before, after = _by_stem(old), _by_stem(new)
    if ANY_STEM in before or ANY_STEM in after:
        return {ANY_STEM}
    return {stem for stem in {*before, *after} if before[stem] != after[stem]}


def _by_stem(rows: Sequence[Row]) -> defaultdict[str, list[Row]]:
    by_stem = defaultdict(list)
    for row in rows:
        by_stem[row.stem].append(row)
    return by_stem
