"""Scanning pod logs, in which one line in 10,000 is an AWS error."""

import random
import time
from pathlib import Path

from benchmarks.generator import START
from benchmarks.measuring import report, size_mb
from denyline.demo.scribe import Scribe
from denyline_core.times import ALWAYS, SECOND
from denyline_ingest.files.explaining import explain_files
from denyline_ingest.files.readers import Source


def run(folder: Path) -> None:
    log, chance = Scribe(), random.Random(1)
    for number in range(9999):
        text = f'level=info msg="served" path=/orders/{chance.getrandbits(64):x} status=200 ms={chance.randrange(900)}'
        log.pod(START + number * SECOND, "shop", "web", text)
    log.refuse_web_identity(START, "dns", "external-dns", "dns")
    file = folder / "application.jsonl"
    file.write_text("".join(f"{line}\n" for _, line in log.pods) * 200)
    started = time.perf_counter()
    (incident,) = explain_files([Source(file, file.name)], None, ALWAYS).incidents
    assert incident.denials == 200
    report(
        f"{size_mb(file):.0f} MB of Fluent Bit records", f"{size_mb(file) / (time.perf_counter() - started):.0f} MB/s"
    )
