"""Assembling incidents from their stored episodes, with all else that the store knows about them."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from denyline_core.access.rbac import Rbac
from denyline_core.common.times import END, Span
from denyline_core.diagnosis.causes import ROUTINE
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Family
from denyline_core.diagnosis.incident_key import IncidentKey
from denyline_core.incidents import assembling
from denyline_core.incidents.assembling import Assembled
from denyline_core.incidents.sample import Sample
from denyline_queries.assembly.evidence import with_evidence
from denyline_queries.assembly.recoveries import find_recoveries
from denyline_queries.db.session import Session
from denyline_queries.tables import clusters, rollouts

_MAX_ROLLOUTS_CONSIDERED = 5000


def assemble(
    db: Session, context: Context, samples: Mapping[str, Sample], keys: Mapping[str, IncidentKey], now: datetime
) -> Iterator[Assembled]:
    """Both mappings are by the incident's id."""
    cluster = clusters.only(db, context.history.site.alias)
    episodes_of_each = {incident_id: sample.episodes for incident_id, sample in samples.items()}
    context = with_evidence(db, context, [episode for own in episodes_of_each.values() for episode in own])
    starts = [(keys[incident_id], own[0].first_seen) for incident_id, own in episodes_of_each.items()]
    context = _with_rollouts(db, context, starts)
    # RBAC is loaded for the 403s. What another incident says must not depend on being assembled beside one.
    without_rbac = replace(context, rbac=Rbac())
    recoveries = find_recoveries(db, cluster, episodes_of_each)
    for incident_id, sample in samples.items():
        is_of_403s = any(episode.family == Family.FORBIDDEN for episode in sample.episodes)
        own_context = context if is_of_403s else without_rbac
        yield assembling.assemble(incident_id, sample, own_context, recoveries[incident_id], now)


def _with_rollouts(db: Session, context: Context, starts: Sequence[tuple[IncidentKey, datetime]]) -> Context:
    """Add the rollouts that the incidents with these keys and first denials may have hurt."""
    times = [first_seen for key, first_seen in starts if key.cause not in ROUTINE]
    if not times:
        return context
    # A rollout may fail between a trigger and the first denial.
    triggers = {key.trigger for key, _ in starts if key.trigger}
    times += [change.at for change in context.history.changes if change.id in triggers]

    cluster = context.history.site.alias
    newest_first = rollouts.within(db, [cluster], Span(min(times), END), _MAX_ROLLOUTS_CONSIDERED)
    return replace(context, rollouts=[found.rollout for found in reversed(newest_first)])
