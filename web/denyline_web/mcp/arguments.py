"""What each tool takes. An assistant reads these descriptions to decide what to send."""

import json
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field

from denyline_core.common.plan_json import parse_plan
from denyline_core.models.report import FixFormat, Severity, Status

MAX_TEXT = 1_000_000
MAX_ITEMS = 20


def _parsed_if_text(plan: object) -> object:
    return parse_plan(plan) if isinstance(plan, str) else plan


def _sendable(plan: dict[str, Any]) -> dict[str, Any]:
    """The SDK accepts NaN and infinity, which cannot be sent on as JSON."""
    json.dumps(plan, allow_nan=False)
    return plan


_Name = Annotated[str, Field(max_length=1000)]
_Names = Annotated[tuple[_Name, ...], Field(fail_fast=True)]
_Text = Annotated[str, Field(max_length=MAX_TEXT)]
_Plan = Annotated[dict[str, Any], BeforeValidator(_parsed_if_text), AfterValidator(_sendable)]
_AnyCluster = Annotated[_Name | None, Field(description="A name or an ARN. All clusters if left out")]
_OneCluster = Annotated[_Name | None, Field(description="A name or an ARN. Needed if denyline holds several")]
_Time = Annotated[_Name | None, Field(description="6h, 7d, a date, RFC 3339 or epoch milliseconds")]
_Limit = Annotated[int, Field(ge=1, le=MAX_ITEMS)]
_Cursor = Annotated[_Name | None, Field(description="The `next` of the answer before")]


class ToolArguments(BaseModel):
    # If a misspelt `namespace` were ignored, the answer would be to another question.
    model_config = ConfigDict(frozen=True, extra="forbid")


class ListArguments(ToolArguments):
    cluster: _AnyCluster = None
    since: _Time = None
    until: _Time = None
    status: Status | None = None
    severity: Severity | None = None
    cause: _Name | None = Field(None, description="The id of a cause, such as `mapping-removed`")
    principal: _Name | None = Field(None, description="A whole name, such as an ARN or `role/nodes`")
    limit: _Limit = 10
    cursor: _Cursor = None


class IncidentArguments(ToolArguments):
    # It becomes part of a URL, where it must not lead to another route.
    id: _Name = Field(pattern=r"^[A-Za-z0-9_-]+$", description="As `list_incidents` or `who` gives it")
    format: FixFormat = Field("cli", description="Any but `cli` also gives the fix as code")


class WhoArguments(ToolArguments):
    q: _Text = Field(
        min_length=1,
        description="An e-mail address, a session, an instance id, a role or user, an ARN, a user name, "
        "a service account, or a pasted error",
    )
    cluster: _AnyCluster = None
    limit: _Limit = 5
    cursor: _Cursor = None


class CanArguments(ToolArguments):
    who: _Name = Field(description="An ARN in any form, or a Kubernetes user name")
    verb: _Name = Field(description="Such as `get`, or `*` for every verb")
    resource: _Name = Field(description="`pods`, `pods/log`, `deployments.apps/scale` or `/healthz`")
    namespace: _Name | None = Field(None, description="The whole cluster if left out")
    name: _Name | None = Field(None, description="The name of one object")
    cluster: _OneCluster = None


class PreflightArguments(ToolArguments):
    cluster: _OneCluster = None
    aws_auth: _Text | None = Field(None, description="The text of a proposed aws-auth ConfigMap, and not a path")
    auth_mode: Literal["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"] | None = None
    delete_access_entries: _Names = Field((), description="The ARNs of their principals")
    delete_nodegroups: _Names = ()
    upgrade_nodegroups: _Names = ()
    terraform_plan: _Plan | None = Field(None, description="The output of `terraform show -json`, and not a path")
    intended: _Names = Field((), description="ARNs that are meant to lose access")


class ExplainArguments(ToolArguments):
    text: _Text = Field(min_length=1, description="An error, log lines or AWS CLI output, and not a path")
