import re
from typing import NamedTuple

from denyline_core.common import arn
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes.shell import placeholder
from denyline_core.fixes.steps import Step, follow_up
from denyline_core.models.report import LatentFault

# These two take the role from an object of their own, and not from their Deployment.
_CERT_MANAGER = re.compile(r"cert-?manager|challenge|route53 solver|PresentError", re.IGNORECASE)
_EXTERNAL_SECRETS = re.compile(r"external-?secret|SecretStore", re.IGNORECASE)


@cause("role-assumes-itself", "A role is told to assume itself")
def role_assumes_itself(case: PodCase) -> Finding | None:
    """A pod that already has an IAM role is configured to assume that same role.

    Remove the assume-role setting from the controller. If a pod's description has an assume-role argument equal to its
    `AWS_ROLE_ARN`, this is reported as a latent fault.
    """
    episode = case.episode
    held, wanted = arn.parse(episode.role), arn.parse(episode.resource)
    if episode.verb != "sts:AssumeRole" or not _may_be_same_role(held, wanted):
        return None
    role = arn.short(episode.role)
    return Finding(
        f"It already holds {role}, and its own settings tell it to assume that role again.",
        [_remove_the_setting(case, role)],
        confidence="confirmed" if held.account == wanted.account else "likely",
    )


class NextFault(NamedTuple):
    fault: LatentFault
    fix: Step


def latent_self_assumption(case: PodCase) -> NextFault | None:
    """For a pod that cannot get its role yet, and will be told to assume it again once it can."""
    pod = case.pod
    if pod is None or not pod.role or arn.identity(pod.role) != arn.identity(pod.assumes):
        return None
    role = arn.short(pod.role)
    name = pod.name or "The pod"
    summary = f"{name} gets {role} from its service account, and an assume-role argument names the same role."
    return NextFault(LatentFault(cause=role_assumes_itself.id, summary=summary), _remove_the_setting(case, role))


def _may_be_same_role(held: arn.Arn, wanted: arn.Arn) -> bool:
    if held.kind != "role" or wanted.kind != "role":
        return False
    return held.name.lower() == wanted.name.lower() and arn.may_be_same_account(held.account, wanted.account)


def _remove_the_setting(case: PodCase, role: str) -> Step:
    signs = f"{case.workload} {case.episode.message}"
    if _EXTERNAL_SECRETS.search(signs):
        stores = case.commands.kubectl("get", "secretstores,clustersecretstores", "--all-namespaces", "-o", "yaml")
        return follow_up(f"Remove the `role` that names {role} from the store's AWS provider.", stores)
    if _CERT_MANAGER.search(signs):
        issuers = case.commands.kubectl("get", "issuers,clusterissuers", "--all-namespaces", "-o", "yaml")
        return follow_up(f"Remove the `role` that names {role} from cert-manager's route53 solver.", issuers)
    namespace = case.pod.namespace if case.pod else case.episode.namespace
    deployment = case.workload or placeholder("DEPLOYMENT")
    edit = case.commands.kubectl("edit", "deployment", deployment, "-n", namespace or placeholder("NAMESPACE"))
    return follow_up(f"Remove the setting that names {role}, such as --aws-assume-role, here and in its source.", edit)
