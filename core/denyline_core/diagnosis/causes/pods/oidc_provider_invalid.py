import re

from denyline_core.cluster.trust import STS_AUDIENCE
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import in_account
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import Step, back_up, check, verify, write

_SIGNATURE = Signature(
    r"""
    InvalidIdentityToken | No\ OpenIDConnect\ provider\ found | Incorrect\ token\ audience
    | OpenIDConnect\ provider.{1,2}s\ HTTPS\ certificate | retrieve\ verification\ key\ from\ your\ identity\ provider
    """,
    samples=(
        "InvalidIdentityToken: Couldn't retrieve verification key from your identity provider",
        "StsException: No OpenIDConnect provider found in your account",
        "StsException: Incorrect token audience (Service: Sts, Status Code: 400)",
        "OpenIDConnect provider's HTTPS certificate doesn't match configured thumbprint",
        "Couldn't retrieve verification key from your identity provider",
    ),
    markers=("InvalidIdentityToken", "verification key", "OpenIDConnect", "Incorrect token audience"),
)
# A pod writes what it likes in its log, and a fix must never make IAM trust a stranger's issuer.
_EKS_ISSUER = re.compile(
    r"""
    https://
    (?P<issuer> oidc\.eks\.[a-z0-9-]{1,30}\.amazonaws\.com (?:\.cn)? /id/[0-9A-F]{32} ) \b
    """,
    re.VERBOSE,
)
_CANNOT_VERIFY = re.compile("verification key|verify the token")
_LIST_PROVIDERS = "aws iam list-open-id-connect-providers"


@cause("oidc-provider-invalid", "No matching OIDC provider", signature=_SIGNATURE)
def oidc_provider_invalid(case: PodCase) -> Finding:
    """STS answered `InvalidIdentityToken`.

    IAM has no OIDC provider for the cluster's issuer, or the provider lacks the token's audience, or the token cannot
    be verified with it.
    """
    message = case.episode.message
    if "required claim" in message:
        advice = f"Send the projected token that AWS_WEB_IDENTITY_TOKEN_FILE names, whose audience is {STS_AUDIENCE}."
        return Finding("The token that it sends is not one made for STS.", [check(advice)])
    if "expired" in message.lower():
        advice = "It must read the token file anew at each refresh. Update its SDK, and restart it."
        return Finding("The web identity token that it sends to STS has expired.", [check(advice)])
    provider_flag = ("--open-id-connect-provider-arn", _provider_arn(case))
    if "thumbprint" in message:
        advice = "Compare the provider's thumbprint with that of the issuer's top certificate, and update it."
        look = check(advice, shell("aws", "iam", "get-open-id-connect-provider", *provider_flag))
        return Finding("The thumbprint of the OIDC provider in IAM does not match the issuer's certificate.", [look])
    if _CANNOT_VERIFY.search(message):
        advice = "Compare the provider's URL and thumbprint with the cluster's issuer, which STS must be able to reach."
        look = check(advice, shell("aws", "iam", "get-open-id-connect-provider", *provider_flag))
        return Finding("STS cannot verify its token with the OIDC provider in IAM.", [look])
    if "audience" in message:
        return Finding(
            f"The OIDC provider in IAM does not list the token's audience, which is normally {STS_AUDIENCE}.",
            _register(case, "add-client-id-to-open-id-connect-provider", *provider_flag, "--client-id", STS_AUDIENCE),
        )
    issuer = _issuer(case)
    url = f"https://{issuer}" if issuer else placeholder("ISSUER_URL")
    return Finding(
        "IAM has no usable OIDC provider for the cluster's issuer in the role's account.",
        _register(case, "create-open-id-connect-provider", "--url", url, "--client-id-list", STS_AUDIENCE),
    )


def _issuer(case: PodCase) -> str:
    if case.web_identity.issuer:
        return case.web_identity.issuer
    named = _EKS_ISSUER.search(case.episode.message)
    return named["issuer"] if named else ""


def _provider_arn(case: PodCase) -> str:
    issuer, pod = _issuer(case), case.web_identity
    if not (issuer and pod.account):
        return placeholder("PROVIDER_ARN")
    return f"arn:{pod.partition}:iam::{pod.account}:oidc-provider/{issuer}"


def _register(case: PodCase, *call: str) -> list[Step]:
    register = in_account(case.web_identity.account, shell("aws", "iam", *call))
    return [
        check("This gives the cluster's issuer.", case.commands.describe_cluster("cluster.identity")),
        back_up("the list of providers", _LIST_PROVIDERS, "oidc-providers.json"),
        write("As an IAM administrator, register it, if it is this cluster's issuer.", register),
        verify("Check the provider, then watch the pod's log.", _LIST_PROVIDERS),
    ]
