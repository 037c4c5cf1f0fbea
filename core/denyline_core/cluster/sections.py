"""The text of aws-auth, held in pieces of about a row each, so that its versions share what they have in common."""

from collections.abc import Iterator, Mapping
from sys import intern

# What stands between two rows of a list that is not indented. Stored bodies count pieces, so this must never change.
_BETWEEN_PIECES = "\n- "


class Sections(Mapping[str, str]):
    """A ConfigMap's `data`. The first piece of a section is what comes before its first row, after a line break."""

    def __init__(self, pieces: Mapping[str, tuple[str, ...]]) -> None:
        self.pieces = pieces

    @classmethod
    def of(cls, data: Mapping[str, str]) -> "Sections":
        if isinstance(data, Sections):
            return data
        return cls({section: pieces_of(text) for section, text in data.items()})

    def __getitem__(self, section: str) -> str:
        return text_of(self.pieces[section])

    def __iter__(self) -> Iterator[str]:
        return iter(self.pieces)

    def __len__(self) -> int:
        return len(self.pieces)

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Mapping) and self.pieces == Sections.of(other).pieces

    def __hash__(self) -> int:
        return hash(frozenset(self.pieces.items()))

    def __repr__(self) -> str:
        return repr(dict(self))


def pieces_of(text: str) -> tuple[str, ...]:
    return tuple(map(intern, f"\n{text}".split(_BETWEEN_PIECES)))


def text_of(pieces: tuple[str, ...]) -> str:
    return _BETWEEN_PIECES.join(pieces).removeprefix("\n")


def length_of(pieces: tuple[str, ...]) -> int:
    return sum(map(len, pieces)) + len(_BETWEEN_PIECES) * (len(pieces) - 1) - 1
