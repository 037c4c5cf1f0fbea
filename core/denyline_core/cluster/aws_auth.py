"""The aws-auth ConfigMap, which maps IAM roles and users to Kubernetes users, read as the authenticator reads it.

Each of its three sections is a YAML document of its own. A syntax error empties that whole section and leaves the
other two. A value of the wrong type only empties that value. See `ParseMap` in
https://github.com/kubernetes-sigs/aws-iam-authenticator/blob/03217445fb01e5764a3e2a1a4b8ca74f05099f18/pkg/mapper/configmap/configmap.go
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache, partial
from operator import attrgetter
from typing import NamedTuple

from yaml.nodes import MappingNode, Node, ScalarNode, SequenceNode

from denyline_core.cluster import go_yaml, plain_rows
from denyline_core.cluster.sections import Sections, length_of, text_of
from denyline_core.common import arn
from denyline_core.common.words import clip

SECTIONS = ("mapRoles", "mapUsers", "mapAccounts")
ARN_KEY = {"mapRoles": "rolearn", "mapUsers": "userarn"}

# What templates leave of a section that has no rows. The authenticator reads it as empty, with no error.
_BLANK_SECTIONS = ("", "``", '""', "''")
_MAX_QUOTED_LINE = 120
_REMEMBERED_ROWS = 1 << 15
_MAX_REMEMBERED_TEXT = 2000
_ONLY_COMMENTS = re.compile(r"(\n *(#[ -~]*)?)*")
# With none of these, a row reads the same alone as among others: anything but printable ASCII, the signs of anchors,
# tags, explicit keys and block scalars, and a line that is not indented.
_MAY_REACH_BEYOND_ITS_ROW = re.compile(r"[^\n -~]|[&!?|>]|\n[^ #\n]")


@dataclass(frozen=True)
class Row:
    """One item of mapRoles or mapUsers."""

    section: str
    # The key under which the ARN is written: rolearn or userarn.
    key: str
    arn: str
    username: str
    groups: tuple[str, ...]
    # False for one that an edit has yet to write.
    is_in_text: bool = field(default=False, compare=False)

    @cached_property
    def stem(self) -> str:
        """The `arn.stem` of those whom it may map or be meant for. A profile's ARN does not name its role."""
        if arn.parse(self.arn.lower()).kind in ("instance-profile", "fargateprofile"):
            return arn.ANY_STEM
        return arn.stem(self.arn)

    @property
    def in_right_section(self) -> bool:
        return self.key == ARN_KEY[self.section]

    def __str__(self) -> str:
        username = self.username or "(no user name)"
        return f"{self.section}: {self.key} {self.arn} as {username} [{', '.join(self.groups)}]"


@dataclass(frozen=True)
class Fault:
    """Something that the authenticator cannot read. `line` counts from the start of the section."""

    section: str
    line: int
    problem: str
    text: str = ""
    empties_section: bool = True

    def __str__(self) -> str:
        place = f"{self.section} line {self.line}"
        if self.text:
            place += f" (`{self.text}`)"
        return f"{place}: {self.problem}"


@dataclass(frozen=True)
class AwsAuth:
    data: Mapping[str, str]
    rows: tuple[Row, ...] = ()
    accounts: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()

    @cached_property
    def effective(self) -> dict[str, Row]:
        """The row that wins for each lower-case ARN: the last of its section, and mapRoles before mapUsers."""
        winner_last = sorted(self.rows, key=lambda row: row.section == "mapRoles")
        return {row.arn.lower(): row for row in winner_last if row.in_right_section}

    @property
    def broken(self) -> tuple[Fault, ...]:
        """The faults that cost a whole section."""
        return tuple(fault for fault in self.faults if fault.empties_section)

    def as_far_as_it_concerns(self, principal: str) -> "AwsAuth":
        """Without the rows that can neither map the principal nor be a near miss."""
        stems = (arn.stem(principal), arn.ANY_STEM)
        return replace(self, rows=tuple(row for row in self.rows if row.stem in stems))


class ParsedSection(NamedTuple):
    rows: tuple[Row, ...] = ()
    accounts: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()


class _LoneRow(NamedTuple):
    row: Row
    # Their lines count from the start of the row.
    faults: tuple[Fault, ...]


def parse(data: Mapping[str, str]) -> AwsAuth | None:
    """Read a ConfigMap's `data`. None means that it is past our limits, so its content is unknown."""
    given = Sections.of(data).pieces
    pieces = {name: given[name] for name in SECTIONS if name in given}
    whole = ParsedSection()
    for name, own in pieces.items():
        section = read_row_by_row(name, own) or read_at_once(name, text_of(own))
        if section is None:
            return None
        whole = ParsedSection(
            whole.rows + section.rows, whole.accounts + section.accounts, whole.faults + section.faults
        )
    return AwsAuth(Sections(pieces), *whole)


@lru_cache(maxsize=64)
def lines_of_rows(section: str, text: str) -> Sequence[int]:
    """The line on which each of a section's rows begins, counted from 1."""
    try:
        return [go_yaml.line_of(item) for item in _items(text) if isinstance(item, MappingNode)]
    except (go_yaml.YamlError, go_yaml.YamlLimitError):
        return []


@lru_cache(maxsize=512)
def read_at_once(section: str, text: str) -> ParsedSection | None:
    """None if the text is past our limits."""
    try:
        return _read(section, text)
    except go_yaml.YamlLimitError:
        return None


def read_row_by_row(section: str, pieces: tuple[str, ...]) -> ParsedSection | None:
    """What `read_at_once` gives, without parsing a row that another version had. None unless that is sure."""
    if section not in ARN_KEY or length_of(pieces) > go_yaml.MAX_BYTES or not _ONLY_COMMENTS.fullmatch(pieces[0]):
        return None
    if max(map(len, pieces)) > _MAX_REMEMBERED_TEXT:
        return None
    lone_rows = list(map(_READ_LONE_ROW[section], pieces[1:]))
    if not all(lone_rows):
        return None
    rows = tuple(map(attrgetter("row"), lone_rows))
    if not any(map(attrgetter("faults"), lone_rows)):
        return ParsedSection(rows)
    return ParsedSection(rows, faults=tuple(_faults_in_place(pieces, list(filter(None, lone_rows)))))


def _read_lone_row(section: str, piece: str) -> _LoneRow | None:
    plain = plain_rows.read(piece)
    if plain and (key := ARN_KEY[section]) in plain.texts:
        row = Row(section, key, plain.texts[key], plain.texts.get("username", ""), plain.groups, is_in_text=True)
        return _LoneRow(_shared(row), ())
    if _MAY_REACH_BEYOND_ITS_ROW.search(piece):
        return None
    try:
        alone = _read(section, f"- {piece}")
    except go_yaml.YamlLimitError:
        return None
    return _LoneRow(alone.rows[0], alone.faults) if len(alone.rows) == 1 else None


_READ_LONE_ROW = {section: lru_cache(_REMEMBERED_ROWS)(partial(_read_lone_row, section)) for section in ARN_KEY}


def _faults_in_place(pieces: Sequence[str], lone_rows: Sequence[_LoneRow]) -> Iterator[Fault]:
    lines_before = pieces[0].count("\n")
    for piece, lone in zip(pieces[1:], lone_rows, strict=True):
        for fault in lone.faults:
            yield replace(fault, line=lines_before + fault.line)
        lines_before += piece.count("\n") + 1


def _read(section: str, text: str) -> ParsedSection:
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
            rows.append(_shared(_row(section, fields)))
            faults.extend(_type_faults(section, fields))
        elif not go_yaml.is_null(item):
            faults.append(Fault(section, go_yaml.line_of(item), "this item is ignored", empties_section=False))
    return ParsedSection(tuple(rows), tuple(accounts), tuple(faults))


@lru_cache(maxsize=_REMEMBERED_ROWS)
def _shared(row: Row) -> Row:
    """The first equal row that was read, so that all versions hold one copy."""
    return row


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
