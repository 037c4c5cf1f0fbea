from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.causes.unmapped.aws_auth_invalid import EKS_REPORT, describe_fault
from denyline_core.diagnosis.causes.unmapped.aws_auth_invalid import aws_auth_invalid as with_denials
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.diagnosis.signature import Signature

_SIGNATURE = Signature(r"aws-auth\ ConfigMap\ in\ your\ cluster\ is\ invalid", markers=("aws-auth",))


# It shares its id with the cause that explains denials, so that both make one incident.
@cause(
    with_denials.id,
    with_denials.title,
    *with_denials.traits,
    reasons=[Reason.AWS_AUTH_BLOCKS_NODEGROUP],
    signature=_SIGNATURE,
)
def aws_auth_invalid(case: ToolCase) -> Finding:
    """EKS reports that aws-auth is invalid, or a stored version does not parse.

    This is reported even if nobody has been denied.
    """
    return describe_fault(case.commands, case.aws_auth, case.broken_by, EKS_REPORT)
