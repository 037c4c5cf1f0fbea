"""What an error from an AWS SDK means. Errors nest, and the innermost decides.

A message that only one cause knows is declared on that cause. The rules here read what any call can run into:
an endpoint out of reach, a refused action, or no credentials.
"""

import html
import re

from denyline_core.diagnosis.causes import pods
from denyline_core.diagnosis.causes.pods.github_oidc_refused import github_oidc_refused
from denyline_core.diagnosis.causes.pods.pod_identity_sdk_too_old import AGENT_ADDRESS
from denyline_core.diagnosis.reasons import Reason
from denyline_core.diagnosis.signature import Signature, markers_of
from denyline_ingest.parsers.pods import refusals
from denyline_ingest.parsers.pods.meaning import Meaning

_NETWORK_FAILURE = r"""
    i/o\ timeout | dial\ tcp | no\ such\ host | deadline\ exceeded | StatusCode:\ 0\b  # Go
    | handshake\ timeout | send\ request\ failed
    | Could\ not\ connect\ to\ the\ endpoint | (?:Connect|Read)\ timeout               # Python
    | UnknownHost                                                                      # Java
    | ENOTFOUND | EAI_AGAIN | ETIMEDOUT | ECONN(?:REFUSED|RESET)                       # Node.js
    | [Cc]onnection\ (?:refused|reset|was\ closed) | timed\ out | Temporary\ failure\ in\ name\ resolution
"""
_UNREACHABLE = Signature(
    _NETWORK_FAILURE,
    samples=('Post "https://sts.eu-west-1.amazonaws.com/": dial tcp 10.0.0.1:443: i/o timeout',),
    markers=(
        *("error STS", "error IAM", "error EKS Auth"),
        *("://sts.", " sts.", "sts.amazonaws", "://iam.", "iam.amazonaws"),
    ),
    marked_line=r"""
    operation\ error\ (?:STS|IAM|EKS\ Auth)
    | \b (?:sts|iam) (?:[.-][\w.-]*)? \.amazonaws\.com
    """,
)
_NO_CREDENTIALS = Signature(
    r"""
    NoCredentialProviders | no\ EC2\ IMDS\ role\ found                        # Go
    | EC2RoleRequestError | no\ valid\ providers\ in\ chain
    | load\ credentials\ from\ (?: service\ endpoint | IMDS )                # Java
    | Unable\ to\ locate\ credentials                                         # Python
    | Missing\ credentials\ in\ config                                        # JavaScript
    | (?:Unable\ to|Could\ not)\ load\ (?:AWS\ )?credentials\ from\ any       # Java and JavaScript
    | no\ providers\ in\ chain\ provided\ credentials                         # Rust
    | SigningStageError\ \W{0,2}kind:\ MissingCredentials
    | Aws::Errors::MissingCredentials                                         # Ruby
    | Unable\ to\ get\ IAM\ security\ credentials\ from\ EC2                  # .NET
    | Failed\ to\ resolve\ AWS\ credentials
    | sign\ request\ without\ credentials                                     # Ruby
    | credentials\ from\ the\ instance\ profile\ metadata                     # PHP
    | IAM\ role\ must\ be\ associated\ with\ service\ account                 # External Secrets, Secrets Store CSI
    """,
    samples=(
        "NoCredentialProviders: no valid providers in chain. Deprecated.",
        "get identity: get credentials: failed to refresh cached credentials, no EC2 IMDS role found",
        "EC2RoleRequestError: no EC2 instance role found",
        "SdkClientException: Unable to load credentials from service endpoint",
        "botocore.exceptions.NoCredentialsError: Unable to locate credentials",
        "Aws::Sigv4::Errors::MissingCredentialsError: unable to sign request without credentials set",
        "Error retrieving credentials from the instance profile metadata service. (cURL error 28)",
        "An IAM role must be associated with service account web (namespace: shop)",
    ),
    markers=(
        *("NoCredentialProviders", "no EC2 IMDS role", "Unable to locate credentials", "credentials from any"),
        *("Missing credentials", "MissingCredentials", "no providers in chain", "get IAM security"),
        *("resolve AWS", "without credentials", "profile metadata"),
        *("IAM role must", "EC2RoleRequest", "no valid providers", "from service endpoint", "from IMDS"),
    ),
)
_OTHER_CREDENTIAL_FAULT = Signature(
    rf"""
    WebIdentityErr:\ (?: unable\ to\ read | failed\ fetching | .{{0,60}} caused\ by:\ \w+: )
    | {AGENT_ADDRESS} /v1/credentials .{{0,100}} (?: {_NETWORK_FAILURE} | Bad\ Request )
    """,
    samples=("WebIdentityErr: unable to read file at /var/run/secrets/token",),
    markers=("WebIdentityErr", "169.254.170.23", "fd00:ec2::23"),
)

_OF_CAUSES = pods.FAMILY.signatures
# By the reason that their samples get.
GENERAL = {
    Reason.AWS_ENDPOINT_UNREACHABLE.value: _UNREACHABLE,
    Reason.AWS_PERMISSION_MISSING.value: refusals.SIGNATURE,
    Reason.POD_HAS_NO_ROLE.value: _NO_CREDENTIALS,
    Reason.UNEXPLAINED.value: _OTHER_CREDENTIAL_FAULT,
}
SIGNATURES = (*_OF_CAUSES.values(), *GENERAL.values())
# Any error that `classify` can recognise has one of these.
MARKERS = markers_of(SIGNATURES)

_CALLED_SERVICE = re.compile(
    r"""
    \b (sts|iam) (?:[.-][\w.-]{0,60})? \.amazonaws\.com
    | operation\ error\ ([\w\ ]{1,40}):
    # Not 169.254.20.10: that is NodeLocal DNS, which shows in a failed lookup of STS and is not what was called.
    | (169\.254\.1(?:69|70)\. | IMDS | EC2RoleRequestError)
    """,
    re.VERBOSE,
)
# A message that was quoted twice still has these after it was unquoted once.
_LEFT_OVER_ESCAPE = re.compile(r"(?: ?\\{1,8}[nrt] ?)+")
_WILL_PASS = re.compile("context canceled|Throttling|Rate exceeded")
_FROM_GITHUB_ACTIONS = re.compile(r"token\.actions\.githubusercontent\.com|Could not assume role with OIDC")
# The authenticator quotes what STS said of someone else's credentials.
_FROM_THE_AUTHENTICATOR = "sts getCallerIdentity failed"
# Whoever calls an application chooses the path that its access log shows.
_REQUESTED_PATH = re.compile(r"\b(?:GET|HEAD|POST|PUT|PATCH|DELETE) /\S*")


def classify(text: str) -> Meaning | None:
    """The meaning of an AWS SDK's error, given on one line, or None for any other text."""
    text = html.unescape(_LEFT_OVER_ESCAPE.sub(" ", text))
    if _FROM_THE_AUTHENTICATOR in text:
        return None
    if _FROM_GITHUB_ACTIONS.search(text):
        return Meaning(github_oidc_refused.id) if _OF_CAUSES[github_oidc_refused.id].search(text) else None
    text = _REQUESTED_PATH.sub("", text)
    if service := _unreachable_service(text):
        return Meaning(Reason.AWS_ENDPOINT_UNREACHABLE.value, resource=service)
    for reason, signature in _OF_CAUSES.items():
        if signature.search(text):
            return Meaning(reason)
    if refusal := refusals.in_iams_words(text):
        return refusal
    if _NO_CREDENTIALS.search(text):
        return Meaning(Reason.POD_HAS_NO_ROLE.value)
    if refusal := refusals.by_its_code(text):
        return refusal
    if _OTHER_CREDENTIAL_FAULT.search(text) and not _WILL_PASS.search(text):
        return Meaning(Reason.UNEXPLAINED.value)
    return None


def _unreachable_service(text: str) -> str | None:
    """The service that was called last, if it is one that hands out credentials."""
    if "context canceled" in text or not _UNREACHABLE.search(text):
        return None
    called = _CALLED_SERVICE.findall(text)
    if not called:
        return None
    service = "".join(called[-1]).lower().replace(" ", "-")
    return service if service in ("sts", "iam", "eks-auth") else None
