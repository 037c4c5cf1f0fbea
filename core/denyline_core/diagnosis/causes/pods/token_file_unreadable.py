import re

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.steps import check

_FILE = r"(?: eks\.amazonaws\.com/serviceaccount/[\w-]*token | WebIdentityErr:\ unable\ to\ read\ file )"
_DENIED = r"(?: [Pp]ermission\ denied | EACCES | AccessDeniedException | UnauthorizedAccessException )"
_MISSING = r"(?: [Nn]o\ such\ file | ENOENT | NoSuchFileException )"
_PATH = "/var/run/secrets/eks.amazonaws.com/serviceaccount/token"
_SIGNATURE = Signature(
    rf"""
    {_FILE} .{{0,60}}? (?: {_DENIED} | {_MISSING} ) \b (?!:\ [A-Z])
    | (?: {_DENIED} | {_MISSING} ) [^/]{{0,50}} /var/run/secrets/ (?:pods\.)? {_FILE}
    # Cut before the reason.
    | WebIdentityErr:\ failed\ fetching\ WebIdentity\ token \W* $
    """,
    samples=(
        "WebIdentityErr: failed fetching WebIdentity token:",
        f"open {_PATH}: permission denied",
        f"PermissionError: [Errno 13] Permission denied: '{_PATH}'",
    ),
    markers=("com/serviceaccount", "WebIdentityErr"),
    marked_line=rf"{_FILE} .* (?: {_DENIED} | {_MISSING} ) | (?: {_DENIED} | {_MISSING} ) .* {_FILE}",
)


@cause("token-file-unreadable", "The pod cannot read its token file", signature=_SIGNATURE)
def token_file_unreadable(case: PodCase) -> Finding:
    """The projected token is not mounted, or the container's user may not read it.

    No request reached AWS, so IAM is not at fault.
    """
    if re.search(_MISSING, case.episode.message, re.VERBOSE):
        advice = "EKS mounts it as the pod is created. Re-create the pod, and do not set its path by hand."
        return Finding("Its token file is not where it is told to look. IAM is not at fault.", [check(advice)])
    advice = "Set securityContext.fsGroup in the pod's spec, for example to 65534, and re-create the pod."
    if not re.search(_DENIED, case.episode.message, re.VERBOSE):
        steps = [check("See that the token is mounted where AWS_WEB_IDENTITY_TOKEN_FILE says."), check(advice)]
        return Finding("It could not read its token file. IAM is not at fault.", steps, confidence="likely")
    return Finding("The container's user may not read its token file. IAM is not at fault.", [check(advice)])
