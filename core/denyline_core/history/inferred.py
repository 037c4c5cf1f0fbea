"""Working out the changes that no log shows, from what AWS said when it was asked.

An access entry that one listing has and the next lacks was deleted in between, even if CloudTrail is not in view.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from itertools import pairwise
from typing import TypeVar

from denyline_core.cluster.changes import Change, order_of_effect
from denyline_core.cluster.facts import (
    AccessEntry,
    AwsAuthCopy,
    ClusterSettings,
    EntryPolicies,
    IamUser,
    Listing,
    Observation,
    Role,
    Update,
)
from denyline_core.common import arn
from denyline_core.common.times import BEGINNING, MINUTE, Span

FactType = TypeVar("FactType")


def complete(witnessed: Sequence[Change], observations: Sequence[Observation]) -> list[Change]:
    """The successful changes that were seen, and those that must have happened, oldest first."""
    witnessed = _without_failed_switches(witnessed, observations)
    implied = [
        *_entry_changes(witnessed, observations),
        *_entry_deletions(observations),
        *_mode_switches(witnessed, observations),
        *_aws_auth_writes(witnessed, observations),
        *_role_creations(observations),
    ]
    return sorted(_merged(witnessed, implied), key=order_of_effect)


def _sightings(kind: type[FactType], observations: Sequence[Observation]) -> Iterator[tuple[FactType, Span]]:
    """Each fact of one kind, with the time from when it was first seen to when it was last seen."""
    for observation in observations:
        if isinstance(observation.fact, kind):
            yield observation.fact, Span(observation.first, observation.last)


def _without_failed_switches(witnessed: Sequence[Change], observations: Sequence[Observation]) -> list[Change]:
    """A call only asks for a switch of mode. If the update then failed, it changed nothing."""
    failed_updates = set()
    for update, _ in _sightings(Update, observations):
        if update.status in ("Failed", "Cancelled"):
            failed_updates.add(update.id)

    def is_failed_switch(change: Change) -> bool:
        return change.kind == "auth-mode" and change.update_id in failed_updates

    return [change for change in witnessed if not is_failed_switch(change)]


def _merged(witnessed: Sequence[Change], implied: Sequence[Change]) -> list[Change]:
    """A change that was both witnessed and implied counts once, in the witnessed form, which has an author."""
    positions = defaultdict(list)
    for position, change in enumerate(witnessed):
        positions[_subject(change)].append(position)
    changes = list(witnessed)
    for change in implied:
        for position in positions[_subject(change)]:
            if _is_same_event(witnessed[position], change):
                if entry := _entry_with_defaults(change):
                    changes[position] = replace(witnessed[position], entry=entry)
                break
        else:
            changes.append(change)
    return changes


def _subject(change: Change) -> tuple[str, str, str]:
    return change.kind, change.action, arn.identity(change.target)


def _is_same_event(witnessed: Change, implied: Change) -> bool:
    if witnessed.kind == "aws-auth":
        # A copy tells the content, which the write may lack.
        return False
    if witnessed.mode != implied.mode or _policy_arn(witnessed) != _policy_arn(implied):
        return False
    return Span(implied.at - MINUTE, implied.settled).holds(witnessed.at)


def _policy_arn(change: Change) -> str | None:
    return change.policy.arn if change.policy else None


def _entry_with_defaults(implied: Change) -> AccessEntry | None:
    """A description has the defaults that EKS filled in, which the call may lack. Policies have their own calls."""
    if implied.entry is None or implied.entry.groups is None:
        return None
    if implied.action == "create":
        return replace(implied.entry, policies=())
    return replace(implied.entry, policies=None)


def _entry_changes(witnessed: Sequence[Change], observations: Sequence[Observation]) -> Iterator[Change]:
    """The first description of an entry implies its creation, and each later one an update."""
    edits = [change for change in witnessed if change.kind == "access-entry" and change.action == "update"]
    last_seen: dict[tuple[str, datetime | None], datetime] = {}
    for entry, seen in _entries_with_policies(observations):
        # An entry that was deleted and made again is another entry.
        incarnation = arn.identity(entry.principal), entry.created
        if previously := last_seen.get(incarnation):
            yield Change(previously, "access-entry", "update", entry.principal, entry=entry, until=seen.start)
        else:
            yield from _entry_creation(entry, edited_since=_was_edited(entry, edits, seen.start))
        last_seen[incarnation] = seen.end


def _entries_with_policies(observations: Sequence[Observation]) -> Iterator[tuple[AccessEntry, Span]]:
    policies = {}
    for listed, _ in _sightings(EntryPolicies, observations):
        policies[arn.identity(listed.principal)] = listed.policies
    for entry, seen in _sightings(AccessEntry, observations):
        if entry.policies is None:
            entry = replace(entry, policies=policies.get(arn.identity(entry.principal)))
        yield entry, seen


def _was_edited(entry: AccessEntry, edits: Sequence[Change], first_seen: datetime) -> bool:
    identity = arn.identity(entry.principal)
    created = entry.created or BEGINNING
    return any(arn.identity(edit.target) == identity and created < edit.at <= first_seen for edit in edits)


def _entry_creation(entry: AccessEntry, *, edited_since: bool) -> Iterator[Change]:
    """An entry starts with no policies, and gets them one by one. After an edit, its first groups are unknown."""
    created = entry.created or BEGINNING
    as_created = entry
    if entry.policies:
        as_created = replace(as_created, policies=())
    if edited_since:
        as_created = replace(as_created, groups=None)
    yield Change(created, "access-entry", "create", entry.principal, entry=as_created)
    for policy in entry.policies or ():
        associated = max(policy.associated or created, created)
        yield Change(associated, "access-policy", "create", entry.principal, policy=policy)


def _entry_deletions(observations: Sequence[Observation]) -> Iterator[Change]:
    listings = [(listing, seen) for listing, seen in _sightings(Listing, observations) if listing.of == "access-entry"]
    for (old, old_seen), (new, new_seen) in pairwise(listings):
        for principal in sorted(set(old.names) - set(new.names)):
            yield Change(old_seen.end, "access-entry", "delete", principal, until=new_seen.start)


def _mode_switches(witnessed: Sequence[Change], observations: Sequence[Observation]) -> Iterator[Change]:
    """The switches that EKS has a record of, and one for each mode that the cluster was seen in without any."""
    recorded = list(_recorded_switches(observations))
    yield from recorded
    known_modes = {change.mode for change in [*witnessed, *recorded] if change.kind == "auth-mode"}
    previously: datetime | None = None
    for settings, seen in _sightings(ClusterSettings, observations):
        if not settings.mode:
            continue
        if settings.mode not in known_modes:
            known_modes.add(settings.mode)
            if previously is None:
                yield Change(BEGINNING, "auth-mode", "update", mode=settings.mode)
            else:
                yield Change(previously, "auth-mode", "update", mode=settings.mode, until=seen.start)
        previously = seen.end


def _recorded_switches(observations: Sequence[Observation]) -> Iterator[Change]:
    latest = {update.id: update for update, _ in _sightings(Update, observations)}
    for update in latest.values():
        mode = update.params.get("AuthenticationMode", "").strip('"')
        if mode and update.status == "Successful":
            yield Change(update.created, "auth-mode", "update", id=update.id, call=update.type, mode=mode)


def _aws_auth_writes(witnessed: Sequence[Change], observations: Sequence[Observation]) -> Iterator[Change]:
    """A copy held when it was first and last seen. With no write in view, the first stands for all earlier time too."""
    nothing_known = not any(change.kind == "aws-auth" for change in witnessed)
    for copy, seen in _sightings(AwsAuthCopy, observations):
        since = BEGINNING if nothing_known else seen.start
        yield Change(since, "aws-auth", "update", data=copy.data)
        if seen.end != since:
            yield Change(seen.end, "aws-auth", "update", data=copy.data)
        nothing_known = False


def _role_creations(observations: Sequence[Observation]) -> Iterator[Change]:
    """A user that is made again leaves its entry stale just as a role does."""
    for principal in (observation.fact for observation in observations):
        if isinstance(principal, Role | IamUser):
            yield Change(principal.created, "iam-role", "create", principal.arn)
