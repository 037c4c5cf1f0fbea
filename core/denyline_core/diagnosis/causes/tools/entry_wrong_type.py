from denyline_core.common import arn
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.forbidden.entry_wrong_type import entry_wrong_type as in_audit_log
from denyline_core.diagnosis.causes.tools import node_mapping
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.steps import note


@cause(in_audit_log.id, in_audit_log.title, *in_audit_log.traits, reasons=[Reason.PRINTED_FORBIDDEN])
def entry_wrong_type(case: ToolCase) -> Finding | None:
    """A kubelet printed a 403 in which its user name is a session ARN, as a `STANDARD` access entry gives."""
    if case.refusal is None or not case.is_of_kubelet:
        return None
    user = case.refusal.user
    if not arn.may_be_instance(arn.session_of(user)):
        return None
    return Finding(
        f"A kubelet arrives as {user} and not as a node, so most likely its role has a STANDARD access entry.",
        [note("An entry's type cannot be changed: it must be made anew."), *node_mapping.check_and_mend(case.commands)],
        confidence="likely",
    )
