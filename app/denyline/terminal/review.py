"""Prints the access review."""

from denyline.terminal.access import show_state, sources_in_words
from denyline.terminal.api_values import JsonObject, readable_time, time_and_age
from denyline.terminal.printing import bullet, heading, say
from denyline_core.cluster.site import label
from denyline_core.common.words import listing

_SECTIONS = {
    "admin": "Admins",
    "may-be-admin": "Unknown whether they are admins",
    "not-admin": "Not admins",
    "not-mapped": "Not mapped",
}
_MOST_LISTED = 5
_INDENT = " " * 6


def show_review(review: JsonObject) -> None:
    for number, cluster in enumerate(review["clusters"]):
        if number:
            say()
        _show_cluster(cluster, review)


def _show_cluster(cluster: JsonObject, review: JsonObject) -> None:
    say(f"{label(cluster['name'])}: {cluster['summary']}", "bold" if cluster["is_whole"] else "bold yellow")
    for caveat in cluster["caveats"]:
        say(f"{caveat}.", "yellow")

    items = [item for item in review["items"] if item["cluster"] == cluster["name"]]
    for standing, title in _SECTIONS.items():
        if section := [item for item in items if item["standing"] == standing]:
            heading(title)
            for item in section:
                _show_item(item)

    if others := [admin for admin in review["other_admins"] if admin["cluster"] == cluster["name"]]:
        heading("Other admins, whose use is not known")
        for admin in others:
            name = f"the group {admin['name']}" if admin["is_group"] else admin["name"]
            bullet(f"{name}: {sources_in_words(admin['through'])}")

    show_state(cluster["name"], cluster["state"])
    if cluster["use_known_since"]:
        bullet(f"use: back to {time_and_age(cluster['use_known_since'])}")


def _show_item(item: JsonObject) -> None:
    bullet(item["name"])
    say(f"Mapped by {item['mapped_by']}. {_use(item)}.", indent=_INDENT)
    has = item["admin_through"] or item["has"]
    for allowance in has[:_MOST_LISTED]:
        say(f"Has {allowance}", indent=_INDENT)
    if not item["admin"] and item["has_count"] > _MOST_LISTED:
        say(f"Has {item['has_count'] - _MOST_LISTED:,} more", indent=_INDENT)
    if item["people"]:
        say(f"People: {_people(item)}", indent=_INDENT)
    if item["missing"] and not item["admin"]:
        say(f"Unknown: {item['missing'][0]}", "yellow", _INDENT)


def _use(item: JsonObject) -> str:
    if item["last_grant"]:
        return f"Last grant {readable_time(item['last_grant'])}"
    if item["use_known_since"]:
        return f"No grant in view since {readable_time(item['use_known_since'])}"
    return "Use unknown"


def _people(item: JsonObject) -> str:
    names = [person["name"] for person in item["people"]]
    if item["people_count"] > len(names):
        names.append(f"{item['people_count'] - len(names):,} more")
    return listing(names, most=len(names))
