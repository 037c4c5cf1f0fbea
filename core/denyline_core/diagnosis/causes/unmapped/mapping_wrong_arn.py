from denyline_core.access.flaws import FlawKind
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_row
from denyline_core.diagnosis.finding import Finding, who_did


@cause("mapping-wrong-arn", "The row holds the wrong kind of ARN", Trait.WORTH_SEARCHING_BACK)
def mapping_wrong_arn(case: UnmappedCase) -> Finding | None:
    """The aws-auth row has an `assumed-role`, `instance-profile` or Fargate profile ARN, or stray white space.

    Only the ARN of the IAM role itself matches.
    """
    flaw = case.flaw(FlawKind.WRONG_ARN)
    if flaw is None or flaw.row is None:
        return None
    row = flaw.row
    if flaw.guessed and _stood_beside_its_working_row(row, case):
        return None
    # Quotes make stray white space visible.
    written = row.arn if row.arn == row.arn.strip() else repr(row.arn)
    happened = who_did(case.blame, f"mapped {written}", otherwise=f"aws-auth maps {written}")
    return Finding(
        f"{happened}, but only the role's own ARN matches.",
        [],
        case.blame,
        "likely" if flaw.guessed else "confirmed",
        remedies=[restore_row(case, row, is_guess=flaw.guessed)],
    )


def _stood_beside_its_working_row(row: Row, case: UnmappedCase) -> bool:
    """Then a row for a profile was meant for someone else."""
    if case.before.row is None or case.last_good is None:
        return False
    return row in case.last_good.rows
