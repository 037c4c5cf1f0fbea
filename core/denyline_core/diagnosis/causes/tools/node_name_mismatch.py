from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.forbidden.node_name_mismatch import check_the_name
from denyline_core.diagnosis.causes.forbidden.node_name_mismatch import node_name_mismatch as in_audit_log
from denyline_core.diagnosis.causes.forbidden.node_names import may_be_ec2_name
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason


@cause(in_audit_log.id, in_audit_log.title, *in_audit_log.traits, reasons=[Reason.PRINTED_FORBIDDEN])
def node_name_mismatch(case: ToolCase) -> Finding | None:
    """A kubelet printed that it was refused its own Node or lease.

    It was let in under its EC2 name, and calls itself something else.
    """
    at_odds = case.node_names
    if at_odds is None or not may_be_ec2_name(at_odds):
        return None
    because = f"The kubelet calls itself {at_odds.claimed}, but is let in as the node {at_odds.mapped}."
    return Finding(because, check_the_name(case.commands), confidence="likely")
