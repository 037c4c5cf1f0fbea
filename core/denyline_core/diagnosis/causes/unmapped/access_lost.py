from denyline_core.common.times import stamp
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes.iam import get_role
from denyline_core.fixes.rows import get_aws_auth
from denyline_core.fixes.steps import check


@cause("access-lost", "Access lost, no change in view", Trait.SHOWS_REFUSED_WRITES, Trait.WORTH_SEARCHING_BACK)
def access_lost(case: UnmappedCase) -> Finding | None:
    """The principal was let in earlier and is refused now, and no stored change explains why.

    The fix names the data source that is missing, and the checks that would find the cause.
    """
    episode, commands = case.episode, case.commands
    if episode.success_at is None:
        return None
    missing = "CloudTrail and the access entries" if case.has_audit_log else "the audit log"
    return Finding(
        f"It was last let in at {stamp(episode.success_at)}; no change in view explains that, so look to {missing}.",
        [
            check(f"Does aws-auth still have a row for {episode.principal}?", get_aws_auth(commands)),
            check("Does it still have an access entry?", commands.eks("list-access-entries")),
            check("Was the role re-created after its entry?", get_role(episode.principal, "Role.CreateDate")),
            check("Search further back, with every source.", f"{commands.explain()} --since 30d"),
        ],
        confidence="unknown",
    )
