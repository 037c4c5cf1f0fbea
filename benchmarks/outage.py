"""Peak load: a million denials from 2,000 instances in two hours."""

import time
from datetime import timedelta
from pathlib import Path

import httpx

from benchmarks.generator import generate
from benchmarks.measuring import DENYLINE, measure, report
from tests.harness import Denyline


def run(folder: Path) -> None:
    files = generate(folder / "logs", 2_000_000, 0, length=timedelta(hours=2), denied_percent=100)
    imported = measure(*DENYLINE, "import", *files, "--data", folder / "data")
    report("import", f"{imported.seconds:.1f} s, {imported.peak_mb:.0f} MB")
    program = Denyline(folder)
    program.serve()
    try:
        (incident,) = program.get("/report")["incidents"]
        assert (incident["denials"], incident["principals"][0]["session_count"]) == (1_000_000, 2000)
        for path in ("/api/v1/report", "/", f"/incidents/{incident['id']}", "/rollouts", "/events"):
            started = time.perf_counter()
            size = len(httpx.get(program.url + path, timeout=60).raise_for_status().content)
            report(path, f"{time.perf_counter() - started:.2f} s, {size // 1000} kB")
    finally:
        program.stop()
