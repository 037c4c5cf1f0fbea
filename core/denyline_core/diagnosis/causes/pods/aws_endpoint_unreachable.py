import re

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.steps import Step, check

_DNS_FAILURE = re.compile(
    r"""
    lookup\ \S+\ on\  | lookup\ \S+:\  | no\ such\ host  # Go
    | UnknownHost                                        # Java
    | ENOTFOUND | EAI_AGAIN                              # Node.js
    | name\ resolution                                   # glibc
    """,
    re.VERBOSE,
)
_INSTANCE_PROFILE = re.compile(r"instance ?profile", re.IGNORECASE)


@cause("aws-endpoint-unreachable", "STS or IAM cannot be reached", reasons=[Reason.AWS_ENDPOINT_UNREACHABLE])
def aws_endpoint_unreachable(case: PodCase) -> Finding:
    """A call to STS, IAM or EKS Auth (which the Pod Identity agent uses) timed out or failed its DNS lookup.

    No permission is missing. For STS, check DNS and the regional VPC endpoint. Setting `spec.instanceProfile` stops
    Karpenter's calls to IAM, except for `ListInstanceProfiles`.
    """
    episode = case.episode
    service = "EKS Auth" if episode.resource == "eks-auth" else episode.resource.upper()
    if "sts..amazonaws.com" in episode.message:
        because = "It has no region, so the name that it looks up for STS does not exist; no permission is missing."
        return Finding(because, [check("Set AWS_REGION, or the region in the program's own settings.")])
    if not _DNS_FAILURE.search(episode.message):
        return Finding(f"It cannot reach {service} over the network; no permission is missing.", _way_out(case))
    dns_pods = case.commands.kubectl("get", "pods", "-n", "kube-system", "-l", "k8s-app=kube-dns")
    steps = [check("Check the cluster's DNS.", dns_pods), *_way_out(case)]
    return Finding(f"It cannot look up {service} in DNS; no permission is missing.", steps)


def _way_out(case: PodCase) -> list[Step]:
    service = case.episode.resource
    endpoints = case.commands.aws("ec2", "describe-vpc-endpoints", "--filters", f"Name=service-name,Values=*.{service}")
    if service == "eks-auth":
        return [check("A private VPC needs an eks-auth endpoint for Pod Identity.", endpoints)]
    if service == "sts":
        advice = "A private VPC needs an STS endpoint, and pods need AWS_STS_REGIONAL_ENDPOINTS=regional."
        return [check(advice, endpoints)]
    return _way_to_iam(case)


def _way_to_iam(case: PodCase) -> list[Step]:
    route = check("Give it a route to IAM: a NAT gateway, a proxy, or an IAM VPC endpoint where AWS offers one.")
    if "ListInstanceProfiles" in case.episode.message:
        return [check("Setting spec.instanceProfile does not stop Karpenter's ListInstanceProfiles call."), route]
    if _INSTANCE_PROFILE.search(case.episode.message):
        advice = "In the EC2NodeClass, set spec.instanceProfile to a profile that you made, in place of spec.role."
        return [check(advice, case.commands.kubectl("get", "ec2nodeclass", "-o", "yaml")), route]
    return [route]
