"""Latent faults of aws-auth: broken sections, rows that can never match, and duplicates."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from denyline_core.access.resolve import Via, resolve
from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.common import arn
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.rows import edit_aws_auth
from denyline_core.preflight.latent.finding import LatentCause, LatentFinding

_CALLER_KINDS = ("role", "user", "root", "federated-user")


@dataclass(frozen=True)
class DeadRow:
    """Why no caller can ever match a row of aws-auth."""

    cause: LatentCause
    reason: str


def why_dead(row: Row) -> DeadRow | None:
    """The authenticator compares a row with the caller's canonical ARN as whole texts, ignoring only case."""
    if not row.in_right_section:
        return DeadRow(LatentCause.MAPPING_WRONG_SECTION, f"{row.key} is ignored in that section")
    if not _is_exactly_one_caller(row.arn):
        return DeadRow(LatentCause.MAPPING_WRONG_ARN, "it is not exactly the ARN of one role or user")
    if _is_role_with_path(row.arn):
        return DeadRow(LatentCause.MAPPING_HAS_PATH, "a role's path must be left out")
    return None


def _is_exactly_one_caller(written: str) -> bool:
    """Nothing is trimmed, and there are no wildcards."""
    if written != written.strip() or "*" in written:
        return False
    return arn.parse(written).kind in _CALLER_KINDS


def _is_role_with_path(written: str) -> bool:
    parts = arn.parse(written)
    return parts.kind == "role" and parts.resource.count("/") > 1


def broken_sections(aws_auth: AwsAuth, commands: ClusterCommands) -> Iterator[LatentFinding]:
    for fault in aws_auth.broken:
        yield LatentFinding(
            LatentCause.AWS_AUTH_INVALID,
            None,
            f"aws-auth is invalid, so all of {fault.section} is ignored: {fault}.",
            edit_aws_auth(commands, f"Correct {fault}. Lines count from the start of the section."),
            blocking=True,
        )


def dead_rows(aws_auth: AwsAuth, state: AccessState, commands: ClusterCommands) -> Iterator[LatentFinding]:
    for row in aws_auth.rows:
        if dead := why_dead(row) or _wrong_user_path(row, state):
            yield LatentFinding(
                dead.cause,
                arn.canonical(row.arn) or None,
                f"The {row.section} row of {row.arn or '(no ARN)'} can never match: {dead.reason}.",
                edit_aws_auth(commands, f"Correct or remove the row of {row.arn}."),
                blocking=_has_no_other_way_in(row.arn.strip(), state),
            )


def _wrong_user_path(row: Row, state: AccessState) -> DeadRow | None:
    """Unlike a role, a user calls with its path."""
    in_iam = state.iam_arns.get(arn.identity(row.arn), row.arn)
    if arn.parse(row.arn).kind != "user" or in_iam.lower() == row.arn.lower():
        return None
    return DeadRow(LatentCause.MAPPING_WRONG_ARN, f"a user's path must be as in IAM, which has {in_iam}")


def _has_no_other_way_in(principal: str, state: AccessState) -> bool:
    """Of the principal that a dead row was meant for. One that is gone is refused nothing."""
    if not principal or arn.identity(principal) in state.deleted:
        return False
    return resolve(state.as_in_iam(principal), state).via not in (Via.ACCESS_ENTRY, Via.AWS_AUTH)


def duplicate_rows(aws_auth: AwsAuth, commands: ClusterCommands) -> Iterator[LatentFinding]:
    live_arns = [row.arn.lower() for row in aws_auth.rows if not why_dead(row)]
    for live_arn, copies in Counter(live_arns).items():
        if copies == 1:
            continue
        winner = aws_auth.effective[live_arn]
        yield LatentFinding(
            LatentCause.DUPLICATE_ROWS,
            winner.arn,
            f"{arn.short(winner.arn)} has {copies} rows in aws-auth. Only one counts: {winner}.",
            edit_aws_auth(commands, f"Keep one row for {winner.arn}. For a node role, keep the one with system:nodes."),
        )


def has_every_row(state: AccessState) -> bool:
    """Of those that count, which in the API mode is none."""
    return state.mode == "API" or (state.aws_auth is not None and not state.aws_auth_is_partial)
