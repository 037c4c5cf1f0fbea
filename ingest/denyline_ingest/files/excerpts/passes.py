"""The two passes over a file. The first lists its lines, and the second copies those that were chosen."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

import polars as pl

from denyline_core.common.errors import BadInputError
from denyline_ingest.files import readers
from denyline_ingest.files.excerpts import blocks
from denyline_ingest.files.excerpts.blocks import ClassifiedBlock, NotAPlainLogError
from denyline_ingest.files.readers import Source

# Where more of a file is notable, two passes cost more than they save.
MAX_NOTABLE_SHARE = 0.5
_THREADS = 2
_TRIAL_BYTES = 1 << 18


@dataclass(frozen=True)
class ListedFile:
    """What the first pass found. It is kept on disk, so that memory does not grow with the file."""

    source: Source
    folder: Path
    # Of the file's text.
    size: int

    @property
    def routine(self) -> pl.LazyFrame:
        """The rows of `ClassifiedBlock.routine`, each with its `block`."""
        return pl.scan_ipc(self.folder / "routine-*")

    @property
    def notable(self) -> Source:
        return replace(self.source, excerpt=self.folder / "notable")


def list_lines(source: Source, folder: Path, now: datetime, progress: Callable[[int], None]) -> ListedFile | None:
    """None for a file that is to be read whole. That also says what is wrong with one that cannot be read."""
    try:
        if readers.is_read_by_lines(source):
            _try_the_start(source, now)
            return _list_lines(source, folder, now, progress)
    except (NotAPlainLogError, OSError, BadInputError):
        pass
    return None


def copy_excerpt(listing: ListedFile, chosen: pl.DataFrame) -> Source:
    """The notable lines and the chosen routine ones, in the order of the file."""
    places = pl.concat([chosen.select("block", "start", "length"), pl.read_ipc(listing.folder / "places")])
    by_block = places.sort("block", "start").partition_by("block")
    excerpt = listing.folder / "excerpt"
    size = 0
    with listing.source.path.open("rb") as raw, excerpt.open("wb") as copy:
        for of_block, block in zip(by_block, blocks.read(raw, blocks.BLOCK_BYTES), strict=False):
            copy.write(blocks.lines_at(block, of_block))
            size += len(block)
    # A log that is still being written may grow.
    if size < listing.size:
        raise BadInputError(f"{listing.source.name}: it was cut while it was being read. Try again.")
    return replace(listing.source, excerpt=excerpt)


def _try_the_start(source: Source, now: datetime) -> None:
    """Another kind of log, such as a pod's, shows in its first lines, which cost far less than its first blocks."""
    with source.path.open("rb") as raw:
        if start := next(blocks.read(raw, _TRIAL_BYTES), None):
            blocks.classify(start, source.stream, now)


def _list_lines(source: Source, folder: Path, now: datetime, progress: Callable[[int], None]) -> ListedFile:
    folder.mkdir()
    places = []
    size = 0
    with (folder / "notable").open("wb") as notable:
        for number, (block, found) in enumerate(_classified_blocks(source, now, progress)):
            in_block = pl.lit(number, pl.UInt32).alias("block")
            found.routine.with_columns(in_block).write_ipc(folder / f"routine-{number:06}")
            places.append(found.notable.select(in_block, "start", "length"))
            notable.write(blocks.lines_at(block, found.notable))
            size += len(block)
            if notable.tell() > MAX_NOTABLE_SHARE * size:
                raise NotAPlainLogError
    if not places:
        raise NotAPlainLogError
    pl.concat(places).write_ipc(folder / "places")
    return ListedFile(source, folder, size)


def _classified_blocks(
    source: Source, now: datetime, progress: Callable[[int], None]
) -> Iterator[tuple[bytes, ClassifiedBlock]]:
    running: deque[tuple[bytes, Future[ClassifiedBlock]]] = deque()
    reported = 0
    with source.path.open("rb") as raw, ThreadPoolExecutor(_THREADS) as threads:
        for block in blocks.read(raw, blocks.BLOCK_BYTES):
            running.append((block, threads.submit(blocks.classify, block, source.stream, now)))
            if len(running) > _THREADS:
                oldest, classifying = running.popleft()
                yield oldest, classifying.result()
            progress(raw.tell() - reported)
            reported = raw.tell()
        for block, classifying in running:
            yield block, classifying.result()
