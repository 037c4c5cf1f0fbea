"""What a migration rests on, and is out of view or out of date."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from denyline_core.access.resolve import resolve
from denyline_core.access.users import outdated_mappings
from denyline_core.cluster.facts import AccessEntry
from denyline_core.common import arn
from denyline_core.common.times import stamp
from denyline_core.common.words import duration, listing
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.iam import is_of_another_account
from denyline_core.models.preflight import Concern
from denyline_core.preflight.migration.draft import MigrationDraft
from denyline_core.preflight.needs import MAX_AGE
from denyline_core.preflight.view import ClusterView, Part, Reading

# AWS says that it takes some seconds.
_ENTRY_TAKES_EFFECT = timedelta(minutes=5)
_NOT_IN_VIEW = {
    Part.SETTINGS: "The authentication mode is not in view. This plan is right only for API_AND_CONFIG_MAP.",
    Part.AWS_AUTH: "aws-auth is not wholly in view, so there may be more to move.",
    Part.ENTRIES: "The list of access entries is not in view, so some rows may have an entry already.",
    Part.RBAC: "RBAC is not wholly in view, so only user names and groups were compared.",
}


def find_unchecked(draft: MigrationDraft) -> list[Concern]:
    view = draft.view
    if view.state.mode == "API":
        return []
    refresh = ClusterCommands(view.site).denyline_check()
    concerns = []
    for part in _NOT_IN_VIEW:
        reading = view.readings.get(part, Reading())
        if why := _why_it_will_not_do(part, reading, view):
            concerns.append(Concern(summary=why, command=reading.command or refresh))
    concerns += [Concern(summary=f"{why}.", command=refresh) for why in outdated_mappings(view.state)]
    if ends := view.imported_log_ends:
        concerns.append(Concern(summary=f"aws-auth is known from an imported log, which ends at {stamp(ends)}."))
    return [*concerns, *_about_iam(draft, refresh), *_about_hidden_stale_entries(view, refresh)]


def is_in_view(part: Part, view: ClusterView) -> bool:
    """A part that the authentication mode ignores is as good as seen."""
    state = view.state
    return {
        Part.SETTINGS: state.mode is not None,
        Part.AWS_AUTH: state.mode == "API" or (state.aws_auth is not None and not state.aws_auth_is_partial),
        Part.ENTRIES: state.mode == "CONFIG_MAP" or state.entries_are_whole,
        Part.RBAC: state.rbac.is_whole,
    }[part]


def _why_it_will_not_do(part: Part, reading: Reading, view: ClusterView) -> str | None:
    if not is_in_view(part, view):
        return _NOT_IN_VIEW[part]
    if reading.as_of is None:
        return None
    if reading.error:
        return f"What we know of {part} is from {stamp(reading.as_of)}, and reading it now fails: {reading.error}"
    if reading.is_older_than(MAX_AGE, view.now):
        return f"What we know of {part} is {duration(view.now - reading.as_of)} old."
    return None


def _about_iam(draft: MigrationDraft, refresh: str) -> Iterator[Concern]:
    view, state = draft.view, draft.view.state
    moving = [move.entry.principal for move in draft.moves if not draft.is_made_by_eks(move)]
    if unread := [name for name in moving if arn.identity(name) not in state.iam_arns and not _is_root(name)]:
        summary = f"IAM's record of {_names(unread)} is not in view, so EKS may refuse the ARN."
        yield Concern(summary=summary + _about_other_accounts(unread, view), command=refresh)


def _about_hidden_stale_entries(view: ClusterView, refresh: str) -> Iterator[Concern]:
    """A stale entry falls through to aws-auth, so it shows no symptom until the switch to API."""
    backed = [entry for entry in view.state.entries.values() if _may_hide_behind_aws_auth(entry.principal, view)]
    if unsure := [entry.principal for entry in backed if not _was_just_read(entry.principal, view)]:
        summary = f"Without a fresh record from IAM, aws-auth may hide a stale entry of {_names(unsure)}."
        yield Concern(summary=summary + _about_other_accounts(unsure, view), command=refresh)
    if undated := [entry.principal for entry in backed if entry.created is None]:
        summary = (
            f"When the entry of {_names(undated)} was made is not in view, so aws-auth may hide that it is stale. "
            "Pull it, or import what `aws eks describe-access-entry` prints."
        )
        yield Concern(summary=summary, command=refresh)
    if bypassed := [entry.principal for entry in backed if _was_let_in_by_its_row(entry, view)]:
        summary = (
            f"The last grant of {_names(bypassed)} had the groups of its row and not of its entry, "
            "so the entry may not work. Have it call the cluster, and read the log again."
        )
        yield Concern(summary=summary, command=refresh)


def _names(principals: Sequence[str]) -> str:
    return listing(arn.short_names(principals))


def _about_other_accounts(principals: Sequence[str], view: ClusterView) -> str:
    if any(is_of_another_account(principal, view.site.account) for principal in principals):
        return " For another account, import what `aws iam get-role` or `get-user` prints there."
    return ""


def _is_root(principal: str) -> bool:
    """IAM has no record of the root user, which has no path and cannot be made again."""
    return arn.parse(principal).resource == "root"


def _may_hide_behind_aws_auth(principal: str, view: ClusterView) -> bool:
    mapping = resolve(principal, view.state)
    has_fallback = mapping.row is not None or arn.parse(principal).account in view.state.accounts
    return bool(mapping.entry_in_force) and has_fallback and not _is_root(principal)


def _was_let_in_by_its_row(entry: AccessEntry, view: ClusterView) -> bool:
    """EKS chooses the groups of a node's entry, so only those of a standard one tell."""
    row, use = resolve(entry.principal, view.state).row, view.use_of(entry.principal)
    written = entry.modified or entry.created
    if row is None or use is None or written is None or entry.groups is None or entry.type != "STANDARD":
        return False
    is_since_the_entry = use.last > written + _ENTRY_TAKES_EFFECT
    return is_since_the_entry and set(use.groups) == set(row.groups) != set(entry.groups)


def _was_just_read(principal: str, view: ClusterView) -> bool:
    read_at = view.iam_read_at.get(arn.identity(principal))
    return read_at is not None and view.now - read_at <= MAX_AGE
