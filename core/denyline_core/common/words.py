"""Small pieces of English that pages, the terminal and messages share: counts, lists and durations."""

from collections.abc import Sequence
from datetime import timedelta

_SECONDS_IN = {"day": 86_400, "hour": 3_600, "minute": 60}


def count(number: int, noun: str) -> str:
    """`1 node`, `1,200 nodes`."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def listing(names: Sequence[str], most: int = 3, unnamed: int = 0) -> str:
    """`a, b and c`, or `a, b, c and 2 more`. `unnamed` counts those that are not even in `names`."""
    shown = list(names[:most])
    if more := len(names) - len(shown) + unnamed:
        shown.append(f"{more:,} more")
    if not shown:
        return ""
    *others, last = shown
    return " and ".join(filter(None, [", ".join(others), last]))


def duration(length: timedelta) -> str:
    """In the largest unit of which there are at least two: `90 minutes` says more than `1 hour`."""
    seconds = abs(int(length.total_seconds()))
    for unit, size in _SECONDS_IN.items():
        if seconds >= 2 * size:
            return count(seconds // size, unit)
    return count(seconds, "second")


def clip(text: str, most: int) -> str:
    """At most this many characters, the ellipsis included."""
    if len(text) <= most:
        return text
    return text[: most - 1] + "…"


def printable(text: str) -> str:
    """Log text on one line, with control characters spelled out so that they cannot act."""
    if text.isprintable():
        return text
    return "".join(map(_spelled_out, text))


def _spelled_out(character: str) -> str:
    if character.isprintable():
        return character
    return character.encode("unicode_escape").decode("ascii")
