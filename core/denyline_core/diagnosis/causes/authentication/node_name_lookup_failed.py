from denyline_core.common import arn
from denyline_core.diagnosis.blame.cluster_role import USUAL_POLICY, is_refusal
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.authentication.case import AuthenticationCase
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import in_account
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import Step, back_up, check, write

_SIGNATURE = Signature(r"failed\ querying\ private\ DNS | failed\ to\ find\ node")


@cause(
    "node-name-lookup-failed",
    "The control plane cannot look up node names",
    Trait.WORTH_SEARCHING_BACK,
    signature=_SIGNATURE,
)
def node_name_lookup_failed(case: AuthenticationCase) -> Finding:
    """The node role is mapped, but the control plane could not get the instance's private DNS name from EC2.

    Either the cluster's role lost `ec2:DescribeInstances`, or the instance is in another account. Existing nodes keep
    working because their names are cached.
    """
    message = case.episode.message
    if is_refusal(message):
        role = arn.short(case.cluster_role) or "the cluster role"
        happened = who_did(
            case.blame, f"changed the policies of {role}", otherwise=f"The policies of {role} fall short"
        )
        because = f"{happened}: it may not call ec2:DescribeInstances, so new nodes get no name."
        return Finding(because, _restore_policy(case), case.blame)
    if "NotFound" in message or "failed to find" in message:
        because = "EC2 does not know the instance in the cluster's account, so it is most likely in another one."
    else:
        because = "The control plane's call to EC2 failed, so the node gets no name."
    return Finding(because, [_look_for_instances(case)], confidence="likely")


def _look_for_instances(case: AuthenticationCase) -> Step:
    words = ["ec2", "describe-instances"]
    if instances := case.episode.instances[:5]:
        words += ["--filters", f"Name=instance-id,Values={','.join(instances)}"]
    advice = "Look for the instance in the cluster's own account and region. Nodes must run there."
    return check(advice, case.commands.aws(*words))


def _restore_policy(case: AuthenticationCase) -> list[Step]:
    role_flag = ("--role-name", arn.parse(case.cluster_role).name or placeholder("CLUSTER_ROLE"))
    attached = shell("aws", "iam", "list-attached-role-policies", *role_flag)
    if "explicit deny" in case.episode.message or "boundary" in case.episode.message:
        return [check("A deny or a boundary refuses the call, so more permissions will not help. Find it.", attached)]
    attach = shell("aws", "iam", "attach-role-policy", *role_flag, "--policy-arn", _lost_policy(case))
    return [
        back_up("the cluster role's list of policies", attached, "cluster-role-policies.json"),
        write(
            "As an IAM administrator, give the cluster role its policy back.",
            in_account(arn.parse(case.cluster_role).account or case.commands.site.account, attach),
            needs_decision=case.blame is None,
        ),
        case.commands.confirm(),
    ]


def _lost_policy(case: AuthenticationCase) -> str:
    policy = case.blame.change.policy if case.blame else None
    # An inline policy has only a name, and cannot be attached again.
    if policy and policy.arn.startswith("arn:"):
        return policy.arn
    partition = arn.parse(case.cluster_role).partition or "aws"
    return f"arn:{partition}:iam::aws:policy/{USUAL_POLICY}"
