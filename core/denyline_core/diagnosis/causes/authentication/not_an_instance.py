from denyline_core.common.words import listing
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.authentication.case import AuthenticationCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import TRUST_POLICY, get_role
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(r"SessionName\ did\ not\ contain\ an\ instance\ id")


@cause(
    "not-an-instance", "A node role used by something else", Trait.ROUTINE, Trait.NEVER_RESOLVES, signature=_SIGNATURE
)
def not_an_instance(case: AuthenticationCase) -> Finding:
    """A person or a tool assumed a node role, whose user name template needs an EC2 instance id.

    The real nodes are not affected.
    """
    caller = listing(case.episode.sessions) or "the caller"
    advice = "Use another role for people and tools, and see who may assume this one."
    return Finding(
        f"It is mapped as a node role, but {caller} is not an EC2 instance.",
        [check(advice, get_role(case.episode.principal, TRUST_POLICY))],
    )
