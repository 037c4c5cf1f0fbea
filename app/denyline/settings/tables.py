"""The tables that denyline.toml can repeat, such as `[[clusters]]`. Each description is its entry in the manual."""

from enum import StrEnum
from typing import Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, model_validator

from denyline.settings.secrets import Secret
from denyline_core.models.report import Severity


class TomlTable(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True, coerce_numbers_to_str=True)


class Account(TomlTable):
    region: str | None = Field(None, description="AWS region. The region in a cluster's ARN overrides it.")
    profile: str | None = Field(None, description="AWS profile.")
    role: str | None = Field(None, description="ARN of a role to assume. Its credentials are refreshed.")
    external_id: str | None = Field(None, description="External id to send when assuming `role`.")
    read_cluster: bool | None = Field(None, description="Overrides the top-level `read_cluster`.")
    labels: dict[str, str] = Field({}, description="Labels, for filters and routes.")


class WatchedCluster(Account):
    name: str = Field(description="The cluster's name in EKS, or its ARN.")
    alias: str | None = Field(
        None, description="The cluster's name in denyline. Needed where two clusters share a name."
    )
    application_log_group: str | None = Field(
        None, description="Log group of the cluster's pods, searched for AWS errors."
    )


class DestinationKind(StrEnum):
    SLACK = "slack"
    EMAIL = "email"
    PAGERDUTY = "pagerduty"
    SNS = "sns"
    WEBHOOK = "webhook"

    @property
    def address_prefixes(self) -> tuple[str, ...]:
        match self:
            case DestinationKind.EMAIL:
                return ("smtp://", "smtps://")
            case DestinationKind.SNS:
                return ("arn:",)
            case _:
                return ("https://", "http://")


class Destination(TomlTable):
    name: str = Field(description="The name by which routes refer to this destination.")
    kind: DestinationKind = Field(description="`slack`, `email`, `pagerduty`, `sns` or `webhook`.")
    address: Secret = Field(
        SecretStr(""),
        description="Its URL (for SMTP, with login) or topic ARN. PagerDuty has a default. A [secret](#secrets).",
    )
    secret: Secret = Field(
        SecretStr(""), description="PagerDuty's routing key, or the webhook's signing key. A [secret](#secrets)."
    )
    to: list[str] = Field([], description="E-mail recipients.")
    sender: str = Field("", description="E-mail sender.")

    @model_validator(mode="after")
    def _check_address(self) -> Self:
        uses_default_address = self.kind is DestinationKind.PAGERDUTY and not self.address
        if uses_default_address:
            return self
        prefixes = self.kind.address_prefixes
        if not self.address.get_secret_value().startswith(prefixes):
            raise ValueError(f"the address of {self.name} must start with {' or '.join(prefixes)}")
        return self

    @model_validator(mode="after")
    def _check_what_its_kind_needs(self) -> Self:
        if self.kind is DestinationKind.EMAIL and not (self.to and self.sender):
            raise ValueError("e-mail needs recipients and a sender")
        if self.kind is DestinationKind.PAGERDUTY and not self.secret:
            raise ValueError("PagerDuty needs a routing key")
        return self


class Route(TomlTable):
    to: list[str] = Field(description="Names of destinations.")
    severities: list[Severity] = Field(["critical"], description="The severities that take this route.")
    labels: dict[str, str] = Field({}, description="Only for clusters with all of these labels.")
