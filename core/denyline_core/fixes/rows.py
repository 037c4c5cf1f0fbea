"""Steps that change the rows of aws-auth."""

import hashlib
from collections.abc import Mapping, Sequence

from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.plan import FixPlan
from denyline_core.fixes.section_text import Rewrite
from denyline_core.fixes.shell import Expansion, output_of, shell
from denyline_core.fixes.steps import UNCHECKED, Step, back_up, verify, write

AWS_AUTH = ("configmap", "aws-auth", "--namespace", "kube-system")

_MAX_ROWS_NAMED = 10


def get_aws_auth(commands: ClusterCommands) -> str:
    return commands.kubectl("get", *AWS_AUTH, "-o", "yaml")


def replace_aws_auth(commands: ClusterCommands, file_name: str, *, exists: bool) -> str:
    """`kubectl apply` would leave a section that the file lacks in place."""
    return commands.kubectl("replace" if exists else "create", "-f", file_name)


def edit_aws_auth(commands: ClusterCommands, instruction: str) -> list[Step]:
    """By hand, for what cannot be written as edits."""
    by_hand = write(instruction, commands.kubectl("edit", *AWS_AUTH))
    return [UNCHECKED, commands.connect(), _back_up(commands), by_hand, commands.confirm()]


def row_steps(plan: FixPlan, commands: ClusterCommands) -> list[Step]:
    if not plan.changes_aws_auth:
        return []
    if plan.whole_aws_auth is None:
        return [commands.connect(), _back_up(commands), *_without_its_text(plan, commands), *_checks(plan, commands)]
    if not plan.whole_aws_auth.data:
        return [commands.connect(), _create(plan, commands), *_checks(plan, commands)]
    writes = [
        write(_summary(section, plan), _patch(commands, section, plan.whole_aws_auth.data, new), needs_decision=False)
        for section, new in plan.sections.items()
    ]
    return [commands.connect(), _back_up(commands), *writes, *_checks(plan, commands)]


def _back_up(commands: ClusterCommands) -> Step:
    return back_up("aws-auth", get_aws_auth(commands), "aws-auth.yaml")


def _summary(section: str, plan: FixPlan) -> str:
    if plan.whole_aws_auth and any(fault.section == section for fault in plan.whole_aws_auth.broken):
        return f"Put {section} back as it last parsed, with {_named([_described(row) for row in plan.added_rows])}."
    dropped = [row for row in plan.dropped_rows if row.section == section]
    added = [row for row in plan.added_rows if row.section == section]
    deeds = []
    if dropped:
        deeds.append(f"remove the mapping of {_named([row.arn.strip() for row in dropped])}")
    if added:
        deeds.append(f"map {_named([_described(row) for row in added])}")
    return f"In {section}, {', and '.join(deeds) or 'keep one row for each principal'}. The other rows stay."


def _named(rows: Sequence[str]) -> str:
    return listing(list(dict.fromkeys(rows)), most=_MAX_ROWS_NAMED)


def _described(row: Row) -> str:
    groups = f"in {', '.join(row.groups)}" if row.groups else "in no group"
    return f"{arn.short(row.arn)} as {row.username or 'itself'} ({groups})"


def _patch(commands: ClusterCommands, section: str, data: Mapping[str, str], new: Rewrite) -> str:
    """It writes only over the text that the fix was checked against. `$(...)` drops the last line break."""
    checksum = hashlib.sha256(data.get(section, "").rstrip("\n").encode(errors="replace")).hexdigest()[:12]
    as_patch = (
        "create",
        "configmap",
        "aws-auth",
        f"--from-file={section}=/dev/stdin",
        "--dry-run=client",
        "-o",
        "json",
    )
    return "\n".join(
        [
            f"rows=$({commands.kubectl('get', *AWS_AUTH, '-o', f'jsonpath={{.data.{section}}}')})",
            f'if printf %s "$rows" | sha256sum | grep -q ^{checksum}; then',
            f"  {_print([*_old_lines(new), *new.appended])} |",
            f"  {commands.kubectl(*as_patch)} |",
            f"  {commands.kubectl('patch', *AWS_AUTH, '--patch-file', '/dev/stdin')}",
            f"else {_has_changed(section)}; fi",
        ]
    )


def _has_changed(part: str) -> str:
    """It speaks of one part alone, since an earlier step may have written another."""
    return shell("echo", f"{part} is not as denyline last saw it, so nothing was changed in it.") + " >&2; false"


def _old_lines(new: Rewrite) -> list[str]:
    if not new.keeps_old_lines:
        return []
    if not new.deleted:
        return [Expansion('"$rows"')]
    deletions = ";".join(f"{first},{last}d" for first, last in new.deleted)
    return [output_of(f"""printf '%s\\n' "$rows" | {shell("sed", deletions)}""")]


def _print(lines: Sequence[str]) -> str:
    """No line break stands inside quotes, so the command still works when it is shown indented."""
    return " \\\n    ".join(["printf '%s\\n'", *(shell(line) for line in lines)])


def _create(plan: FixPlan, commands: ClusterCommands) -> Step:
    """aws-auth was deleted, or has no section."""
    present = commands.kubectl("get", *AWS_AUTH, "--ignore-not-found", "-o", "jsonpath={.data}")
    sections = [
        Expansion(f"--from-literal={section}={output_of(_print(new.appended))}")
        for section, new in plan.sections.items()
    ]
    command = "\n".join(
        [
            f'if rows=$({present}) && test -z "$rows"; then',
            f"  {commands.kubectl('create', *AWS_AUTH, '--dry-run=client', '-o', 'json', *sections)} |",
            f"  {commands.kubectl('apply', '--filename', '-')}",
            f"else {_has_changed('aws-auth')}; fi",
        ]
    )
    who = _named([arn.short(row.arn) for row in plan.added_rows])
    return write(f"Create aws-auth, with the rows of {who}.", command, needs_decision=False)


def _without_its_text(plan: FixPlan, commands: ClusterCommands) -> list[Step]:
    """eksctl reads aws-auth itself, adds one row, and leaves the others as they are."""
    steps = []
    for row in plan.added_rows:
        words = ["--cluster", commands.cluster, *commands.region_flag, "--arn", row.arn]
        if row.username:
            words += ["--username", row.username]
        for group in row.groups:
            words += ["--group", group]
        command = shell("eksctl", "create", "iamidentitymapping", *words)
        steps.append(write(f"In aws-auth, map {_described(row)}.", command, needs_decision=False))
    if plan.dropped_rows:
        dropped = _named([str(row) for row in plan.dropped_rows])
        steps.append(write(f"Then remove the old row by hand: {dropped}.", commands.kubectl("edit", *AWS_AUTH)))
    return steps


def _checks(plan: FixPlan, commands: ClusterCommands) -> list[Step]:
    return [
        verify(f"See that aws-auth has {arn.short(row.arn)}.", _find(commands, row))
        for row in plan.added_rows[:_MAX_ROWS_NAMED]
    ]


def _find(commands: ClusterCommands, row: Row) -> str:
    section = commands.kubectl("get", *AWS_AUTH, "-o", f"jsonpath={{.data.{row.section}}}")
    return f"{section} | {shell('grep', '-wF', '--', row.arn)}"
