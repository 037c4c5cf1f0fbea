from denyline_core.access import names
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.forbidden.node_wrong_username import node_wrong_username as in_audit_log
from denyline_core.diagnosis.causes.tools import node_mapping
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.steps import check

_MAKE_NAMES_AGREE = check(
    "The two names must agree, and more RBAC cannot help. The kubelet's comes from --hostname-override or the host "
    "name. The other comes from the mapping's user name and the instance's private DNS name."
)


@cause(in_audit_log.id, in_audit_log.title, *in_audit_log.traits, reasons=[Reason.PRINTED_FORBIDDEN])
def node_wrong_username(case: ToolCase) -> Finding | None:
    """A printed 403 shows a node whose user name does not match its Node's name, or still contains a template."""
    mapping_steps = node_mapping.check_and_mend(case.commands)
    if at_odds := case.node_names:
        because = f"The node {at_odds.claimed} arrives as {names.NODE_PREFIX}{at_odds.mapped}, which is not its name."
        return Finding(because, [_MAKE_NAMES_AGREE, *mapping_steps], confidence="likely")
    if case.refusal and _is_unfilled(case.refusal.user):
        because = f"A node arrives as {case.refusal.user}, so the template of its user name was not filled in."
        return Finding(because, mapping_steps, confidence="likely")
    return None


def _is_unfilled(user: str) -> bool:
    return user == names.NODE_PREFIX or user.startswith(f"{names.NODE_PREFIX}{{")
