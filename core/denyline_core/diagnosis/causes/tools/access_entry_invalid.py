from denyline_core.access import names
from denyline_core.common.words import listing
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import check, write

_REFUSAL = r"""
    principalArn\ (?:is\ invalid|parameter\ format\ is\ not\ valid)
    | kubernetes\ group\ name\ \S+\ is\ invalid
"""
_SIGNATURE = Signature(
    _REFUSAL,
    samples=(
        "InvalidParameterException: The specified principalArn is invalid: invalid principal.",
        "InvalidParameterException: The kubernetes group name system:ops is invalid, it cannot start with system:",
    ),
    markers=("principalArn ", "kubernetes group name"),
    marked_line=_REFUSAL,
)


@cause("access-entry-invalid", "EKS refuses the access entry as written", signature=_SIGNATURE)
def access_entry_invalid(case: ToolCase) -> Finding:
    """The entry has a principal ARN that IAM does not know in that form, or a group with a reserved prefix."""
    if "group name" in case.episode.message:
        reserved = listing(names.RESERVED_PREFIXES, most=len(names.RESERVED_PREFIXES))
        return Finding(
            f"An access entry cannot have a group with a reserved prefix. Those are {reserved}",
            [write("Drop that group. Give a person an access policy, and a node role an entry of its nodes' type.")],
        )
    look_up = shell("aws", "iam", "get-role", "--role-name", placeholder("ROLE"), "--query", "Role.Arn")
    return Finding(
        "An access entry needs the exact ARN of an IAM role or user that exists, with its path. A session's ARN, "
        "a group, a wildcard and an SSO role without its path are all refused.",
        [
            check("Ask IAM for the exact ARN.", look_up),
            write("Use that ARN. If the role was made seconds ago, just try again."),
        ],
    )
