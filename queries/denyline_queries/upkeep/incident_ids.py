"""Giving each run of episodes the id of its incident, so that ids survive late evidence."""

import hashlib
from collections.abc import Mapping, Sequence

from denyline_core.incidents.grouping import Run
from denyline_queries.db.session import Session
from denyline_queries.tables import incidents
from denyline_queries.tables.incidents import IncidentName


def assign_ids(db: Session, cluster: str, runs: Sequence[Run], stored: Mapping[str, IncidentName]) -> dict[str, Run]:
    """The runs by id, in their order. Each inherits the oldest id that it overlaps and no earlier run took.

    Where an incident splits, its id stays with a part that has the same key.
    """
    unclaimed = set(stored)
    kept = {old for run in runs for old in _ids_with_its_key(run, stored)}
    ids = []
    for run in runs:
        kept_by_others = (run.former_ids & kept) - _ids_with_its_key(run, stored)
        if candidates := (unclaimed & run.former_ids) - kept_by_others:
            oldest = min(candidates, key=lambda candidate: stored[candidate].serial)
            unclaimed.remove(oldest)
            ids.append(oldest)
        else:
            ids.append(_new_id(cluster, run))

    # A retired incident keeps its id, and its key can come back. The new incident then hashes that id once more.
    inherited = stored.keys() - unclaimed
    while taken := incidents.ids_in_use(db, among=set(ids) - inherited):
        ids = [_hash(incident_id) if incident_id in taken else incident_id for incident_id in ids]
    return dict(zip(ids, runs, strict=True))


def _ids_with_its_key(run: Run, stored: Mapping[str, IncidentName]) -> set[str]:
    return {old for old in run.former_ids if old in stored and stored[old].key == run.key.text}


def _new_id(cluster: str, run: Run) -> str:
    """The same evidence gives the same id in any store, so what is hashed must never change."""
    return _hash(f"{cluster} {run.key.text} {run.first_seen}")


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]
