"""Prints a cluster's way from aws-auth to access entries."""

from collections.abc import Sequence

from denyline.terminal.api_values import JsonObject
from denyline.terminal.printing import bullet, command, heading, say
from denyline_core.cluster.site import label
from denyline_core.common import arn
from denyline_core.fixes.shell import shell

_INDENT = " " * 6


def show_migration(migration: JsonObject) -> None:
    say(f"{label(migration['cluster'])}: {migration['summary']}", "bold yellow" if migration["unchecked"] else "bold")
    switch = migration["switch_to_api"]
    say(switch["summary"], "green" if switch["safe"] else "yellow")

    if migration["entries"]:
        heading("Entries to create, in this order")
        for entry in migration["entries"]:
            _show_entry(entry)
    _show_remarks("Cannot move", migration["cannot"])
    _show_remarks("Stale entries to delete", migration["delete"])
    _show_remarks("Rows that need no entry", migration["ignored"])
    if migration["unused"] is None:
        heading("Who is unused is not known, since no authenticator log was read")
    else:
        _show_remarks("Mapped, and not used", migration["unused"])
    if migration["unchecked"]:
        heading("Not checked")
        for concern in migration["unchecked"]:
            bullet(concern["summary"], "yellow")
            command(concern["command"], indent=6)
    _show_what_to_run(migration)


def _show_entry(entry: JsonObject) -> None:
    bullet(entry["principal"])
    has = [entry["type"]]
    if entry["username"]:
        has.append(f"user name {entry['username']}")
    if entry["groups"]:
        has.append(f"groups {', '.join(entry['groups'])}")
    has += [arn.parse(policy["arn"]).name for policy in entry["policies"]]
    say("; ".join(has), indent=_INDENT)
    for note in entry["notes"]:
        say(note, indent=_INDENT)


def _show_remarks(title: str, remarks: Sequence[JsonObject]) -> None:
    if remarks:
        heading(title)
    for remark in remarks:
        bullet(remark["name"])
        say(remark["summary"], indent=_INDENT)


def _show_what_to_run(migration: JsonObject) -> None:
    if any(step["phase"] == "repair" for step in migration["steps"]):
        heading("The steps, as a script. --format also takes terraform, eksctl and cloudformation")
        command(shell("denyline", "migrate", "--cluster", migration["cluster"], "--format", "cli"), indent=2)
        return
    if decisions := [step for step in migration["steps"] if step["needs_decision"]]:
        heading("For you to decide")
        for step in decisions:
            bullet(step["summary"])
            command(step["command"], indent=6)
