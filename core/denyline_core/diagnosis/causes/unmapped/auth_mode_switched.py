from denyline_core.cluster.site import cluster_flag
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_entry
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.fixes.shell import shell
from denyline_core.fixes.steps import follow_up


@cause("auth-mode-switched", "Authentication mode switched to API")
def auth_mode_switched(case: UnmappedCase) -> Finding | None:
    """The authentication mode became `API`, which ignores aws-auth, and only aws-auth mapped the principal.

    The switch cannot be undone, so the fix creates access entries.
    """
    blame = case.blame_on("auth-mode")
    if blame is None and not _has_only_an_ignored_row(case):
        return None
    others = shell("denyline", "migrate", *cluster_flag(case.commands.site.alias))
    happened = who_did(blame, "switched the authentication mode to API", otherwise="The authentication mode is API")
    return Finding(
        f"{happened}, so aws-auth is ignored, and no working access entry takes its place.",
        [follow_up("The switch cannot be undone. This lists the other rows that need an entry.", others)],
        blame,
        remedies=[restore_entry(case)],
    )


def _has_only_an_ignored_row(case: UnmappedCase) -> bool:
    if case.blame or case.during.via or case.during.entry:
        return False
    return case.during.row is not None
