from denyline_core.access import names
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.forbidden import restoring
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.causes.forbidden.node_names import is_windows, type_of_node
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.finding import Finding, who_did


@cause("node-missing-group", "Nodes lack a group", Trait.WORTH_SEARCHING_BACK)
def node_missing_group(case: ForbiddenCase) -> Finding | None:
    """A node is let in without the group `system:nodes`, or a Windows node without `eks:kube-proxy-windows`.

    One extra space of YAML indentation can cause this: it joins two groups into one, without any error.
    """
    episode = case.episode
    missing = _missing_group(episode)
    if missing is None:
        return None
    blame = case.identity.groups.get(missing)
    because = who_did(blame, f"left it without {missing}", otherwise=f"It is mapped without {missing}")
    if folded := [group for group in episode.groups if " - " in group]:
        because += f": one space too many made the single group '{folded[0]}'"
    node_type = type_of_node(episode.username.removeprefix(names.NODE_PREFIX), episode)
    return restoring.node(case, node_type).finding(f"{because}.", blame)


def _missing_group(episode: Episode) -> str | None:
    if not episode.is_node:
        return None
    if names.NODES not in episode.groups:
        return names.NODES
    if is_windows(episode) and names.WINDOWS_PROXY not in episode.groups:
        return names.WINDOWS_PROXY
    return None
