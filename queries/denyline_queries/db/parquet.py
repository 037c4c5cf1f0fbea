"""Writing frames to one Parquet file, a frame at a time."""

from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import polars as pl


def write(frames: Iterator[pl.DataFrame], file: Path | BinaryIO) -> None:
    """Nothing is written if there is no frame."""
    # It brings in Arrow's file systems, which a server would hold for nothing.
    import pyarrow.parquet

    first = next(frames, None)
    if first is None:
        return
    rows = first.to_arrow()
    with pyarrow.parquet.ParquetWriter(file, rows.schema, compression="zstd") as writer:
        writer.write_table(rows)
        for frame in frames:
            writer.write_table(frame.to_arrow())
