from dataclasses import replace

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_entry
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.fixes.steps import check, follow_up


@cause("access-entry-deleted", "Access entry deleted")
def access_entry_deleted(case: UnmappedCase) -> Finding | None:
    """The principal's access entry was deleted.

    CloudTrail shows a successful `DeleteAccessEntry` for this cluster, or the entry disappeared between two pulls. The
    fix creates the entry again as it was.
    """
    blame = case.blame_on("access-entry", "delete")
    if blame is None:
        return None
    entry = case.before.entry or case.during.entry
    if entry and case.torn_down:
        entry = replace(entry, policies=case.torn_down)
    remedy = restore_entry(case, entry)
    steps = []
    if not remedy.is_node and (entry is None or entry.policies is None):
        steps.append(follow_up(f"The access policies that {case.who} had are not all in view. Associate them again."))
    if case.episode.role_id_changed or case.recreation:
        steps.append(check(f"{case.who} was re-created since. Should the new role have the same access?"))
        remedy = replace(remedy, needs_decision=True)
    happened = who_did(blame, "deleted its access entry", otherwise="Its access entry vanished between two polls")
    return Finding(f"{happened}.", steps, blame, remedies=[remedy])
