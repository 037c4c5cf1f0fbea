"""The text of an aws-auth section with other rows in it. The lines of the rows that stay are left as they are."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from denyline_core.cluster import aws_auth, section_yaml
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.fixes.yaml_text import filled, yaml_text


class Rewrite(NamedTuple):
    """The new text is the old one without some lines, or none of it, and then new lines."""

    text: str
    keeps_old_lines: bool
    # The first and the last line of each stretch, counted from 1.
    deleted: Sequence[tuple[int, int]]
    appended: Sequence[str]


def written_whole(text: str) -> Rewrite:
    return Rewrite(text, keeps_old_lines=False, deleted=(), appended=text.rstrip("\n").split("\n"))


def rewrite(section: str, text: str, wanted: Sequence[Row]) -> Rewrite | None:
    """None if the text has these rows already."""
    present = _rows_in(section, text)
    if present == list(wanted):
        return None
    edited = _edited(text, present, section_yaml.lines_of_rows(text), wanted)
    if present and _rows_in(section, edited.text) == list(wanted):
        return edited
    # JSON and YAML anchors cannot be edited line by line.
    return written_whole("".join(map(yaml_of, wanted)) or "[]\n")


def yaml_of(row: Row) -> str:
    fields = {row.key: row.arn, "username": row.username, "groups": list(row.groups)}
    return yaml_text([filled(**fields)]) + "\n"


def _edited(text: str, present: Sequence[Row], starts: Sequence[int], wanted: Sequence[Row]) -> Rewrite:
    lines = text.rstrip("\n").split("\n")
    ends = [*(start - 1 for start in starts[1:]), len(lines)]
    staying = Counter(row for row in wanted if row.is_in_text)
    deleted = [(start, end) for row, start, end in zip(present, starts, ends, strict=False) if row not in staying]
    gone = {number for first, last in deleted for number in range(first, last + 1)}
    kept = [line for number, line in enumerate(lines, start=1) if number not in gone]
    indent = _indent_of(lines[starts[0] - 1]) if present else ""
    new_rows = [row for row in wanted if not row.is_in_text]
    appended = [indent + line for row in new_rows for line in yaml_of(row).rstrip("\n").split("\n")]
    return Rewrite("\n".join([*kept, *appended]) + "\n", True, deleted, appended)


def _indent_of(line: str) -> str:
    return line.removesuffix(line.lstrip(" "))


def _rows_in(section: str, text: str) -> list[Row]:
    parsed = aws_auth.parse({section: text})
    return list(parsed.rows) if parsed else []
