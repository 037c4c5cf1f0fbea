"""`import` and `explain` of 1 GB of logs, beside ClickHouse, and at ten times the size."""

import json
import sys
from pathlib import Path
from statistics import median

from benchmarks.generator import generate
from benchmarks.measuring import DENYLINE, measure, report, size_mb

LINES, EVENTS = 1_000_000, 400_000


def run(folder: Path) -> None:
    files = generate(folder / "logs", LINES, EVENTS)
    rounds = [
        {
            "ClickHouse": measure(
                sys.executable, "-m", "benchmarks.clickhouse", "load", folder / f"peer-{n}", folder / "logs"
            ),
            "import": measure(*DENYLINE, "import", *files, "--data", folder / f"store-{n}"),
            "explain": measure(*DENYLINE, "explain", *files, "--json"),
        }
        for n in range(3)
    ]
    stored = json.loads(measure(*DENYLINE, "status", "--json", "--data", folder / "store-0").output)["totals"]
    counted = json.loads(rounds[0]["ClickHouse"].output) | {"unparsed": 0}
    assert counted == stored == json.loads(rounds[0]["explain"].output)["totals"], (counted, stored)
    peer = median(runs["ClickHouse"].seconds for runs in rounds)
    for name in rounds[0]:
        seconds, peak = median(runs[name].seconds for runs in rounds), max(runs[name].peak_mb for runs in rounds)
        report(
            f"{name} of {size_mb(*files):.0f} MB",
            f"{seconds:.1f} s, {peer / seconds:.2f} of ClickHouse's speed, {peak:.0f} MB",
        )
    report(
        "store size",
        f"{size_mb(folder / 'store-0'):.0f} MB, {size_mb(folder / 'store-0') / size_mb(*files):.1%} of the logs",
    )


def run_at_scale(folder: Path) -> None:
    times = []
    for factor in (1, 10):
        files = generate(folder / "logs", factor * LINES, factor * EVENTS)
        run = measure(*DENYLINE, "import", *files, "--data", folder / f"store-{factor}")
        times.append(run.seconds)
        report(
            f"import of {size_mb(*files):.0f} MB",
            f"{run.seconds:.1f} s ({run.seconds / times[0]:.1f} times), {run.peak_mb:.0f} MB",
        )
