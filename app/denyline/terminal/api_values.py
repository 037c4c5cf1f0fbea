"""The API's JSON, which is printed as it comes. Its models would load DuckDB, which a client of a server can skip."""

from collections.abc import Mapping
from datetime import datetime
from typing import Any

from denyline_core.common.times import stamp, stamp_and_age, utc_now

JsonObject = Mapping[str, Any]


def readable_time(rfc3339: str) -> str:
    return stamp(datetime.fromisoformat(rfc3339))


def time_and_age(rfc3339: str) -> str:
    return stamp_and_age(datetime.fromisoformat(rfc3339), utc_now())
