"""The version of aws-auth to go back to.

It is the one before the earliest write that took something from a principal in use, and was not undone. With no such
write it is the newest that parses.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import pairwise
from typing import NamedTuple

from denyline_core.access.compare import compare_one
from denyline_core.access.resolve import resolve
from denyline_core.access.state import AccessState
from denyline_core.access.users import admit_principal, unseen_mappings, without_stand_ins
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.common import arn
from denyline_core.history.history import History, Version


class SeenCaller(NamedTuple):
    """A principal that the authenticator was seen to let in or to refuse."""

    principal: str
    last_grant: datetime | None
    last_unmapped: datetime | None


class LastingLoss(NamedTuple):
    """A write took something from a principal, or from an account of mapAccounts, and it was not given back."""

    name: str
    write: Version
    previous: Version


@dataclass(frozen=True)
class Choice:
    """`good` is None where no version in view will do."""

    good: Version | None
    harmful_write: Version | None = None
    # Those from whom that write took something that they still lack.
    hurt: tuple[str, ...] = ()
    in_use: tuple[str, ...] = ()
    # The losses that going back to `good` does not make up for, oldest first.
    not_undone: tuple[LastingLoss, ...] = ()


def choose(history: History, present: AccessState, callers: Sequence[SeenCaller]) -> Choice:
    """Every version is tried with today's entries and RBAC, so a row that moved to an entry is no loss."""
    known = [version for version in history.versions() if version.after is not None]
    if not known:
        return Choice(None)
    if left_out := _left_out_from_the_start(known, history, present, callers):
        return Choice(None, known[0], left_out)
    seen = [caller.principal for caller in callers] + _authors(known)
    everyone = _one_name_each([*seen, *_ever_mapped(known)])
    in_use = _one_name_each(seen) if callers else everyone
    losses = _lasting_losses(known, present, everyone)
    earliest = next((loss for loss in losses if loss.name in in_use), None)
    good = _version_before(earliest.write, known, present, in_use) if earliest else _newest_sound(known)
    if good is None:
        return Choice(None)
    restored = with_content(present, good.after)
    not_undone = [loss for loss in losses if may_lose(loss.name, with_content(present, loss.previous.after), restored)]
    write = earliest.write if earliest else None
    hurt = sorted(loss.name for loss in losses if loss.write is write and loss.name in in_use)
    return Choice(good, write, tuple(hurt), in_use, tuple(not_undone))


def may_lose(name: str, before: AccessState, after: AccessState) -> bool:
    if name in before.accounts:
        return name not in after.accounts and after.mode != "API"
    return bool(arn.parse(name).resource) and compare_one(name, before, after).may_lose


def with_content(present: AccessState, content: AwsAuth | None) -> AccessState:
    """An entry that is out of view might make up for a row, but nobody should count on that."""
    return replace(without_stand_ins(present), aws_auth=content, aws_auth_is_partial=False, entries_are_whole=True)


def _authors(versions: Sequence[Version]) -> list[str]:
    """Whoever wrote aws-auth was let in, even if the authenticator's log does not reach back that far."""
    return [version.change.actor for version in versions if arn.parse(version.change.actor).resource]


def _ever_mapped(versions: Sequence[Version]) -> list[str]:
    contents = [version.after for version in versions if version.after]
    principals = {row.arn.strip() for content in contents for row in content.rows}
    accounts = {account for content in contents for account in content.accounts}
    return sorted(principals | accounts)


def _one_name_each(names: Iterable[str]) -> tuple[str, ...]:
    """The first spelling wins."""
    by_identity: dict[str, str] = {}
    for name in names:
        by_identity.setdefault(arn.identity(name), name)
    return tuple(by_identity.values())


def _lasting_losses(known: Sequence[Version], present: AccessState, names: Sequence[str]) -> list[LastingLoss]:
    """Oldest first. Each loss is followed by itself, since the write that undoes one may leave another."""
    states = [with_content(present, version.after) for version in known]
    lost_at: defaultdict[str, list[int]] = defaultdict(list)
    for position, (before, after) in enumerate(pairwise(states), start=1):
        for name in _touched(before, after, names):
            lost_at[name] = [at for at in (*lost_at[name], position) if may_lose(name, states[at - 1], after)]
    in_order = sorted((position, name) for name, positions in lost_at.items() for position in positions)
    return [LastingLoss(name, known[position], known[position - 1]) for position, name in in_order]


def _touched(before: AccessState, after: AccessState, names: Sequence[str]) -> Iterator[str]:
    old, new = _rows_by_identity(before), _rows_by_identity(after)
    accounts = set(before.accounts) ^ set(after.accounts)
    for name in names:
        key = arn.identity(name)
        if old[key] != new[key] or name in accounts or arn.parse(name).account in accounts:
            yield name


def _rows_by_identity(state: AccessState) -> defaultdict[str, list[Row]]:
    rows = defaultdict(list)
    for row in state.aws_auth.rows if state.aws_auth else ():
        rows[arn.identity(row.arn.strip())].append(row)
    return rows


def _left_out_from_the_start(
    known: Sequence[Version], history: History, present: AccessState, callers: Sequence[SeenCaller]
) -> tuple[str, ...]:
    """Nothing shows what the first write in view replaced, except the calls that were let in before it."""
    first_write = known[0].change.at
    first, newest = with_content(present, known[0].after), with_content(present, known[-1].after)
    entries_are_in_view = not unseen_mappings(replace(newest, entries_are_whole=present.entries_are_whole))
    left_out = []
    for caller in callers:
        if caller.last_grant is None or caller.last_grant > first_write or _is_let_in(caller, first, newest):
            continue
        if arn.identity(caller.principal) in present.deleted:
            continue
        had_an_entry = resolve(caller.principal, history.state_at(caller.last_grant)).entry_in_force is not None
        was_refused_since = caller.last_unmapped is not None and caller.last_unmapped > first_write
        if not had_an_entry and (entries_are_in_view or was_refused_since):
            left_out.append(caller.principal)
    return tuple(sorted(left_out))


def _is_let_in(caller: SeenCaller, *states: AccessState) -> bool:
    return any(admit_principal(caller.principal, state).user for state in states)


def _version_before(write: Version, known: Sequence[Version], present: AccessState, in_use: Sequence[str]) -> Version:
    """One that parses is better, unless it lacks what was granted while another section was broken."""
    earlier = known[: known.index(write)]
    previous, sound = earlier[-1], _newest_sound(earlier)
    if sound is None or sound is previous:
        return previous
    had, would_have = with_content(present, previous.after), with_content(present, sound.after)
    return previous if any(may_lose(name, had, would_have) for name in in_use) else sound


def _newest_sound(versions: Sequence[Version]) -> Version | None:
    for version in reversed(versions):
        if version.after and not version.after.broken and (version.after.rows or version.after.accounts):
            return version
    return None
