"""The last resort, for an episode that no family takes or no cause fits."""

from denyline_core.common.words import clip, listing
from denyline_core.diagnosis.case import Case
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.family import CauseFamily
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.steps import check


@cause("unexplained", "Unexplained", Trait.ROUTINE, Trait.MAY_KEEP_NODES_OUT)
def unexplained(case: Case) -> Finding:
    """No other cause fits. The incident still shows its evidence, so no denial is dropped.

    This includes 401s for which there is no authenticator log, and 403s from admission control or a quota.
    """
    episode = case.episode
    if episode.family == Family.UNAUTHORIZED:
        callers = f" from {listing(episode.hints)}" if episode.hints else ""
        because = f"The audit log shows 401s{callers}, and only the authenticator log can say why."
        step = check("Check that the authenticator log is on, and read it.", case.commands.explain())
    elif episode.reason == Reason.REFUSED_BY_ADMISSION:
        because = f"RBAC allowed it, and then admission or a quota refused: {clip(episode.message, 200)}"
        step = check("See which webhook, policy or quota the message names.")
    elif episode.family == Family.POD:
        because = f"It cannot get credentials, for no reason that is known here: {clip(episode.message, 300)}"
        step = check("The last part of the error is its innermost cause. Start from that.")
    else:
        because = f"No known cause fits: {clip(episode.message or episode.last_line, 200)}"
        step = check("Read the evidence, then search again with every source.", case.commands.explain())
    return Finding(because, [step], confidence="unknown")


def _build_case(episode: Episode, context: Context) -> Case:
    return Case(episode=episode, commands=context.commands)


FAMILY = CauseFamily("Anything else", takes=lambda episode: True, build_case=_build_case, causes=(unexplained,))
