from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(
    r"""
    Request\ ARN\ is\ invalid | at\ \W{1,2}roleArn\W{1,2}\ failed\ to\ satisfy
    | Invalid\ length\ for\ parameter\ RoleArn | minimum\ field\ size\ of\ 20,\ AssumeRole\w*Input\.RoleArn
    """,
    samples=("ValidationError: Request ARN is invalid", "Invalid length for parameter RoleArn, value: 3"),
    markers=("Request ARN", "roleArn", "RoleArn"),
    marked_line=r"Request\ ARN\ is | roleArn\W{1,2}\ failed | parameter\ RoleArn | Input\.RoleArn",
)


@cause("role-arn-invalid", "The role's ARN is malformed", signature=_SIGNATURE)
def role_arn_invalid(case: PodCase) -> Finding:
    """The value given as the role to assume is not a valid IAM role ARN. The trust policy was never evaluated."""
    form = "It must read arn:aws:iam::ACCOUNT:role/NAME, with no quotes, spaces or unfilled variables."
    where = "For a pod, correct the eks.amazonaws.com/role-arn annotation of its service account, and re-create it."
    steps = [check(form), check(where)]
    if not case.is_of_pod:
        steps.append(check("For a tool or a CI job, correct AWS_ROLE_ARN, or the role in its profile or settings."))
    return Finding("The role that it is told to assume is not a valid ARN. No policy is at fault.", steps)
