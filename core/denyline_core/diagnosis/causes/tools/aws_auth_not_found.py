from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.authentication.nameless import SHOW_KUBECONFIG
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.rows import get_aws_auth
from denyline_core.fixes.steps import check

_MISSING = r"[Cc]onfig[Mm]aps?\ \W{0,3} aws-auth \W{0,3}\ (?:does\ not\ exist|not\ found)"
_SIGNATURE = Signature(
    _MISSING,
    samples=('Error: The configmap "aws-auth" does not exist', 'Error: configmaps "aws-auth" not found'),
    markers=("aws-auth",),
)


@cause("aws-auth-not-found", "A tool did not find aws-auth", signature=_SIGNATURE)
def aws_auth_not_found(case: ToolCase) -> Finding:
    """A tool tried to read or patch aws-auth, and the ConfigMap does not exist where the tool looked."""
    commands = case.commands
    mode = commands.describe_cluster("cluster.accessConfig.authenticationMode")
    return Finding(
        "There is no aws-auth where the tool looked. EKS makes it only for a managed node group or a Fargate profile, "
        "and not in API mode. The text does not say whether it ever existed.",
        [
            check("See that the tool calls this cluster.", SHOW_KUBECONFIG),
            check("Look for it in kube-system.", get_aws_auth(commands)),
            check("See the mode. In API mode aws-auth is ignored, so use access entries.", mode),
            check("If nodes have joined through it before, find who deleted it.", commands.explain()),
            check("If it never existed, have the tool create it and not patch it, or use access entries."),
        ],
        confidence="likely",
    )
