import json

from denyline_core import arn
from denyline_core.case import Case
from denyline_core.finding import Finding, cause
from denyline_core.fixes import check, shell, unknown


@cause("aws-permission-missing", "The role lacks a permission")
def aws_permission_missing(case: Case) -> Finding | None:
    """The intended role is refused an action.

    For Karpenter's instance-profile calls, `spec.instanceProfile` also works.
    """
    episode = case.episode
    if episode.reason != "aws-permission-missing":
        return None
    action, role = episode.verb or "the action", arn.parse(episode.role).name
    statement = json.dumps({"Effect": "Allow", "Action": episode.verb, "Resource": episode.resource or "RESOURCE"})
    policies = shell("aws", "iam", "list-attached-role-policies", "--role-name", role or unknown("ROLE"))
    steps = [check(f"If it should, allow {action} in one of the role's policies: {statement}", policies)]
    if "InstanceProfile" in action and action != "iam:ListInstanceProfiles":
        steps.append(check("For Karpenter, setting spec.instanceProfile in place of spec.role avoids this call."))
    if action == "sts:AssumeRole":
        steps.append(check(f"The trust policy of {episode.resource or 'the other role'} must allow this role too."))
    return Finding(f"{arn.short(episode.role) or 'Its role'} is not allowed {action}.", steps)
