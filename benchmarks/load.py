"""`import` and `explain` of 1 GB of logs, beside ClickHouse, and at ten times the size."""

import json
import sys
from pathlib import Path
from statistics import median

from benchmarks.generator import as_cli_json, generate
from benchmarks.measuring import DENYLINE, measure, report, size_mb

LINES, EVENTS = 1_000_000, 400_000
# The indent, and the events in a page. The CLI joins all pages into one, and a script that turns them does not.
JSON_FORMS = {"pretty": (4, LINES), "compact": (None, LINES), "in pages": (4, 1000)}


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


def run_cli_json(folder: Path) -> None:
    """The same logs, as `aws logs filter-log-events` gives them."""
    files = generate(folder / "logs", LINES // 2, EVENTS // 2)
    expected = json.loads(measure(*DENYLINE, "explain", *files, "--json").output)["totals"]
    for name, (indent, page_events) in JSON_FORMS.items():
        file = as_cli_json(files, folder / "events.json", indent, page_events)
        stores = [folder / f"{name}-{n}" for n in range(3)]
        runs = [measure(*DENYLINE, "import", file, "--data", store) for store in stores]
        stored = json.loads(measure(*DENYLINE, "status", "--json", "--data", stores[0]).output)["totals"]
        assert stored == expected, (stored, expected)
        speed, peak = size_mb(file) / median(run.seconds for run in runs), max(run.peak_mb for run in runs)
        report(f"import of {size_mb(file):.0f} MB of JSON, {name}", f"{speed:.0f} MB/s, {peak:.0f} MB")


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
