"""The body of a message, as titled lists of lines that each destination formats in its own way."""

from html import escape
from typing import NamedTuple

from denyline_core.common.times import stamp
from denyline_core.common.words import count
from denyline_core.fixes.outline import FixPart, outline, sentence_of
from denyline_core.fixes.shell import shell
from denyline_core.models.messages import Digest, Message
from denyline_core.models.report import ChangeReport, FixStep, Incident

MAX_LINES = 10
MAX_COMMAND = 1500


class MessageLine(NamedTuple):
    text: str
    link: str = ""
    command: str = ""


class MessageSection(NamedTuple):
    title: str
    lines: list[MessageLine]


def sections_of(message: Message) -> list[MessageSection]:
    """None is empty, and a long one is cut."""
    return [MessageSection(title, _cut(lines)) for title, lines in _whole_sections(message) if lines]


def _whole_sections(message: Message) -> list[MessageSection]:
    if message.digest:
        return _digest_sections(message.digest)
    if message.incidents:
        lines = [MessageLine(incident.summary, f"/incidents/{incident.id}") for incident in message.incidents]
        return [MessageSection("The worst of them", lines)]
    incident = message.incident
    if incident is None:
        return []
    if message.closes:
        return [_who(incident), _change("Repaired by", incident.resolved_by)]
    return [_who(incident), _change("The change", incident.trigger), *_fix(incident)]


def _digest_sections(digest: Digest) -> list[MessageSection]:
    sections = []
    for section in digest.sections:
        lines = [MessageLine(line.text, line.link) for line in section.lines]
        sections.append(MessageSection(section.title, lines))
    return sections


def _who(incident: Incident) -> MessageSection:
    lines = []
    for principal in incident.principals:
        line = principal.name
        if principal.denials:
            line += f": {count(principal.denials, incident.failure)}"
        lines.append(MessageLine(line))
    return MessageSection("Who", lines)


def _change(title: str, change: ChangeReport | None) -> MessageSection:
    if change is None:
        return MessageSection(title, [])
    return MessageSection(title, [MessageLine(f"{change.summary} at {stamp(change.at)}")])


def _fix(incident: Incident) -> list[MessageSection]:
    parts = outline(incident.fix)
    sections = [MessageSection(part.title, _fix_lines(part)) for part in parts]
    if any(part.is_repair for part in parts):
        line = MessageLine("This prints the whole fix as a script.", command=shell("denyline", "fix", incident.id))
        sections.append(MessageSection("In one go", [line]))
    return sections


def _fix_lines(part: FixPart) -> list[MessageLine]:
    """Half of a repair can do harm, as when an entry is deleted and not made again. So all its commands go, or none."""
    lines = [MessageLine(note) for note in part.notes]
    is_whole = len(lines) + len(part.steps) <= MAX_LINES and all(map(_can_be_carried, part.steps))
    if part.is_repair and not is_whole:
        lines.append(MessageLine("The commands do not fit in a message."))
        return lines + [MessageLine(sentence_of(step)) for step in part.steps]
    return lines + [_step_line(step) for step in part.steps]


def _step_line(step: FixStep) -> MessageLine:
    if not _can_be_carried(step):
        return MessageLine(f"{step.summary} (Its command does not fit in a message.)")
    return MessageLine(sentence_of(step), command=step.command)


def _can_be_carried(step: FixStep) -> bool:
    """Chat has the tightest limits: it counts escaped characters, and three backticks would end its code block."""
    return len(escape(step.command, quote=False)) <= MAX_COMMAND and "```" not in step.command


def _cut(lines: list[MessageLine]) -> list[MessageLine]:
    left_out = len(lines) - MAX_LINES
    # "and 1 more" would take the room of the line that it stands for.
    if left_out <= 1:
        return lines
    return [*lines[:MAX_LINES], MessageLine(f"and {left_out:,} more")]
