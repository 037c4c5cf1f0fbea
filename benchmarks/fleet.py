"""Fifty clusters in ten accounts on one server. One account refuses, and one hangs."""

import os
import time
from datetime import datetime
from pathlib import Path

from benchmarks.measuring import cpu_seconds, memory_mb, report
from denyline.demo.scribe import Scribe, node
from denyline_core.common.times import SECOND, utc_now
from tests.fake_aws import FakeAws
from tests.harness import Denyline, Receiver, eventually

POLL_SECONDS, ROUNDS = 30, 4


def _last_polls(program: Denyline) -> dict[str, datetime]:
    """Of each cluster that has been read."""
    times = {cluster["name"]: cluster["sources"][0]["last_success"] for cluster in program.get("/status")["clusters"]}
    return {name: datetime.fromisoformat(at) for name, at in times.items() if at}


def run(folder: Path) -> None:
    aws, program, receiver = FakeAws(), Denyline(folder), Receiver()
    os.environ["AWS_ENDPOINT_URL"] = aws.url
    places = {f"cluster-{number}": str(100000000000 + number // 5) for number in range(50)}
    aws.refused, aws.hanging = {"100000000000"}, {"100000000001"}
    working = [name for name, account in places.items() if account not in aws.refused | aws.hanging]
    tables = (
        f'[[clusters]]\nname = "{name}"\nrole = "arn:aws:iam::{account}:role/reader"\n'
        for name, account in places.items()
    )
    program.configure("".join(tables))
    program.environment |= {"DENYLINE_POLL_SECONDS": str(POLL_SECONDS), "DENYLINE_WEBHOOK_URL": receiver.url}

    def write_logs() -> None:
        for name, account in places.items():
            log = Scribe(name)
            for number in range(20):
                log.grant(utc_now() - number * SECOND, node("nodes", number))
            aws.load(log, account)

    write_logs()
    program.serve()
    try:
        started, oldest = utc_now(), 0.0
        for second in range(0, ROUNDS * POLL_SECONDS, 5):
            time.sleep(5)
            if second % POLL_SECONDS == 0:
                write_logs()
            read = _last_polls(program)
            if second >= 1.5 * POLL_SECONDS:
                # A cluster that was never read has waited since the start.
                longest_ago = min(read.get(name, started) for name in working)
                oldest = max(oldest, (utc_now() - longest_ago).total_seconds())
        report(
            "longest time since a poll, among 40 working clusters",
            f"{oldest:.0f} s, with a poll every {POLL_SECONDS} s",
        )
        report(
            "peak memory, and CPU",
            f"{memory_mb(program.server.pid, 'VmHWM'):.0f} MB, {cpu_seconds(program.server.pid):.0f} s in {ROUNDS * POLL_SECONDS} s",
        )
        log = Scribe(working[0])
        log.deny(utc_now(), node("lost", 1))
        aws.load(log, places[working[0]])
        eventually(lambda: receiver.bodies)
        seen = program.get("/status", cluster=working[0])["clusters"][0]["sources"][0]["last_success"]
        report(
            "from the poll that saw a denial to its alert",
            f"{(utc_now() - datetime.fromisoformat(seen)).total_seconds():.1f} s",
        )
    finally:
        program.stop()
        aws.close()
