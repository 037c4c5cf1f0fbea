"""What the store knows of a cluster, in the form that preflight judges a change against."""

from collections.abc import Sequence
from datetime import datetime

from denyline_core.access.state import AccessState
from denyline_core.cluster.facts import ClusterSettings, ExhaustedBudgets, IamUser, Launch, Role
from denyline_core.common import arn, service_accounts
from denyline_core.common.times import HOUR, SECOND
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.history.history import History
from denyline_core.preflight.view import ClusterView, Part, Reading
from denyline_queries.db.session import Session
from denyline_queries.reports import freshness, incidents, usage
from denyline_queries.reports.access.present import load_state, parts_of
from denyline_queries.reports.freshness import Freshness, SourceState
from denyline_queries.reports.incidents import IncidentFilter
from denyline_queries.tables import changes, facts, history, minutes, sources
from denyline_queries.tables.clusters import Cluster

MAX_INCIDENTS = 200

# The sources that keep each part current. One that works is enough.
_SOURCES_OF = {
    Part.SETTINGS: (sources.EKS,),
    Part.ENTRIES: (sources.EKS,),
    Part.IAM: (sources.IAM,),
    Part.AWS_AUTH: (sources.AUDIT, sources.KUBERNETES),
    Part.RBAC: (sources.AUDIT, sources.KUBERNETES),
}


def view_of(db: Session, cluster: Cluster, now: datetime) -> ClusterView:
    known = history.load(db, cluster)
    state = load_state(db, cluster)
    logs = minutes.extent(db, [cluster.name])
    in_iam = facts.last_seen(db, cluster.name, [Role.kind, IamUser.kind])
    iam_read_at = {seen.subject: seen.at for seen in in_iam if seen.subject in state.iam_arns}
    activity = usage.activity(db, cluster.name, with_instance_ids=True)
    readings = _readings(db, cluster, state, max(iam_read_at.values(), default=None))
    logged_until = readings.get(Part.AWS_AUTH, Reading()).as_of
    imported_at = changes.last_import_of_aws_auth(db, cluster.name)
    # An imported file is judged by as if seen at its import. The answer says so where its log is much older.
    if logged_until and imported_at and imported_at > logged_until:
        readings[Part.AWS_AUTH] = readings[Part.AWS_AUTH]._replace(imported_at=imported_at)
    is_old_log = logged_until is not None and imported_at is not None and imported_at - logged_until > HOUR
    pulled = freshness.by_cluster(db, [cluster], now)[cluster.name]
    return ClusterView(
        site=cluster.site,
        state=state,
        now=now,
        readings={part: reading._replace(error=_error(part, reading, pulled)) for part, reading in readings.items()},
        iam_read_at=iam_read_at,
        cluster_role=known.settings.role if known.settings else "",
        nodegroups=usage.existing_nodegroups(known),
        launches=known.latest(Launch),
        budgets=[budget for listed in known.latest(ExhaustedBudgets) for budget in listed.budgets],
        budgets_read_at=max(
            (seen.at for seen in facts.last_seen(db, cluster.name, [ExhaustedBudgets.kind])), default=None
        ),
        uses=usage.uses(db, known),
        use_known_since=logs.start if logs else None,
        instances={arn.identity(used.principal): used.instance_ids for used in activity},
        open_incidents=incidents.ranked(db, IncidentFilter([cluster.name], status="open"), MAX_INCIDENTS),
        merger_namespaces=_merger_namespaces(known),
        imported_log_ends=logged_until if is_old_log else None,
    )


def _readings(db: Session, cluster: Cluster, state: AccessState, iam_read_at: datetime | None) -> dict[Part, Reading]:
    pull = ClusterCommands(cluster.site).denyline_check()
    described = facts.last_seen(db, cluster.name, [ClusterSettings.kind])
    readings = {
        Part.SETTINGS: Reading(max((seen.at for seen in described), default=None), pull),
        Part.IAM: Reading(iam_read_at, pull),
    }
    for part in parts_of(db, cluster, state):
        readings[Part(part.part)] = Reading(part.as_of, part.command)
    return readings


def _error(part: Part, reading: Reading, pulled: Sequence[Freshness]) -> str | None:
    """A source that never gave us this part, or gave it before a later import did, does not count against it."""
    own = [source for source in pulled if source.source in _SOURCES_OF[part]]
    if reading.received_at is None or any(source.state == SourceState.OK for source in own):
        return None
    for source in own:
        if source.error and source.last_success and reading.received_at <= source.last_success + SECOND:
            return source.error
    return None


def _merger_namespaces(known: History) -> frozenset[str]:
    writers = [write for write in known.find("aws-auth") if "aws-auth-merger" in f"{write.actor} {write.user_agent}"]
    return frozenset(service_accounts.namespace_of(write.actor) for write in writers) - {""}
