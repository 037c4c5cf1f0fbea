"""Which rows of aws-auth let somebody in, and why each of the others does not."""

from collections import Counter
from typing import NamedTuple

from denyline_core.access.resolve import resolve
from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.section_yaml import lines_of_rows
from denyline_core.common import arn
from denyline_core.models.migration import Remark
from denyline_core.preflight.latent.rows import why_dead


class LiveRow(NamedTuple):
    # As IAM spells it, where that is in view.
    principal: str
    row: Row
    # Another row names a user of the same name under another path, and only one of the two can exist.
    has_rival: bool


class SortedRows(NamedTuple):
    live: list[LiveRow]
    ignored: list[Remark]


def sort_rows(state: AccessState) -> SortedRows:
    if state.aws_auth is None or state.mode == "API":
        return SortedRows([], [])
    live, ignored = [], []
    lines = {section: iter(lines_of_rows(text)) for section, text in state.aws_auth.data.items()}
    last_copies = {row: position for position, row in enumerate(state.aws_auth.rows)}
    for position, row in enumerate(state.aws_auth.rows):
        line = next(lines[row.section]) if row.is_in_text else 0
        if why := _why_ignored(row, state, has_later_copy=position < last_copies[row]):
            summary = f"Its row at line {line} of {row.section} lets nobody in: {why}."
            ignored.append(Remark(name=row.arn.strip() or "(no ARN)", summary=summary))
        else:
            live.append(row)
    rows_of = Counter(arn.identity(row.arn) for row in live)
    spelling = {arn.identity(name): name for name in state.principals} | dict(state.iam_arns)
    for key in state.stale.intersection(state.entries).difference(state.iam_arns):
        spelling[key] = state.entries[key].principal
    keyed = {arn.identity(row.arn): row for row in live}
    return SortedRows([LiveRow(spelling[key], row, rows_of[key] > 1) for key, row in keyed.items()], ignored)


def _why_ignored(row: Row, state: AccessState, *, has_later_copy: bool) -> str | None:
    if dead := why_dead(row):
        return dead.reason
    if arn.identity(row.arn) in state.deleted:
        return "it no longer exists in IAM"
    caller = state.as_in_iam(row.arn)
    mapping = resolve(caller, state)
    if mapping.entry_in_force:
        return "its access entry overrides it"
    if arn.canonical(caller).lower() != row.arn.lower():
        return f"the caller's ARN is {arn.canonical(caller)}"
    if mapping.row != row or has_later_copy:
        return "another row for the same ARN wins"
    return None
