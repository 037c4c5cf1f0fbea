"""Prints versions of the aws-auth ConfigMap."""

from collections.abc import Sequence

from denyline.terminal.api_values import JsonObject, readable_time
from denyline.terminal.printing import diff, say, warn
from denyline_core.cluster.manifest import LAST_GOOD_FILE
from denyline_core.cluster.site import label
from denyline_core.common.errors import BadInputError


def show_versions(versions: Sequence[JsonObject]) -> None:
    if not versions:
        say("No write of aws-auth is in view.")
    for version in versions:
        say(
            f"{readable_time(version['at'])}  {label(version['cluster'])}: {version['summary']} ({version['id']})",
            "bold",
        )
        diff(version["diff"], indent="    ")


def show_manifest(version: JsonObject) -> None:
    """Only the manifest goes to standard output, so that it can be piped to kubectl."""
    origin = f"{version['summary']} at {readable_time(version['at'])}"
    if version["manifest"] is None:
        raise BadInputError(f"{origin}, and the log holds no content for that.")
    warn(f"{origin}.")
    print(version["manifest"], end="")  # YAML escapes control characters itself.


def show_last_good(answer: JsonObject) -> None:
    show_manifest(answer["version"])
    warn(answer["summary"])
    for who in answer["would_regain"] or ():
        warn(f"{who['name']} would regain {who['what']}.")
    if answer["would_regain"]:
        warn("Check that none of them was removed on purpose.")
    for row in answer["would_drop"]:
        warn(f"Applying this would drop {row}")
    for caution in answer["cautions"]:
        warn(f"Caution: {caution}")
    if not answer.get("is_in_force"):
        warn(f"To put it back, save it as {LAST_GOOD_FILE} and run: {answer['command']}")


def show_difference(difference: JsonObject) -> None:
    for side in ("before", "after"):
        version = difference[side]
        say(f"{side}: {readable_time(version['at'])}, {version['summary']}", "bold")
    if difference["diff"]:
        diff(difference["diff"])
    else:
        say("No row differs.")
