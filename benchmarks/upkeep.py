"""Each shape at its usual size and at ten times that: the import, and then the polls of a process that stays up."""

import json
import os
import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from datetime import datetime
from pathlib import Path

from benchmarks.generator import START
from benchmarks.measuring import DENYLINE, measure, report, size_mb
from benchmarks.shapes import SHAPES, Shape
from denyline.demo.scribe import Caller, Scribe
from denyline_core.common.times import SECOND
from denyline_queries.db.store import Store
from tests.harness import store_story

STEPS_IN_A_FILE = 500
POLLS = 5


def run(folder: Path) -> None:
    """SHAPES=0,3 runs only those, and TIMES=1 only that size."""
    numbers = map(int, os.environ["SHAPES"].split(",")) if "SHAPES" in os.environ else range(len(SHAPES))
    for number in numbers:
        print(f"  {SHAPES[number].name}", flush=True)
        for times in map(int, os.environ.get("TIMES", "1,10").split(",")):
            with tempfile.TemporaryDirectory(dir=folder) as own:
                _measure(number, times, Path(own))


def _measure(number: int, times: int, folder: Path) -> None:
    shape, data = SHAPES[number], folder / "data"
    steps = shape.steps * times
    files = write_logs(shape, steps, folder)
    imported = measure(*DENYLINE, "import", *files, "--cluster", "shop", "--data", data)
    polled = measure(sys.executable, "-m", "benchmarks.upkeep", number, steps, data)
    other, own = json.loads(polled.output)
    report(
        f"  x{times}, {size_mb(*files):.0f} MB: import {imported.seconds:.1f} s in {imported.peak_mb:.0f} MB",
        f"poll with another's denial {other:.2f} s, with its next step {own:.2f} s, in {polled.peak_mb:.0f} MB",
    )


def write_logs(shape: Shape, steps: int, folder: Path) -> list[Path]:
    log = Scribe()
    logs = {"authenticator.log": log.authenticator, "audit.jsonl": log.audit, "application.jsonl": log.pods}
    for first in range(0, steps, STEPS_IN_A_FILE):
        for n in range(first, min(steps, first + STEPS_IN_A_FILE)):
            shape.write(log, START + n * shape.apart, n)
        for name, lines in logs.items():
            with (folder / name).open("a") as file:
                file.writelines(f"{line}\n" for _, line in lines)
            lines.clear()
    return [folder / name for name in logs if (folder / name).stat().st_size]


def _time_polls(shape: Shape, steps: int, data: Path) -> list[float]:
    def deny_a_stranger(log: Scribe, at: datetime, n: int) -> None:
        log.deny(START + steps * shape.apart + (n - steps) * SECOND, Caller(f"stranger-{n}", "try", "stranger"))

    def median_seconds(write: Callable[[Scribe, datetime, int], None]) -> float:
        seconds = []
        for n in range(steps, steps + POLLS):
            # Another name gives other audit ids.
            log = Scribe(f"{write.__name__}-{n}")
            write(log, START + n * shape.apart, n)
            started = time.perf_counter()
            store_story(store, log)
            seconds.append(time.perf_counter() - started)
        return statistics.median(seconds)

    with Store(data) as store:
        return [median_seconds(deny_a_stranger), median_seconds(shape.write)]


if __name__ == "__main__":
    print(json.dumps(_time_polls(SHAPES[int(sys.argv[1])], int(sys.argv[2]), Path(sys.argv[3]))))
