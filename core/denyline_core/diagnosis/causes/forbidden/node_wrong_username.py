from denyline_core.access import names
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.forbidden import restoring
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.causes.forbidden.node_names import NodeNames, may_be_ec2_name, names_at_odds, type_of_node
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.finding import Finding, who_did


@cause("node-wrong-username", "Nodes get the wrong user name", Trait.WORTH_SEARCHING_BACK)
def node_wrong_username(case: ForbiddenCase) -> Finding | None:
    """A node is let in under a user name other than `system:node:` followed by its Node's name.

    The usual reasons are a wrong user name template, a duplicate aws-auth row (the last one wins), a role shared with
    Fargate, or an Auto Mode access entry used by other nodes.
    """
    episode = case.episode
    if not episode.is_node or names.NODES not in episode.groups:
        return None
    at_odds = names_at_odds(episode)
    if _mapping_is_right(episode, at_odds):
        return None
    blame = case.identity.username
    happened = who_did(blame, "changed its user name", otherwise="Its user name is wrong")
    because = f"{happened}: a node arrives as {episode.username}, which is not its Node's name."
    return restoring.node(case, type_of_node(at_odds.claimed if at_odds else "", episode)).finding(because, blame)


def _mapping_is_right(episode: Episode, at_odds: NodeNames | None) -> bool:
    has_node_prefix = episode.username.startswith(names.NODE_PREFIX)
    if at_odds is None:
        return has_node_prefix
    return may_be_ec2_name(at_odds) and (has_node_prefix or at_odds.mapped.startswith("ip-"))
