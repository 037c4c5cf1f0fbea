"""boto3 clients, shared by all the clusters that one login reaches."""

import threading
from collections.abc import Iterator
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.credentials import AssumeRoleCredentialFetcher, DeferredRefreshableCredentials
from botocore.loaders import create_loader

from denyline_ingest.aws.rate import RateLimit
from denyline_ingest.aws.target import Login

# Calls a second. LookupEvents allows no more; the rest have no published quota that we come near.
_RATES = {"cloudtrail": 2.0, "eks": 10.0, "iam": 5.0, "ec2": 5.0, "autoscaling": 5.0}
_TRAIL_REGIONS = {"aws-us-gov": "us-gov-west-1", "aws-cn": "cn-north-1"}


class Aws:
    def __init__(self, log_calls_per_second: float = 4) -> None:
        self.stopping = threading.Event()
        self._rates = _RATES | {"logs": log_calls_per_second}
        self._lock = threading.RLock()
        # Without a shared loader, every session would hold its own copy of each service's model.
        self._loader = create_loader()
        self._sessions: dict[Login, Any] = {}
        self._clients: dict[tuple[Login, str], Any] = {}
        self._limits: dict[tuple[object, str, str], RateLimit] = {}
        self._accounts: dict[Login, str] = {}

    def client(self, login: Login, service: str) -> Any:
        with self._lock:
            if (login, service) not in self._clients:
                attempts = 5 if service == "logs" else 3
                retries = {"mode": "standard", "total_max_attempts": attempts}
                config = Config(connect_timeout=5, read_timeout=30, retries=retries, user_agent_extra="denyline")
                client = self._session(login).client(service, region_name=login.region, config=config)
                if service in self._rates:
                    # On each attempt, so that retries count too.
                    region = client.meta.region_name
                    client.meta.events.register("before-send", lambda **_: self._limit(login, region, service).wait())
                self._clients[login, service] = client
            return self._clients[login, service]

    def note_account(self, login: Login, account: str) -> None:
        """Two logins into one account share its quotas."""
        self._accounts[login._replace(region=None)] = account

    def _limit(self, login: Login, region: str, service: str) -> RateLimit:
        who = login._replace(region=None)
        key = self._accounts.get(who, who), region, service
        return self._limits.setdefault(key, RateLimit(self._rates[service], self.stopping))

    def _session(self, login: Login) -> Any:
        if login not in self._sessions:
            core = self._core(login)
            if login.role:
                extra = {"RoleSessionName": "denyline"} | (
                    {"ExternalId": login.external_id} if login.external_id else {}
                )
                source = self._core(login)
                fetcher = AssumeRoleCredentialFetcher(source.create_client, source.get_credentials(), login.role, extra)
                # botocore has no public way to give a session credentials that refresh themselves.
                core._credentials = DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")
            self._sessions[login] = boto3.Session(botocore_session=core)
        return self._sessions[login]

    def _core(self, login: Login) -> Any:
        core = botocore.session.Session(profile=login.profile)
        core.register_component("data_loader", self._loader)
        if login.region:
            core.set_config_variable("region", login.region)
        return core


def iam_trail_region(partition: str) -> str:
    return _TRAIL_REGIONS.get(partition, "us-east-1")


def listed(client: Any, call: str, key: str, **arguments: object) -> Iterator[Any]:
    for page in client.get_paginator(call).paginate(**arguments):
        yield from page.get(key, [])
