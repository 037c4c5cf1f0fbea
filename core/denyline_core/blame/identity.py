"""The change that gave a principal the user name and groups with which it is now refused."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase

from denyline_core.blame import Blame
from denyline_core.episodes import Episode, Grants
from denyline_core.history import History, Step
from denyline_core.resolve import Resolution
from denyline_core.times import MINUTE, SECOND

# The API server caches a grant, at most for the life of its token.
CACHE = 15 * MINUTE
_TEMPLATES = {"{{EC2PrivateDNSName}}": "*.*", "{{AccountID}}": "*", "{{AccessKeyID}}": "*"}


def judge(episode: Episode, history: History, grants: Sequence[Grants]) -> tuple[Resolution, Blame | None]:
    """The mapping under which the episode's requests were let in, and the change that made it so."""
    trail = history.trail(episode.principal)
    moment = episode.first_seen + SECOND
    steps = trail.until(moment)
    stretches = [(None, trail.start), *((step, step.after) for step in steps)]
    for index in reversed(range(len(stretches))):
        resolution = stretches[index][1]
        if index < len(steps) and steps[index].change.at < episode.first_seen - CACHE:
            break
        if not _explains(resolution, episode):
            continue
        began = next((step for step in reversed(steps[:index]) if not _same(step.before, resolution)), None)
        if began is None or not _is_guilty(began, episode, grants):
            return resolution, None
        later = (step for step in trail.steps if step.change.at > began.change.at and step.after.via)
        repair = next((step.change for step in later if not _same(step.after, resolution)), None)
        certain = began.before.known or began.change.kind != "aws-auth"
        return resolution, Blame(began.change, certain, repair, began.before, resolution)
    return trail.at(moment), None


def _same(one: Resolution, other: Resolution) -> bool:
    def essence(side: Resolution) -> tuple[object, ...]:
        policies = side.entry.policies or () if side.entry and side.via == "access-entry" else ()
        return side.via, side.username, frozenset(side.groups or ()), frozenset(policies)

    return essence(one) == essence(other)


def _explains(resolution: Resolution, episode: Episode) -> bool:
    return resolution.via is not None and _fits(resolution, episode.username, episode.groups)


def _fits(resolution: Resolution, username: str, groups: Sequence[str]) -> bool:
    # A grant line cannot tell a group with a space in it from two groups, so compare words.
    seen = set(" ".join(groups).split()) - {"system:authenticated"}
    given = set(" ".join(resolution.groups or ()).split()) - {"system:authenticated"}
    added_by_eks = (
        resolution.entry is not None and resolution.via == "access-entry" and resolution.entry.type != "STANDARD"
    )
    groups_fit = (
        resolution.groups is None or seen == given or "{{" in "".join(given) or (added_by_eks and seen >= given)
    )
    pattern = re.sub(
        r"\{\{\w+\}\}", lambda found: _TEMPLATES.get(found[0], "*"), resolution.username.replace("[", "[[]")
    )
    if resolution.username == "system:node:{{SessionName}}" and username.startswith("system:node:ip-"):
        return False
    return groups_fit and (not pattern or fnmatchcase(username, pattern))


def _is_guilty(step: Step, episode: Episode, grants: Sequence[Grants]) -> bool:
    if step.before.known or step.change.kind != "aws-auth":
        return True
    # The first write in view: guilty only if the principal was someone else until then.
    earlier = [grant for grant in grants if grant.first < step.change.at]
    if not earlier or episode.denied_since < step.change.at:
        return False
    last = max(earlier, key=lambda grant: grant.last)
    return last.last <= step.change.settled and not _fits(step.after, last.username, last.groups)
