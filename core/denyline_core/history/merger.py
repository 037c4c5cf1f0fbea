"""aws-auth-merger rebuilds aws-auth from the ConfigMaps of its namespace whenever one of them changes."""

from collections.abc import Sequence

from denyline_core.cluster.changes import Change
from denyline_core.common.times import HOUR, Span
from denyline_core.history import ordered_changes

_MERGER = "aws-auth-merger"


def deleted_sources(merge: Change, writes: Sequence[Change], deletions: Sequence[Change]) -> list[Change]:
    """The deletions of ConfigMaps that led to a write of aws-auth. The writes and the deletions come oldest first."""
    if _MERGER not in merge.actor and _MERGER not in merge.user_agent:
        return []
    prefix = f"configmap {_namespace_of_merger(merge)}/"
    hour = Span(merge.at - HOUR, merge.at)
    sources = [deletion for deletion in ordered_changes.within(deletions, hour) if deletion.target.startswith(prefix)]
    if not sources:
        return []
    merges = [write.at for write in ordered_changes.within(writes, hour) if write.actor == merge.actor]
    previous_merge = max((at for at in merges if at < merge.at), default=hour.start)
    return [source for source in sources if source.at >= previous_merge]


def _namespace_of_merger(write: Change) -> str:
    match write.actor.split(":"):
        case [_, _, namespace, _]:
            return namespace
    return _MERGER
