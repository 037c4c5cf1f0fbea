"""boto3 clients with timeouts and rate limits, shared by all the clusters that one login reaches."""

import threading
from collections.abc import Iterator
from typing import Any

import boto3
import botocore.session
from botocore.config import Config
from botocore.credentials import AssumeRoleCredentialFetcher, DeferredRefreshableCredentials
from botocore.exceptions import NoCredentialsError

from denyline_ingest.aws import failures, login_files
from denyline_ingest.aws.rate import RateLimit
from denyline_ingest.aws.regions import chosen_region
from denyline_ingest.aws.service_models import lean_loader
from denyline_ingest.aws.target import Login

# Calls a second. LookupEvents allows no more, and the rest have no published quota that we come near.
# https://docs.aws.amazon.com/goto/cli2/cloudtrail-2013-11-01/LookupEvents
_RATES = {"cloudtrail": 2.0, "eks": 10.0, "iam": 5.0, "ec2": 5.0, "autoscaling": 5.0}


class Aws:
    """Keeps each client until its credentials change. Setting `stopping` ends every wait for a turn or for a query."""

    def __init__(self, log_calls_per_second: float = 4) -> None:
        self.stopping = threading.Event()
        self._rates = _RATES | {"logs": log_calls_per_second}
        self._lock = threading.RLock()
        # Without a shared loader, every session would hold its own copy of each service's model.
        self._loader = lean_loader()
        self._sessions: dict[Login, Any] = {}
        self._clients: dict[tuple[Login, str], Any] = {}
        self._limits: dict[tuple[str | Login, str, str], RateLimit] = {}
        self._accounts: dict[Login, str] = {}
        self._login_files = login_files.versions()
        self._rejected: set[Login] = set()

    def client(self, login: Login, service: str) -> Any:
        """Ask again for each piece of work: a client that is held on to keeps the keys that it was made with."""
        with self._lock:
            self._forget_stale_logins()
            if (login, service) not in self._clients:
                self._clients[login, service] = self._new_client(login, service)
            return self._clients[login, service]

    def unshared_client(self, login: Login, service: str) -> Any:
        """A new client, which its caller may change."""
        with self._lock:
            self._forget_stale_logins()
            return self._new_client(login, service)

    def note_account(self, login: Login, account: str) -> None:
        """Two logins into one account share its quotas."""
        self._accounts[login._replace(region=None)] = account

    def account_of(self, login: Login) -> str:
        """The account that the login's calls go to. STS is only asked if no answer has shown it."""
        if login._replace(region=None) not in self._accounts:
            self.note_account(login, self.client(login, "sts").get_caller_identity()["Account"])
        return self._accounts[login._replace(region=None)]

    def _forget_stale_logins(self) -> None:
        current = login_files.versions()
        if current != self._login_files:
            self._login_files = current
            self._sessions.clear()
            self._clients.clear()
        while self._rejected:
            login = self._rejected.pop()
            self._sessions.pop(login, None)
            self._clients = {key: client for key, client in self._clients.items() if key[0] != login}

    def _note_answer(self, login: Login, answer: Any) -> None:
        """Keys can be renewed where no file shows it, as by a `credential_process`."""
        if failures.rejects_credentials(answer.get("Error", {}).get("Code", "")):
            self._rejected.add(login)

    def _new_client(self, login: Login, service: str) -> Any:
        attempts = 5 if service == "logs" else 3
        retries = {"mode": "standard", "total_max_attempts": attempts}
        config = Config(connect_timeout=5, read_timeout=30, retries=retries, user_agent_extra="denyline")
        client = self._session(login).client(service, region_name=login.region, config=config)
        if service in self._rates:
            region = client.meta.region_name
            # This event comes with each attempt, so retries count too.
            client.meta.events.register("before-send", lambda **_: self._limit(login, region, service).wait())
        return client

    def _limit(self, login: Login, region: str, service: str) -> RateLimit:
        caller = login._replace(region=None)
        own = self._limits.setdefault((caller, region, service), RateLimit(self._rates[service], self.stopping))
        # Once its account is known, that takes the limit over, so that the calls so far still count.
        return self._limits.setdefault((self._accounts.get(caller, caller), region, service), own)

    def _session(self, login: Login) -> Any:
        if login not in self._sessions:
            session = self._botocore_session(login)
            if login.role:
                # botocore has no public way to give a session credentials that refresh themselves.
                session._credentials = self._assume_role(login)
            self._sessions[login] = boto3.Session(botocore_session=session)
        return self._sessions[login]

    def _assume_role(self, login: Login) -> Any:
        arguments = {"RoleSessionName": "denyline"}
        if login.external_id:
            arguments["ExternalId"] = login.external_id
        source = self._botocore_session(login)
        credentials = source.get_credentials()
        if credentials is None:
            raise NoCredentialsError
        fetcher = AssumeRoleCredentialFetcher(source.create_client, credentials, login.role, arguments)
        return DeferredRefreshableCredentials(fetcher.fetch_credentials, "assume-role")

    def _botocore_session(self, login: Login) -> Any:
        session = botocore.session.Session(profile=login.profile)
        session.register_component("data_loader", self._loader)
        # On the session, so that it also hears the client that botocore makes to assume a role.
        session.register("after-call", lambda parsed, **_: self._note_answer(login, parsed))
        if region := chosen_region(login):
            session.set_config_variable("region", region)
        return session


def listed(client: Any, call: str, key: str, **arguments: object) -> Iterator[Any]:
    """The items under `key`, from every page of a call's answer."""
    for page in client.get_paginator(call).paginate(**arguments):
        yield from page.get(key, [])
