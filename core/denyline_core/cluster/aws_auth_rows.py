"""What the text of an aws-auth section comes to: its rows, and the faults that the authenticator finds in it."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import NamedTuple

from denyline_core.common import arn

ARN_KEY = {"mapRoles": "rolearn", "mapUsers": "userarn"}
REMEMBERED_ROWS = 1 << 15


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


class ParsedSection(NamedTuple):
    rows: tuple[Row, ...] = ()
    accounts: tuple[str, ...] = ()
    faults: tuple[Fault, ...] = ()


@lru_cache(maxsize=REMEMBERED_ROWS)
def shared(row: Row) -> Row:
    """The first equal row that was read, so that all versions hold one copy."""
    return row
