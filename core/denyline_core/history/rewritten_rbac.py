"""The roles and bindings that were written from some moment on, as they stood before it."""

from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from denyline_core.access.rbac import Rbac
from denyline_core.cluster.changes import Change
from denyline_core.cluster.rbac import RbacObject, RbacRole
from denyline_core.history.rbac_replay import after_write
from denyline_core.history.rbac_writes import RbacWrites


class Rewritten(NamedTuple):
    # None if it did not exist. Its rules or subjects are None if the log does not hold them.
    before: RbacObject | None
    is_deleted: bool

    @property
    def is_known(self) -> bool:
        if self.before is None:
            return False
        return (self.before.rules if isinstance(self.before, RbacRole) else self.before.subjects) is not None


def rewritten_since(moment: datetime, targets: Iterable[str], writes: RbacWrites) -> dict[str, Rewritten]:
    """Of these objects, by target."""
    rewritten = {}
    for target in sorted(targets):
        if since := writes.since(target, moment):
            is_deleted = any(write.action == "delete" for write in since)
            rewritten[target] = Rewritten(_before(since[0], writes.last_before(target, moment)), is_deleted)
    return rewritten


def _before(first_since: Change, last_before: Change | None) -> RbacObject | None:
    if first_since.action == "create":
        return None
    without_a_body = Change(first_since.at, "rbac", "update", first_since.target)
    return after_write(Rbac(), last_before or without_a_body).objects.get(first_since.target)
