import re

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.callers import NODE_PULLS, is_image_pull
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import Step, check, verify, write

_REFUSAL = r"""(?:
    \b 40[13] :? \ (?:Unauthorized|Forbidden|Not\ Authorized) | status\ code :? \ 40[13] \b
    | no\ basic\ auth\ credentials | authorization\ token\ has\ expired | pull\ access\ denied
    | (?i: denied | unauthorized ) :\ (?: Not\ Authorized | authentication\ required )
)"""
_PUBLIC = "public.ecr.aws"
_REGISTRY = r"(?: dkr[.-]ecr[.-] | public\.ecr\.aws )"
_IMAGE = "111122223333.dkr.ecr.eu-west-1.amazonaws.com/shop/web"
_SIGNATURE = Signature(
    rf"""
    {_REGISTRY} .{{0,600}}? {_REFUSAL}
    | {_REFUSAL} .{{0,200}}? {_REGISTRY}
    # Any other caller that is told the action simply lacks a permission.
    | {NODE_PULLS} .{{0,900}}? not\ authorized\ to\ perform:\ ecr:
    """,
    samples=(
        f'Failed to pull image "{_IMAGE}:1": pulling from host failed with status code [manifests 1]: 403 Forbidden',
        f'Failed to pull image "{_IMAGE}:1": pull access denied: authorization failed: no basic auth credentials',
        f'Failed to pull image "{_IMAGE}:1": denied: User: arn:aws:sts::111122223333:assumed-role/nodes/i-0123abcd'
        " is not authorized to perform: ecr:BatchGetImage",
        f"scan failed: GET https://{_IMAGE.replace('/', '/v2/', 1)}/tags/list: unexpected status code 401 Unauthorized",
        f"failed to fetch oci://{_IMAGE}: DENIED: Your authorization token has expired. Reauthenticate and try again.",
        f"Error: GET https://{_PUBLIC}/v2/shop/chart/tags/list: 403 Forbidden",
    ),
    markers=("dkr.ecr", "dkr-ecr", _PUBLIC),
    marked_line=rf"{_REGISTRY} .* {_REFUSAL} | (?: {_REFUSAL} | (?i:fail|error) ) .* {_REGISTRY}",
)
_REPOSITORY = re.compile(
    r"""
    (?: (?<!\w) (?P<account> \d{12} ) \. )? dkr[.-]ecr (?:-fips)? \. (?P<region> [a-z0-9-]{1,30} ) \. [\w.]{1,30}
    / (?: v2/ )? (?P<name> \w [\w./-]{0,255}? ) (?= /(?:manifests|tags|blobs)/ | [^\w./-] | $ )
    """,
    re.VERBOSE,
)
_ADD_ON_IMAGE = re.compile(r"amazon-k8s-cni|eks/|amazon/aws-")
_PULL_POLICY = "AmazonEC2ContainerRegistryPullOnly or AmazonEC2ContainerRegistryReadOnly"


@cause("ecr-refused", "ECR refuses a node or a controller", signature=_SIGNATURE)
def ecr_refused(case: PodCase) -> Finding:
    """ECR answered 401 or 403.

    An image pull depends on the node's role and the repository policy, never on the pod's role. A controller that calls
    ECR itself, such as Flux, must log in with a role of its own.
    """
    message = case.episode.message
    repository = _REPOSITORY.search(message)
    if _PUBLIC in message and not repository:
        return _of_public_registry()
    what = repository["name"] if repository else "an image"
    if "sandbox image" in message and _sent_no_valid_login(message):
        return _of_sandbox_image()
    if is_image_pull(case.episode):
        because = f"ECR refuses the node's pull of {what}. The node's role pulls images, and not the pod's."
        if repository and _ADD_ON_IMAGE.match(what):
            because += " This is an image of AWS's own, whose registry account differs by region."
            return Finding(because, [_regional_registry(repository), *_for_a_node(message)])
        return Finding(because, [*_for_a_node(message), _repository_policy(repository)])
    return Finding(f"ECR refuses its request for {what}.", [*_for_a_program(message), _repository_policy(repository)])


def _of_sandbox_image() -> Finding:
    return Finding(
        "The node lacks its sandbox (pause) image, and the runtime pulls that with no ECR login. "
        "Most often the image was removed by garbage collection or a prune.",
        [
            check("On the node, see whether the image is there and pinned.", "crictl images"),
            write("Replace the node with one of a current AMI, which pins the image, and stop any job that prunes it."),
        ],
        confidence="likely",
    )


def _of_public_registry() -> Finding:
    return Finding(
        "ECR Public refuses the request. Anyone may pull from it, so most often the client sent a stale login.",
        [
            write("Log out, with helm or docker, and pull with no login.", f"helm registry logout {_PUBLIC}"),
            write("To push, log in anew with a password from `aws ecr-public get-login-password --region us-east-1`."),
            verify("If that does not help, check the repository's name, and any proxy or firewall on the way."),
        ],
        confidence="likely",
    )


def _regional_registry(repository: re.Match[str]) -> Step:
    return check(
        f"Check that {repository['account'] or 'the account'} is AWS's registry for {repository['region']}, in the EKS"
        " guide's list of container image registries. 602401143452 serves only the older regions."
    )


def _for_a_node(message: str) -> list[Step]:
    policies = shell("aws", "iam", "list-attached-role-policies", "--role-name", placeholder("NODE_ROLE"))
    steps = [check(f"The node's role, or on Fargate the pod execution role, needs {_PULL_POLICY}.", policies)]
    if "expired" in message:
        steps.insert(0, check("Take any ECR password out of the pod's imagePullSecrets: it lasts only 12 hours."))
    if _sent_no_valid_login(message):
        steps.append(check("The kubelet had no login that ECR accepts. Check its ecr-credential-provider and its log."))
    return steps


def _for_a_program(message: str) -> list[Step]:
    steps = [check(f"Its own role needs {_PULL_POLICY} to read, and AmazonEC2ContainerRegistryPowerUser to push.")]
    if _sent_no_valid_login(message):
        advice = "It must log in to ECR, and again within 12 hours. For Flux, set `provider: aws` on the source."
        steps.insert(0, check(advice))
    return steps


def _sent_no_valid_login(message: str) -> bool:
    return bool(re.search(r"\b401\b|no basic auth|expired|authentication required", message))


def _repository_policy(repository: re.Match[str] | None) -> Step:
    advice = "Check the account, region and name. A repository in another account must allow the role in its policy."
    if repository is None:
        return check(advice)
    registry = repository["account"] or placeholder("ACCOUNT")
    flags = ("--registry-id", registry, "--repository-name", repository["name"], "--region", repository["region"])
    return check(advice, shell("aws", "ecr", "get-repository-policy", *flags))
