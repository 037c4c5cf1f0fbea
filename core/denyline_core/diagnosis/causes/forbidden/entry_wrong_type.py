from denyline_core.access import names
from denyline_core.access.resolve import Via
from denyline_core.access.users import KubernetesUser
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.forbidden import restoring
from denyline_core.diagnosis.causes.forbidden.case import ForbiddenCase
from denyline_core.diagnosis.causes.forbidden.node_names import type_of_node
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.fixes.equivalents import node_type_of


@cause("entry-wrong-type", "A node role has a STANDARD entry")
def entry_wrong_type(case: ForbiddenCase) -> Finding | None:
    """A node role has an access entry of type `STANDARD`, which overrides aws-auth and gives no node identity.

    The fix creates the entry again with the right node type. Auto Mode nodes need the type `EC2` and
    `AmazonEKSAutoNodePolicy`.
    """
    episode, entry = case.episode, case.during.entry_in_force
    if not episode.is_node or names.NODES in episode.groups:
        return None
    is_seen = entry is not None and entry.type == "STANDARD"
    # Only a STANDARD entry names a caller by its session's ARN.
    is_implied = ":assumed-role/" in episode.username and case.during.via is not Via.AWS_AUTH
    if not (is_seen or is_implied):
        return None
    blame = case.identity.entry_type
    happened = who_did(
        blame, "gave this node role a STANDARD access entry", otherwise="This node role has a STANDARD access entry"
    )
    because = f"{happened}, which wins over aws-auth and does not make its instances nodes."
    cure = restoring.node(case, _node_type(case), has_unseen_entry=not is_seen)
    return cure.finding(because, blame, "confirmed" if is_seen else "likely")


def _node_type(case: ForbiddenCase) -> str:
    episode, row = case.episode, case.during.row
    if row and names.NODES in row.groups:
        return node_type_of(KubernetesUser(row.username, row.groups), episode.sessions)
    return case.node_type or type_of_node(episode.name, episode)
