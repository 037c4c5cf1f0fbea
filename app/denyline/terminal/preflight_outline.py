"""What is said of a proposed change, and in which order. The terminal and the pull-request comment both show it."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from denyline_core.cluster.site import label
from denyline_core.common.times import stamp, stamp_and_age
from denyline_core.common.words import count
from denyline_core.models.preflight import Affected, Concern, Preflight, StateAge


class Item(NamedTuple):
    text: str
    # How a terminal shows it. The text says the same without it.
    style: str = ""
    details: Sequence[str] = ()
    command: str = ""


class Section(NamedTuple):
    title: str
    items: Sequence[Item]


def verdict_of(result: Preflight) -> str:
    return result.verdict.upper().replace("-", " ")


def outline(result: Preflight, now: datetime) -> list[Section]:
    """The worst comes first, and empty sections are left out."""
    judged = "What was judged, wholly or in part" if result.cannot_tell else "What was judged"
    sections = [
        Section("Locked out", [_principal(affected) for affected in result.locked_out]),
        Section("Findings", [_finding(concern) for concern in result.findings]),
        Section("Where we cannot tell", [_unknown(concern) for concern in result.cannot_tell]),
        Section("Changed", [_principal(affected) for affected in result.changed]),
        Section(judged, [Item(part) for part in result.judged or ["Nothing."]]),
        Section(f"What is known of {label(result.cluster)}", [_age(age, now) for age in result.state]),
    ]
    return [section for section in sections if section.items]


def _principal(affected: Affected) -> Item:
    use = f"last used {stamp(affected.last_used)}" if affected.last_used else "no use in view"
    if affected.instances:
        use += f", {count(affected.instances, 'instance')}"
    text = f"{affected.name} ({use}). {affected.summary}"
    permissions = [f"Loses {permission}" for permission in affected.lost]
    permissions += [f"Gains {permission}" for permission in affected.gained]
    if affected.gains_admin:
        return Item(f"NEW ADMIN: {text}", "yellow", permissions)
    return Item(text, details=permissions)


def _finding(concern: Concern) -> Item:
    if concern.blocking:
        return Item(f"BLOCKS: {concern.summary}", "red", command=concern.command)
    return Item(concern.summary, command=concern.command)


def _unknown(concern: Concern) -> Item:
    return Item(concern.summary, "yellow", command=concern.command)


def _age(age: StateAge, now: datetime) -> Item:
    seen = f"as of {stamp_and_age(age.as_of, now)}" if age.as_of else "not wholly in view"
    text = f"{age.part}: {seen}."
    if age.needed:
        text += " This answer depends on it."
    if age.error:
        text += f" Reading it fails: {age.error}"
    return Item(text, "yellow" if age.error or age.as_of is None else "")
