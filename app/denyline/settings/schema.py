"""Every top-level setting, with its default. Each description is its entry in the manual."""

from datetime import time
from pathlib import Path
from typing import Annotated, Literal, Self, TypeVar
from zoneinfo import ZoneInfo

from pydantic import BeforeValidator, Field, IPvAnyNetwork, SecretStr, model_validator
from pydantic_settings import NoDecode

from denyline.settings.secrets import Secret
from denyline.settings.tables import Account, Destination, DestinationKind, Route, TomlTable, WatchedCluster


def _split_at_commas(value: object) -> object:
    if isinstance(value, str):
        return value.replace(",", " ").split()
    return value


T = TypeVar("T")
# A list that a variable writes with commas, and not as JSON.
CommaSeparated = Annotated[list[T], NoDecode, BeforeValidator(_split_at_commas)]
Weekday = Literal["mon", "tue", "wed", "thu", "fri", "sat", "sun"]


class Settings(TomlTable):
    data: Path = Field(Path("~/.local/share/denyline"), description="The data folder.")
    host: str = Field(
        "127.0.0.1", description="Address to listen on. Any but loopback needs `token` or `trusted_proxies`."
    )
    port: int = Field(8400, ge=0, le=65535, description="Port to listen on.")
    public_url: str = Field(
        "", pattern=r"^(https?://\S+)?$", description="The dashboard's address, for links in alerts."
    )
    token: Secret = Field(SecretStr(""), description="Token for the API and the dashboard. A [secret](#secrets).")
    read_token: Secret = Field(SecretStr(""), description="A second token, which may only read. A [secret](#secrets).")
    trusted_proxies: CommaSeparated[IPvAnyNetwork] = Field([], description="Addresses or networks of a sign-in proxy.")
    identity_header: str = Field(
        "X-Forwarded-User", description="The header in which the sign-in proxy names the user."
    )
    allowed_hosts: CommaSeparated[str] = Field(
        [], description="Host names to accept without a token, besides loopback."
    )
    max_upload_mb: int = Field(4096, ge=1, description="Largest upload, in MiB.")

    poll_seconds: float = Field(
        30,
        ge=1,
        le=600,
        description="Seconds between polls of the logs. AWS state is read every 2 polls, and CloudTrail every 10.",
    )
    backfill_days: float = Field(7, ge=0, le=3650, description="How many days back the first pull reads.")
    whole_audit_log: bool = Field(False, description="Pull every audit event, not only refusals and changes to access.")
    read_cluster: bool = Field(False, description="Also read aws-auth and RBAC from each cluster's API server.")
    log_calls_per_second: float = Field(
        4, gt=0, description="The most calls a second to CloudWatch Logs, in each account and region."
    )
    routine_days: int = Field(14, ge=1, le=36500, description="Days for which routine events are kept.")
    evidence_days: int = Field(
        400, ge=1, le=36500, description="Days for which denials, changes, counts and incidents are kept."
    )
    archive_to: str = Field("", description="A folder or `s3://` prefix that `serve` archives to every hour.")

    slack_url: Secret = Field(SecretStr(""), description="Slack incoming webhook. A [secret](#secrets).")
    webhook_url: Secret = Field(SecretStr(""), description="Generic webhook. A [secret](#secrets).")
    webhook_secret: Secret = Field(
        SecretStr(""), description="Key that signs the webhook's requests. A [secret](#secrets)."
    )
    pagerduty_key: Secret = Field(
        SecretStr(""), description="Routing key of a PagerDuty Events v2 integration. A [secret](#secrets)."
    )
    sns_topic: str = Field("", description="ARN of an SNS topic.")
    smtp_url: Secret = Field(
        SecretStr(""), description="`smtp://user:password@host:587` for STARTTLS, or `smtps://`. A [secret](#secrets)."
    )
    email_to: CommaSeparated[str] = Field([], description="E-mail recipients.")
    email_from: str = Field("", description="E-mail sender.")
    heartbeat_url: Secret = Field(
        SecretStr(""), description="A URL that gets a POST after each successful poll. A [secret](#secrets)."
    )
    stale_minutes: float = Field(
        15, gt=0, le=100_000, description="Alert when a source could not be read for this many minutes."
    )
    digest_time: time = Field(time(9), description="Time of day at which the digest goes out.")
    digest_days: CommaSeparated[Weekday] = Field(
        ["mon", "tue", "wed", "thu", "fri", "sat", "sun"],
        description="Days on which the digest goes out. An empty list turns it off.",
    )
    digest_zone: ZoneInfo = Field(ZoneInfo("UTC"), description="Time zone of `digest_time` and `digest_days`.")
    digest_to: CommaSeparated[str] = Field([], description="Destinations of the digest. If empty, all but PagerDuty.")

    clusters: list[WatchedCluster] = Field([], description="Clusters to watch.")
    discover: list[Account] = Field([], description="Accounts and regions in which to watch every cluster.")
    destinations: list[Destination] = Field([], description="Destinations besides those set above.")
    routes: list[Route] = Field(
        [],
        description="Which alerts go to which destinations. If empty, `critical` goes to all and `warning` to Slack.",
    )

    @property
    def all_destinations(self) -> list[Destination]:
        """Those that a single setting such as `slack_url` gives, and then those of `[[destinations]]`."""
        found = []
        if self.slack_url:
            found.append(_named_after_its_kind(DestinationKind.SLACK, address=self.slack_url))
        if self.webhook_url:
            found.append(
                _named_after_its_kind(DestinationKind.WEBHOOK, address=self.webhook_url, secret=self.webhook_secret)
            )
        if self.pagerduty_key:
            found.append(_named_after_its_kind(DestinationKind.PAGERDUTY, secret=self.pagerduty_key))
        if self.sns_topic:
            found.append(_named_after_its_kind(DestinationKind.SNS, address=self.sns_topic))
        if self.smtp_url:
            found.append(
                _named_after_its_kind(
                    DestinationKind.EMAIL, address=self.smtp_url, to=self.email_to, sender=self.email_from
                )
            )
        return [*found, *self.destinations]

    @model_validator(mode="after")
    def _check_names_of_destinations(self) -> Self:
        names = [destination.name for destination in self.all_destinations]
        if len(set(names)) < len(names):
            raise ValueError("two destinations have the same name")

        wanted = set(self.digest_to)
        for route in self.routes:
            wanted.update(route.to)
        if unknown := sorted(wanted.difference(names)):
            known = ", ".join(names) or "none"
            raise ValueError(f"there is no destination {', '.join(unknown)}; there are: {known}")
        return self

    @model_validator(mode="after")
    def _check_heartbeat_url(self) -> Self:
        if self.heartbeat_url and not self.heartbeat_url.get_secret_value().startswith(("http://", "https://")):
            raise ValueError("heartbeat_url must start with http:// or https://")
        return self

    @model_validator(mode="after")
    def _check_retention(self) -> Self:
        if self.routine_days > self.evidence_days:
            raise ValueError("routine_days must not be above evidence_days")
        return self


def _named_after_its_kind(kind: DestinationKind, **values: object) -> Destination:
    return Destination.model_validate({"name": kind.value, "kind": kind, **values})
