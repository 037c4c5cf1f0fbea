from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import get_role
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(
    r"DurationSeconds\ exceeds",
    samples=("ValidationError: The requested DurationSeconds exceeds the MaxSessionDuration set for this role.",),
)


@cause("session-too-long", "It asks for too long a session", signature=_SIGNATURE)
def session_too_long(case: PodCase) -> Finding:
    """The caller asked STS for a longer session than the role allows.

    A role that is assumed from another role allows one hour at most.
    """
    lower = check("Ask for 3,600 seconds, which every role allows.")
    if "chaining" in case.episode.message:
        return Finding("It asks for more than the one hour that a role assumed from another role can last.", [lower])
    maximum = check("Or raise the role's maximum, up to 12 hours.", get_role(case.role, "Role.MaxSessionDuration"))
    return Finding("It asks for a longer session than its role allows. No permission is missing.", [lower, maximum])
