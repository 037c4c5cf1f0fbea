"""Seeded logs of a busy cluster: mostly leases and reads, a few large writes, and 1% denials."""

import heapq
import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

import duckdb

from denyline.demo.scribe import ACCOUNT
from denyline_core.common.times import epoch_ms

START = datetime(2026, 3, 1, tzinfo=UTC)
LINES_A_SECOND = 12

_STREAMS = {"authenticator.log": "authenticator-", "audit.jsonl": "kube-apiserver-audit-"}
_TIME = re.compile(r'(?:^time=|"stageTimestamp":)"([^"]+)"')

_CALLS = f"""
    SELECT i, $start::TIMESTAMP + to_microseconds((i * $micros_apart)::BIGINT) AS ts, hash(i, $seed) AS dice,
           dice % 100 < $denied_percent AS denied, (dice // 100) % $instances AS node,
           CASE WHEN denied THEN 'lost-nodes' ELSE 'pool-' || node % 8 END AS role, 'i-0' || md5(role || node)[:16] AS instance,
           'arn:aws:iam::{ACCOUNT}:role/' || role AS arn, 'arn:aws:sts::{ACCOUNT}:assumed-role/' || role || '/' || instance AS session,
           'AROA' || upper(md5(role)[:17]) AS role_id, 'ASIA' || upper(md5(instance || i // 50000)[:16]) AS key,
           format('ip-10-8-{{}}-{{}}.eu-west-1.compute.internal', node // 250, node % 250) AS host
    FROM range($count) t(i)
"""
_AUTHENTICATOR = f"""
    SELECT unnest([
        head || format('info msg="STS response" accesskeyid={{}} accountid={ACCOUNT} arn="{{}}" {{}} {{}} session={{}} '
                       'stsendpoint=sts.eu-west-1.amazonaws.com userid={{}}', key, session, client, path, instance, role_id),
        head || CASE WHEN denied
            THEN format('warning msg="access denied" arn="{{}}" {{}} error="Identity is not mapped" {{}}', arn, client, path)
            ELSE format('info msg="access granted" arn="{{}}" {{}} groups="[system:bootstrappers system:nodes]" {{}} '
                        'stsendpoint=sts.eu-west-1.amazonaws.com uid="aws-iam-authenticator:{ACCOUNT}:{{}}" '
                        'username="system:node:{{}}"', arn, client, path, role_id, host) END
    ]) FROM (
        SELECT *, strftime(ts, 'time="%Y-%m-%dT%H:%M:%SZ" level=') AS head, 'method=POST path=/authenticate' AS path,
               format('client="127.0.0.1:{{}}"', 40000 + dice // 7 % 16) AS client FROM ({_CALLS})
    )
"""
_AUDIT = f"""
    SELECT json_merge_patch('{{}}', {{
        kind: 'Event', apiVersion: 'audit.k8s.io/v1', level: 'Metadata', auditID: md5(dice::VARCHAR)::UUID,
        stage: 'ResponseComplete', requestURI: '/api/v1/namespaces/' || namespace || '/' || resource || '/' || host, verb: verb,
        "user": CASE WHEN NOT denied THEN {{
            username: 'system:node:' || host, uid: 'aws-iam-authenticator:{ACCOUNT}:' || role_id,
            groups: ['system:bootstrappers', 'system:nodes', 'system:authenticated'],
            extra: {{accessKeyId: [key], arn: [session], canonicalArn: [arn], principalId: [role_id], sessionName: [instance]}}
        }} END,
        sourceIPs: ['10.8.0.' || node % 250], userAgent: 'kubelet/v1.33.1 (linux/amd64) kubernetes/8adc0f0',
        objectRef: {{resource: resource, namespace: namespace, name: host, apiVersion: 'v1', resourceVersion: i::VARCHAR}},
        responseStatus: {{code: CASE WHEN denied THEN 401 WHEN kind = 999 THEN 403 ELSE 200 END}},
        requestObject: CASE WHEN verb = 'patch' THEN {{conditions: list_transform(range(95), lambda n: {{
            type: 'Ready', status: 'True', reason: md5((dice % 97 + n)::VARCHAR), lastTransitionTime: stamp
        }})}} END,
        requestReceivedTimestamp: stamp, stageTimestamp: stamp,
        annotations: {{"authorization.k8s.io/decision": CASE kind WHEN 999 THEN 'forbid' ELSE 'allow' END}}
    }}::JSON) FROM (
        SELECT *, dice // 1000003 % 1000 AS kind, strftime(ts, '%Y-%m-%dT%H:%M:%S.%fZ') AS stamp,
               CASE WHEN kind < 550 THEN 'update' WHEN kind < 590 THEN 'patch' WHEN kind < 900 THEN 'get' ELSE 'watch' END AS verb,
               CASE WHEN kind < 550 THEN 'leases' WHEN kind < 800 THEN 'pods' WHEN kind < 999 THEN 'configmaps' ELSE 'secrets' END AS resource,
               CASE WHEN kind < 550 THEN 'kube-node-lease' WHEN kind = 999 THEN 'vault' ELSE 'team-' || kind % 20 END AS namespace
        FROM ({_CALLS})
    )
"""


def generate(
    folder: Path,
    lines: int,
    events: int,
    *,
    start: datetime = START,
    length: timedelta | None = None,
    denied_percent: int = 1,
    seed: int = 1,
) -> list[Path]:
    """Writes this many authenticator lines and audit events, from 2,000 instances."""
    folder.mkdir(parents=True, exist_ok=True)
    length = length or timedelta(seconds=lines / LINES_A_SECOND)
    values = {"start": start.replace(tzinfo=None), "seed": seed, "denied_percent": denied_percent, "instances": 2000}
    files = []
    for name, query, count in (("authenticator.log", _AUTHENTICATOR, lines // 2), ("audit.jsonl", _AUDIT, events)):
        if count:
            files.append(folder / name)
            copy = f"COPY ({query}) TO '{files[-1]}' (FORMAT csv, HEADER false, QUOTE '', ESCAPE '', DELIMITER '\x01')"
            with duckdb.connect() as db:
                db.execute(copy, values | {"count": count, "micros_apart": length.total_seconds() * 1e6 / count})
    return files


def as_cli_json(logs: list[Path], file: Path, indent: int | None, page_events: int) -> Path:
    """Writes generated logs again, as the answers of `aws logs filter-log-events`."""
    events = (
        {"logStreamName": stream, "timestamp": at, "message": line, "ingestionTime": at + 900, "eventId": f"{n:056}"}
        for n, (at, stream, line) in enumerate(heapq.merge(*map(_timed_lines, logs)))
    )
    separators = None if indent else (",", ":")
    with file.open("w") as answers:
        while page := list(islice(events, page_events)):
            json.dump({"events": page, "searchedLogStreams": []}, answers, indent=indent, separators=separators)
            answers.write("\n")
    return file


def _timed_lines(log: Path) -> Iterator[tuple[int, str, str]]:
    stream = _STREAMS[log.name] + "0123456789abcdef" * 2
    with log.open() as lines:
        for line in lines:
            yield epoch_ms(datetime.fromisoformat(_TIME.findall(line)[0])), stream, line.rstrip()
