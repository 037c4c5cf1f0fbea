import re

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.steps import check

_CODE = r"""(?:
    ExpiredToken (?:Exception)? | InvalidClientTokenId | InvalidAccessKeyId | SignatureDoesNotMatch
    | UnrecognizedClientException | InvalidSignatureException | RequestTimeTooSkewed
)"""
_SIGNATURE = Signature(
    rf"""
    An\ error\ occurred\ \( {_CODE} | (?: api\ error | Error\ Code: | Errors:: ) \ ? {_CODE} | <Code> {_CODE}
    | token\ included\ in\ the\ request\ is\ (?:expired|invalid)
    | Access\ Key\ Id\ you\ provided\ does\ not\ exist | signature\ we\ calculated\ does\ not\ match
    | ExpiredToken:\ The\ provided\ token | able\ to\ validate\ the\ provided\ access\ credentials
    | Signature\ (?: expired | not\ yet\ current ) :\ \d{{8}}T
    """,
    samples=(
        "The security token included in the request is expired",
        "container-role: (ExpiredTokenException): The token included in the request is expired",
        "An error occurred (InvalidAccessKeyId) when calling the ListBuckets operation",
        "The request signature we calculated does not match the signature you provided.",
        "AuthFailure: AWS was not able to validate the provided access credentials",
    ),
    markers=(
        *("ExpiredToken", "InvalidClientTokenId", "InvalidAccessKeyId", "SignatureDoesNot", "UnrecognizedClient"),
        *("InvalidSignature", "TooSkewed", "token included in", "Key Id you", "we calculated", "provided access"),
        *("Signature expired", "not yet current"),
    ),
)
_CLOCK = re.compile("Signature expired|not yet current|TooSkewed")
_SIGNED_WRONGLY = re.compile("SignatureDoesNotMatch|we calculated|InvalidSignature")


@cause("aws-credentials-invalid", "AWS does not accept the credentials", signature=_SIGNATURE)
def aws_credentials_invalid(case: PodCase) -> Finding:
    """The access keys are expired or unknown, or the request's signature or the clock is wrong.

    No IAM policy was evaluated.
    """
    fault, advice = _fault_and_advice(case.episode.message)
    source = check("Where it runs, see where its credentials come from.", "aws configure list")
    steps = [check(advice), source]
    if case.is_of_pod:
        steps.append(check("Keys in a pod's environment or in a mounted file outrank its role. Take them out."))
    return Finding(f"{fault} More permissions cannot help.", steps)


def _fault_and_advice(message: str) -> tuple[str, str]:
    if _CLOCK.search(message):
        return "Its request was signed at a time too far from AWS's.", "Set the clock of the machine that it runs on."
    if "Token expired" in message or "Token is expired" in message:
        advice = "It must read the token file anew at each refresh. Update its SDK, and restart it."
        return "The web identity token that it sends to STS has expired.", advice
    if "The token included in the request is expired" in message:
        advice = "Update its SDK: an old one reads the token file only once. A restart helps for a day."
        return "The Pod Identity token that it sends has expired.", advice
    if "expired" in message.lower():
        advice = "Log in again, or restart it. A program must let its SDK refresh credentials, and keep no copy."
        return "Its temporary AWS credentials have expired.", advice
    if _SIGNED_WRONGLY.search(message):
        advice = "Check the secret key for a stray space or line break, the region, and any proxy that edits requests."
        return "The signature of its request does not fit its access key.", advice
    advice = "Replace a deleted or mistyped key, or a stale AWS_SESSION_TOKEN. Check that the region is enabled."
    return "AWS does not know its access key or session token.", advice
