"""Reading one section of aws-auth with a YAML parser."""

from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from denyline_core.cluster import go_yaml
from denyline_core.cluster.aws_auth_rows import ARN_KEY, Fault, ParsedSection, Row, shared
from denyline_core.common.words import clip

# What templates leave of a section that has no rows. The authenticator reads it as empty, with no error.
_BLANK_SECTIONS = ("", "``", '""', "''")
_MAX_QUOTED_LINE = 120


@lru_cache(maxsize=64)
def lines_of_rows(text: str) -> Sequence[int]:
    """The line on which each of a section's rows begins, counted from 1."""
    try:
        return [go_yaml.line_of(item) for item in _items(text) if isinstance(item, MappingNode)]
    except (go_yaml.YamlError, go_yaml.YamlLimitError):
        return []


@lru_cache(maxsize=512)
def read(section: str, text: str) -> ParsedSection | None:
    """None if the text is past our limits. The answer is remembered."""
    try:
        return read_afresh(section, text)
    except go_yaml.YamlLimitError:
        return None


def read_afresh(section: str, text: str) -> ParsedSection:
    """Raises `YamlLimitError` if the text is past our limits."""
    try:
        items = _items(text)
    except go_yaml.YamlError as error:
        return ParsedSection(faults=(_syntax_fault(section, text, error),))
    rows: list[Row] = []
    accounts: list[str] = []
    faults: list[Fault] = []
    for item in items:
        if section == "mapAccounts" and isinstance(item, ScalarNode):
            accounts.append(item.value)
        elif section in ARN_KEY and isinstance(item, MappingNode):
            fields = go_yaml.fields_of(item)
            rows.append(shared(_row(section, fields)))
            faults.extend(_type_faults(section, fields))
        elif not go_yaml.is_null(item):
            faults.append(Fault(section, go_yaml.line_of(item), "this item is ignored", empties_section=False))
    return ParsedSection(tuple(rows), tuple(accounts), tuple(faults))


def _items(text: str) -> list[Node]:
    if text.strip() in _BLANK_SECTIONS:
        return []
    root = go_yaml.first_document(text)
    if isinstance(root, SequenceNode):
        return list(root.value)
    if go_yaml.is_null(root):
        return []
    raise go_yaml.YamlError(1, "the section must be a list, each row starting with a dash")


def _syntax_fault(section: str, text: str, error: go_yaml.YamlError) -> Fault:
    written = _line_at(text, error.line).strip()
    problem = str(error)
    if _has_unquoted_template(written):
        problem = "a value that starts with {{ must be in quotes"
    return Fault(section, error.line, problem, clip(written, _MAX_QUOTED_LINE))


def _line_at(text: str, number: int) -> str:
    """Empty past the end of the text, which is where a parser misses a closing bracket."""
    lines = text.split("\n")
    if number > len(lines):
        return ""
    return lines[number - 1]


def _has_unquoted_template(line: str) -> bool:
    """To YAML, the braces of `username: {{SessionName}}` or `- {{AccountID}}` open a map."""
    value = line.partition(":")[2].strip()
    return value.startswith("{{") or line.startswith("- {{")


def _row(section: str, fields: Mapping[str, Node]) -> Row:
    key = _arn_key(section, fields)
    return Row(
        section=section,
        key=key,
        arn=go_yaml.text_of(fields.get(key)) or "",
        username=go_yaml.text_of(fields.get("username")) or "",
        groups=_groups(fields.get("groups")),
        is_in_text=True,
    )


def _arn_key(section: str, fields: Mapping[str, Node]) -> str:
    """The section's own key, unless the row has only the other section's. Such a row is kept, to explain a denial."""
    own_key = ARN_KEY[section]
    for key in (own_key, *ARN_KEY.values()):
        if key in fields:
            return key
    return own_key


def _groups(listed: Node | None) -> tuple[str, ...]:
    if not isinstance(listed, SequenceNode):
        return ()
    names = map(go_yaml.text_of, listed.value)
    return tuple(name for name in names if name)


def _type_faults(section: str, fields: Mapping[str, Node]) -> Iterator[Fault]:
    def wrong_type(name: str, wanted: str) -> Fault:
        problem = f"{name} must be {wanted}, so it is read as empty"
        return Fault(section, go_yaml.line_of(fields[name]), problem, empties_section=False)

    groups = fields.get("groups")
    if not isinstance(groups, SequenceNode) and not go_yaml.is_null(groups):
        yield wrong_type("groups", "a list")
    for name in (_arn_key(section, fields), "username"):
        if go_yaml.text_of(fields.get(name)) is None:
            yield wrong_type(name, "text")
