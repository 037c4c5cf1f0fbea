"""What the causes of a missing mapping may look at."""

from dataclasses import dataclass
from datetime import datetime

from denyline_core.access.flaws import Flaw, FlawKind
from denyline_core.access.resolve import NOT_IN_VIEW, Resolution
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.changes import Action, Change, Kind
from denyline_core.cluster.facts import AccessPolicy, IamUser, Role
from denyline_core.common import arn
from denyline_core.common.times import MICROSECOND, MINUTE, SECOND, Span
from denyline_core.diagnosis.blame import Blame, mapping, roles
from denyline_core.diagnosis.case import Case
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, LoadFault
from denyline_core.diagnosis.reasons import Reason
from denyline_core.history.history import History
from denyline_core.history.node_roles import recorded_node_type

_TEARDOWN = 5 * MINUTE


@dataclass(frozen=True, kw_only=True)
class UnmappedCase(Case):
    # The change after which nothing mapped the principal.
    blame: Blame | None = None
    # How the principal resolved when it was denied.
    during: Resolution = NOT_IN_VIEW
    # aws-auth when it was denied, and the last version before that which parsed and had rows.
    aws_auth: AwsAuth | None = None
    last_good: AwsAuth | None = None
    aws_auth_exists: bool = True
    # What the authenticator said of aws-auth, where no write is in view.
    load_fault: LoadFault | None = None
    has_audit_log: bool = True
    entries_are_whole: bool = False
    # The principal's role in IAM, its deletion and re-creation, and the deletion of its SSO namesake.
    role: Role | IamUser | None = None
    recreation: tuple[Change, ...] = ()
    namesake_deleted: Blame | None = None
    # The policies that were taken from its entry just before that was deleted, as Terraform does.
    torn_down: tuple[AccessPolicy, ...] = ()
    # The type of entry that it needs, if EKS names it as the role of some nodes.
    node_type: str = ""

    @property
    def before(self) -> Resolution:
        """How the principal resolved before the change that is blamed."""
        if self.blame is None or self.blame.before is None:
            return NOT_IN_VIEW
        return self.blame.before

    def blame_on(self, kind: Kind, action: Action | None = None) -> Blame | None:
        """The blame, if it is on a change of this kind."""
        if self.blame is None or self.blame.change.kind != kind:
            return None
        if action is not None and self.blame.change.action != action:
            return None
        return self.blame

    def flaw(self, kind: FlawKind) -> Flaw | None:
        """The near miss, if it is of this kind and no change outside aws-auth explains the denial better."""
        if self.blame and not self.blame_on("aws-auth"):
            return None
        return self.during.flaw if self.during.has_flaw(kind) else None

    def flawed_row(self, kind: FlawKind) -> Row | None:
        flaw = self.flaw(kind)
        return flaw.row if flaw else None

    def authenticator_reported(self, reason: Reason) -> bool:
        return self.load_fault is not None and self.load_fault.reason == reason


def build_case(episode: Episode, context: Context) -> UnmappedCase:
    history = context.history
    trail, moment, blame = mapping.find_lockout(episode, history)
    during = trail.at(moment)
    return UnmappedCase(
        episode=episode,
        commands=context.commands,
        blame=blame,
        repair=mapping.repair_after(trail, episode.first_seen),
        during=during,
        aws_auth=history.state_at(moment).aws_auth,
        last_good=_last_good(history, blame.change.at if blame else moment),
        aws_auth_exists=_aws_auth_exists(history),
        load_fault=None if during.known else _load_fault(episode, context),
        has_audit_log=context.has_audit_log,
        entries_are_whole=context.access.entries_are_whole,
        role=history.role_or_user(episode.principal),
        recreation=tuple(roles.recreation(episode, history)),
        namesake_deleted=_namesake_deleted(during, episode, history),
        torn_down=_torn_down(blame, history),
        node_type=recorded_node_type(episode.principal, history),
    )


def _torn_down(blame: Blame | None, history: History) -> tuple[AccessPolicy, ...]:
    """Only those whose scope is in view."""
    if blame is None or blame.change.kind != "access-entry":
        return ()
    deletion = blame.change
    for call in history.find("access-policy", target=deletion.target):
        is_in_same_run = call.actor == deletion.actor and deletion.at - _TEARDOWN <= call.at <= deletion.at
        if call.action == "delete" and is_in_same_run:
            entry = history.state_at(call.at - MICROSECOND).entries.get(arn.identity(deletion.target))
            return entry.policies or () if entry else ()
    return ()


def _last_good(history: History, before: datetime) -> AwsAuth | None:
    for version in reversed(history.versions_until(before)):
        if version.change.at >= before or version.after is None:
            continue
        if version.after.rows and not version.after.broken:
            return version.after
    return None


def _aws_auth_exists(history: History) -> bool:
    versions = history.versions()
    return bool(versions) and versions[-1].change.action != "delete"


def _load_fault(episode: Episode, context: Context) -> LoadFault | None:
    """The last one between the principal's last grant and its first denial."""
    if episode.success_at is None:
        return None
    window = Span(episode.success_at, episode.denied_since + SECOND)
    faults = [fault for fault in context.load_faults if window.holds(fault.at)]
    return faults[-1] if faults else None


def _namesake_deleted(during: Resolution, episode: Episode, history: History) -> Blame | None:
    if during.flaw is None or not during.flaw.written_arn:
        return None
    return roles.deletion_of(during.flaw.written_arn, episode, history)
