"""Prints whether a caller may make a request, and who may."""

from collections.abc import Sequence

from denyline.terminal.api_values import JsonObject, time_and_age
from denyline.terminal.printing import bullet, command, heading, say
from denyline_core.cluster.site import label

_STYLES = {"yes": "bold green", "unknown": "bold yellow", "no": "bold red"}


def show_can(result: JsonObject) -> None:
    say(f"{result['answer'].upper()}: {result['summary']}", _STYLES[result["answer"]])
    _show_list("Through", result["through"])
    _show_list("Missing", result["missing"])
    _show_list("It has", result["has"])
    if result["username"] is not None:
        heading(f"Mapped by {result['mapped_by']}")
        say(_arrives_as(result["username"], result["groups"]), indent="  ")
    _show_list("Note", result["caveats"])
    show_state(result["cluster"], result["state"])


def show_who_can(result: JsonObject) -> None:
    is_whole = not result["missing"] and not result["unknown"]
    say(result["summary"], "bold" if is_whole else "bold yellow")
    for holder in result["items"]:
        bullet(f"{holder['name']}: {sources_in_words(holder['through'])}")
    groups = [f"{group['name']}: {sources_in_words(group['through'])}" for group in result["groups"]]
    _show_list("Groups whose members may", groups)
    _show_list("Unknown", [f"{holder['name']}: {holder['missing'][0]}" for holder in result["unknown"]])
    _show_list("Missing", result["missing"])
    _show_list("Note", result["caveats"])
    show_state(result["cluster"], result["state"])


def show_state(cluster: str, parts: Sequence[JsonObject]) -> None:
    heading(f"What is known of {label(cluster)}")
    for part in parts:
        if part["as_of"]:
            bullet(f"{part['part']}: as of {time_and_age(part['as_of'])}")
        else:
            bullet(f"{part['part']}: not wholly in view. To bring it in:", "yellow")
            command(part["command"], indent=6)


def sources_in_words(through: Sequence[str]) -> str:
    """Each has commas of its own, so only the first is spelled out."""
    if len(through) == 1:
        return through[0]
    return f"{through[0]} (and {len(through) - 1} more)"


def _arrives_as(username: str, groups: Sequence[str]) -> str:
    name = username or "(none in view)"
    if not groups:
        return f"User name {name}"
    return f"User name {name}, groups {', '.join(groups)}"


def _show_list(title: str, lines: Sequence[str]) -> None:
    if lines:
        heading(title)
    for line in lines:
        bullet(line)
