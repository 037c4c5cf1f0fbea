"""Prints how fresh each source is, and whether alerts are arriving."""

from denyline.terminal.api_values import JsonObject, readable_time
from denyline.terminal.printing import heading, say, verbatim
from denyline.terminal.report import show_gaps, totals_line
from denyline_core.cluster.site import label
from denyline_core.common.words import count
from denyline_core.models.report import Gap, Totals
from denyline_core.models.sight import Sight


def show_status(status: JsonObject) -> None:
    sight = Sight(**status["sight"])
    for spot in sight.blind_spots:
        say(spot.summary, "red" if spot.is_fault else "dim")
    if sight.has_clusters:
        say(totals_line(Totals(**status["totals"])))
    for cluster in status["clusters"]:
        heading(_cluster_heading(cluster, sight))
        for source in cluster["sources"]:
            _show_source(source)
    if status["deliveries"]:
        heading("Alerts")
    for delivery in status["deliveries"]:
        _show_delivery(delivery)
    show_gaps([Gap(**gap) for gap in status["gaps"]])


def _cluster_heading(cluster: JsonObject, sight: Sight) -> str:
    incidents = count(cluster["open_incidents"], "open incident")
    if since := cluster.get("unwatched_since"):
        return f"{label(cluster['name'])}: no longer watched since {readable_time(since)}, with {incidents} then"
    return f"{label(cluster['name'])}: {sight.qualify(incidents, cluster['name'])}"


def _show_source(source: JsonObject) -> None:
    line = f"{source['source']:<14} {source['state']}"
    if source["read_until"]:
        line += f", read to {readable_time(source['read_until'])}"
    if source["bytes_scanned"]:
        line += f", {source['bytes_scanned']:,} bytes scanned by Logs Insights"
    verbatim(line, indent="  ")


def _show_delivery(delivery: JsonObject) -> None:
    line = f"{delivery['destination']}: {delivery['waiting']} waiting, {delivery['failed']} given up"
    if delivery["error"]:
        say(f"{line}: {delivery['error']}", "red", indent="  ")
    else:
        say(line, indent="  ")
