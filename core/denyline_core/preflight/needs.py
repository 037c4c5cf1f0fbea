"""Which parts of the cluster's state an answer depends on, and whether those are in view and current."""

from collections.abc import Iterator, Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.access.allowances import Allowance
from denyline_core.access.compare import AccessDifference
from denyline_core.access.coverage import first_uncovered
from denyline_core.access.edits import (
    Associate,
    CreateEntry,
    CreatePrincipal,
    DeletePrincipal,
    Dissociate,
    DropEntry,
    DropRbac,
    DropRows,
    DropSections,
    Edit,
    PutRbac,
    PutRow,
    PutSections,
    SwitchMode,
    UpdateEntry,
)
from denyline_core.access.rbac import Rbac
from denyline_core.access.resolve import Via, resolve
from denyline_core.access.state import AccessState
from denyline_core.access.users import outdated_mappings
from denyline_core.cluster.rbac import RbacBinding, RbacObject, RbacRole
from denyline_core.common import arn
from denyline_core.common.times import BEGINNING, HOUR, stamp
from denyline_core.common.words import duration, listing
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.shell import shell
from denyline_core.models.preflight import Concern, StateAge
from denyline_core.preflight import managed_nodes, new_nodes
from denyline_core.preflight.rehearsal import Rehearsal
from denyline_core.preflight.view import ClusterView, Part, Reading

MAX_AGE = HOUR

_NOT_IN_VIEW = {
    Part.SETTINGS: "The cluster's settings and node groups are not in view.",
    Part.AWS_AUTH: "The present aws-auth is not in view: no AWS call returns it, and no log holds all of it.",
    Part.ENTRIES: "The list of access entries is not in view.",
    Part.RBAC: "The cluster's RBAC is not wholly in view.",
}


class Needs(NamedTuple):
    ages: list[StateAge]
    unmet: list[Concern]


def check_needs(rehearsal: Rehearsal, weighed: Sequence[AccessDifference]) -> Needs:
    """`weighed` are the differences that are not excused."""
    view = rehearsal.view
    needed = _needed_parts(rehearsal, weighed)
    on_entry_alone = _left_on_an_old_entry(rehearsal)
    readings = {**view.readings, Part.IAM: _reading_of_iam(on_entry_alone, view)}
    if on_entry_alone:
        needed.add(Part.IAM)
    ages, unmet = [], [*_unseen_targets(rehearsal)]
    for part in _parts_that_count(rehearsal.before):
        reading = readings.get(part, Reading())
        ages.append(StateAge(part=part, as_of=reading.as_of, needed=part in needed, error=reading.error))
        if part in needed and (why := _why_it_will_not_do(part, reading, on_entry_alone, view.now)):
            unmet.append(Concern(summary=why, command=reading.command))
    if needed & {Part.AWS_AUTH, Part.ENTRIES}:
        unmet += [Concern(summary=f"{why}.", command=_refresh(view)) for why in outdated_mappings(view.state)]
    return Needs(ages, unmet)


def _refresh(view: ClusterView) -> str:
    return ClusterCommands(view.site).denyline_check()


def _parts_that_count(state: AccessState) -> list[Part]:
    ignored = {"API": Part.AWS_AUTH, "CONFIG_MAP": Part.ENTRIES}.get(state.mode or "")
    return [part for part in Part if part is not ignored]


def _why_it_will_not_do(part: Part, reading: Reading, on_entry_alone: Sequence[str], now: datetime) -> str | None:
    if reading.as_of is None and part is Part.IAM:
        who = listing(arn.short_names(on_entry_alone))
        return f"{who} would depend on an access entry alone, and without IAM we cannot see whether that is stale."
    if reading.as_of is None:
        return _NOT_IN_VIEW[part]
    if reading.error:
        return f"What we know of {part} is from {stamp(reading.as_of)}, and reading it now fails: {reading.error}"
    if reading.is_older_than(MAX_AGE, now):
        return f"What we know of {part} is {duration(now - reading.as_of)} old, and this change depends on it."
    return None


def _needed_parts(rehearsal: Rehearsal, weighed: Sequence[AccessDifference]) -> set[Part]:
    needed = set(rehearsal.proposal.needs)
    for edit in rehearsal.edits:
        needed |= _needed_for(edit, rehearsal)
    for launch in new_nodes.launches(rehearsal):
        needed |= {Part.SETTINGS, Part.ENTRIES}
        if resolve(launch.role, rehearsal.after).via is not Via.ACCESS_ENTRY:
            needed.add(Part.AWS_AUTH)
    if any(change.action == "delete" for change in rehearsal.proposal.nodes):
        needed.add(Part.SETTINGS)
    if any(difference.rests_on_rbac for difference in weighed):
        needed.add(Part.RBAC)
    if any(_loses_row_to_entry(entry.principal, rehearsal) for entry in rehearsal.after.entries.values()):
        needed.add(Part.ENTRIES)
    return needed


def _needed_for(edit: Edit, rehearsal: Rehearsal) -> set[Part]:
    """An edit that only adds needs little. One that takes away needs all that could show who had it."""
    mappings = {Part.AWS_AUTH, Part.ENTRIES}
    match edit:
        case PutSections() | DropSections() | PutRow() | DropRows():
            return {Part.AWS_AUTH}
        case CreateEntry(entry=entry) if CreatePrincipal(entry.principal) in rehearsal.edits:
            return {Part.ENTRIES}
        case CreateEntry() | DropEntry() | DeletePrincipal():
            return mappings
        case UpdateEntry() | Associate() | Dissociate():
            return {Part.ENTRIES}
        case SwitchMode(mode="API"):
            return {Part.SETTINGS, *mappings}
        case SwitchMode():
            return {Part.SETTINGS}
        case DropRbac():
            return {Part.RBAC, *mappings}
        case PutRbac() if not _only_adds(edit.object, rehearsal.before.rbac):
            return {Part.RBAC, *mappings}
    return set()


def _only_adds(written: RbacObject, rbac: Rbac) -> bool:
    standing = rbac.objects.get(written.target)
    if isinstance(standing, RbacRole) and isinstance(written, RbacRole):
        if standing.selectors != written.selectors:
            return False
        if standing.rules is None or not set(standing.labels) <= set(written.labels):
            return False
        return first_uncovered(Allowance("", rules=standing.rules), [Allowance("", rules=written.rules or ())]) is None
    if isinstance(standing, RbacBinding) and isinstance(written, RbacBinding):
        if standing.subjects is None or standing.role_target != written.role_target:
            return False
        return set(standing.subjects) <= set(written.subjects or ())
    return True


def _loses_row_to_entry(principal: str, rehearsal: Rehearsal) -> bool:
    old, new = resolve(principal, rehearsal.before), resolve(principal, rehearsal.after)
    had_row = old.row is not None and rehearsal.before.mode != "API"
    keeps_row = new.row is not None and rehearsal.after.mode != "API"
    return had_row and not keeps_row and new.via is Via.ACCESS_ENTRY


def _left_on_an_old_entry(rehearsal: Rehearsal) -> list[str]:
    """Until now a row may have hidden that such an entry is stale. Only IAM can show that it is not."""
    made_anew = {arn.identity(edit.entry.principal) for edit in rehearsal.edits if isinstance(edit, CreateEntry)}
    launching = {arn.identity(launch.role) for launch in new_nodes.launches(rehearsal)}
    found = []
    for key, entry in rehearsal.after.entries.items():
        if key in made_anew or key not in rehearsal.before.entries or rehearsal.proposal.intends(entry.principal):
            continue
        launches_on_it = key in launching and not _shows_it_works(entry.principal, rehearsal)
        if launches_on_it or _loses_row_to_entry(entry.principal, rehearsal):
            found.append(entry.principal)
    return found


def _shows_it_works(role: str, rehearsal: Rehearsal) -> bool:
    """It has a row to fall back on, or it was let in within the hour."""
    if resolve(role, rehearsal.after).row and rehearsal.after.mode != "API":
        return True
    use = rehearsal.view.use_of(role)
    return use is not None and rehearsal.view.now - use.last <= MAX_AGE


def _reading_of_iam(principals: Sequence[str], view: ClusterView) -> Reading:
    """As old as the oldest of these principals' records."""
    whole = view.readings.get(Part.IAM, Reading())
    if not principals:
        return whole
    oldest = min(principals, key=lambda principal: view.iam_read_at.get(arn.identity(principal), BEGINNING))
    parts = arn.parse(oldest)
    ask_iam = shell("aws", "iam", f"get-{parts.kind}", f"--{parts.kind}-name", parts.name)
    command = f"{ask_iam} | denyline import --cluster {view.site.alias} -"
    return Reading(view.iam_read_at.get(arn.identity(oldest)), command, whole.error)


def _unseen_targets(rehearsal: Rehearsal) -> Iterator[Concern]:
    refresh = _refresh(rehearsal.view)
    for change in managed_nodes.with_roles(rehearsal.proposal, rehearsal.view):
        if not change.role and change.action != "keep":
            yield Concern(summary=f"No node group {change.name} is in view.", command=refresh)
    for item in rehearsal.proposal.planned:
        if isinstance(item.edit, DropEntry) and arn.identity(item.edit.principal) not in rehearsal.before.entries:
            yield Concern(summary=f"No access entry of {item.edit.principal} is in view.", command=refresh)
