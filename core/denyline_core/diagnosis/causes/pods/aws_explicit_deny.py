import re

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import check

_POLICY_KIND = re.compile(
    r"""
    (?: explicit\ deny\ in\ an? | because\ no )
    \ (?P<kind> [\w\ -]{1,40}? (?:policy|boundary) )
    """,
    re.VERBOSE,
)


@cause("aws-explicit-deny", "A policy forbids the call", reasons=[Reason.AWS_EXPLICIT_DENY])
def aws_explicit_deny(case: PodCase) -> Finding:
    """An explicit deny, a service control policy or a permissions boundary refuses the call.

    Adding permissions does not help.
    """
    found = _POLICY_KIND.search(case.episode.message)
    kind = found["kind"] if found else "policy"
    article = "An" if kind[0] in "aeiou" else "A"
    return Finding(
        f"{article} {kind} refuses {case.episode.verb or 'the call'}, so more permissions on the role cannot help.",
        [check(f"Find the statement in the {kind}, and ask its owner for an exception.", _look_for(kind, case))],
    )


def _look_for(kind: str, case: PodCase) -> str:
    # The policy simulator knows nothing of these two kinds.
    if kind == "VPC endpoint policy":
        return case.commands.aws("ec2", "describe-vpc-endpoints")
    if kind == "resource-based policy":
        return ""
    role = case.episode.role or placeholder("ROLE_ARN")
    action = case.episode.verb or placeholder("ACTION")
    return shell("aws", "iam", "simulate-principal-policy", "--policy-source-arn", role, "--action-names", action)
