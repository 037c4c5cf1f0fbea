from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import write

_SIGNATURE = Signature(
    r"""
    ServiceLinkedRoleCreationNotPermitted | permissions?\ to\ create\ (?:the|a)\ service-linked\ role
    """,
    samples=("The provided credentials do not have permission to create the service-linked role for EC2 Fleet.",),
    markers=("LinkedRoleCreation", "service-linked"),
)
_SERVICES = {"Spot Fleet": "spotfleet", "Spot": "spot", "EC2 Fleet": "ec2fleet", "Auto Scaling": "autoscaling"}


@cause("service-linked-role-missing", "A service-linked role is missing", signature=_SIGNATURE)
def service_linked_role_missing(case: PodCase) -> Finding:
    """The account lacks a service-linked role, and the caller may not create it.

    AWS creates such a role when a service is first used.
    """
    name = next((name for name in _SERVICES if name in case.episode.message), "")
    service = f"{_SERVICES[name]}.amazonaws.com" if name else placeholder("SERVICE")
    create = shell("aws", "iam", "create-service-linked-role", "--aws-service-name", service)
    return Finding(
        f"The account has no service-linked role for {name or 'the service'}, and the caller may not create it.",
        [write("As an IAM administrator, create it once. The caller needs no wider permissions.", create)],
    )
