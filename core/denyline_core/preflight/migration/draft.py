"""The edits of a whole migration, in an order that is safe, and all that they leave behind."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from functools import cached_property

from denyline_core.access import names
from denyline_core.access.applying import apply
from denyline_core.access.compare import compare, compare_one
from denyline_core.access.edits import Edit, MapNodeRole, SwitchMode
from denyline_core.access.resolve import Via, resolve
from denyline_core.access.state import AccessState
from denyline_core.access.users import KubernetesUser
from denyline_core.common import arn
from denyline_core.common.times import BEGINNING
from denyline_core.common.words import listing
from denyline_core.fixes.plan import FixPlan
from denyline_core.models.migration import Remark
from denyline_core.preflight.managed_nodes import entry_type_of
from denyline_core.preflight.migration.moves import Move, move_of, why_it_differs
from denyline_core.preflight.migration.rows import LiveRow, sort_rows
from denyline_core.preflight.view import ClusterView

BOTH_MODES = "API_AND_CONFIG_MAP"


@dataclass(frozen=True)
class MigrationDraft:
    view: ClusterView
    moves: Sequence[Move]
    cannot: Sequence[Remark]
    ignored: Sequence[Remark]
    # The state once access entries are on, with those that EKS then makes by itself.
    with_entries_on: AccessState
    # The roles that cannot move, and whose rows one of those may override all the same.
    hurt_by_eks: Sequence[str]

    @property
    def turns_entries_on(self) -> bool:
        return self.view.state.mode == "CONFIG_MAP"

    def is_made_by_eks(self, move: Move) -> bool:
        """Fargate profiles are not in view, but it is EKS that writes their rows."""
        is_managed = arn.identity(move.entry.principal) in self.with_entries_on.entries
        return self.turns_entries_on and (is_managed or move.entry.type == "FARGATE_LINUX")

    @cached_property
    def plan(self) -> FixPlan:
        """What is left to do once access entries are on."""
        edits = [edit for move in self.moves if not self.is_made_by_eks(move) for edit in move.edits]
        return FixPlan(self.view.site, self.with_entries_on, edits, apply(edits, self.with_entries_on).state)

    @cached_property
    def to_delete(self) -> list[Remark]:
        """Making a stale entry again would give a new role what was meant for the old one."""
        state = self.view.state
        made_again = {arn.identity(move.entry.principal) for move in self.moves}
        dead = (state.stale | state.deleted).intersection(state.entries) - made_again
        return [Remark(name=state.entries[key].principal, summary=_why_dead(key, state)) for key in sorted(dead)]

    @cached_property
    def faults(self) -> list[str]:
        """What `apply` and `compare` find in the edits as a whole. Each move has already passed on its own."""
        before = self.with_entries_on
        after, refusals = apply(self.plan.edits, before)
        reasons = ((difference.name, why_it_differs(difference, before)) for difference in compare(before, after))
        return [*refusals, *(f"{arn.short(name)}: {why}" for name, why in reasons if why)]


def draft_migration(view: ClusterView) -> MigrationDraft:
    state = _as_mapped(view.state)
    rows = sort_rows(state)
    on_rows_alone = _with_no_entries(state) if state.mode == "CONFIG_MAP" else state
    with_entries_on = apply(_turning_entries_on(view), state).state
    moves, cannot, hurt_by_eks = [], [], []
    for live in rows.live:
        outcome = _outcome_of(live, on_rows_alone, view)
        if why := _how_eks_changes(live, state, with_entries_on):
            outcome = Remark(name=live.principal, summary=why)
        if isinstance(outcome, Move):
            moves.append(outcome)
            continue
        cannot.append(outcome)
        if state.mode == "CONFIG_MAP" and _may_get_entry_from_eks(live, with_entries_on):
            hurt_by_eks.append(live.principal)
    moves.sort(key=lambda move: _risk(move, view))
    return MigrationDraft(view, moves, [*cannot, *_besides_rows(state)], rows.ignored, with_entries_on, hurt_by_eks)


def _as_mapped(state: AccessState) -> AccessState:
    """Rows and entries decide here, not past grants. A row may give anyone the user name of the cluster's creator."""
    grants = {
        key: logged._replace(username="") if resolve(logged.principal, state).via else logged
        for key, logged in state.last_let_in_as.items()
    }
    return replace(state, last_let_in_as=grants, contradicted=frozenset())


def _with_no_entries(state: AccessState) -> AccessState:
    return replace(state, mode=BOTH_MODES, entries={}, stale=frozenset(), entries_are_whole=True)


def _turning_entries_on(view: ClusterView) -> list[Edit]:
    if view.state.mode != "CONFIG_MAP":
        return []
    # A role that Windows and Linux groups share needs the Windows type, so that one comes first.
    groups = sorted(view.nodegroups, key=lambda group: entry_type_of(group.image) != "EC2_WINDOWS")
    return [SwitchMode(BOTH_MODES), *(MapNodeRole(group.role, entry_type_of(group.image)) for group in groups)]


def _outcome_of(live: LiveRow, state: AccessState, view: ClusterView) -> Move | Remark:
    key = arn.identity(live.principal)
    if key in view.state.contradicted:
        summary = "Its last call was not treated as the row in view says, so that row is out of date. Read it again."
        return Remark(name=live.principal, summary=summary)
    # EKS has the full ARN of a node group's role.
    principal = next((group.role for group in view.nodegroups if arn.identity(group.role) == key), live.principal)
    use = view.use_of(principal)
    node_names = [*view.instances.get(key, ()), use.username.removeprefix(names.NODE_PREFIX) if use else ""]
    return move_of(live._replace(principal=principal), state, node_names)


def _how_eks_changes(live: LiveRow, before: AccessState, with_entries_on: AccessState) -> str | None:
    if before.mode != "CONFIG_MAP" or arn.identity(live.principal) not in with_entries_on.entries:
        return None
    why = why_it_differs(compare_one(live.principal, before, with_entries_on), before)
    return why and f"When access entries are turned on, EKS gives this role one, which overrides its row. {why}"


def _may_get_entry_from_eks(live: LiveRow, with_entries_on: AccessState) -> bool:
    """Any node role may, since a managed group or a Fargate profile that uses it could be out of view."""
    is_node = KubernetesUser(live.row.username, live.row.groups).is_node
    return is_node or arn.identity(live.principal) in with_entries_on.entries


def _risk(move: Move, view: ClusterView) -> tuple[bool, bool, datetime]:
    """Admins go last, and the one who came last, who is likeliest to be at work, last of all.

    Whatever goes wrong then shows while they still have their rows. Before them come the roles of other accounts,
    whose entries EKS refuses if they have a path.
    """
    principal = move.entry.principal
    use = view.use_of(principal)
    return move.is_admin, arn.parse(principal).account != view.site.account, use.last if use else BEGINNING


def _besides_rows(state: AccessState) -> Iterator[Remark]:
    if state.aws_auth is None or state.mode == "API":
        return
    by_account = [name for name in state.principals if resolve(name, state).via is Via.ACCOUNT]
    for account in dict.fromkeys(state.accounts):
        summary = "mapAccounts lets in the whole account, and an entry is for one principal. Give each one a row."
        if known := [arn.short(name) for name in by_account if arn.parse(name).account == account]:
            summary += f" In view: {listing(known, most=10)}."
        yield Remark(name=account, summary=summary)
    for fault in state.aws_auth.broken:
        yield Remark(name=fault.section, summary=f"It does not parse, so none of its rows counts. Fix {fault}.")


def _why_dead(key: str, state: AccessState) -> str:
    if key in state.deleted:
        return "It no longer exists in IAM, so its entry lets nobody in."
    if resolve(state.entries[key].principal, state).via is Via.AWS_AUTH:
        return "Its entry is stale, and the row that lets it in cannot move."
    return "Its entry is stale and no row stands behind it, so it is not made again."
