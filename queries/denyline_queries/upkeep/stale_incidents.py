"""Finding the incidents that must be assembled again although their own episodes are as they were.

Each function returns the keys of those incidents.
"""

from collections.abc import Sequence
from datetime import datetime

from denyline_core.common.times import MINUTE
from denyline_core.diagnosis.causes import ROUTINE
from denyline_core.history.rollouts import Rollout
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.tables.denials import LABELS
from denyline_queries.upkeep.bearings import Bearings

_SQL = SqlFile(__name__)


def due_to_go_quiet(db: Session, cluster: str, now: datetime) -> set[str]:
    return set(db.column(_SQL["due_to_go_quiet"], cluster=cluster, now=now))


def with_new_successes(db: Session, cluster: str, since: datetime) -> set[str]:
    """The keys of those that the events from `since` may have ended, or ended earlier."""
    return set(db.column(_SQL["with_new_successes"], cluster=cluster, since=since - MINUTE))


def with_new_history(db: Session, cluster: str, bearings: Bearings, since: datetime) -> set[str]:
    """A change can be the repair of an incident, and it can alter the fix."""
    if not bearings.changed:
        return set()
    changed = {"owners": bearings.changed, "for_all": bearings.changed_for_all}
    return set(db.column(_SQL["with_new_history"], cluster=cluster, since=since, **changed, **LABELS))


def near_rollouts(db: Session, cluster: str, changed: Sequence[Rollout]) -> set[str]:
    """The keys of those that may have hurt one of these rollouts."""
    if not changed:
        return set()
    keys = db.column(
        _SQL["near_rollouts"],
        cluster=cluster,
        since=min(rollout.started for rollout in changed),
        any_recorded=any(not rollout.inferred for rollout in changed),
        routine_causes=ROUTINE,
    )
    return set(keys)
