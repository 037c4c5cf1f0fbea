import re

from denyline_core.case import Case
from denyline_core.finding import Finding, cause
from denyline_core.fixes import back_up, shell, unknown, verify, write
from denyline_core.trust import STS_AUDIENCE


@cause("oidc-provider-invalid", "No matching OIDC provider")
def oidc_provider_invalid(case: Case) -> Finding | None:
    """STS answered `InvalidIdentityToken`: IAM has no provider for the cluster's issuer, or not with this audience."""
    episode, pod = case.episode, case.web_identity
    if episode.reason != "oidc-provider-invalid":
        return None
    named = re.search(r"https://(oidc[\w./-]+\w)", episode.message)
    issuer = named[1] if named else pod.issuer
    providers = "aws iam list-open-id-connect-providers"
    if "audience" in episode.message:
        because = f"The OIDC provider in IAM does not list the token's audience, which is normally {STS_AUDIENCE}."
        provider = f"arn:{pod.partition}:iam::{pod.account}:oidc-provider/{issuer}" if issuer and pod.account else ""
        call = ("add-client-id-to-open-id-connect-provider", "--open-id-connect-provider-arn")
        command = shell("aws", "iam", *call, provider or unknown("PROVIDER_ARN"), "--client-id", STS_AUDIENCE)
    else:
        because = "IAM has no usable OIDC provider for the cluster's issuer in the role's account."
        url = f"https://{issuer}" if issuer else unknown("ISSUER_URL")
        command = shell("aws", "iam", "create-open-id-connect-provider", "--url", url, "--client-id-list", STS_AUDIENCE)
    return Finding(
        because,
        [
            back_up("the list of providers", providers, "oidc-providers.json"),
            write("As an IAM administrator, first check that the issuer is this cluster's, then register it.", command),
            verify("Check the provider, then watch the pod's log.", providers),
        ],
    )
