from denyline_core.access import names
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.fixes.steps import check


@cause("no-credentials-sent", "No credentials sent", Trait.ROUTINE)
def no_credentials_sent(case: ForbiddenCase) -> Finding | None:
    """The client sent no credentials, so it is `system:anonymous`.

    Repair its credential plugin. Do not bind a role to that user, because that would give access to everyone.
    """
    if case.episode.username != names.ANONYMOUS:
        return None
    client = case.episode.user_agent or "no user agent"
    advice = "If it is yours, check that its credential plugin prints a token. Never grant this user access."
    return Finding(f"A client ({client}) sends no credentials at all.", [check(advice, case.commands.eks("get-token"))])
