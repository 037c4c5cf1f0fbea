"""Each poll reads the last minutes again, for events that came late. Most of them need not be parsed again."""

from datetime import datetime

import polars as pl

from denyline_core.common.times import HOUR, MINUTE
from denyline_queries.db.values import storable

# Identical lines are told from repeats by how many one read shows, so a new line is parsed with its neighbours.
_NEIGHBOURHOOD = MINUTE
# Retention may have removed an older event since it was stored.
_TRUSTED_FOR = HOUR


class LastRead:
    """The events of one log's last read. All of them were committed."""

    def __init__(self) -> None:
        self._ids = pl.Series(dtype=pl.UInt64)

    def remember(self, lines: pl.DataFrame | None) -> None:
        if lines is not None:
            self._ids = lines["id"].drop_nulls().hash()

    def worth_parsing(self, lines: pl.DataFrame | None, now: datetime) -> pl.DataFrame | None:
        """Of a whole read, the lines from shortly before the first that may not be stored. None if all are."""
        if lines is None:
            return None
        is_recent = (pl.col("sent") >= pl.lit(storable(now - _TRUSTED_FOR))).fill_null(False)
        is_stored = pl.col("id").hash().is_in(self._ids.implode()) & is_recent
        new = lines.filter(~is_stored)
        if new.is_empty():
            return None
        if new["sent"].has_nulls():
            return lines
        return lines.filter(pl.col("sent") >= new.select(pl.col("sent").min()).item() - _NEIGHBOURHOOD)
