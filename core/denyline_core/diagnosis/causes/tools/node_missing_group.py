from denyline_core.access import names
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.forbidden.node_missing_group import node_missing_group as in_audit_log
from denyline_core.diagnosis.causes.tools import node_mapping
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason

# The Node authorizer allows these to every member of system:nodes.
_ALWAYS_ALLOWED = {("create", "nodes"), ("list", "services"), ("list", "csidrivers"), ("list", "runtimeclasses")}


@cause(in_audit_log.id, in_audit_log.title, *in_audit_log.traits, reasons=[Reason.PRINTED_FORBIDDEN])
def node_missing_group(case: ToolCase) -> Finding | None:
    """A printed 403 shows that a node was refused something that every member of `system:nodes` may do."""
    refusal = case.refusal
    if refusal is None or refusal.request is None or not refusal.user.startswith(names.NODE_PREFIX):
        return None
    if (refusal.request.verb, refusal.request.resource) not in _ALWAYS_ALLOWED:
        return None
    because = f"{refusal.user} may not {refusal.request}, as every node may, so it most likely lacks {names.NODES}."
    return Finding(because, node_mapping.check_and_mend(case.commands), confidence="likely")
