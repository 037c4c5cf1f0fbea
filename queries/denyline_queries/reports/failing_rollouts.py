"""The rollouts that need a person now: those that are stuck, and recent failures that no retry has made good."""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.common.times import DAY
from denyline_core.history.rollouts import FAILED, UNDER_WAY
from denyline_core.models.report import SEVERITIES
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile
from denyline_queries.reports.incidents import CauseCount

_SQL = SqlFile(__name__)

# How long after its end a failure counts, if nobody retries it.
FAILING_FOR = DAY
# A rollout that ended in that time began, and was hurt, at most about this much earlier.
_INCIDENT_LOOKBACK = 7 * DAY
_UNKNOWN_CAUSE = "unknown"


class _RecentRollout(NamedTuple):
    cluster: str
    id: str
    status: str
    kind: str
    nodegroup: str | None
    role: str
    is_wave: bool

    def redoes(self, earlier: "_RecentRollout") -> bool:
        """Whether its outcome takes the place of the earlier one's."""
        if earlier.is_wave:
            return self.role == earlier.role and self.kind != "update"
        if earlier.nodegroup is None:
            return (self.kind, self.role) == (earlier.kind, earlier.role)
        # A change of a group's size or labels succeeds even where its upgrade cannot.
        only_reconfigures = self.kind == "update" and earlier.kind != "update"
        return self.nodegroup == earlier.nodegroup and not only_reconfigures


class _TiedIncident(NamedTuple):
    cluster: str
    rollout: str
    cause: str
    severity: str
    status: str


def by_cause(db: Session, clusters: Sequence[str], now: datetime) -> list[CauseCount]:
    """A rollout has the cause of the incident that hurt it, and its severity while that is open."""
    since = now - FAILING_FOR
    recent = db.rows(_RecentRollout, _SQL["recent"], clusters=clusters, since=since)
    in_doubt = {rollout.cluster for rollout in recent if rollout.status in (*FAILED, *UNDER_WAY)}
    if not in_doubt:
        return []
    incidents = _worst_incidents(db, sorted(in_doubt), since - _INCIDENT_LOOKBACK)

    failing: dict[str, list[_RecentRollout]] = {cluster: [] for cluster in clusters}
    for rollout in recent:
        is_failing = _is_failing(rollout, incidents.get((rollout.cluster, rollout.id)))
        if is_failing or rollout.status == "Successful":
            failing[rollout.cluster] = [earlier for earlier in failing[rollout.cluster] if not rollout.redoes(earlier)]
        if is_failing:
            failing[rollout.cluster].append(rollout)

    counts: Counter[tuple[str, str, str]] = Counter()
    for cluster, rollouts in failing.items():
        for rollout in rollouts:
            counts[cluster, *_cause_and_severity(incidents.get((cluster, rollout.id)))] += 1
    return [CauseCount(*key, number) for key, number in counts.items()]


def _worst_incidents(db: Session, clusters: Sequence[str], since: datetime) -> dict[tuple[str, str], _TiedIncident]:
    """By the cluster and id of the rollout that each one hurt."""
    worst: dict[tuple[str, str], _TiedIncident] = {}
    for tie in db.rows(_TiedIncident, _SQL["ties"], clusters=clusters, since=since, worst_first=SEVERITIES):
        worst.setdefault((tie.cluster, tie.rollout), tie)
    return worst


def _is_failing(rollout: _RecentRollout, incident: _TiedIncident | None) -> bool:
    if rollout.status in UNDER_WAY:
        return incident is not None and incident.status == "open"
    # Nobody retries a wave. It is over once its role is let in again.
    if rollout.is_wave and incident and incident.status == "resolved":
        return False
    return rollout.status in FAILED


def _cause_and_severity(incident: _TiedIncident | None) -> tuple[str, str]:
    if incident is None:
        return _UNKNOWN_CAUSE, "warning"
    if incident.status == "open":
        return incident.cause, incident.severity
    return incident.cause, "warning"
