"""The change to a binding, role or access policy that used to allow a request."""

import re
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from denyline_core.blame import Blame
from denyline_core.changes import Change
from denyline_core.documents import each, get, text, texts
from denyline_core.episodes import Episode
from denyline_core.history import History
from denyline_core.times import SECOND

_RBAC = re.compile(r'RBAC: allowed by (\w+) "([^"]+)" of (\w+) "([^"]+)" to (\w+) "([^"]+)"')
_ACCESS_POLICY = re.compile(r'EKS Access Policy: allowed by \w+ ".*\+(arn:[^"+]+/\w+)')


class Binding(NamedTuple):
    """What an allowed request's `authorization.k8s.io/reason` says."""

    kind: str
    name: str
    namespace: str
    role_kind: str
    role: str
    subject_kind: str
    subject: str

    @property
    def targets(self) -> tuple[str, str]:
        role = target(self.role_kind, self.namespace if self.role_kind == "Role" else "", self.role)
        return target(self.kind, self.namespace, self.name), role


def target(kind: str, namespace: str, name: str) -> str:
    """How a change names a Kubernetes object. An empty name stands for a whole collection."""
    return f"{kind.lower()} {namespace + '/' if namespace else ''}{name or '*'}"


def binding_of(allowed_by: str) -> Binding | None:
    if not (found := _RBAC.search(allowed_by)):
        return None
    name, _, namespace = found[2].partition("/")
    return Binding(found[1], name, namespace, found[3], found[4], found[5], found[6])


def access_policy_of(allowed_by: str) -> str:
    found = _ACCESS_POLICY.search(allowed_by)
    return found[1] if found else ""


def judge(episode: Episode, history: History) -> Blame | None:
    blames = []
    if binding := binding_of(episode.allowed_by):
        bound, role = binding.targets
        blames = [
            _revoked(episode, _writes(history, bound), lambda change: _binds(change.document, binding)),
            _revoked(episode, _writes(history, role), lambda change: _permits(change.document, episode)),
        ]
    elif policy := access_policy_of(episode.allowed_by):
        calls = history.find("access-policy", "access-entry", target=episode.principal)
        relevant = [c for c in calls if (c.policy.arn == policy if c.policy else c.action == "delete")]
        blames = [_revoked(episode, relevant, lambda change: _in_scope(change, episode))]
    return min(filter(None, blames), key=lambda blame: blame.change.at, default=None)


def _writes(history: History, name: str) -> list[Change]:
    collection = re.sub(r"[^ /]+$", "*", name)
    return [change for change in history.find("rbac") if change.target in (name, collection)]


def _revoked(episode: Episode, writes: Iterable[Change], allows: Callable[[Change], bool]) -> Blame | None:
    """The write that began the stretch, in force at this episode, in which the object no longer allows it."""
    guilty = previous = None
    for change in writes:
        allowed = change.action != "delete" and allows(change)
        if change.at > episode.first_seen or (allowed and guilty and episode.last_seen <= change.settled):
            if guilty and allowed:
                return Blame(guilty, repair=change, previous=previous)
        elif allowed:
            guilty, previous = None, change
        elif guilty is None and episode.success_at and episode.success_at <= change.settled:
            repaired_since = previous is not None and previous.at > episode.denied_since
            guilty = change if change.at <= episode.denied_since + SECOND or repaired_since else None
    return Blame(guilty, previous=previous) if guilty else None


def _binds(document: dict[str, Any] | None, binding: Binding) -> bool:
    if document is None:
        return True  # With no body in the log, nothing shows that the write took anything away.
    subjects = {
        (text(subject, "kind"), name)
        for subject in each(document.get("subjects"))
        for name in (
            text(subject, "name"),
            f"{text(subject, 'name')}/{text(subject, 'namespace') or binding.namespace}",
        )
    }
    return (binding.subject_kind, binding.subject) in subjects and text(document, "roleRef", "name") in (
        "",
        binding.role,
    )


def _permits(document: dict[str, Any] | None, episode: Episode) -> bool:
    if document is None or episode.resource.startswith("/"):
        return True
    any_parent = "*/" + episode.resource.partition("/")[2]
    return any(
        {"*", episode.verb} & set(texts(rule, "verbs"))
        and {"*", episode.resource, any_parent} & set(texts(rule, "resources"))
        and {"*", episode.api_group} & set(texts(rule, "apiGroups"))
        and (not get(rule, "resourceNames") or episode.name in texts(rule, "resourceNames"))
        for rule in each(document.get("rules"))
    )


def _in_scope(change: Change, episode: Episode) -> bool:
    scopes = change.policy.namespaces if change.policy else ()
    wildcards = tuple(scope[:-1] for scope in scopes if scope.endswith("*"))
    return not scopes or episode.namespace in scopes or episode.namespace.startswith(wildcards)
