"""Prometheus label names for the keys of clusters' labels, which may be any text."""

import re
from collections import defaultdict
from collections.abc import Iterable
from zlib import crc32

# It keeps a key apart from our own labels, from `le` and `job`, and from the reserved names that start with `__`.
_PREFIX = "label_"
_CAMEL_HUMP = re.compile(r"(?<=[a-z0-9])(?=[A-Z])")
_NOT_ALLOWED = re.compile(r"[^a-zA-Z0-9_]")


def label_names(keys: Iterable[str]) -> dict[str, str]:
    """A different name for each key, whatever their order.

    Of keys that would share a name, one that needed no change keeps it. The others get their checksum added.
    """
    alike = defaultdict(list)
    for key in sorted(set(keys)):
        alike[_snake_case(key)].append(key)

    names = {}
    taken = set(alike)
    for plain, sharers in alike.items():
        for key in sharers:
            name = plain
            if len(sharers) > 1 and key != plain:
                name = _with_checksum(plain, key, taken)
                taken.add(name)
            names[key] = _PREFIX + name
    return names


def _snake_case(key: str) -> str:
    return _NOT_ALLOWED.sub("_", _CAMEL_HUMP.sub("_", key)).lower()


def _with_checksum(plain: str, key: str, taken: set[str]) -> str:
    name = f"{plain}_{crc32(key.encode()):08x}"
    while name in taken:
        name += "_"
    return name
