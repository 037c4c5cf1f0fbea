"""A plan is a list of edits with the state before and after them. Each format of a fix is rendered from one."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from denyline_core.access.edits import (
    Associate,
    CreateEntry,
    Dissociate,
    DropEntry,
    DropRows,
    Edit,
    PutRbac,
    PutRow,
    PutSections,
    UpdateEntry,
)
from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import ARN_KEY, Row
from denyline_core.cluster.facts import AccessEntry
from denyline_core.cluster.rbac import RbacObject
from denyline_core.cluster.site import Site
from denyline_core.common import arn
from denyline_core.fixes.section_text import Rewrite, rewrite, written_whole

EntryEdit = CreateEntry | UpdateEntry | DropEntry | Associate | Dissociate
RowEdit = PutRow | DropRows | PutSections


class EntryChange(NamedTuple):
    """`before` is None for a new entry, and `after` for one that goes."""

    before: AccessEntry | None
    after: AccessEntry | None
    # It is deleted and made again, as a stale entry or one of another type must be.
    is_replaced: bool


class RbacChange(NamedTuple):
    before: RbacObject | None
    after: RbacObject


@dataclass(frozen=True)
class FixPlan:
    site: Site
    before: AccessState
    edits: Sequence[Edit]
    after: AccessState

    @cached_property
    def entries(self) -> list[EntryChange]:
        keys = dict.fromkeys(arn.identity(principal_of(edit)) for edit in self.edits if isinstance(edit, EntryEdit))
        created = {arn.identity(edit.entry.principal) for edit in self.edits if isinstance(edit, CreateEntry)}
        before, after = self.before.entries, self.after.entries
        return [EntryChange(before.get(key), after.get(key), key in before and key in created) for key in keys]

    @cached_property
    def rbac(self) -> list[RbacChange]:
        written = {edit.object.target: edit.object for edit in self.edits if isinstance(edit, PutRbac)}
        return [RbacChange(self.before.rbac.objects.get(target), after) for target, after in written.items()]

    @property
    def changes_aws_auth(self) -> bool:
        return any(isinstance(edit, RowEdit) for edit in self.edits)

    @property
    def whole_aws_auth(self) -> AwsAuth | None:
        """As it stands before the edits, if all of it is in view."""
        return None if self.before.aws_auth_is_partial else self.before.aws_auth

    @cached_property
    def added_rows(self) -> list[Row]:
        before = _rows_of(self.before)
        return [row for row in _rows_of(self.after) if row not in before]

    @cached_property
    def dropped_rows(self) -> list[Row]:
        after = _rows_of(self.after)
        return [row for row in _rows_of(self.before) if row not in after]

    @cached_property
    def sections(self) -> dict[str, Rewrite]:
        """The new text of each section of aws-auth that changes. Empty unless all of aws-auth is in view."""
        before, after = self.whole_aws_auth, self.after.aws_auth
        if before is None or after is None:
            return {}
        rewrites = {}
        for section, text in after.data.items():
            if text != before.data.get(section, ""):
                rewrites[section] = written_whole(text)
        for section in ARN_KEY:
            rows = [row for row in after.rows if row.section == section]
            if changed := rewrite(section, after.data.get(section, ""), rows):
                rewrites[section] = written_whole(changed.text) if section in rewrites else changed
        return rewrites

    def knows_arn_of(self, principal: str) -> bool:
        """An entry needs a role's path, and the logs and aws-auth leave that out."""
        key = arn.identity(principal)
        has_path = principal != arn.canonical(principal)
        is_described = key in self.before.entries and bool(self.before.entries[key].type)
        return arn.parse(principal).kind != "role" or has_path or is_described or key in self.before.iam_arns


def principal_of(edit: EntryEdit) -> str:
    return edit.entry.principal if isinstance(edit, CreateEntry) else edit.principal


def _rows_of(state: AccessState) -> dict[Row, None]:
    """An ordered set."""
    return dict.fromkeys(state.aws_auth.rows if state.aws_auth else ())
