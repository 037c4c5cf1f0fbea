"""What the causes of a 403 may look at."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from denyline_core.access.namesakes import namesakes_of
from denyline_core.access.permissions import UNKNOWN_PERMISSIONS, Permissions, permissions_after
from denyline_core.access.resolve import NOT_IN_VIEW, Resolution, Via
from denyline_core.access.state import AccessState
from denyline_core.access.users import KubernetesUser, admit_as_seen
from denyline_core.cluster.bindings import access_policy_of
from denyline_core.diagnosis.blame import Blame, access_policy, identity, rbac
from denyline_core.diagnosis.blame.identity import IdentityBlames
from denyline_core.diagnosis.blame.rbac import LostBinding
from denyline_core.diagnosis.case import Case
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.remedy import Refused
from denyline_core.history.node_roles import recorded_node_type
from denyline_core.history.rewritten_rbac import Rewritten, rewritten_since


@dataclass(frozen=True, kw_only=True)
class ForbiddenCase(Case):
    # The mapping under which the request was let in, and the changes to its user name and groups.
    during: Resolution = NOT_IN_VIEW
    identity: IdentityBlames = field(default_factory=IdentityBlames)
    # The change to what used to allow the request: an RBAC binding, or an EKS access policy.
    lost_binding: LostBinding | None = None
    lost_policy: Blame | None = None
    # With a lost binding: what was written from its trigger on. With a lost policy: its entry was deleted later.
    rewritten_rbac: Mapping[str, Rewritten] = field(default_factory=dict)
    entry_is_gone: bool = False
    # What the user name and groups of the request may do now.
    permissions: Permissions = UNKNOWN_PERMISSIONS
    # The other IAM principals that can arrive under its user name.
    namesakes: Sequence[str] = ()
    # The type of entry that it needs, if EKS names it as the role of some nodes.
    node_type: str = ""

    @property
    def refused_by_admission(self) -> bool:
        """The caller had the permission, so no grant would help."""
        return self.episode.reason == Reason.REFUSED_BY_ADMISSION

    @property
    def refused(self) -> Refused:
        episode = self.episode
        session = episode.sessions[0] if episode.sessions else ""
        return Refused(episode.request, KubernetesUser(episode.username, episode.groups), session)

    @property
    def has_editable_mapping(self) -> bool:
        """An update of an entry resets what it leaves out, so the entry's groups must be known."""
        if entry := self.during.entry_in_force:
            return entry.type == "STANDARD" and entry.groups is not None
        return self.during.via is Via.AWS_AUTH


def build_case(episode: Episode, context: Context) -> ForbiddenCase:
    history = context.history
    during, blames = identity.find_blames(episode, history, context.grants.get(episode.principal, ()))
    case = ForbiddenCase(
        episode=episode,
        commands=context.commands,
        during=during,
        identity=blames,
        permissions=_permissions(episode, context.access),
        namesakes=namesakes_of(episode.principal, episode.username, context.usernames),
        node_type=recorded_node_type(episode.principal, history),
    )
    if policy := access_policy_of(episode.allowed_by):
        calls = history.find("access-entry", target=episode.principal)
        entry_is_gone = bool(calls) and calls[-1].action == "delete"
        return replace(
            case, lost_policy=access_policy.find_blame(episode, history, policy), entry_is_gone=entry_is_gone
        )
    other_reasons = context.allowed_by.get(episode.principal, ())
    lost = rbac.find_lost_binding(episode, history, other_reasons)
    if lost is None:
        return case
    targets = rbac.targets_bearing_on(episode.username, episode.groups, (episode.allowed_by, *other_reasons), history)
    return replace(case, lost_binding=lost, rewritten_rbac=rewritten_since(lost.blame.change.at, targets, history.rbac))


def _permissions(episode: Episode, state: AccessState) -> Permissions:
    return permissions_after(admit_as_seen(episode.principal, episode.username, episode.groups, state), state.rbac)
