"""A row of aws-auth as tools write it, which is read many times faster without a YAML parser."""

import re
from typing import NamedTuple

_QUOTED = r'"[ !#-\[\]-~]*"'
# It begins with a letter, so it is no number.
_UNQUOTED = r"(?!(?i:y|n|yes|no|on|off|true|false|null)\n) [A-Za-z] [\w:/@.+={}-]* (?<!:)"
_VALUE = f"(?:{_QUOTED}|{_UNQUOTED})"
_FIELD = re.compile(
    rf"""
    \ \ (?: (?P<quote>"?) (?P<key>rolearn|userarn|username) (?P=quote) :\ (?P<value>{_VALUE}) \n
          | (?:groups|"groups") :\n (?P<groups> (?:\ \ -\ {_VALUE}\n)+ | (?:\ \ \ \ -\ {_VALUE}\n)+ )
        )
    """,
    re.VERBOSE | re.ASCII,
)


class PlainRow(NamedTuple):
    texts: dict[str, str]
    groups: tuple[str, ...]


def read(after_the_dash: str) -> PlainRow | None:
    """None for a row that has anything else in it, however harmless."""
    lines = "  " + after_the_dash.removesuffix("\n") + "\n"
    texts = {}
    groups: tuple[str, ...] = ()
    position = 0
    while field := _FIELD.match(lines, position):
        if field["key"]:
            texts[field["key"]] = field["value"].strip('"')
        else:
            names = (line.partition("- ")[2].strip('"') for line in field["groups"].splitlines())
            groups = tuple(filter(None, names))
        position = field.end()
    return PlainRow(texts, groups) if position == len(lines) else None
