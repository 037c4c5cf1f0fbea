from denyline_core.diagnosis.cause import Trait, cause
from denyline_core.diagnosis.causes.unmapped.case import UnmappedCase
from denyline_core.diagnosis.causes.unmapped.former_access import restore_row, restore_sections
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.shell import placeholder
from denyline_core.fixes.steps import write


@cause("aws-auth-deleted", "aws-auth deleted", Trait.CLUSTER_WIDE, Trait.WORTH_SEARCHING_BACK)
def aws_auth_deleted(case: UnmappedCase) -> Finding | None:
    """The aws-auth ConfigMap was deleted.

    A dry run or a refused request does not count. The fix creates the last good version again. Run it as the cluster's
    creator, or as a principal with an access entry.
    """
    blame = case.blame_on("aws-auth", "delete")
    only_reported = case.blame is None and case.authenticator_reported(Reason.AWS_AUTH_DELETED)
    if not (blame or only_reported):
        return None
    happened = who_did(blame, "deleted aws-auth", otherwise="The authenticator saw aws-auth deleted")
    because = f"{happened}, and every mapping in it went too."
    if case.aws_auth_exists:
        return Finding(because, [], blame, remedies=[restore_row(case)])
    if case.last_good:
        return Finding(because, [], blame, remedies=[restore_sections(case, case.last_good)])
    command = case.commands.kubectl("create", "--filename", placeholder("MANIFEST"))
    create = write("No earlier version is in the logs. Create aws-auth from a backup or from its source.", command)
    return Finding(because, [case.commands.connect(), create, case.commands.confirm()], blame)
