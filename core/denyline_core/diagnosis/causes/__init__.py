"""Every cause, in families. A family is a folder with a case, the case's builder, and a file for each cause."""

from typing import Any

from denyline_core.common.errors import BadInputError
from denyline_core.diagnosis.cause import Trait
from denyline_core.diagnosis.causes import authentication, forbidden, pods, rollouts, tools, unexplained, unmapped
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.family import CauseFamily

# The first family that takes an episode diagnoses it.
FAMILIES: tuple[CauseFamily[Any], ...] = (
    unmapped.FAMILY,
    authentication.FAMILY,
    forbidden.FAMILY,
    rollouts.FAMILY,
    pods.FAMILY,
    tools.FAMILY,
    unexplained.FAMILY,
)
_DECLARED = [member for family in FAMILIES for member in family.causes]
# Where a later family knows the same cause by other evidence, the first declaration describes it.
CAUSES = {member.id: next(first for first in _DECLARED if first.id == member.id) for member in _DECLARED}
ROUTINE = tuple(name for name in CAUSES if CAUSES[name].has(Trait.ROUTINE))
# A denial for one of these does not explain why a node is missing.
HARMLESS = tuple(name for name in ROUTINE if not CAUSES[name].has(Trait.MAY_KEEP_NODES_OUT))


def family_of(episode: Episode) -> CauseFamily[Any]:
    return next(family for family in FAMILIES if family.takes(episode))


def check_cause(name: str) -> None:
    if name not in CAUSES:
        raise BadInputError(f"There is no cause {name!r}. The causes are: {', '.join(CAUSES)}.")
