from denyline_core.access.flaws import FlawKind
from denyline_core.common import arn
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_row
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.fixes.steps import check


@cause("mapping-has-path", "The row's ARN has a path", Trait.WORTH_SEARCHING_BACK)
def mapping_has_path(case: UnmappedCase) -> Finding | None:
    """The aws-auth row says `role/some/path/NAME`, but a caller's role ARN has no path, so the row never matches.

    For an IAM user the rule is the opposite: the row must include the path.
    """
    # https://docs.aws.amazon.com/eks/latest/userguide/creating-access-entries.html
    row = case.flawed_row(FlawKind.PATH)
    if row is None:
        return None
    wanted = arn.canonical(case.episode.principal)
    how = "with its path" if arn.parse(wanted).kind == "role" else "with the wrong path"
    happened = who_did(case.blame, f"mapped it {how}", otherwise=f"aws-auth maps it {how}")
    because = f"{happened}, which never matches."
    if case.role and case.role.arn.lower() != row.arn.lower() and not (case.before.row or case.episode.success_at):
        advice = f"The row is for {row.arn}, and the caller is {case.role.arn}. It may be for an earlier role."
        return Finding(because, [check(advice)], case.blame, remedies=[restore_row(case, row, is_guess=True)])
    return Finding(because, [], case.blame, remedies=[restore_row(case, row)])
