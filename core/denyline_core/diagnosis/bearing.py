"""Which part of the history bears on which episodes, so that a change costs only those that it can concern.

One caller can be refused thousands of different things. So each principal's 403s have a bearing of their own, and so
do the errors of pods. Whatever the builder of their case reads from the history must be part of that bearing.
"""

import hashlib
from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.access.permissions import permissions_after
from denyline_core.access.users import KubernetesUser, admit_as_seen
from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import Pod, PodIdentity, Role, ServiceAccount, TrustPolicy
from denyline_core.diagnosis.blame import rbac
from denyline_core.diagnosis.context import Context
from denyline_core.history.node_roles import recorded_node_type

_FACTS_ABOUT_PODS = (Pod, PodIdentity, Role, ServiceAccount, TrustPolicy)


class Bearing(NamedTuple):
    # The moments at which an episode must end, because what follows may have another cause.
    cuts: Sequence[datetime]
    # While this stays the same, so does the cause of each episode.
    digest: str


def on_other_episodes(context: Context) -> Bearing:
    history = context.history
    return Bearing(history.cuts(), _digest(history.fingerprint, context.has_audit_log))


def on_errors_of_pods(context: Context) -> Bearing:
    history = context.history
    changes = history.find("trust-policy", "iam-role")
    facts = [seen.fact for seen in history.observations if isinstance(seen.fact, _FACTS_ABOUT_PODS)]
    issuer = history.settings.issuer if history.settings else ""
    return Bearing(sorted({change.at for change in changes}), _digest(history.site, issuer, changes, facts))


def on_refusals_of(principal: str, users: Sequence[KubernetesUser], context: Context) -> Bearing:
    """`users` are the identities under which the principal's requests were refused."""
    history = context.history
    trail = history.trail(principal)
    changes = [
        *(transition.change for transition in trail.transitions),
        *history.find("access-entry", "access-policy", target=principal),
        *_rbac_writes(principal, users, context),
    ]
    mappings = [trail.start, *(transition.after for transition in trail.transitions)]
    digest = _digest(
        sorted({(change.at, change.id, change.kind, change.target) for change in changes}),
        [(mapping.known, mapping.via, mapping.username, mapping.groups, mapping.entry) for mapping in mappings],
        sorted({_what_it_may_do(principal, user, context) for user in users}),
        recorded_node_type(principal, history),
    )
    return Bearing(sorted({change.at for change in changes}), digest)


def _rbac_writes(principal: str, users: Sequence[KubernetesUser], context: Context) -> list[Change]:
    reasons = context.allowed_by.get(principal, ())
    writes = []
    for user in users:
        writes += rbac.writes_bearing_on(user.username, user.groups, reasons, context.history)
    return writes


def _what_it_may_do(principal: str, user: KubernetesUser, context: Context) -> str:
    state = context.access
    admission = admit_as_seen(principal, user.username, user.groups, state)
    return _digest(permissions_after(admission, state.rbac).allowances)


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode(errors="replace")).hexdigest()
