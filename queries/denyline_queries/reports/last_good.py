"""The version of aws-auth to go back to, what going back would do, and how to do it."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from denyline_core.access.compare import AccessDifference, compare, compare_one
from denyline_core.access.state import AccessState
from denyline_core.cluster import manifest
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import ARN_KEY
from denyline_core.common import arn
from denyline_core.common.errors import NotFoundError
from denyline_core.common.times import stamp
from denyline_core.common.words import listing
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.rows import replace_aws_auth
from denyline_core.fixes.shell import shell
from denyline_core.history.history import History, Version
from denyline_core.history.last_good import Choice, SeenCaller, choose, with_content
from denyline_core.models.report import Model
from denyline_queries.db.session import Session
from denyline_queries.reports import usage
from denyline_queries.reports.access.present import load_state
from denyline_queries.reports.aws_auth import AwsAuthVersion, describe
from denyline_queries.reports.going_back import cautions
from denyline_queries.tables.clusters import Cluster
from denyline_queries.tables.history import load as load_history


class Regained(Model):
    name: str
    # Such as "its way in, as admin".
    what: str
    last_grant: datetime | None


class LastGood(Model):
    version: AwsAuthVersion
    # Why this version was chosen.
    summary: str
    # Whom it would hurt, and whom it would not help.
    cautions: list[str]
    # Rows that were added later, and that applying this version would drop.
    would_drop: list[str]
    # One of these may have been removed on purpose. Null where the present content is unknown.
    would_regain: list[Regained] | None
    # It puts the version back, from a file that holds its manifest.
    command: str
    # It is the present content, so there is nothing to put back.
    is_in_force: bool


def last_good(db: Session, cluster: Cluster) -> LastGood:
    history = load_history(db, cluster)
    present = load_state(db, cluster)
    callers = [
        SeenCaller(seen.principal, seen.last_grant, seen.last_unmapped) for seen in usage.activity(db, cluster.name)
    ]
    choice = choose(history, present, callers)
    if choice.good is None or choice.good.after is None:
        raise NotFoundError(_why_there_is_none(choice, history))
    versions = history.versions()
    exists = versions[-1].change.action != "delete"
    return LastGood(
        version=describe(choice.good, history),
        summary=" ".join(_reasons(choice, present, callers)),
        cautions=cautions(choice, history, present, callers),
        would_drop=_added_since(choice.good.after, versions),
        would_regain=_regained(choice.good.after, present, callers),
        command=replace_aws_auth(ClusterCommands(history.site), manifest.LAST_GOOD_FILE, exists=exists),
        is_in_force=_is_in_force(choice, present),
    )


def _why_there_is_none(choice: Choice, history: History) -> str:
    name = history.site.alias
    if not history.versions():
        load = shell("denyline", "import", "--cluster", name, "-")
        return f"No version of aws-auth is in view. To give it a baseline, run: {manifest.GET_COMMAND} | {load}"
    if choice.harmful_write:
        why = f"{_harm(choice)} No earlier version is in view."
    else:
        why = "No version in view has known content that parses and maps somebody."
    return f"{why} Pull further back: {shell('denyline', 'sync', '--cluster', name, '--since', '90d')}"


def _harm(choice: Choice) -> str:
    assert choice.harmful_write, "only a harmful write hurts"
    who = listing(arn.short_names(choice.hurt))
    return f"The write at {stamp(choice.harmful_write.change.at)} took access from {who}, and that was not undone."


def _is_in_force(choice: Choice, present: AccessState) -> bool:
    return choice.good is not None and choice.good.after == present.aws_auth


def _reasons(choice: Choice, present: AccessState, callers: Sequence[SeenCaller]) -> Iterator[str]:
    if choice.harmful_write:
        yield f"{_harm(choice)} This version comes before it."
    else:
        yield "This is the newest version that parses. No write in view left a principal in use with less."
    if _is_in_force(choice, present):
        yield "It is already in force, so putting it back changes nothing."
    if not callers:
        yield "No call is in view, so everyone counts as in use."
    if present.aws_auth is None:
        yield "The last write was logged without its content, so who would regain access is unknown."
    if present.mode == "API":
        yield "The cluster's mode is API, so aws-auth has no effect."


def _added_since(good: AwsAuth, oldest_first: Sequence[Version]) -> list[str]:
    newest = oldest_first[-1].after
    added = [
        str(row)
        for section in ARN_KEY
        for row in _last_readable(section, oldest_first).rows
        if row.section == section and row not in good.rows
    ]
    accounts = _last_readable("mapAccounts", oldest_first).accounts
    added += [f"mapAccounts: {account}" for account in accounts if account not in good.accounts]
    if newest is None:
        return [*added, "whatever the last write added, as the log does not hold it"]
    return added + [f"whatever was added to {fault.section} since, as it does not parse" for fault in newest.broken]


def _last_readable(section: str, oldest_first: Sequence[Version]) -> AwsAuth:
    """The newest content in which this section parses, whatever the others do."""
    for version in reversed(oldest_first):
        if version.after and all(fault.section != section for fault in version.after.broken):
            return version.after
    return AwsAuth({})


def _regained(good: AwsAuth, present: AccessState, callers: Sequence[SeenCaller]) -> list[Regained] | None:
    if present.aws_auth is None:
        return None
    last_grants: Mapping[str, datetime | None] = {arn.identity(seen.principal): seen.last_grant for seen in callers}
    now, restored = with_content(present, present.aws_auth), with_content(present, good)
    differences = compare(now, restored)
    # Those whom only mapAccounts lets in have no row to be listed by.
    listed = {arn.identity(difference.name) for difference in differences}
    unlisted = [seen.principal for seen in callers if arn.identity(seen.principal) not in listed]
    differences += [compare_one(principal, now, restored) for principal in unlisted]
    return [
        Regained(name=difference.name, what=what, last_grant=last_grants.get(arn.identity(difference.name)))
        for difference in differences
        if (what := _what_comes_back(difference))
    ]


def _what_comes_back(difference: AccessDifference) -> str:
    if difference.gains_way_in and difference.name.isdigit():
        return "a way in for every principal of that account"
    if difference.gains_way_in:
        return "its way in, as admin" if difference.gains_admin else "its way in"
    if difference.gains_admin:
        return "admin"
    regained = [f"the group {group}" for group in difference.gained_groups]
    if difference.new_username:
        regained.append(f"the user name {difference.new_username}")
    return listing(regained) if regained else ""
