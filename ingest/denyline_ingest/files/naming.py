"""Which cluster a file says that it is from."""

import re
from collections.abc import Sequence
from typing import NamedTuple

_NAME = r"([0-9A-Za-z][\w-]{0,99})"
_LOG_GROUP = rf"/aws/(?:eks|containerinsights)/{_NAME}/(?:cluster|application)\b"
_DESCRIBED = rf'"arn":\s*"arn:[\w-]+:eks:[\w-]+:\d+:cluster/{_NAME}"'
_NAMED = rf'"clusterName":\s*"{_NAME}"|(?:"logGroup":\s*"|\d{{12}}:|log-group-names: ){_LOG_GROUP}'
_CALLED = rf'requestParameters\\?":\s*\{{[^{{}}]{{0,500}}?"(?:name|clusterName)\\?":\s*\\?"{_NAME}'


class Names(NamedTuple):
    """From the surest to the weakest. A trail covers a whole account, so its names only hint."""

    described: frozenset[str] = frozenset()
    named: frozenset[str] = frozenset()
    called: frozenset[str] = frozenset()

    @property
    def own(self) -> str | None:
        names = self.described or self.named
        return next(iter(names)) if len(names) == 1 else None


def cluster_of_log_group(group: str) -> str | None:
    found = re.search(_LOG_GROUP, group, re.ASCII) if group else None
    return found[1] if found else None


def names_in(head: str) -> Names:
    def find(pattern: str) -> frozenset[str]:
        return frozenset(next(filter(None, found.groups())) for found in re.finditer(pattern, head, re.ASCII))

    # Callers choose much of what a log says, so a log never names its own cluster.
    head = "\n".join(line for line in head[:200_000].split("\n") if not line.startswith(('time="', '{"kind"')))
    if "eventSource" in head:
        return Names(called=find(_CALLED) if "eks.amazonaws.com" in head else frozenset())
    if "auditID" in head:
        return Names(named=find(rf"(?:\"logGroup\":\s*\"|\d{{12}}:|log-group-names: ){_LOG_GROUP}"))
    return Names(find(_DESCRIBED), find(_NAMED))


def shared_name(files: Sequence[Names]) -> str | None:
    """The cluster of the files that name none, if those that came with them agree on one."""
    for names in (frozenset().union(*kind) for kind in zip(*files, strict=True)):
        if names:
            return str(next(iter(names))) if len(names) == 1 else None
    return None
