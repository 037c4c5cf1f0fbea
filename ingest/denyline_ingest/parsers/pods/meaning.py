"""What an error of a pod or a tool says: why it failed, and what it was doing as whom."""

from typing import NamedTuple


class Meaning(NamedTuple):
    reason: str
    action: str = ""
    resource: str = ""
    role: str = ""
    session: str = ""
    # Whom Kubernetes refused.
    subject: str = ""
