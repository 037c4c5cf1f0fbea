"""A server on a store of 50 million events over 30 days."""

import json
import os
import sys
import time
from datetime import timedelta
from pathlib import Path
from statistics import quantiles

import httpx

from benchmarks.generator import generate
from benchmarks.measuring import DENYLINE, cpu_seconds, measure, memory_mb, report
from denyline.demo.scribe import Scribe, node
from denyline_core.common.times import DAY, SECOND, Span, floor, utc_now
from denyline_ingest.parsers.control_plane import streams
from denyline_queries.db.store import Store
from denyline_queries.tables import dirty
from denyline_queries.upkeep import refresh
from tests.fake_aws import FakeAws
from tests.harness import Denyline, eventually

EVENTS = 50_000_000
SETTLING_POLLS, IDLE_POLLS = 30, 15


def _fill(folder: Path) -> None:
    """One day is imported, and copied to each of the other 29 inside the store."""
    start, a_day = utc_now() - DAY - timedelta(hours=1), EVENTS // 30
    files = generate(folder / "logs", a_day * 5 // 7, a_day * 2 // 7, start=start, length=DAY)
    measure(*DENYLINE, "import", *files, "--cluster", "shop", "--data", folder / "data")
    with Store(folder / "data") as store:
        for days in range(29, 0, -1):
            with store.write() as db:
                for table in ("auth_lines", "audit_requests"):
                    moved = f"SELECT * REPLACE (ts - INTERVAL {days} DAY AS ts) FROM {table} WHERE ts >= ?"
                    db.cursor.execute(f"INSERT INTO {table} {moved}", [floor(start, SECOND).replace(tzinfo=None)])
        with store.write() as db:
            dirty.mark_events(db, "shop", Span(start - 29 * DAY, utc_now()))
        refresh.refresh(store, "shop")


def _p95(seconds: list[float]) -> str:
    return f"p95 {quantiles(seconds, n=20)[-1] * 1000:.0f} ms"


def run(folder: Path) -> None:
    _fill(folder)
    aws, log, program = FakeAws(), Scribe(), Denyline(folder)
    os.environ["AWS_ENDPOINT_URL"] = aws.url
    for second in range(300):
        log.grant(utc_now() - second * SECOND, node("pool-1", second % 50))
    aws.load(log)
    aws.refused = {"LookupEvents"}
    program.environment |= {"DENYLINE_BACKFILL_DAYS": "0", "DENYLINE_POLL_SECONDS": "2", "DENYLINE_ROUTINE_DAYS": "60"}
    program.serve("--cluster", "shop")
    try:
        _idle(program, aws)
        _busy(program, aws, log)
        preflight = measure(*DENYLINE, "preflight", "--auth-mode", "API", "--data", folder / "data")
        report("`denyline preflight`, with its start-up", f"{preflight.seconds:.1f} s")
    finally:
        program.stop()
        aws.close()
    peer = measure(sys.executable, "-m", "benchmarks.clickhouse", "timeline", folder / "peer", EVENTS)
    report("30-day timeline on ClickHouse's raw table, idle", _p95(json.loads(peer.output)))


def _idle(program: Denyline, aws: FakeAws) -> None:
    """The first polls also look back for the successes of refused callers, so they are left out."""
    pid, polls = program.server.pid, 0

    def count_polls(_account: str, _region: str, _service: str, call: str, request: dict[str, object]) -> None:
        nonlocal polls
        if call == "FilterLogEvents" and request.get("logStreamNamePrefix") == streams.AUTHENTICATOR:
            polls += 1

    aws.on_call = count_polls
    eventually(lambda: polls > SETTLING_POLLS, seconds=600)
    before = cpu_seconds(pid)
    eventually(lambda: polls > SETTLING_POLLS + IDLE_POLLS, seconds=600)
    each = (cpu_seconds(pid) - before) / IDLE_POLLS
    report("CPU for a poll with nothing new, with its share of all jobs", f"{each * 1000:.0f} ms")
    libraries = memory_mb(pid, "RssFile")
    report("memory of an idle server", f"{memory_mb(pid):.0f} MB, of which {libraries:.0f} MB is libraries' code")


def _busy(program: Denyline, aws: FakeAws, log: Scribe) -> None:
    times: dict[str, list[float]] = {"/": [], "/api/v1/timeline?since=30d": [], "/api/v1/incidents": []}
    with httpx.Client(base_url=program.url, timeout=60) as client:
        for _ in range(60):
            for number in range(10):
                log.grant(utc_now(), node("pool-1", number))
            aws.load(log)
            for path, taken in times.items():
                started = time.perf_counter()
                client.get(path).raise_for_status()
                taken.append(time.perf_counter() - started)
    for path, taken in times.items():
        report(f"{path} while ingesting, with a poll every 2 s", _p95(taken))
    log.deny(utc_now(), node("newcomer", 1))
    aws.load(log)
    started = time.perf_counter()
    eventually(lambda: "newcomer" in json.dumps(program.get("/incidents")))
    report("from a new denial to the API, with a poll every 2 s", f"{time.perf_counter() - started:.1f} s")
