"""Prints the result of `check`: for each cluster the verdict, its latent faults, and what was and was not in view."""

from collections.abc import Sequence
from typing import Any

from denyline.terminal.api_values import time_and_age
from denyline.terminal.fix import show_steps
from denyline.terminal.printing import bullet, command, heading, say
from denyline_core.cluster import site
from denyline_core.common.words import count, listing
from denyline_core.models.report import ClusterFault

_PART_NAMES = {
    "cluster": "the cluster's settings",
    "nodegroups": "node groups",
    "entries": "access entries",
    "aws-auth": "aws-auth",
    "iam": "IAM",
    "budgets": "disruption budgets",
}


def show_check(result: dict[str, Any], *, is_remote: bool) -> None:
    all_faults = [ClusterFault.model_validate(fault) for fault in result["items"]]
    for number, pull in enumerate(result["pulls"]):
        if number > 0:
            say()
        name = pull["cluster"]
        faults = [fault for fault in all_faults if fault.cluster == name]
        parts = [part for part in result["state"] if part["cluster"] == name]
        _show_verdict(site.label(name), faults, parts)
        _show_origin(pull, is_remote=is_remote)
        if not any(part["part"] == "budgets" for part in parts):
            say("Disruption budgets were not looked at. That needs --read-cluster, and the RBAC for it.")
        for fault in sorted(faults, key=lambda fault: not fault.blocking):
            _show_fault(fault)
        _show_in_view([part for part in parts if part["in_view"] != "none"])
        _show_out_of_view([part for part in parts if part["in_view"] != "all"], pull["errors"])


def _show_verdict(cluster: str, faults: Sequence[ClusterFault], parts: Sequence[Any]) -> None:
    lacking = [_PART_NAMES[part["part"]] for part in parts if part["in_view"] != "all"]
    caveat = f" Not fully checked: {listing(lacking, most=len(lacking))}." if lacking else ""
    blocking = sum(fault.blocking for fault in faults)
    if faults:
        style = "bold red" if blocking else "bold yellow"
        say(f"{cluster}: {count(len(faults), 'latent fault')}, of which {blocking} would block.{caveat}", style)
    elif all(part["in_view"] == "none" for part in parts):
        say(f"{cluster}: nothing could be checked, since none of its state is in view.", "bold red")
    elif lacking:
        say(f"{cluster}: nothing was found in the part that is in view.{caveat}", "bold yellow")
    else:
        say(f"{cluster}: no latent faults.", "bold green")


def _show_origin(pull: dict[str, Any], *, is_remote: bool) -> None:
    if not pull["tried"] and is_remote:
        say("This is from imported state in the store. To pull it instead, add it to the server's `clusters` setting.")
    elif not pull["tried"]:
        say("This is from imported state in the store. To pull it instead, pass --profile or --region.")
    elif pull["errors"]:
        say("The pull failed for some or all of it. For that part, this is from the store.")


def _show_fault(fault: ClusterFault) -> None:
    say()
    label = "BLOCKS" if fault.blocking else "Latent"
    say(f"{label}: {fault.summary} ({fault.cause})", "red" if fault.blocking else "")
    show_steps(fault.fix)


def _show_in_view(parts: Sequence[Any]) -> None:
    if parts:
        heading("What was checked")
    for part in parts:
        extent = "" if part["in_view"] == "all" else ", in part"
        bullet(f"{_PART_NAMES[part['part']]}{extent}{_age(part['as_of'])}")


def _age(as_of: str | None) -> str:
    if as_of is None:
        return ""
    return f": as of {time_and_age(as_of)}"


def _show_out_of_view(parts: Sequence[Any], errors: dict[str, str]) -> None:
    if parts or errors:
        heading("What we could not see")
    for source, error in errors.items():
        bullet(f"{source}: {error}")
    for part in parts:
        bullet(part["summary"])
        command(part["command"], indent=6)
