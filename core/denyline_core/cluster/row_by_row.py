"""Reading a section of aws-auth a row at a time. A row that another version had is not parsed again."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from operator import attrgetter
from typing import NamedTuple

from denyline_core.cluster import go_yaml, plain_rows, section_yaml
from denyline_core.cluster.aws_auth_rows import ARN_KEY, REMEMBERED_ROWS, Fault, ParsedSection, Row, shared
from denyline_core.cluster.sections import length_of

_MAX_REMEMBERED_TEXT = 2000
_ONLY_COMMENTS = re.compile(r"(\n *(#[ -~]*)?)*")
# With none of these, a row reads the same alone as among others: anything but printable ASCII, the signs of anchors,
# tags, explicit keys and block scalars, and a line that is not indented.
_MAY_REACH_BEYOND_ITS_ROW = re.compile(r"[^\n -~]|[&!?|>]|\n[^ #\n]")


class _LoneRow(NamedTuple):
    row: Row
    # Their lines count from the start of the row.
    faults: tuple[Fault, ...]


def read(section: str, pieces: tuple[str, ...]) -> ParsedSection | None:
    """What `section_yaml.read` gives for the whole text. None where the two might differ."""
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
        return _LoneRow(shared(row), ())
    if _MAY_REACH_BEYOND_ITS_ROW.search(piece):
        return None
    try:
        alone = section_yaml.read_afresh(section, f"- {piece}")
    except go_yaml.YamlLimitError:
        return None
    return _LoneRow(alone.rows[0], alone.faults) if len(alone.rows) == 1 else None


_READ_LONE_ROW = {section: lru_cache(REMEMBERED_ROWS)(partial(_read_lone_row, section)) for section in ARN_KEY}


def _faults_in_place(pieces: Sequence[str], lone_rows: Sequence[_LoneRow]) -> Iterator[Fault]:
    lines_before = pieces[0].count("\n")
    for piece, lone in zip(pieces[1:], lone_rows, strict=True):
        for fault in lone.faults:
            yield replace(fault, line=lines_before + fault.line)
        lines_before += piece.count("\n") + 1
