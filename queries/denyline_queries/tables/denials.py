"""What counts as one denial among the events."""

from collections.abc import Iterable

import polars as pl

from denyline_core.cluster.pods import workload_of
from denyline_core.common.times import Span
from denyline_core.diagnosis.episodes import Family
from denyline_core.diagnosis.reasons import Reason
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile, Statement

_SQL = SqlFile(__name__)

_APP_ERRORS = _SQL["as_denials"]
_SOURCE_OF = {
    Family.AUTHENTICATOR: _SQL["of_authenticator"],
    Family.UNAUTHORIZED: _SQL["unauthorized"],
    Family.FORBIDDEN: _SQL["forbidden"],
    Family.POD: _APP_ERRORS,
    Family.TOOL: _APP_ERRORS,
}
# The episodes of the other families are inferred.
FAMILIES_OF_DENIALS = tuple(_SOURCE_OF)

# The words that statements label denials and episodes with.
LABELS = {
    "authenticator_family": Family.AUTHENTICATOR,
    "unauthorized_family": Family.UNAUTHORIZED,
    "forbidden_family": Family.FORBIDDEN,
    "pod_family": Family.POD,
    "tool_family": Family.TOOL,
    "aws_auth_family": Family.AWS_AUTH,
    "rollout_family": Family.ROLLOUT,
    "unauthorized_reason": Reason.UNAUTHORIZED,
    "no_role_reason": Reason.POD_HAS_NO_ROLE,
    "sdk_lacks_sts_reason": Reason.SDK_LACKS_STS,
    "sdk_too_old_reason": Reason.POD_IDENTITY_SDK_TOO_OLD,
}


def denials_of(families: Iterable[Family]) -> Statement:
    """Only the sources of these families are read, since planning one can take longer than reading it."""
    sources = sorted({_SOURCE_OF[family].text for family in families})
    return Statement(" UNION ALL BY NAME ".join(f"FROM ({text})" for text in (_SQL["columns"].text, *sources)))


def denial_query(db: Session, cluster: str, span: Span) -> dict[str, object]:
    """The parameters of `denials_of`. `workloads` has each pod that printed an error, and what it is a pod of."""
    pods: list[str] = db.column(_SQL["pod_names"], cluster=cluster, since=span.start, until=span.end)
    columns = {"pod": pods, "workload": [workload_of(pod) for pod in pods]}
    workloads = pl.DataFrame(columns, schema=dict.fromkeys(columns, pl.String))
    return {"cluster": cluster, "since": span.start, "until": span.end, "workloads": workloads, **LABELS}
