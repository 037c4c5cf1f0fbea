"""How far a cluster has got, what is left to do, and whether the switch to API is safe."""

from collections.abc import Sequence
from datetime import timedelta

from denyline_core.access.resolve import Via, resolve
from denyline_core.common import arn
from denyline_core.common.times import stamp
from denyline_core.common.words import count, listing
from denyline_core.fixes.steps import Step, check, in_order, note
from denyline_core.models.migration import (
    Migration,
    MigrationStage,
    PlannedEntry,
    PlannedPolicy,
    SwitchToApi,
    UnusedMapping,
)
from denyline_core.models.preflight import Concern
from denyline_core.preflight.migration.draft import MigrationDraft
from denyline_core.preflight.migration.moves import Move
from denyline_core.preflight.migration.steps import MigrationSteps
from denyline_core.preflight.migration.unchecked import find_unchecked, is_in_view
from denyline_core.preflight.view import ClusterView, Part

UNUSED_AFTER = timedelta(days=90)


def migration_of(draft: MigrationDraft) -> Migration:
    view = draft.view
    unchecked = find_unchecked(draft)
    switch = _switch_to_api(draft, unchecked)
    stage = _stage(draft, switch)
    return Migration(
        cluster=view.site.alias,
        mode=view.state.mode,
        stage=stage,
        summary=_summary(draft, stage),
        on_entries=_on_entries(view),
        on_aws_auth=_on_aws_auth(draft),
        entries=[_planned(move, draft) for move in draft.moves],
        cannot=list(draft.cannot),
        delete=draft.to_delete,
        ignored=list(draft.ignored),
        unused=_unused(view),
        use_known_since=view.use_known_since,
        unchecked=unchecked,
        switch_to_api=switch,
        steps=in_order(_steps(draft, switch, unchecked)),
    )


def _switch_to_api(draft: MigrationDraft, unchecked: Sequence[Concern]) -> SwitchToApi:
    """It is judged by what exists, never by what the steps would make."""
    if draft.view.state.mode == "API":
        return SwitchToApi(safe=True, summary="The mode is API already.")
    if draft.turns_entries_on:
        return SwitchToApi(safe=False, summary="The switch to API is not possible until access entries are on.")
    left = [*(move.entry.principal for move in draft.moves), *(remark.name for remark in draft.cannot)]
    if left:
        who = listing(arn.short_names(left))
        return SwitchToApi(safe=False, summary=f"The switch to API is not safe while aws-auth is needed for {who}.")
    if unchecked:
        return SwitchToApi(
            safe=None, summary=f"We cannot tell whether the switch to API is safe. {unchecked[0].summary}"
        )
    return SwitchToApi(safe=True, summary="The switch to API is safe: nobody needs aws-auth. It cannot be undone.")


def _stage(draft: MigrationDraft, switch: SwitchToApi) -> MigrationStage:
    if draft.view.state.mode == "API":
        return "done"
    if draft.turns_entries_on:
        return "not-started"
    if switch.safe is None or draft.view.state.mode is None:
        return "unknown"
    return "ready" if switch.safe else "under-way"


def _summary(draft: MigrationDraft, stage: MigrationStage) -> str:
    if stage == "done":
        return "The mode is API, so aws-auth is ignored."
    if stage == "ready":
        return "Everyone who is let in has an access entry."
    sentences = ["Access entries are off."] if draft.turns_entries_on else []
    if not is_in_view(Part.AWS_AUTH, draft.view):
        sentences.append("What there is to move is unknown, since aws-auth is not wholly in view.")
    elif stage == "unknown" and not draft.moves and not draft.cannot:
        sentences.append("No row in view is left to move, but not everything could be checked.")
    if draft.moves:
        sentences.append(f"{count(len(draft.moves), 'principal')} can move to an access entry.")
    if draft.cannot:
        sentences.append(f"{len(draft.cannot):,} cannot move.")
    return " ".join(sentences)


def _on_entries(view: ClusterView) -> int | None:
    if not is_in_view(Part.ENTRIES, view):
        return None
    state = view.state
    existing = [entry for key, entry in state.entries.items() if key not in state.deleted]
    return sum(resolve(entry.principal, state).via is Via.ACCESS_ENTRY for entry in existing)


def _on_aws_auth(draft: MigrationDraft) -> int | None:
    state = draft.view.state
    if state.mode == "API":
        return 0
    if not all(is_in_view(part, draft.view) for part in (Part.AWS_AUTH, Part.ENTRIES)):
        return None
    if state.aws_auth and state.aws_auth.broken:
        return None
    return len(draft.moves) + len(draft.cannot)


def _planned(move: Move, draft: MigrationDraft) -> PlannedEntry:
    entry = move.entry
    arn_is_known = draft.plan.knows_arn_of(entry.principal)
    replaces_stale_entry = arn.identity(entry.principal) in draft.view.state.stale
    made_by_eks = draft.is_made_by_eks(move)
    notes = list(move.notes)
    if replaces_stale_entry:
        notes.append("It replaces a stale entry, and has only what the row gives.")
    if made_by_eks:
        notes.append("EKS makes it when access entries are turned on.")
    if not arn_is_known:
        notes.append("If the role has a path, the entry needs it, and it is not in view.")
    return PlannedEntry(
        principal=entry.principal,
        type=entry.type,
        username=entry.username,
        groups=entry.groups or (),
        policies=[PlannedPolicy(arn=policy.arn, namespaces=policy.namespaces) for policy in entry.policies or ()],
        arn_is_known=arn_is_known,
        replaces_stale_entry=replaces_stale_entry,
        made_by_eks=made_by_eks,
        notes=notes,
    )


def _unused(view: ClusterView) -> list[UnusedMapping] | None:
    if view.use_known_since is None:
        return None
    state, unused = view.state, []
    for principal in state.principals:
        is_mapped = resolve(principal, state).via in (Via.ACCESS_ENTRY, Via.AWS_AUTH)
        if not is_mapped or arn.identity(principal) in state.deleted:
            continue
        name = state.iam_arns.get(arn.identity(principal), principal)
        use = view.use_of(principal)
        if use is None:
            summary = f"No grant in view since {stamp(view.use_known_since)}."
            unused.append(UnusedMapping(name=name, summary=summary, last_used=None))
        elif view.now - use.last > UNUSED_AFTER:
            unused.append(UnusedMapping(name=name, summary=f"Last let in at {stamp(use.last)}.", last_used=use.last))
    return unused


def _steps(draft: MigrationDraft, switch: SwitchToApi, unchecked: Sequence[Concern]) -> list[Step]:
    if draft.faults:
        return [note(f"No step is shown, since the migration failed its check. {draft.faults[0]}")]
    notes = [note(f"Not checked: {concern.summary}") for concern in unchecked]
    if not is_in_view(Part.AWS_AUTH, draft.view) and not draft.moves:
        return [*notes, *(check(concern.summary, concern.command) for concern in unchecked if concern.command)]
    if draft.moves:
        opening = "Checked against what is in view" if unchecked else "Checked"
        notes.insert(0, note(f"{opening}: EKS accepts these entries, and each gives just what its row gives."))
    if draft.turns_entries_on:
        notes.append(note("EKS gives the cluster's creator an admin entry, which overrides any row that it has."))
    if hurt := listing(arn.short_names(draft.hurt_by_eks)):
        notes.append(note(f"Fix {hurt} before you turn access entries on: EKS may then override the row."))
    notes += [note(f"Cannot move: {remark.name}. {remark.summary}") for remark in draft.cannot]
    return [*notes, note(switch.summary), *MigrationSteps(draft).all(switch)]
