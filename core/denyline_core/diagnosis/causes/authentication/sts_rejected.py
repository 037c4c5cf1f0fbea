from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.authentication.case import AuthenticationCase
from denyline_core.diagnosis.causes.authentication.nameless import SHOW_KUBECONFIG, find_the_caller
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import CALLER_IDENTITY
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(
    r"""
    error\ from\ AWS
    # The token names an STS host that the authenticator will not call.
    | unexpected\ hostname | does\ not\ support\ hostname | global\ endpoint\ unsupported
    | invalid\ region\ identifier | could\ not\ parse\ region | invalid\ host\ format
    """
)


@cause("sts-rejected", "STS refused the token", signature=_SIGNATURE)
def sts_rejected(case: AuthenticationCase) -> Finding:
    """STS refused the token without a reason, or the cluster did not accept the STS host name in the token.

    Old authenticator builds log no reason. The incident lists the possible causes.
    """
    return Finding(
        "The token was refused without a reason: expired credentials, a wrong cluster name, a wrong secret key "
        "and an STS host that the cluster does not accept all fit.",
        [
            find_the_caller(case.episode),
            check("Rule out the caller's credentials.", CALLER_IDENTITY),
            check("Rule out the cluster name and region in its kubeconfig.", SHOW_KUBECONFIG),
        ],
        confidence="unknown",
    )
