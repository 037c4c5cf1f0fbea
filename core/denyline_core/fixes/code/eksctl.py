"""A plan as an eksctl ClusterConfig, with the commands that apply it."""

from collections.abc import Sequence
from typing import Any

from denyline_core.access.edits import PutSections
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessPolicy
from denyline_core.common import arn
from denyline_core.fixes.code.guide import Guide
from denyline_core.fixes.code.objects import EditedEntry, ask_for_paths, scope_type, whole_entries
from denyline_core.fixes.plan import FixPlan
from denyline_core.fixes.shell import shell
from denyline_core.fixes.yaml_text import filled, yaml_text

_FROM_THE_FILE = ("--config-file", "access.yaml")


def as_eksctl(plan: FixPlan) -> str:
    guide = Guide(plan)
    metadata = {"name": plan.site.name or "<cluster>", "region": plan.site.region or "<region>"}
    if not plan.site.name or not plan.site.region:
        guide.say("Fill in the metadata below: not all of it is in view.")
    for step in guide.commands.check_the_account():
        guide.say(step.summary, step.command)
    guide.switch_to_entries("", _switch(guide, "API_AND_CONFIG_MAP"))
    guide.leave_rbac("roles and bindings, which eksctl does not write. Use --format manifest, or:", plan.rbac)
    entries = whole_entries(guide)
    _explain_entries(guide, entries)
    _explain_rows(guide)
    guide.switch_off_aws_auth("", _switch(guide, "API"))

    # The file is applied between the two switches.
    mode = "API_AND_CONFIG_MAP" if guide.switches_to("API_AND_CONFIG_MAP") else None
    config = filled(
        apiVersion="eksctl.io/v1alpha5",
        kind="ClusterConfig",
        metadata=metadata,
        accessConfig=filled(authenticationMode=mode, accessEntries=[_entry(entry) for entry in entries]),
        iamIdentityMappings=_mappings(plan),
    )
    return guide.above(yaml_text(config))


def _eksctl(guide: Guide, *words: str) -> str:
    return shell("eksctl", *words, "--cluster", guide.commands.cluster, *guide.commands.region_flag)


def _switch(guide: Guide, mode: str) -> str:
    return _eksctl(guide, "utils", "update-authentication-mode", "--authentication-mode", mode)


def _explain_entries(guide: Guide, entries: Sequence[EditedEntry]) -> None:
    ask_for_paths(guide, entries)
    for entry in (entry for entry in entries if entry.exists):
        standing = entry.before.principal if entry.before else entry.principal
        guide.say(
            f"eksctl cannot change the entry of {arn.short(standing)}, so delete it. "
            "What it gives is gone until the new one is made.",
            _eksctl(guide, "delete", "accessentry", "--principal-arn", standing),
        )
    if entries:
        guide.say(
            "Create the entries, and add them to your own ClusterConfig:",
            shell("eksctl", "create", "accessentry", *_FROM_THE_FILE),
        )


def _explain_rows(guide: Guide) -> None:
    if not _only_adds_rows(guide.plan):
        guide.leave_rows(
            "this change to aws-auth, since a ClusterConfig can only add rows to one that parses. "
            "Use --format manifest or these commands, and copy any rows below to your own ClusterConfig."
        )
    elif guide.plan.added_rows:
        guide.say(
            "Add the rows to aws-auth, and to your own ClusterConfig. The other rows stay.",
            shell("eksctl", "create", "iamidentitymapping", *_FROM_THE_FILE),
        )


def _only_adds_rows(plan: FixPlan) -> bool:
    is_broken = plan.before.aws_auth is not None and bool(plan.before.aws_auth.broken)
    writes_sections = any(isinstance(edit, PutSections) for edit in plan.edits)
    if is_broken or writes_sections or plan.dropped_rows:
        return False
    return bool(plan.added_rows) and all(map(_is_taken, plan.added_rows))


def _is_taken(row: Row) -> bool:
    """eksctl picks the section by the ARN, and wants a user name or a group."""
    kind = "role" if row.section == "mapRoles" else "user"
    return row.in_right_section and arn.parse(row.arn).kind == kind and bool(row.username or row.groups)


def _mappings(plan: FixPlan) -> list[dict[str, Any]]:
    rows = [
        filled(arn=row.arn, username=row.username, groups=list(row.groups)) for row in plan.added_rows if _is_taken(row)
    ]
    return [*rows, *({"account": account} for account in plan.after.accounts if account not in plan.before.accounts)]


def _entry(entry: EditedEntry) -> dict[str, Any]:
    return filled(
        principalARN=entry.principal,
        type=entry.type,
        kubernetesUsername=entry.username,
        kubernetesGroups=entry.groups,
        accessPolicies=[_policy(policy) for policy in entry.policies],
    )


def _policy(policy: AccessPolicy) -> dict[str, Any]:
    return {"policyARN": policy.arn, "accessScope": filled(type=scope_type(policy), namespaces=list(policy.namespaces))}
