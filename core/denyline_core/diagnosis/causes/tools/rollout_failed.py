from denyline_core.cluster.facts import Problem
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.rollouts.rollout_failed import rollout_failed as with_record
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.failure_codes import checks_for_code
from denyline_core.fixes.rows import get_aws_auth
from denyline_core.fixes.steps import check

_MEANINGS = {
    "NodeCreationFailure": "New instances did not join, or did not become ready. The code does not say why: "
    "an unmapped node role, the network, user data and the CNI all give it.",
    "PodEvictionFailure": "Pods could not be evicted from an old node, most often because of a disruption budget. "
    "That is not a matter of access.",
    "AsgInstanceLaunchFailures": "Auto Scaling could not launch the instances. Its activities say why.",
    "Ec2SubnetInvalidConfiguration": "A subnet does not suit the node group. That is not a matter of access.",
    "InsufficientFreeAddresses": "A subnet has too few free addresses. That is not a matter of access.",
}
# The console and CloudFormation may give the message without its code.
_NOT_JOINED = "failed to join the kubernetes cluster"
_SIGNATURE = Signature(
    "|".join([*_MEANINGS, _NOT_JOINED.replace(" ", r"\ ")]),
    samples=(
        "NodeCreationFailure: Instances failed to join the kubernetes cluster",
        "PodEvictionFailure: Reached max retries while trying to evict pods from nodes in node group web",
    ),
    markers=(*_MEANINGS, _NOT_JOINED),
)


@cause(with_record.id, with_record.title, *with_record.traits, signature=_SIGNATURE)
def rollout_failed(case: ToolCase) -> Finding:
    """A tool printed the error code of a failed node group, and denyline does not have EKS's own record of it."""
    commands = case.commands
    code = next((code for code in _MEANINGS if code in case.episode.message), "NodeCreationFailure")
    steps = checks_for_code(Problem(code), commands)
    if code == "NodeCreationFailure":
        steps += [
            check("Without those logs, see whether the node role has an entry.", commands.eks("list-access-entries")),
            check("If it has none, see whether aws-auth has a row for it.", get_aws_auth(commands)),
            check("On a new instance, read the kubelet's log.", "journalctl -u kubelet"),
        ]
    return Finding(f"EKS says {code}. {_MEANINGS[code]}", steps, confidence="unknown")
