"""Logs of the shapes that real clusters have, and that the generator's lack.

A shape writes its step number `n` at the time `at`. One more step is what a poll would bring.
"""

from collections.abc import Callable
from datetime import datetime, timedelta
from typing import NamedTuple

from denyline.demo.scribe import Caller, Scribe, node, service_account
from denyline_core.common.times import MINUTE, SECOND

ADMIN = Caller("admin", "on-call", "admin", ("system:masters",))
SCANNER = Caller("scanner", "run-1", "scanner")
ANONYMOUS = {"username": "system:anonymous", "groups": ["system:unauthenticated"]}
TEAMS = [Caller(f"team-{number}", "dev", f"team-{number}", ("team",)).row for number in range(500)]


class Shape(NamedTuple):
    name: str
    # Of the usual size.
    steps: int
    apart: timedelta
    write: Callable[[Scribe, datetime, int], None]


def scan(log: Scribe, at: datetime, n: int) -> None:
    log.request(at, SCANNER, "list", f"kind{n % 50}s/ns{n // 50}", 403)


def scan_hourly(log: Scribe, at: datetime, n: int) -> None:
    for request in range(400):
        scan(log, at + request * SECOND / 10, request)


def probe(log: Scribe, at: datetime, n: int) -> None:
    log.request(at, None, "get", "pods", 403, user=ANONYMOUS, objectRef=None, requestURI=f"/probe/{n}.php")


def sync_rbac(log: Scribe, at: datetime, n: int, *, is_edited: bool = False) -> None:
    for namespace in (f"ns{number}" for number in range(5)):
        subject = {"kind": "ServiceAccount", "name": "app", "namespace": namespace}
        binding = {"subjects": [subject], "roleRef": {"kind": "Role", "name": "app"}}
        rule = {"apiGroups": [""], "resources": ["pods", f"widget{n if is_edited else 0}s"], "verbs": ["get"]}
        for resource, body in (("rolebindings", binding), ("roles", {"rules": [rule]})):
            log.request(at, ADMIN, "patch", f"{resource}/{namespace}/app", requestObject=body, responseObject=body)
        for minute in range(3):
            log.request(
                at + minute * MINUTE + SECOND, service_account(namespace, "app"), "list", f"secrets/{namespace}", 403
            )


def edit_rbac(log: Scribe, at: datetime, n: int) -> None:
    sync_rbac(log, at, n, is_edited=True)


def rewrite_aws_auth(log: Scribe, at: datetime, _: int) -> None:
    log.aws_auth(at, ADMIN, TEAMS)


def edit_aws_auth(log: Scribe, at: datetime, n: int) -> None:
    log.aws_auth(at, ADMIN, [*TEAMS, Caller(f"preview-{n}", "ci", "preview", ("previews",))])


def deny_another_role(log: Scribe, at: datetime, n: int) -> None:
    log.deny(at, Caller(f"job-{n}", "run", "job"))


def refuse_another_object(log: Scribe, at: datetime, n: int) -> None:
    caller = "arn:aws:sts::111122223333:assumed-role/reports/botocore-session-1"
    refusal = f"User: {caller} is not authorized to perform: s3:GetObject on resource: arn:aws:s3:::reports/{n}.csv"
    log.pod(
        at, "shop", "reports-7d9f8c6b5-x2x4z", f"An error occurred (AccessDenied) when calling GetObject: {refusal}"
    )


def deny_a_fleet(log: Scribe, at: datetime, n: int) -> None:
    log.deny(at, node("nodes", n % 2000))


SHAPES = (
    Shape("a scanner is refused 50 resources in 200 namespaces", 10_000, SECOND / 10, scan),
    Shape("a scanner is refused 400 requests every hour, for a day", 24, 60 * MINUTE, scan_hourly),
    Shape("10,000 anonymous probes of distinct paths", 10_000, SECOND / 2, probe),
    Shape("five apps' RBAC is re-applied every 3 minutes, for a day", 480, 3 * MINUTE, sync_rbac),
    Shape("five apps' RBAC is edited every half hour, for two days", 96, 30 * MINUTE, edit_rbac),
    Shape("a 500-row aws-auth is rewritten every minute, for a day", 1440, MINUTE, rewrite_aws_auth),
    Shape("a 500-row aws-auth has 520 versions", 520, 10 * MINUTE, edit_aws_auth),
    Shape("1,000 roles are denied, each its own incident", 1000, 5 * SECOND, deny_another_role),
    Shape("a pod is refused 10,000 objects in S3", 10_000, SECOND / 2, refuse_another_object),
    Shape("2,000 nodes are denied 10,000 times", 10_000, SECOND / 2, deny_a_fleet),
)
