"""Running a process, and reading its time and memory. Linux only."""

import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

DENYLINE = (sys.executable, "-m", "denyline")


class Run(NamedTuple):
    seconds: float
    peak_mb: float
    output: str


def measure(*command: object) -> Run:
    started, peak = time.perf_counter(), 0.0
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.PIPE, text=True) as process:
        while True:
            try:
                output, _ = process.communicate(timeout=0.05)
                break
            except subprocess.TimeoutExpired:
                # Not from rusage, which counts the parent's memory at the fork.
                peak = max(peak, memory_mb(process.pid, "VmHWM"))
    if process.returncode and not output:
        raise SystemExit(f"{command} exited with {process.returncode}")
    return Run(time.perf_counter() - started, peak, output)


def memory_mb(pid: int, kind: str = "VmRSS") -> float:
    found = re.search(rf"{kind}:\s+(\d+)", Path(f"/proc/{pid}/status").read_text())
    return int(found[1]) / 1024 if found else 0


def cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


def size_mb(*paths: Path) -> float:
    return sum(file.stat().st_size for path in paths for file in (path.rglob("*") if path.is_dir() else [path])) / 1e6


def report(what: str, figure: str) -> None:
    print(f"  {what:<58} {figure}", flush=True)
