from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.causes.pods.pod_identity_sdk_too_old import AGENT_ADDRESS
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(
    rf"""
    (?: dial\ tcp\ \[? | ECONNREFUSED\  | ETIMEDOUT\  ) {AGENT_ADDRESS}
    | (?: Connect\ timeout\ on | Could\ not\ connect\ to\ the ) \ endpoint\ URL: \W{{1,4}} http://\[? {AGENT_ADDRESS}
    """,
    samples=('Get "http://169.254.170.23/v1/credentials": dial tcp 169.254.170.23:80: connect: connection refused',),
    markers=("169.254.170.23", "fd00:ec2::23"),
)


@cause("pod-identity-agent-unreachable", "The Pod Identity agent does not answer", signature=_SIGNATURE)
def pod_identity_agent_unreachable(case: PodCase) -> Finding:
    """The pod has a Pod Identity association, but cannot connect to the agent on its node."""
    label = "app.kubernetes.io/name=eks-pod-identity-agent"
    agents = case.commands.kubectl("get", "pods", "-n", "kube-system", "-l", label, "-o", "wide")
    return Finding(
        "It cannot connect to the Pod Identity agent on its node; no permission is missing.",
        [
            check("The eks-pod-identity-agent add-on must be installed, and run on this pod's node.", agents),
            check("A network policy must let the pod reach 169.254.170.23 on port 80."),
        ],
    )
