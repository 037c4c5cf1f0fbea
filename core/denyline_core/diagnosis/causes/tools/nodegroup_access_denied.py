from denyline_core.common import arn
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.tools import node_mapping
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.shell import placeholder
from denyline_core.fixes.steps import check

HEALTH_ISSUE = Signature(
    r"worker\ nodes\ do\ not\ have\ access\ to",
    samples=("AccessDenied: Your worker nodes do not have access to the cluster.",),
    markers=("worker nodes do not",),
)


@cause("nodegroup-access-denied", "EKS says that a node role is not mapped", signature=HEALTH_ISSUE)
def nodegroup_access_denied(case: ToolCase) -> Finding:
    """A node group's health issue says that its nodes have no access, and no other data gives the reason."""
    episode, commands = case.episode, case.commands
    role = arn.short(episode.role)
    steps = [
        *node_mapping.check_and_mend(commands),
        check("Find the change that did it, if the control plane's logs are on.", commands.explain()),
    ]
    if role:
        return Finding(f"EKS says that {role}, of the node group {episode.name}, is not mapped as a node role.", steps)
    group = ("--nodegroup-name", placeholder("NODEGROUP"), "--query", "nodegroup.nodeRole")
    return Finding(
        "EKS says that the role of a node group is missing from aws-auth and the access entries, or is wrong there.",
        [check("Find the group's role.", commands.eks("describe-nodegroup", *group)), *steps],
    )
