from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_entry, restore_row
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes.iam import get_role
from denyline_core.fixes.remedy import Remedy
from denyline_core.fixes.steps import Step, check, follow_up


@cause("not-mapped", "Not mapped", Trait.SHOWS_REFUSED_WRITES, Trait.WORTH_SEARCHING_BACK)
def not_mapped(case: UnmappedCase) -> Finding:
    """The caller is a valid IAM identity, but the stored data shows no mapping for it and no earlier grant.

    Check who it is before you map it. If a write to aws-auth failed just before, such as with a 409 in Terraform, the
    incident shows that write.
    """
    remedy = restore_entry(case) if case.commands.has_entries else restore_row(case)
    steps = [_check_who_it_is(case.episode), _what_it_gets(case, remedy)]
    if case.during.via:
        because = "The mapping in view should match, yet the logs show no earlier sign-in."
        return Finding(because, [_check_who_it_is(case.episode)], confidence="likely")
    because = "Nothing in view maps it, and the logs show no earlier sign-in."
    return Finding(because, steps, confidence="confirmed" if case.during.known else "likely", remedies=[remedy])


def _check_who_it_is(episode: Episode) -> Step:
    summary = f"First check that {episode.principal} is meant to have access."
    if episode.sessions:
        summary += f" Its sessions were {listing(episode.sessions)}."
    if arn.parse(episode.principal).kind != "role":
        return check(summary)
    return check(summary, get_role(episode.principal, "Role.[Arn,CreateDate,AssumeRolePolicyDocument]"))


def _what_it_gets(case: UnmappedCase, remedy: Remedy) -> Step:
    if not remedy.is_node:
        return follow_up(f"This only lets {case.who} in. Then give it the least that it needs.")
    is_hybrid = remedy.entitled_to is not None and remedy.entitled_to.node_type == "HYBRID_LINUX"
    if is_hybrid and case.commands.mode == "CONFIG_MAP":
        return check("It is taken for a hybrid node. EKS supports those only once the mode is API_AND_CONFIG_MAP.")
    if case.node_type:
        return check("EKS names it as the role of this cluster's nodes.")
    return check("It is taken for a node, by the names of its sessions. Do not map a bastion or a build agent so.")
