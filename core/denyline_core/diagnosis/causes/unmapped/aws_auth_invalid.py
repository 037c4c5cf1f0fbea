from dataclasses import replace

from denyline_core.access.flaws import FlawKind
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.diagnosis.blame import Blame
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_sections
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.rows import edit_aws_auth
from denyline_core.fixes.steps import follow_up

EKS_REPORT = "EKS reports that aws-auth is invalid"


@cause(
    "aws-auth-invalid",
    "aws-auth does not parse",
    Trait.CLUSTER_WIDE,
    Trait.BLOCKS_NODEGROUPS,
    Trait.WORTH_SEARCHING_BACK,
)
def aws_auth_invalid(case: UnmappedCase) -> Finding | None:
    """A section of aws-auth is not valid YAML, so every row in that section is ignored.

    An unquoted `username: {{SessionName}}` causes this, but a repeated user name does not. The trigger is the first
    write that broke the section. The fix names the faulty line and restores the section.
    """
    if not _explains_the_denial(case):
        return None
    reported = case.load_fault.message if case.load_fault else EKS_REPORT
    finding = describe_fault(case.commands, case.aws_auth, case.blame, reported)
    if not (case.blame and case.before.row and case.last_good and case.aws_auth and case.aws_auth.broken):
        return finding
    again = f"Make the change again that the write was meant to make, and correct {case.aws_auth.broken[0]}."
    return replace(finding, fix=[follow_up(again)], remedies=[restore_sections(case, case.last_good)])


def describe_fault(commands: ClusterCommands, aws_auth: AwsAuth | None, blame: Blame | None, reported: str) -> Finding:
    """`reported` is all that there is to say where the faulty text is not in view."""
    if aws_auth is None or not aws_auth.faults:
        advice = "Look for bad indentation, and for a value that starts with an unquoted {{SessionName}}."
        return Finding(f"{reported}; its text is not in view.", edit_aws_auth(commands, advice), confidence="likely")
    fault = (aws_auth.broken or aws_auth.faults)[0]
    happened = who_did(blame, "broke aws-auth", otherwise="aws-auth is invalid")
    effect = f", so all of {fault.section} is ignored" if fault.empties_section else ""
    steps = edit_aws_auth(commands, f"Correct {fault}. Lines count from the start of the section.")
    return Finding(f"{happened}{effect}: {fault}.", steps, blame)


def _explains_the_denial(case: UnmappedCase) -> bool:
    if case.blame is None:
        return case.authenticator_reported(Reason.AWS_AUTH_INVALID) or case.during.has_flaw(FlawKind.INVALID)
    if case.blame_on("aws-auth") is None or not case.during.broken:
        return False
    return _broke_its_section(case.blame, case.before.row)


def _broke_its_section(blame: Blame, former_row: Row | None) -> bool:
    if blame.after is None:
        return False
    broken_sections = {fault.section for fault in blame.after.broken}
    if former_row is None:
        return bool(broken_sections)
    return former_row.section in broken_sections
