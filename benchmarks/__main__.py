import os
import sys
import tempfile
from pathlib import Path

from benchmarks import fleet, load, outage, pods, pull, review, serving, steadiness, upkeep

BENCHMARKS = {
    "load": load.run,
    "json": load.run_cli_json,
    "scale": load.run_at_scale,
    "outage": outage.run,
    "upkeep": upkeep.run,
    "pods": pods.run,
    "pull": pull.run,
    "serving": serving.run,
    "review": review.run,
    "fleet": fleet.run,
    "steadiness": steadiness.run,
}

for name in [name for name in os.environ if name.startswith(("AWS_", "DENYLINE_"))]:
    del os.environ[name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": "eu-west-1",
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "DENYLINE_CONFIG": os.devnull,
}
for name in sys.argv[1:] or BENCHMARKS:
    print(f"\n{name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="denyline-bench-") as folder:
        BENCHMARKS[name](Path(folder))
