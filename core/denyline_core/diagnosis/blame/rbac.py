"""The change to a binding or a role that used to allow a request."""

from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

from denyline_core.access.requests import covers
from denyline_core.cluster.bindings import Binding, binding_of, bindings_in, collection_of
from denyline_core.cluster.changes import Change, order_of_effect
from denyline_core.cluster.rbac import rules_in
from denyline_core.common import service_accounts
from denyline_core.diagnosis.blame import Blame
from denyline_core.diagnosis.blame.revocation import find_revocation
from denyline_core.diagnosis.episodes import Episode
from denyline_core.history import ordered_changes
from denyline_core.history.history import History


class LostBinding(NamedTuple):
    binding: Binding
    # On a write of the binding, or of its role.
    blame: Blame


class _Link(NamedTuple):
    """A binding or its role. A request is allowed only while both hold."""

    writes: Sequence[Change]
    allows: Callable[[Change], bool]

    def holds_after(self, write: Change) -> bool:
        return write.action != "delete" and self.allows(write)

    def revocation(self, episode: Episode) -> Blame | None:
        """A write that allowed the request, and had settled before the episode, clears all that came before it."""
        start = bisect_left(self.writes, episode.first_seen, key=lambda write: write.settled) - 1
        while start > 0 and not self.holds_after(self.writes[start]):
            start -= 1
        return find_revocation(episode, self.writes[max(start, 0) :], self.allows)

    def was_broken_before(self, suspect: Change, episode: Episode) -> bool:
        """The suspect then took nothing away. A success since the break shows that some write is not in view."""
        last = ordered_changes.last_before(self.writes, suspect.at)
        if last is None:
            return False
        worked_since = episode.success_at is not None and episode.success_at > last.settled
        return not self.holds_after(last) and not worked_since


def find_lost_binding(episode: Episode, history: History, other_reasons: Sequence[str]) -> LostBinding | None:
    """Where several bindings allowed the request, the last to go is the one that hurt.

    `other_reasons` says why the principal's other requests were allowed.
    """
    lost = []
    for binding in sorted(_allowing_bindings(episode, history, other_reasons)):
        if blame := _end_of(binding, episode, history):
            lost.append(LostBinding(binding, blame))
    return max(lost, key=lambda loss: loss.blame.change.at, default=None)


def writes_bearing_on(username: str, groups: Iterable[str], reasons: Iterable[str], history: History) -> list[Change]:
    """Every write of RBAC that can alter the verdict on a 403 of this caller, oldest first.

    `reasons` says why its requests were allowed.
    """
    targets = targets_bearing_on(username, groups, reasons, history)
    targets |= {collection_of(target) for target in targets}
    return sorted((write for target in sorted(targets) for write in history.rbac.of(target)), key=order_of_effect)


def targets_bearing_on(username: str, groups: Iterable[str], reasons: Iterable[str], history: History) -> set[str]:
    """The bindings that ever named or allowed this caller, and their roles."""
    bindings = _bindings_around(username, groups, reasons, history)
    return {target for binding in bindings for target in (binding.target, binding.role_target)}


def _bindings_around(username: str, groups: Iterable[str], reasons: Iterable[str], history: History) -> set[Binding]:
    allowing = {binding for reason in reasons if (binding := binding_of(reason))}
    return allowing | history.rbac.bindings_of(username, groups)


def _allowing_bindings(episode: Episode, history: History, other_reasons: Sequence[str]) -> set[Binding]:
    proven = binding_of(episode.allowed_by)
    candidates = _bindings_around(episode.username, episode.groups, other_reasons, history)
    allowing = {binding for binding in candidates if _would_allow(binding, proven, episode, history)}
    if proven:
        allowing.add(proven)
    return allowing


def _would_allow(binding: Binding, proven: Binding | None, episode: Episode, history: History) -> bool:
    """It names the caller, reaches the namespace, and its role is known to have permitted the request."""
    if not _names_the_caller(binding, episode) or binding.namespace not in ("", episode.namespace):
        return False
    if proven and proven.role_target == binding.role_target:
        return True
    earlier = ordered_changes.until(history.rbac.reaching(binding.role_target), episode.denied_since)
    return any(write.document and _permits(write.document, episode) for write in reversed(earlier))


def _names_the_caller(binding: Binding, episode: Episode) -> bool:
    match binding.subject_kind:
        case "Group":
            return binding.subject in episode.groups
        case "User":
            return binding.subject == episode.username
        case "ServiceAccount":
            name, _, namespace = binding.subject.partition("/")
            return service_accounts.username(namespace, name) == episode.username
    return False


def _end_of(binding: Binding, episode: Episode, history: History) -> Blame | None:
    """The first of the two ways in which a binding stops allowing a request."""
    writes = history.rbac.reaching
    subjects = _Link(writes(binding.target), lambda write: _binds(write.document, binding))
    rules = _Link(writes(binding.role_target), lambda write: _permits(write.document, episode))
    blames = []
    for link, other in ((subjects, rules), (rules, subjects)):
        blame = link.revocation(episode)
        if blame and not other.was_broken_before(blame.change, episode):
            blames.append(blame)
    return min(blames, key=lambda blame: blame.change.at, default=None)


def _binds(body: dict[str, Any] | None, binding: Binding) -> bool:
    if body is None:
        return True  # With no body in the log, nothing shows that the write took anything away.
    for written in bindings_in(binding.target, body):
        same_subject = (written.subject_kind, written.subject) == (binding.subject_kind, binding.subject)
        if same_subject and written.role in ("", binding.role):
            return True
    return False


def _permits(body: dict[str, Any] | None, episode: Episode) -> bool:
    if body is None:
        return True
    return any(covers(rule, episode.request) for rule in rules_in(body.get("rules")))
