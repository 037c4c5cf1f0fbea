"""Working out again the episodes that new rows touch, and the cause of each. They are stored with no incident yet."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.incidents import grouping
from denyline_queries.assembly.evidence import with_evidence
from denyline_queries.db.session import Session
from denyline_queries.tables import episodes
from denyline_queries.tables.clusters import Cluster
from denyline_queries.upkeep.bearings import Bearings
from denyline_queries.upkeep.denials import cut_into_episodes
from denyline_queries.upkeep.outdated import find_outdated, take_in_pages


def diagnose_denials(db: Session, cluster: Cluster, context: Context, bearings: Bearings, since: datetime) -> None:
    outdated = find_outdated(db, cluster, bearings, since)
    for days in outdated.to_cut_again:
        for page in cut_into_episodes(db, cluster.name, days, bearings.cuts):
            _diagnose_and_store(db, cluster.name, context, page)
    for page in take_in_pages(db, outdated.to_diagnose_again):
        _diagnose_and_store(db, cluster.name, context, page)


def _diagnose_and_store(db: Session, cluster: str, context: Context, page: Sequence[Episode]) -> None:
    page = _with_streak_starts(db, cluster, page)
    context = with_evidence(db, context, page)
    printed = [episode for episode in page if episode.family == Family.TOOL]
    others = [episode for episode in page if episode.family != Family.TOOL]
    episodes.add(db, cluster, grouping.diagnose_episodes(others, context))
    if printed:
        episodes.add(db, cluster, grouping.diagnose_episodes(printed, context, episodes.last_of_each_day(db, cluster)))


def _with_streak_starts(db: Session, cluster: str, page: Sequence[Episode]) -> list[Episode]:
    """Tell each episode when the first denial after its last success was, which may be in an episode before it."""
    starts = episodes.streak_starts(db, cluster, page)
    linked = []
    for episode in sorted(page, key=lambda episode: episode.first_seen):
        streak = episodes.Streak(episode.signal, episode.success_at)
        starts[streak] = min(episode.first_seen, starts.get(streak, episode.first_seen))
        linked.append(replace(episode, streak_start=starts[streak]))
    return linked
