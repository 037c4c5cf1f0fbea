from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.rows import get_aws_auth
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(r"configmaps?\ \W{0,3} aws-auth \W{0,3}\ already\ exists", markers=("aws-auth",))


@cause("aws-auth-already-exists", "aws-auth already exists", Trait.WORTH_SEARCHING_BACK, signature=_SIGNATURE)
def aws_auth_already_exists(case: ToolCase) -> Finding:
    """A tool tried to create aws-auth, which EKS had already created for a node group.

    Do not delete the existing ConfigMap to get past the error.
    """
    return Finding(
        "EKS had already made aws-auth for a node group, so creating it fails and nothing was changed.",
        [
            check("Do not remove it: that locks out every node. See what it holds.", get_aws_auth(case.commands)),
            check(
                "Manage its rows with kubernetes_config_map_v1_data, keeping those that are there; or import it into "
                "Terraform as kube-system/aws-auth; or use access entries instead."
            ),
        ],
    )
