"""Speed, memory and steadiness. `make bench` runs them all, and `make bench ONLY="load pull"` some."""

import warnings

warnings.filterwarnings("ignore", "Using `httpx` with `starlette.testclient`")
