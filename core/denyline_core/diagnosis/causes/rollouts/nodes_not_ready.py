from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.rollouts.case import RolloutCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.steps import check


@cause("nodes-not-ready", "New nodes were let in but did not become ready", reasons=[Reason.NOT_READY])
def nodes_not_ready(case: RolloutCase) -> Finding:
    """A rollout failed with `NodeCreationFailure`, but its instances were let in and never refused.

    This is not an access fault.
    """
    cni_pods = case.commands.kubectl("get", "pods", "-n", "kube-system", "-l", "k8s-app=aws-node")
    return Finding(
        "They were let in and never refused, so access is not the fault: look at the CNI and the nodes' conditions.",
        [
            check("Check the CNI add-on's pods.", cni_pods),
            check("Read the conditions of a node that is not ready.", case.commands.kubectl("describe", "nodes")),
        ],
        case.blame,
    )
