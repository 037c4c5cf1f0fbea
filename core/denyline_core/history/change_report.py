"""A change as people read it: author, summary and diff."""

import json
from collections.abc import Iterable
from typing import Any

from denyline_core.cluster import aws_auth_diff
from denyline_core.cluster.changes import Change
from denyline_core.common.json_paths import each
from denyline_core.common.words import clip
from denyline_core.history.history import History
from denyline_core.models.report import ChangeReport

MAX_DIFF = 20_000
_NO_FORMER_VERSION = "# The version before this one is not in view. After the write it held:"


def describe(change: Change, history: History) -> ChangeReport:
    return ChangeReport(
        id=change.id,
        at=change.at,
        kind=change.kind,
        actor=change.actor,
        session=change.session,
        user_agent=change.user_agent,
        summary=change.summary,
        diff=clip(_diff(change, history), MAX_DIFF),
    )


def _diff(change: Change, history: History) -> str:
    if change.refused:
        return ""
    if change.kind == "aws-auth":
        return _aws_auth_diff(change, history)
    sign = "-" if change.action == "delete" else "+"
    if change.policy:
        namespaces = " ".join(change.policy.namespaces)
        return f"{sign} policy {change.policy.arn} {namespaces}".strip()
    if change.mode:
        return f"+ authenticationMode {change.mode}"
    if change.kind == "rbac" and change.action == "update" and change.document is not None:
        return _edit_diff(_former_document(change, history), change.document)
    if change.document and not change.is_held_by_finalizer:
        return "\n".join(_marked("+", _lines_of(change.document)))
    if change.entry:
        groups = ", ".join(change.entry.groups or ())
        return f"+ access entry {change.target} {change.entry.type} [{groups}]"
    if change.action == "update":
        return ""
    if change.kind in ("configmap", "rbac"):
        # The target of a Kubernetes write already names its kind.
        return f"{sign} {change.target}"
    return f"{sign} {change.kind} {change.target}"


def _aws_auth_diff(change: Change, history: History) -> str:
    version = history.version_made_by(change)
    return aws_auth_diff.diff(version.before, version.after) if version else ""


def _former_document(change: Change, history: History) -> dict[str, Any] | None:
    """What the write before this one left. None if there is none in view, or it was logged without its body."""
    former = history.rbac.last_before(change.target, change.at)
    return former.document if former else None


def _edit_diff(before: dict[str, Any] | None, after: dict[str, Any]) -> str:
    new = _lines_of(after)
    if before is None:
        return "\n".join([_NO_FORMER_VERSION, *_marked(" ", new)])
    old = _lines_of(before)
    removed = [line for line in old if line not in new]
    added = [line for line in new if line not in old]
    return "\n".join(_marked("-", removed) + _marked("+", added))


def _lines_of(document: dict[str, Any]) -> dict[str, None]:
    """A line for each statement, rule or subject, as an ordered set."""
    return dict.fromkeys(f"{key}: {json.dumps(item)}" for key, value in document.items() for item in each(value))


def _marked(sign: str, lines: Iterable[str]) -> list[str]:
    return [f"{sign} {line}" for line in lines]
