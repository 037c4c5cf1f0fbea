"""Working out the episodes of the days that have something new, and the cause of each."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import END, Span
from denyline_core.diagnosis import blocked_drains, inferred_episodes, rollout_answers
from denyline_core.diagnosis.causes import HARMLESS
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.history.rollouts import JOIN_LIMIT, Rollout
from denyline_core.incidents import grouping
from denyline_core.incidents.grouping import DiagnosedEpisode
from denyline_queries.assembly.evidence import with_evidence
from denyline_queries.db.session import Session
from denyline_queries.tables import episodes, minutes
from denyline_queries.tables.clusters import Cluster
from denyline_queries.upkeep.episodes import first_day_with_new_denials, rebuild_episodes
from denyline_queries.upkeep.rollouts import rebuild_rollouts

# These episodes come from the history and the rollouts, and not from denials.
_INFERRED_FAMILIES = (Family.AWS_AUTH, Family.ROLLOUT)


class Rediagnosis(NamedTuple):
    # Taken out of the store.
    outdated: list[DiagnosedEpisode]
    # To be stored in their place, once each has its incident.
    rebuilt: list[DiagnosedEpisode]

    @property
    def keys(self) -> set[str]:
        """The keys of the incidents that lose or gain an episode."""
        return {diagnosed.key.text for diagnosed in (*self.outdated, *self.rebuilt)}


def diagnose_since(db: Session, cluster: Cluster, context: Context, since: datetime, data: Span) -> Rediagnosis:
    """`data` runs from the start of the logs to the newest moment that was read."""
    history = context.history
    rollouts = rebuild_rollouts(db, history, since, data)

    denials_since = first_day_with_new_denials(db, cluster) or END
    # While the history stays the same, so does the cause of an episode that has no new denials.
    outdated_since = since if cluster.history_dirty_since else denials_since
    outdated = episodes.take_outdated(db, cluster.name, outdated_since, rollouts.since)

    previous = [old.episode for old in outdated if old.episode.family not in _INFERRED_FAMILIES]
    denied = rebuild_episodes(
        db, cluster.name, previous, denials_since, sorted({*history.cuts(), *history.rbac.moments()})
    )
    context = replace(with_evidence(db, context, denied), rollouts=rollouts.found)
    rebuilt = grouping.diagnose_episodes(denied, outdated, context)

    inferred = [
        *inferred_episodes.broken_aws_auth(history, rollouts.found, data.end),
        *_failures_without_denials(db, cluster.name, rollouts.recent, rebuilt, data.end),
    ]
    unresolved = episodes.unresolved(db, cluster.name, [Family.AUTHENTICATOR, Family.FORBIDDEN])
    inferred = inferred_episodes.with_nodegroups_without_access(inferred, [*unresolved, *denied], history, data.end)
    rebuilt += grouping.diagnose_episodes(inferred, outdated, context)
    return Rediagnosis(outdated, rebuilt)


def _failures_without_denials(
    db: Session, cluster: str, rollouts: Sequence[Rollout], rebuilt: Sequence[DiagnosedEpisode], now: datetime
) -> list[Episode]:
    """An episode for each rollout that failed or was stuck, unless a denial explains that."""
    suspects = [rollout for rollout in rollouts if rollout.status != "Successful" or blocked_drains.blockers(rollout)]
    answers = rollout_answers.shared_answers(rollouts)
    if not suspects:
        return answers
    denials = episodes.that_kept_someone_out(db, cluster, since=min(rollout.started for rollout in suspects))
    denials += [diagnosed.episode for diagnosed in rebuilt if _kept_someone_out(diagnosed)]

    for rollout in suspects:
        log_was_flowing = _would_have_seen_denials(db, cluster, rollout)
        if answer := rollout_answers.answer(rollout, denials, now, log_was_flowing=log_was_flowing):
            answers.append(answer)
    return answers


def _kept_someone_out(diagnosed: DiagnosedEpisode) -> bool:
    return diagnosed.key.cause not in HARMLESS and diagnosed.episode.family != Family.POD


def _would_have_seen_denials(db: Session, cluster: str, rollout: Rollout) -> bool:
    return minutes.has_authenticator_lines(db, cluster, Span(rollout.started, rollout.started + JOIN_LIMIT))
