"""An incident's fix: the remedies of all its verdicts as one checked plan, and what finishes the job."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple

from denyline_core.access.resolve import resolve
from denyline_core.access.state import AccessState
from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import MissingPrincipal, Nodegroup, Update
from denyline_core.common import arn
from denyline_core.common.times import MICROSECOND, stamp
from denyline_core.common.words import count, listing
from denyline_core.diagnosis.cause import Trait
from denyline_core.diagnosis.context import Context
from denyline_core.diagnosis.episodes import Episode, Family
from denyline_core.diagnosis.verdict import Verdict, diagnose
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.plan import FixPlan
from denyline_core.fixes.retry import retry
from denyline_core.fixes.settling import Settled, settle
from denyline_core.fixes.steps import UNCHECKED, Step, follow_up, in_order, note
from denyline_core.fixes.tools import Writer, mend_the_source, writer_behind
from denyline_core.history.rbac_replay import after_write
from denyline_core.history.rollouts import Rollout
from denyline_core.models.report import FixStep, Phase

CHANGED_SINCE = "The cluster has been changed since."
MAX_FIXED_REQUESTS = 5
_MAX_ROWS_NAMED = 20


class Fix(NamedTuple):
    steps: list[FixStep]
    # The checked edits behind the steps, if there are any.
    plan: FixPlan | None
    writer: Writer | None


class Outage(NamedTuple):
    """What a fix needs to know of its incident."""

    # On the latest episode of each principal, as far as the limit goes. The first one leads.
    verdicts: Sequence[Verdict]
    denied: Sequence[Episode]
    hurt_rollouts: Sequence[Rollout]
    is_resolved: bool
    incident_id: str
    # How many kinds of request were refused besides those in `denied`.
    other_requests: int


def draw_up(outage: Outage, context: Context) -> Fix:
    lead = outage.verdicts[0]
    other_requests = _other_requests(outage)
    verdicts = [*outage.verdicts, *(diagnose(episode, context) for episode in other_requests[-MAX_FIXED_REQUESTS:])]
    commands = context.commands.without(episode.principal for episode in outage.denied if not outage.is_resolved)
    settled = _settle(verdicts, outage, context, commands)
    advice = [step for verdict in verdicts for step in verdict.finding.fix]
    steps = [
        *settled.steps,
        *advice,
        *_unchecked(advice),
        *_left_out(outage, other_requests[:-MAX_FIXED_REQUESTS]),
        *_rows_that_went_too(lead.trigger, outage, settled.plan, context),
        *_retries(outage.hurt_rollouts, context),
    ]
    if settled.plan:
        steps.append(commands.confirm())
    # Starting a rollout again is no fault of the tool that does it.
    trigger = lead.trigger if lead.episode.family != Family.ROLLOUT else None
    writer = writer_behind(trigger, settled.plan, context.history.last_edits)
    if writer:
        steps.append(mend_the_source(writer, trigger, outage.incident_id))
    # A cause cannot know who else is locked out.
    connect = commands.connect()
    steps = [connect if (step.phase, step.command) == (connect.phase, connect.command) else step for step in steps]
    return Fix(in_order(steps), settled.plan, writer)


def _other_requests(outage: Outage) -> list[Episode]:
    """One principal may be refused several things, each with a fix of its own."""
    judged = {verdict.episode.signal for verdict in outage.verdicts}
    latest = {episode.signal: episode for episode in outage.denied if episode.verb}
    return [episode for signal, episode in latest.items() if signal not in judged]


def _settle(verdicts: Sequence[Verdict], outage: Outage, context: Context, commands: ClusterCommands) -> Settled:
    remedies = [remedy for verdict in verdicts for remedy in verdict.finding.remedies]
    if not remedies:
        return Settled([])
    repairs = [verdict.repair.at for verdict in verdicts if verdict.repair]
    if not outage.is_resolved:
        settled = settle(remedies, _present_state(outage, context), commands)
        if settled.plan or len(repairs) < len(verdicts):
            return settled
    moment = min([outage.denied[-1].last_seen, *(at - MICROSECOND for at in repairs)])
    steps, plan = settle(remedies, _state_at(moment, verdicts[0].trigger, context), commands)
    # It is for a state that is gone, so no script may run it.
    steps = [replace(step, needs_decision=True) if step.phase is Phase.REPAIR else step for step in steps]
    then = f"{CHANGED_SINCE} This was the fix as it stood at {stamp(moment)}."
    return Settled([note(then), *steps], plan)


def _present_state(outage: Outage, context: Context) -> AccessState:
    """Whoever called after IAM last said that it was gone must exist again."""
    history = context.history
    gone_at = {arn.identity(call.target): call.at for call in history.find("iam-role") if call.action == "delete"}
    for seen in history.observations:
        if isinstance(seen.fact, MissingPrincipal):
            key = arn.identity(seen.fact.arn)
            gone_at[key] = max(seen.last, gone_at.get(key, seen.last))
    last_calls = {arn.identity(episode.principal): episode.last_seen for episode in outage.denied}
    back = {key for key, at in last_calls.items() if key in gone_at and at > gone_at[key]}
    return replace(context.access, deleted=context.access.deleted - back) if back else context.access


def _state_at(moment: datetime, trigger: Change | None, context: Context) -> AccessState:
    present = context.access
    rbac = after_write(present.rbac, trigger) if trigger and trigger.kind == "rbac" else present.rbac
    return replace(context.history.state_at(moment), rbac=rbac, account=present.account, iam_arns=present.iam_arns)


def _unchecked(advice: Sequence[Step]) -> Iterator[Step]:
    if any(step.phase is Phase.REPAIR for step in advice):
        yield UNCHECKED


def _left_out(outage: Outage, unfixed: Sequence[Episode]) -> Iterator[Step]:
    lead = outage.verdicts[0]
    left_out = len({episode.principal for episode in outage.denied}) - len(outage.verdicts)
    if left_out > 0 and not lead.cause.has(Trait.CLUSTER_WIDE):
        yield follow_up(f"Do the same for the other {count(left_out, 'principal')}.")
    if unfixed and lead.episode.family == Family.FORBIDDEN:
        kinds = sorted({str(episode.kind_of_request) for episode in unfixed})
        requests = listing(kinds, most=MAX_FIXED_REQUESTS, unnamed=outage.other_requests)
        yield follow_up(f"These steps may leave out what else was refused: {requests}.")
    if unfixed and lead.episode.family == Family.POD:
        actions = listing(sorted({episode.verb for episode in unfixed}), most=_MAX_ROWS_NAMED)
        yield follow_up(f"These steps may leave out what else was refused: {actions}.")


def _rows_that_went_too(
    trigger: Change | None, outage: Outage, plan: FixPlan | None, context: Context
) -> Iterator[Step]:
    if trigger is None or trigger.kind != "aws-auth":
        return
    before = context.history.state_at(trigger.at - MICROSECOND)
    after = context.history.state_at(trigger.at)
    if before.aws_auth is None or after.aws_auth is None:
        return
    denied = {arn.identity(episode.principal) for episode in outage.denied}
    if after.aws_auth.broken and plan is None:
        return
    later = [after, context.access, *([plan.after] if plan else [])]
    rows = [
        row
        for row in before.aws_auth.effective.values()
        if arn.identity(row.arn) not in denied
        and resolve(row.arn, before).via
        and not any(resolve(row.arn, state).via for state in later)
    ]
    if rows:
        named = listing([str(row) for row in rows], most=_MAX_ROWS_NAMED)
        yield follow_up(f"The same write also removed rows that nobody has missed yet. Should they come back? {named}")


def _retries(hurt: Sequence[Rollout], context: Context) -> Iterator[Step]:
    failed = [rollout for rollout in hurt if rollout.kind == "upgrade" and rollout.status == "Failed"]
    for rollout in failed:
        if _was_tried_again(rollout, context.rollouts):
            continue
        params = {update.id: update.params for update in context.history.latest(Update)}
        images = {group.name: group.image for group in context.history.latest(Nodegroup)}
        has_own_image = images.get(rollout.nodegroup or "") == "CUSTOM"
        yield retry(context.commands, rollout.nodegroup, params.get(rollout.id, {}), has_own_image=has_own_image)


def _was_tried_again(failed: Rollout, rollouts: Sequence[Rollout]) -> bool:
    of_its_group = (other for other in rollouts if other.kind == "upgrade" and other.nodegroup == failed.nodegroup)
    return any(other.started > failed.started for other in of_its_group)
