"""Loading named SQL statements from the `.sql` file that lies beside a module.

    -- name: open_ids
    SELECT id FROM (@live) WHERE cluster = $cluster AND status = 'open';

`$cluster` is a parameter. `@live` stands for the text of another statement in the same file, and `@tables.views.live`
for one in `tables/views.sql`. A comment takes a line of its own.
"""

import re
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

_PACKAGE = "denyline_queries"
_HEADING = re.compile(r"^-- name: (\w+)\n", re.MULTILINE)
_COMMENT = re.compile(r"^\s*--.*\n", re.MULTILINE)
_INCLUDE = re.compile(r"@(?:(?P<file>\w+\.\w+)\.)?(?P<name>\w+)")
_PARAMETER = re.compile(r"\$([a-z_]+)")


@dataclass(frozen=True)
class Statement:
    text: str

    @cached_property
    def parameters(self) -> frozenset[str]:
        return frozenset(_PARAMETER.findall(self.text))

    def on(self, table: str) -> "Statement":
        """Fill in `{table}`, since SQL cannot take a table's name as a parameter. The name must be one of ours."""
        return Statement(self.text.replace("{table}", table))

    def over(self, rows: "Statement") -> "Statement":
        """Fill in `{table}` with the rows of another statement."""
        return self.on(f"({rows.text})")


class SqlFile:
    """A module's statements, by name. Pass the module's `__name__`."""

    def __init__(self, module: str) -> None:
        self._file = module.removeprefix(f"{_PACKAGE}.")

    def __getitem__(self, name: str) -> Statement:
        return _load(self._file, name)


@cache
def _load(file: str, name: str) -> Statement:
    def included_text(include: re.Match[str]) -> str:
        return _load(include["file"] or file, include["name"]).text

    text = _COMMENT.sub("", _texts_by_name(file)[name]).strip().removesuffix(";")
    return Statement(_INCLUDE.sub(included_text, text))


@cache
def _texts_by_name(file: str) -> dict[str, str]:
    path = files(_PACKAGE) / f"{file.replace('.', '/')}.sql"
    _preamble, *parts = _HEADING.split(path.read_text("utf-8"))
    names, texts = parts[::2], parts[1::2]
    return dict(zip(names, texts, strict=True))
