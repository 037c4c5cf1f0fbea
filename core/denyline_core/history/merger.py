"""aws-auth-merger rebuilds aws-auth from the ConfigMaps of its namespace whenever one of them changes."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

from denyline_core.cluster.changes import Change
from denyline_core.common.times import HOUR

_MERGER = "aws-auth-merger"


def deleted_sources(merge: Change, writes: Sequence[Change], deletions: Sequence[Change]) -> list[Change]:
    """The deletions of ConfigMaps that led to a write of aws-auth. The writes and the deletions come oldest first."""
    if _MERGER not in merge.actor and _MERGER not in merge.user_agent:
        return []
    prefix = f"configmap {_namespace_of_merger(merge)}/"
    since = merge.at - HOUR
    first = bisect_left(deletions, since, key=lambda deletion: deletion.at)
    end = bisect_right(deletions, merge.at, key=lambda deletion: deletion.at)
    sources = [deletion for deletion in deletions[first:end] if deletion.target.startswith(prefix)]
    if not sources:
        return []
    first = bisect_left(writes, since, key=lambda write: write.at)
    end = bisect_left(writes, merge.at, key=lambda write: write.at)
    last_merge = max((write.at for write in writes[first:end] if write.actor == merge.actor), default=since)
    return [source for source in sources if source.at >= last_merge]


def _namespace_of_merger(write: Change) -> str:
    match write.actor.split(":"):
        case [_, _, namespace, _]:
            return namespace
    return _MERGER
