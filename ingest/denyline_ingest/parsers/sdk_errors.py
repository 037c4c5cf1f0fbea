"""What an error from an AWS SDK, a kubelet or a tool means. Errors nest, and the innermost decides."""

import re
from typing import NamedTuple

from denyline_core import arn

# Any line that `classify` can recognise has one of these. They hold no quotes, so they survive JSON escaping.
MARKERS = (
    "AccessDenied", "Access Denied", "ot authorized to", "Unauthorized", "InvalidIdentityToken", "OpenIDConnect",
    "token audience", "WebIdentityErr", "NoCredentialProviders", "IMDS role", "locate credentials",
    "credentials from any", "Missing credentials", "loopback hosts", "associated role", "iam.amazonaws", "://sts.",
    " sts.", "error STS", "error IAM", "aws-auth", "must be logged in", "provide credentials",
    "169.254.170.23", "fd00:ec2::23", "has an invalid host",
)  # fmt: skip

_NETWORK = re.compile(
    r"i/o timeout|dial tcp|no such host|connection refused|deadline exceeded|StatusCode: 0\b|handshake timeout"
    r"|Could not connect to the endpoint|Connect timeout|UnknownHost|ENOTFOUND|EAI_AGAIN|ETIMEDOUT|send request failed"
    r"|timed out|Temporary failure in name resolution"
)
_CALLED = re.compile(
    r"\b(sts|iam)(?:[.-][\w.-]{1,60})?\.amazonaws\.com|operation error (\w+)|(169\.254\.\d+|IMDS|EC2RoleRequestError)"
)
_CALLER = re.compile(r"User: (arn:\S+) is not authorized to perform:? ([\w-]+:\w+)(?: on resource: \"?([^\s\"]+))?")
_OPERATION = re.compile(r"operation error ([\w ]{1,40}): (\w+)|when calling the (\w+) operation|\(Service: (\w+)")
_REFUSED = re.compile(
    r"api error (AccessDenied|UnauthorizedOperation)|An error occurred \((AccessDenied\w*|UnauthorizedOperation)\)"
    r"|UnauthorizedOperation: You are not|AccessDenied(Exception)?: .{0,300}(status code: 40|request id)"
    r"|Access Denied \(Service: \w+|\bAccessDenied: Access Denied",
    re.DOTALL,
)
_BY_POLICY = re.compile(
    r"with an explicit deny"
    r"|because no (service control policy|resource control|permissions boundary|session policy|VPC endpoint)"
)
_SIGNATURES = (
    ("pod-identity-sdk-too-old", r"only loopback hosts are allowed|CREDENTIALS_FULL_URI has an invalid host"),
    ("pod-identity-sdk-too-old", r"Unsupported host \W{0,2}(169\.254\.170\.23|fd00:ec2::23)"),
    ("pod-identity-sdk-too-old", r"(169\.254\.170\.23|fd00:ec2::23\]?) is not a valid container metadata"),
    ("pod-identity-trust", r"EKS does not have permissions to assume the associated role"),
    ("oidc-provider-invalid", r"InvalidIdentityToken|No OpenIDConnect provider found|Incorrect token audience"),
    ("irsa-trust-mismatch", r"[Nn]ot authorized to perform:? sts:AssumeRoleWithWebIdentity"),
)
_NO_CREDENTIALS = re.compile(
    r"NoCredentialProviders|no EC2 IMDS role found|Unable to locate credentials|Missing credentials in config"
    r"|(Unable to|Could not) load (AWS )?credentials from any"
)
_PRINTED = (
    ("aws-auth-invalid", r"aws-auth ConfigMap in your cluster is invalid"),
    ("aws-auth-already-exists", r"configmaps? \W{0,3}aws-auth\W{0,3} already exists"),
    ("client-unauthorized", r"You must be logged in to the server|asked for the client to provide credentials"),
    (
        "client-unauthorized",
        r"(kubelet|register node|\blease\b|reflector\.go|cluster unreachable).{0,400}(?<!401 )\bUnauthorized\b",
    ),
    ("client-unauthorized", r"(^|\s)Error: Unauthorized\s+with kube"),
)


class Meaning(NamedTuple):
    reason: str
    action: str = ""
    resource: str = ""
    role: str = ""
    session: str = ""


def classify(text: str) -> Meaning | None:
    """The meaning of an AWS SDK's error, or None for any other text."""
    called = [next(filter(None, groups)).lower() for groups in _CALLED.findall(text)]
    if called and called[-1] in ("sts", "iam") and _NETWORK.search(text) and "context canceled" not in text:
        return Meaning("aws-endpoint-unreachable", resource=called[-1])
    if reason := next((reason for reason, pattern in _SIGNATURES if re.search(pattern, text)), None):
        return Meaning(reason)
    reason = "aws-explicit-deny" if _BY_POLICY.search(text) else "aws-permission-missing"
    if callers := _CALLER.findall(text):
        caller, action, resource = callers[-1]
        return Meaning(reason, action, resource.rstrip(".,;"), arn.canonical(caller), arn.session_of(caller))
    if _NO_CREDENTIALS.search(text):
        return Meaning("pod-has-no-role")
    if _REFUSED.search(text):
        service, call, bare_call, _ = (_OPERATION.findall(text) or [("",) * 4])[-1]
        return Meaning(reason, f"{service.lower().replace(' ', '')}:{call}" if call else bare_call)
    return None


def classify_printed(text: str) -> Meaning | None:
    """The meaning of what Terraform, kubectl or a kubelet printed."""
    return next((Meaning(reason) for reason, pattern in _PRINTED if re.search(pattern, text)), None)
