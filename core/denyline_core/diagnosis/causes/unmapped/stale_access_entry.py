from dataclasses import replace
from functools import partial

from denyline_core.cluster.facts import AccessEntry
from denyline_core.diagnosis.blame import Blame
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_entry
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.fixes import premises
from denyline_core.fixes.iam import get_role
from denyline_core.fixes.steps import check, follow_up


@cause("stale-access-entry", "The access entry belongs to a deleted role", Trait.WORTH_SEARCHING_BACK)
def stale_access_entry(case: UnmappedCase) -> Finding | None:
    """The IAM role was deleted and created again, and its access entry is still tied to the old role's unique id.

    EKS still lists the entry, but it lets nobody in. The confidence is `confirmed` if the role is newer than its entry.
    It is `likely` if the role's id changes in the log as its grants stop, or if the entry existed before the denial and
    the role's creation date is unknown. The fix deletes the entry and creates it again.
    """
    # https://docs.aws.amazon.com/eks/latest/APIReference/API_AccessEntry.html
    if not (case.during.entry_is_stale or _lost_an_unseen_entry(case)):
        return None
    blame = case.blame_on("iam-role")
    is_proven = blame is not None or _role_is_younger_than_entry(case)
    if blame is None and case.recreation:
        blame = Blame(case.recreation[0], certain=is_proven, repair=case.repair)
    if is_proven or _was_recreated(case):
        because = f"{_who_recreated_it(blame)}, and an access entry stays tied to the old role's id."
    else:
        because = "Its access entry should have let it in, so the role was most likely re-created after the entry."
    seen = case.before.entry or case.during.entry
    entry = seen or AccessEntry(case.episode.principal)
    could_lose_policies = entry.policies is None and entry.type in ("", "STANDARD")
    remedy = replace(
        restore_entry(case, entry),
        premise=partial(premises.is_dead if seen else premises.has_dead_entry, entry),
        needs_decision=could_lose_policies or not is_proven,
    )
    steps = []
    if could_lose_policies and not remedy.is_node:
        steps.append(follow_up(f"Associate again each access policy that the backup shows for {case.who}."))
    if not is_proven:
        created = get_role(entry.principal, "Role.CreateDate")
        steps.append(check("Confirm that the role is younger than its entry.", created))
    return Finding(because, steps, blame, "confirmed" if is_proven else "likely", case.recreation, remedies=[remedy])


def _was_recreated(case: UnmappedCase) -> bool:
    return case.episode.role_id_changed or bool(case.recreation)


def _lost_an_unseen_entry(case: UnmappedCase) -> bool:
    """aws-auth matches by ARN, so a role that stops working when it is re-created must have had an entry."""
    return _was_recreated(case) and not case.during.via and case.commands.mode != "CONFIG_MAP"


def _role_is_younger_than_entry(case: UnmappedCase) -> bool:
    entry = case.during.entry
    if case.role is None or entry is None or entry.created is None:
        return False
    return case.role.created > entry.created


def _who_recreated_it(blame: Blame | None) -> str:
    is_deletion = blame is not None and blame.change.action == "delete"
    deed = "deleted the role" if is_deletion else "re-created the role"
    return who_did(blame, deed, otherwise="The role was re-created")
