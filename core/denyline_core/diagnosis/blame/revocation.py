"""Among the writes of one binding, role or access policy, the write that stopped it allowing a request."""

from collections.abc import Callable, Iterable

from denyline_core.cluster.changes import Change
from denyline_core.common.times import SECOND
from denyline_core.diagnosis.blame import Blame
from denyline_core.diagnosis.episodes import Episode


def find_revocation(episode: Episode, writes: Iterable[Change], allows: Callable[[Change], bool]) -> Blame | None:
    """`allows` says whether the object allows the request as a write left it."""
    guilty: Change | None = None
    last_allowing: Change | None = None
    for write in writes:
        allowed = write.action != "delete" and allows(write)
        comes_after = write.at > episode.first_seen
        ends_the_episode = episode.last_seen <= write.settled
        if guilty and allowed and (comes_after or ends_the_episode):
            return Blame(guilty, repair=write, previous=last_allowing)
        if comes_after and guilty is None:
            return None
        if comes_after:
            continue
        if allowed:
            guilty, last_allowing = None, write
        elif guilty is None and _took_it_away(write, last_allowing, episode):
            guilty = write
    return Blame(guilty, previous=last_allowing) if guilty else None


def _took_it_away(write: Change, last_allowing: Change | None, episode: Episode) -> bool:
    if episode.success_at and episode.success_at > write.settled:
        return False
    allowed_before = episode.success_at or last_allowing or write.action == "delete"
    if not allowed_before:
        return False
    precedes_the_denials = write.at <= episode.denied_since + SECOND
    follows_a_repair = last_allowing is not None and last_allowing.at > episode.denied_since
    return precedes_the_denials or follows_a_repair
