"""Keeping up the episodes that come from the history and the rollouts, and not from denials."""

from collections.abc import Sequence
from datetime import datetime

from denyline_core.common.times import Span
from denyline_core.diagnosis import blocked_drains, inferred_episodes, rollout_answers
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.history.rollouts import JOIN_LIMIT, Rollout
from denyline_core.incidents import grouping
from denyline_queries.db.session import Session
from denyline_queries.tables import episodes, minutes
from denyline_queries.upkeep.outdated import take_out
from denyline_queries.upkeep.rollouts import RebuiltRollouts


def diagnose_inferred(db: Session, context: Context, rollouts: RebuiltRollouts, now: datetime) -> set[str]:
    """Replace those that differ from the stored ones. Returns the keys of all, changed or not."""
    cluster = context.history.site.alias
    inferred = [
        *inferred_episodes.broken_aws_auth(context.history, rollouts.found, now),
        *_failures_without_denials(db, cluster, rollouts.recent, now),
    ]
    if unhealthy := inferred_episodes.nodegroups_without_access(context.history, now):
        denied = episodes.unresolved(db, cluster, [Family.AUTHENTICATOR, Family.FORBIDDEN])
        inferred = inferred_episodes.with_unexplained_health(inferred, unhealthy, denied)

    current = set(grouping.diagnose_episodes(inferred, context))
    stored = episodes.inferred_by_row_id(db, cluster, rollouts.since)
    take_out(db, [row_id for row_id, diagnosed in stored.items() if diagnosed not in current])
    episodes.add(db, cluster, current - set(stored.values()))
    return {diagnosed.key.text for diagnosed in current}


def _failures_without_denials(db: Session, cluster: str, rollouts: Sequence[Rollout], now: datetime) -> list[Episode]:
    """An episode for each rollout that failed or was stuck, unless a denial explains that."""
    suspects = [rollout for rollout in rollouts if rollout.status != "Successful" or blocked_drains.blockers(rollout)]
    answers = rollout_answers.shared_answers(rollouts)
    if not suspects:
        return answers
    denials = episodes.that_kept_someone_out(db, cluster, since=min(rollout.started for rollout in suspects))

    for rollout in suspects:
        log_was_flowing = _would_have_seen_denials(db, cluster, rollout)
        if answer := rollout_answers.answer(rollout, denials, now, log_was_flowing=log_was_flowing):
            answers.append(answer)
    return answers


def _would_have_seen_denials(db: Session, cluster: str, rollout: Rollout) -> bool:
    return minutes.has_authenticator_lines(db, cluster, Span(rollout.started, rollout.started + JOIN_LIMIT))
