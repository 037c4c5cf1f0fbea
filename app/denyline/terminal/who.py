"""Prints the answer about a caller, and each identity that it used."""

from denyline.terminal.api_values import JsonObject, readable_time
from denyline.terminal.printing import bullet, heading, say
from denyline_core.cluster.site import label
from denyline_core.common.words import listing

_ADMIN = {True: "yes", False: "no", None: "unknown"}


def show_answer(answer: JsonObject) -> None:
    say(answer["summary"], "bold" if answer["items"] else "yellow")
    for item in answer["items"]:
        _show_identity(item)
    if answer["next"]:
        heading(f"There are more: add --cursor {answer['next']}")
    if answer["similar"]:
        heading(f"Similar names: {', '.join(answer['similar'])}")
    if answer["caveats"]:
        heading("What we could not see")
    for caveat in answer["caveats"]:
        bullet(f"{caveat}.")


def _show_identity(item: JsonObject) -> None:
    match = "" if item["match"] == "exact" else f" ({item['match']} match)"
    heading(f"{item['name']} on {label(item['cluster'])}{match}")
    _field("Session", item["session"])
    _field("Mapped by", item["mapped_by"])
    _field("User name", item["username"])
    _field("Groups", ", ".join(item["groups"] or ()))
    _field("Admin", _ADMIN[item["admin"]])
    for allowance in item["has"]:
        _field("Has", allowance)
    for doubt in item["missing"]:
        _field("Unknown", doubt)
    for caveat in item["caveats"]:
        _field("Note", caveat)
    _field("Last grant", _time(item["last_grant"]))
    _field("Last denial", _time(item["last_denial"]))
    if item["people"]:
        _field(
            "People", f"{item['people_count']:,}, lately {listing([person['name'] for person in item['people'][:3]])}"
        )
    for incident in item["incident_details"]:
        _field("Incident", f"{incident['id']}  {incident['title']} ({incident['status']})")
    if left_out := item["incident_count"] - len(item["incidents"]):
        _field("Incident", f"and {left_out:,} older")


def _field(name: str, value: str | None) -> None:
    if value:
        say(value, indent=f"  {name:<13}")


def _time(rfc3339: str | None) -> str:
    return readable_time(rfc3339) if rfc3339 else "none in view"
