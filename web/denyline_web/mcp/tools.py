"""The tools. Each asks the REST API, and keeps what an assistant needs. Its docstring is its description."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple, Protocol

from denyline_core.common.pastes import check_length
from denyline_core.common.words import count, listing
from denyline_core.diagnosis.causes import check_cause
from denyline_core.models.report import Report
from denyline_core.models.sight import Sight
from denyline_web.mcp.arguments import (
    CanArguments,
    ExplainArguments,
    IncidentArguments,
    ListArguments,
    PreflightArguments,
    ToolArguments,
    WhoArguments,
)

_IN_A_LIST = ("id", "cluster", "cause", "severity", "status", "confidence", "first_seen", "last_seen", "summary")


class RestApi(Protocol):
    """Paths are below /api/v1. A refusal is raised as a `DenylineError`."""

    def get(self, path: str, **query: Any) -> Any: ...

    def post(self, path: str, **body: object) -> Any: ...

    def post_text(self, path: str, text: str) -> Any: ...


def list_incidents(api: RestApi, asked: ListArguments) -> dict[str, Any]:
    """List EKS access incidents, newest first. Start here, with `status` set to `open`, to see what is wrong.

    An empty list is not all clear while `blind_spots` or `gaps` has anything.
    """
    if asked.cause:
        check_cause(asked.cause)
    page = api.get("/incidents", **asked.model_dump())
    status = api.get("/status", cluster=asked.cluster, since=asked.since, until=asked.until)
    sentences = [_summary_of_list(page, status)]
    if page["next"] and (hidden := _critical_beyond(page, api, asked)):
        sentences.append(f"Open and critical, on later pages: {listing(hidden)}.")
    if asked.principal and not page["items"]:
        sentences.append("`principal` matches only a whole name, such as role/nodes. `who` searches more widely.")
    return {
        "summary": " ".join(sentences),
        **_what_is_unseen(status),
        "items": [_briefly(incident) for incident in page["items"]],
        "next": page["next"],
    }


def get_incident(api: RestApi, asked: IncidentArguments) -> dict[str, Any]:
    """Give one incident: who is denied, the change that caused it, the rollouts it hurt, evidence and the fix.

    A null `trigger` means that no change is to blame for certain. Do not pick one from `related_changes`.
    denyline does not run the fix. Show it to a person.
    """
    incident = api.get(f"/incidents/{asked.id}")
    fix = api.get(f"/incidents/{asked.id}/fix", format=asked.format)
    status = api.get("/status", cluster=incident["cluster"], since=incident["first_seen"])
    answer = {**incident, "fix": fix["steps"], "formats": fix["formats"], **_what_is_unseen(status)}
    if asked.format != "cli":
        answer["code"] = fix["text"]
    return answer


def who(api: RestApi, asked: WhoArguments) -> dict[str, Any]:
    """Find a person, role, node or service account: how it is mapped, what it may do, and its incidents.

    Null means unknown. `caveats` and `blind_spots` say what could hide a refusal.
    """
    check_length(asked.q)
    answer = api.get("/who", **asked.model_dump())
    status = api.get("/status", cluster=asked.cluster)
    return {**_without(answer, "q"), "blind_spots": _blind_spots(status)}


def can(api: RestApi, asked: CanArguments) -> dict[str, Any]:
    """Say whether a principal may make a Kubernetes request: `yes`, `no` or `unknown`.

    `unknown` is neither yes nor no, and `missing` says why. `state` says how old the knowledge is.
    While `blind_spots` has anything, a later change may have gone unseen.
    """
    answer = api.get("/access/can", **asked.model_dump())
    return {**answer, "blind_spots": _blind_spots_of(answer["cluster"], api)}


def preflight(api: RestApi, asked: PreflightArguments) -> dict[str, Any]:
    """Say who a proposed change would lock out, without making it. All that is given is judged as one change.

    The verdict is `pass`, `blocked` or `cannot-tell`. `cannot-tell` is not a pass.
    While `blind_spots` has anything, a later change or a new caller may have gone unseen.
    """
    answer = api.post("/preflight", **dict(asked))
    return {**answer, "blind_spots": _blind_spots_of(answer["cluster"], api)}


def explain(api: RestApi, asked: ExplainArguments) -> dict[str, Any]:
    """Diagnose a pasted error or log from that text alone. Nothing is stored, and stored logs are not consulted.

    Text under `undecided` was not understood, which is no sign that access works.
    """
    answer = api.post_text("/explain", asked.text)
    return {
        "summary": _summary_of_report(Report.model_validate(answer)),
        "gaps": answer["gaps"],
        "undecided": answer["undecided"],
        # Nothing is stored under these ids.
        "incidents": [_without(incident, "id") for incident in answer["incidents"]],
        "latent": answer["latent"],
    }


class ToolDefinition(NamedTuple):
    title: str
    arguments: type[ToolArguments]
    run: Callable[[RestApi, Any], dict[str, Any]]


TOOLS = {
    "list_incidents": ToolDefinition("List incidents", ListArguments, list_incidents),
    "get_incident": ToolDefinition("Show an incident and its fix", IncidentArguments, get_incident),
    "who": ToolDefinition("Find a caller", WhoArguments, who),
    "can": ToolDefinition("Check a permission", CanArguments, can),
    "preflight": ToolDefinition("Judge a proposed change", PreflightArguments, preflight),
    "explain": ToolDefinition("Explain an error or a log", ExplainArguments, explain),
}


def _summary_of_list(page: Any, status: Any) -> str:
    if not Sight.model_validate(status["sight"]).has_clusters:
        return "Nothing was read, so denyline cannot tell whether anyone is denied."
    sentences = [f"{count(len(page['items']), 'incident')} listed." if page["items"] else "No incident matches."]
    if page["next"]:
        sentences.append("There are more: pass `next` as `cursor`.")
    if open_incidents := sum(cluster["open_incidents"] for cluster in status["clusters"]):
        sentences.append(f"In the chosen clusters, denyline counts {count(open_incidents, 'open incident')} in all.")
    if status["sight"]["blind_spots"] or status["gaps"]:
        sentences.append("denyline could not see everything, so there may be others: see `blind_spots` and `gaps`.")
    return " ".join(sentences)


def _critical_beyond(page: Any, api: RestApi, asked: ListArguments) -> list[str]:
    """The ids of the open critical incidents that match. Newer trifles can fill a page while an outage goes on."""
    if asked.status not in (None, "open") or asked.severity is not None:
        return []
    query = asked.model_dump() | {"status": "open", "severity": "critical", "cursor": page["next"], "limit": None}
    return [incident["id"] for incident in api.get("/incidents", **query)["items"]]


def _summary_of_report(report: Report) -> str:
    if report.incidents:
        at_least = "At least " if report.truncated else ""
        return f"{at_least}{count(len(report.incidents), 'incident')} in this text."
    if report.undecided:
        return "This text was not understood, which is no sign that access works."
    return report.why_no_incident


def _what_is_unseen(status: Any) -> dict[str, Any]:
    return {"blind_spots": _blind_spots(status), "gaps": status["gaps"]}


def _blind_spots(status: Any) -> list[str]:
    return [spot["summary"] for spot in status["sight"]["blind_spots"]]


def _blind_spots_of(cluster: str, api: RestApi) -> list[str]:
    """Preflight also answers for a cluster that an empty store lacks, whose own status would be an error."""
    spots = Sight.model_validate(api.get("/status")["sight"]).blind_spots
    return [spot.summary for spot in spots if cluster in spot.clusters or spot.kind == "empty-store"]


def _briefly(incident: Any) -> dict[str, Any]:
    brief = {field: incident[field] for field in _IN_A_LIST}
    if incident["time_unknown"]:
        brief["time_unknown"] = True
    return brief


def _without(fields: Mapping[str, Any], unwanted: str) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if name != unwanted}
