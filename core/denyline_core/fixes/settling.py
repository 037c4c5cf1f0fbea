"""From remedies to the steps that a person sees: draft the edits, check them, and only then write the commands."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from denyline_core.access.applying import apply
from denyline_core.access.edits import Edit
from denyline_core.access.state import AccessState
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.fixes.checking import Outcome, check_plan
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.entries import entry_steps
from denyline_core.fixes.plan import FixPlan
from denyline_core.fixes.rbac import rbac_steps
from denyline_core.fixes.remedy import Remedy
from denyline_core.fixes.rows import row_steps
from denyline_core.fixes.steps import Step, check, follow_up, note
from denyline_core.models.report import Phase

_MAX_REASONS = 3
# Each trial compares the whole cluster.
_MAX_TRIED_ALONE = 25


class Settled(NamedTuple):
    steps: list[Step]
    # None where there is nothing to edit, or the edits failed the check.
    plan: FixPlan | None = None


class _Trial(NamedTuple):
    plan: FixPlan
    outcome: Outcome


def settle(remedies: Sequence[Remedy], state: AccessState, commands: ClusterCommands) -> Settled:
    repairs = [remedy for remedy in remedies if not remedy.is_clean_up]
    clean_ups = [remedy for remedy in remedies if remedy.is_clean_up]
    repair = _settle(repairs, state, commands) if repairs else Settled([])
    if not clean_ups:
        return repair
    clean_up = _settle(clean_ups, repair.plan.after if repair.plan else state, commands)
    writes = [step for step in clean_up.steps if step.phase is Phase.REPAIR]
    if not writes:
        return repair
    backups = [step for step in clean_up.steps if step.phase is Phase.BACK_UP]
    summary = " ".join(["Clean up what is left of the fault.", *(step.summary for step in writes)])
    command = " &&\n".join(_as_one_command(step.command) for step in (*backups, *writes))
    return Settled([*repair.steps, follow_up(summary, command)], repair.plan)


def _as_one_command(command: str) -> str:
    return f"{{ {command}; }}" if "\n" in command else command


def steps_of(plan: FixPlan, commands: ClusterCommands) -> list[Step]:
    """Roles and bindings come first, so that a group has its rights by the time that someone is put in it."""
    return [*rbac_steps(plan, commands), *row_steps(plan, commands), *entry_steps(plan, commands)]


def _settle(remedies: Sequence[Remedy], state: AccessState, commands: ClusterCommands) -> Settled:
    trial = _try(remedies, state, commands)
    notes: list[Step] = []
    if trial.outcome.faults:
        remedies, notes = _those_that_pass(remedies, state, commands)
        trial = _try(remedies, state, commands)
    if trial.outcome.faults:
        return Settled([_withheld("", trial.outcome)])
    if not trial.plan.edits:
        return Settled(notes or _nothing_left(trial.outcome, commands))
    steps = steps_of(trial.plan, commands)
    if any(remedy.needs_decision or remedy.is_new_grant for remedy in remedies):
        steps = [replace(step, needs_decision=True) if step.phase is Phase.REPAIR else step for step in steps]
    return Settled([note(_assurance(remedies, trial.outcome)), *notes, *steps], trial.plan)


def _try(remedies: Sequence[Remedy], state: AccessState, commands: ClusterCommands) -> _Trial:
    before = _with_premises(remedies, state)
    after = before
    edits: list[Edit] = []
    refusals: list[str] = []
    for remedy in remedies:
        drafted = remedy.draft(after)
        after, refused = apply(drafted, after)
        edits += drafted
        refusals += refused
    plan = FixPlan(commands.site, before, edits, after)
    return _Trial(plan, check_plan(plan, remedies, refusals))


def _those_that_pass(
    remedies: Sequence[Remedy], state: AccessState, commands: ClusterCommands
) -> tuple[list[Remedy], list[Step]]:
    """One principal's remedy must not keep the others out. Also gives a note on each that fails."""
    by_principal = defaultdict(list)
    for remedy in remedies:
        by_principal[remedy.principal].append(remedy)
    if len(by_principal) > _MAX_TRIED_ALONE:
        return list(remedies), []
    passed, notes = [], []
    for principal, own in by_principal.items():
        outcome = _try(own, state, commands).outcome
        others = [other for remedy in own for other in remedy.otherwise]
        if not outcome.faults:
            passed += own
        elif others and not _try(others, state, commands).outcome.faults:
            passed += others
            notes.append(note(f"This does not simply undo the change, because {_first_of(outcome.faults)}."))
        else:
            notes.append(_withheld(principal, outcome))
    return passed, notes


def _withheld(principal: str, outcome: Outcome) -> Step:
    whose = f" for {arn.short(principal)}" if principal else ""
    return note(f"No repair is shown{whose}. The one that was drawn up failed its check: {_first_of(outcome.faults)}.")


def _nothing_left(outcome: Outcome, commands: ClusterCommands) -> list[Step]:
    refresh = commands.denyline_check()
    return [
        note(" ".join(["What is in view leaves nothing to change.", *_shortfalls(outcome)])),
        check("If it is still refused, then what is in view is out of date. Read the cluster's state again.", refresh),
    ]


def _with_premises(remedies: Sequence[Remedy], state: AccessState) -> AccessState:
    """Where aws-auth is out of view, a new row is tried on its own."""
    if state.aws_auth is None:
        state = replace(state, aws_auth=AwsAuth({}), aws_auth_is_partial=True)
    for remedy in remedies:
        if remedy.premise:
            state = remedy.premise(state)
    return state


def _shortfalls(outcome: Outcome) -> list[str]:
    return [f"{shortfall}." for shortfall in list(dict.fromkeys(outcome.shortfalls))[:_MAX_REASONS]]


def _assurance(remedies: Sequence[Remedy], outcome: Outcome) -> str:
    promises = ["EKS accepts this", *_goals(remedies), f"nobody gets more than {_limit(remedies)}"]
    opening = "Checked against what is in view" if outcome.doubts else "Checked"
    sentences = [f"{opening}: {', '.join(promises[:-1])}, and {promises[-1]}."]
    if outcome.doubts:
        sentences.append(f"Not checked: {_first_of(outcome.doubts)}.")
    return " ".join([*sentences, *_shortfalls(outcome)])


def _goals(remedies: Sequence[Remedy]) -> list[str]:
    let_in = dict.fromkeys(arn.short(one.principal) for one in remedies if one.principal and not one.refused)
    goals = [f"it lets {listing(list(let_in))} in"] if let_in else []
    if any(remedy.refused for remedy in remedies):
        goals.append("nothing in view still refuses the request")
    return goals


def _limit(remedies: Sequence[Remedy]) -> str:
    new_grants = [remedy for remedy in remedies if remedy.is_new_grant]
    if not new_grants:
        return "they had, or were meant to have"
    if any(remedy.refused for remedy in new_grants):
        return "the refused request"
    return "the rights of a node" if all(remedy.is_node for remedy in new_grants) else "a way in"


def _first_of(reasons: Sequence[str]) -> str:
    distinct = list(dict.fromkeys(reasons))
    shown = "; ".join(distinct[:_MAX_REASONS])
    hidden = len(distinct) - _MAX_REASONS
    return f"{shown}; and {hidden:,} more" if hidden > 0 else shown
