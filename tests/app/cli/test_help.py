import subprocess
import sys


def test_help_loads_nothing_heavy():
    code = "import sys, denyline.cli; print(*{'boto3', 'duckdb', 'fastapi', 'polars', 'pydantic', 'httpx', 'mcp'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""
