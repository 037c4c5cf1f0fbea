"""aws-auth in a plan, and the ConfigMaps from which aws-auth-merger builds it."""

from collections.abc import Mapping

from denyline_core.access.edits import DropRows, DropSections, PutRow
from denyline_core.access.resolve import resolve
from denyline_core.cluster import aws_auth
from denyline_core.cluster.aws_auth import SECTIONS
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.common import arn
from denyline_core.common.json_paths import text
from denyline_core.common.words import listing
from denyline_core.preflight.latent.rows import why_dead
from denyline_core.preflight.proposal import Proposal
from denyline_core.preflight.readers.sections import put_sections
from denyline_core.preflight.readers.terraform.objects import DATA_ONLY, TYPED, Manifest
from denyline_core.preflight.readers.terraform.plan import Plan
from denyline_core.preflight.readers.terraform.resources import Resource
from denyline_core.preflight.view import Part, Reading

_MERGER = "aws-auth-merger"


def may_map(manifest: Manifest, plan: Plan) -> bool:
    if text(manifest, "kind") != "ConfigMap":
        return False
    return _is_aws_auth(manifest) or _is_source(manifest, plan) or has_sections(manifest)


def has_our_rows(manifest: Manifest, plan: Plan) -> bool:
    present = plan.view.state.aws_auth
    rows = _rows(_sections(manifest))
    return present is not None and bool(rows) and _is_aws_auth(manifest) and rows == set(present.rows)


def has_sections(manifest: Manifest | None) -> bool:
    return bool(_sections(manifest))


def is_namespace_of_merger(namespace: str, plan: Plan) -> bool:
    return namespace == _MERGER or namespace in plan.view.merger_namespaces


def read_deletion(resource: Resource, manifest: Manifest, plan: Plan, proposal: Proposal) -> None:
    if not _is_aws_auth(manifest):
        _read_other(resource, manifest, None, plan, proposal)
        return
    sections = tuple(_sections(manifest)) if resource.type == DATA_ONLY else SECTIONS
    _doubt_unseen_rows(resource, manifest, None, plan, proposal)
    proposal.edit(DropSections(sections), resource.address, is_last=resource.deletes_last)


def read_write(resource: Resource, old: Manifest | None, new: Manifest, plan: Plan, proposal: Proposal) -> None:
    if not _is_aws_auth(new):
        _read_other(resource, old, new, plan, proposal)
        return
    _doubt_unseen_rows(resource, old, new, plan, proposal)
    owns_all_of_it = resource.type in TYPED and resource.type != DATA_ONLY
    # The others write only their own sections, and remove those that they no longer list.
    emptied = SECTIONS if owns_all_of_it else _sections(old)
    put_sections(proposal, dict.fromkeys(emptied, "") | _sections(new), resource.address)
    present = plan.view.state.aws_auth
    if owns_all_of_it and resource.actions == ("create",) and present and present.data:
        proposal.note(f"aws-auth exists already, so Kubernetes will refuse to create {resource.address}. Import it.")


def _doubt_unseen_rows(
    resource: Resource, old: Manifest | None, new: Manifest | None, plan: Plan, proposal: Proposal
) -> None:
    """Terraform has just read aws-auth, so it may know of a row that is newer than ours."""
    present = plan.view.state.aws_auth
    if present is None or plan.view.state.mode == "API":
        return
    unseen = _rows(_sections(old)) - _rows(_sections(new)) - set(present.rows)
    if who := sorted({arn.short(row.arn) for row in unseen if not why_dead(row) and not proposal.intends(row.arn)}):
        proposal.cannot_tell(
            f"{resource.address} changes or drops a row of {listing(who)} that the aws-auth in view lacks, "
            "so that or the plan is out of date.",
            plan.view.readings.get(Part.AWS_AUTH, Reading()).command,
        )


def _read_other(resource: Resource, old: Manifest | None, new: Manifest | None, plan: Plan, proposal: Proposal) -> None:
    manifest = new or old or {}
    if _sections(old) == _sections(new):
        return
    if _is_source(manifest, plan):
        _read_source(resource, _sections(old), _sections(new), plan, proposal)
    elif text(manifest, "metadata", "name") == "aws-auth" and new:
        namespace = text(manifest, "metadata", "namespace") or "default"
        proposal.cannot_tell(f"{resource.address} puts aws-auth in the namespace {namespace}, where nothing reads it.")
    elif _rows(_sections(old)) - _rows(_sections(new)):
        proposal.cannot_tell(
            f"{resource.address} loses rows like those of aws-auth, and a tool may merge them into it."
        )


def _read_source(
    resource: Resource, old: Mapping[str, str], new: Mapping[str, str], plan: Plan, proposal: Proposal
) -> None:
    """The merger rebuilds aws-auth from all its sources, so a row that leaves one leaves aws-auth."""
    parsed = aws_auth.parse(new)
    if parsed is None or parsed.broken:
        proposal.cannot_tell(f"{resource.address} does not parse, and what aws-auth-merger then writes is not known.")
        return
    before, after = _rows(old), _rows(new)
    for row in sorted(before - after, key=str):
        proposal.edit(DropRows(row.arn), resource.address)
    own = {arn.identity(row.arn) for row in before}
    for row in (row for row in parsed.rows if row not in before):
        proposal.edit(PutRow(row), resource.address)
        if arn.identity(row.arn) not in own and resolve(row.arn, plan.view.state).row:
            proposal.cannot_tell(f"{arn.short(row.arn)} is in another source too, and aws-auth-merger stops at that.")


def _is_aws_auth(manifest: Manifest) -> bool:
    return (text(manifest, "metadata", "namespace"), text(manifest, "metadata", "name")) == ("kube-system", "aws-auth")


def _is_source(manifest: Manifest, plan: Plan) -> bool:
    return is_namespace_of_merger(text(manifest, "metadata", "namespace"), plan)


def _sections(manifest: Manifest | None) -> dict[str, str]:
    return {section: text(manifest, "data", section) for section in SECTIONS if text(manifest, "data", section)}


def _rows(sections: Mapping[str, str]) -> set[Row]:
    parsed = aws_auth.parse(sections)
    return set(parsed.rows) if parsed else set()
