from dataclasses import replace

from denyline_core.cluster.facts import AccessEntry
from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_entry, restore_row
from denyline_core.diagnosis.causes.unmapped.stale_access_entry import stale_access_entry
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.models.report import LatentFault


@cause("mapping-removed", "Removed from aws-auth", Trait.WORTH_SEARCHING_BACK)
def mapping_removed(case: UnmappedCase) -> Finding | None:
    """A write to aws-auth removed the principal's row, possibly days before the first denial.

    If the oldest stored version already lacks the row, and the principal's grants stop at that write, the confidence is
    only `likely`. If an access entry should have taken over and did not, it is reported as a latent fault.
    """
    blame = case.blame_on("aws-auth")
    if blame is None:
        return None
    happened = who_did(blame, "removed the mapping from aws-auth", otherwise="The mapping is gone from aws-auth")
    entry = case.during.entry
    if entry is None or not case.during.entry_is_stale:
        return Finding(f"{happened}.", [], blame, remedies=[restore_row(case)])
    # The new entry is like the row, since that is what it has been using.
    renew_entry = replace(restore_entry(case), is_clean_up=True)
    return Finding(
        f"{happened}, and the access entry that should have taken over was dead all along.",
        [],
        blame,
        remedies=[restore_row(case), renew_entry],
        latent=[_hidden_stale_entry(case, entry)],
    )


def _hidden_stale_entry(case: UnmappedCase, entry: AccessEntry) -> LatentFault:
    if case.role and entry.created and case.role.created > entry.created:
        why = f"has been dead since the role was re-created on {case.role.created:%Y-%m-%d}"
    else:
        why = "did not let it in, most likely because the role was re-created after the entry was made"
    return LatentFault(cause=stale_access_entry.id, summary=f"The access entry of {case.who} {why}; aws-auth hid that.")
