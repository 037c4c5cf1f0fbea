"""The peer: embedded ClickHouse, parsing the same files into durable tables. It neither deduplicates nor diagnoses."""

import json
import sys
import time
from pathlib import Path

from chdb.session import Session

_DURABLE = "ENGINE = MergeTree ORDER BY ts SETTINGS fsync_after_insert = 1, fsync_part_directory = 1"
_AUDIT = """
    auditID String, verb String, sourceIPs Array(String), userAgent String, requestReceivedTimestamp String,
    user Tuple(username String, groups Array(String), extra Map(String, Array(String))),
    objectRef Tuple(resource String, namespace String, name String),
    responseStatus Tuple(code UInt16, message String), annotations Map(String, String)
"""


def load(db: Session, logs: Path) -> dict[str, int]:
    db.query("CREATE DATABASE logs")
    db.query(f"""
        CREATE TABLE logs.auth {_DURABLE} AS
        WITH extractKeyValuePairsWithEscaping(line, '=', ' ', '"') AS f
        SELECT parseDateTimeBestEffort(f['time'], 'UTC') AS ts, f['msg'] AS msg, f['arn'] AS arn, f['client'] AS client,
               f['session'] AS session, f['userid'] AS userid, f['username'] AS username, f['groups'] AS groups, f['error'] AS error
        FROM file('{logs}/authenticator.log', LineAsString)
    """)
    db.query(f"""
        CREATE TABLE logs.audit {_DURABLE} AS
        SELECT parseDateTime64BestEffort(requestReceivedTimestamp, 6, 'UTC') AS ts, auditID, verb, sourceIPs, userAgent,
               user.username AS username, user.groups AS groups, user.extra['canonicalArn'][1] AS arn,
               user.extra['sessionName'][1] AS session, objectRef, responseStatus.code AS code, annotations
        FROM file('{logs}/audit.jsonl', JSONEachRow, '{_AUDIT}')
    """)
    counts = """
        SELECT * FROM (SELECT countIf(msg = 'access granted') granted, countIf(msg = 'access denied') denied FROM logs.auth) a,
                      (SELECT countIf(code = 401) audit_401, countIf(code = 403) audit_403 FROM logs.audit) b
    """
    return {name: int(value) for name, value in json.loads(str(db.query(counts, "JSONEachRow"))).items()}


def timeline_seconds(db: Session, rows: int) -> list[float]:
    """A 30-day histogram on a raw table of two narrow columns, with nothing else running."""
    db.query("CREATE DATABASE logs")
    db.query(f"""
        CREATE TABLE logs.raw {_DURABLE} AS
        SELECT toDateTime('2026-03-01') + intDiv(number * 2592000, {rows}) AS ts,
               toLowCardinality(if(number % 2, 'sts', if(cityHash64(number) % 100, 'granted', 'denied'))) AS kind
        FROM numbers({rows})
    """)
    query = """
        SELECT toStartOfInterval(ts, INTERVAL 4 HOUR), countIf(kind = 'granted'), countIf(kind = 'denied')
        FROM logs.raw GROUP BY 1 SETTINGS use_query_condition_cache = 0
    """
    times = []
    for _ in range(20):
        started = time.perf_counter()
        db.query(query)
        times.append(time.perf_counter() - started)
    return times


if __name__ == "__main__":
    job, folder, argument = sys.argv[1:]
    with Session(folder) as session:
        print(json.dumps(load(session, Path(argument)) if job == "load" else timeline_seconds(session, int(argument))))
