from denyline_core.access.flaws import FlawKind
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_row
from denyline_core.diagnosis.finding import Finding, who_did


@cause("mapping-wrong-section", "The row is in the wrong section", Trait.WORTH_SEARCHING_BACK)
def mapping_wrong_section(case: UnmappedCase) -> Finding | None:
    """A `rolearn` row is under `mapUsers`, or a `userarn` row is under `mapRoles`. Such a row is ignored."""
    row = case.flawed_row(FlawKind.WRONG_SECTION)
    if row is None:
        return None
    place = f"its {row.key} under {row.section}"
    happened = who_did(case.blame, f"put {place}", otherwise=f"aws-auth has {place}")
    return Finding(f"{happened}, where it is ignored.", [], case.blame, remedies=[restore_row(case, row)])
