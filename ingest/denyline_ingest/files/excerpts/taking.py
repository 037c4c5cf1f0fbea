"""Replacing large logs by excerpts that give the same report."""

from collections.abc import Callable, Sequence
from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import polars as pl

from denyline_core.common.times import Span
from denyline_ingest.files import importing, open_reads
from denyline_ingest.files.excerpts import choosing, passes, refusals
from denyline_ingest.files.excerpts.passes import ListedFile
from denyline_ingest.files.readers import Source

# On disk, of all files together. Below this, parsing everything is quicker than two passes.
MIN_BYTES = 8 << 20
# The files that have no excerpt are parsed twice, so they must be a small part.
MAX_SHARE_READ_WHOLE = 0.3


class Excerpts(NamedTuple):
    files: Sequence[Source]
    # The grants within the span that no excerpt has. A report counts no other routine lines.
    grants_left_out: int = 0


def take_excerpts(
    files: Sequence[Source],
    cluster: str | None,
    span: Span,
    now: datetime,
    folder: Path,
    progress: Callable[[int], None],
) -> Excerpts:
    """The excerpts are kept in `folder`. Where they would not pay, the files come back as they are."""
    size = _size_of(files)
    if size < MIN_BYTES or (cluster is None and _name_several_clusters(files)):
        return Excerpts(files)

    listings: dict[int, ListedFile] = {}
    whole: list[Source] = []
    size_read_whole = 0
    for number, file in enumerate(files):
        if listing := passes.list_lines(file, folder / f"excerpt-{number}", now, progress):
            listings[number] = listing
            continue
        whole.append(file)
        size_read_whole += _size_of([file])
        if size_read_whole > MAX_SHARE_READ_WHOLE * size:
            return Excerpts(files)
    if not listings:
        return Excerpts(files)

    refused = refusals.find([*whole, *(listing.notable for listing in listings.values())], now)
    needed = [choosing.needed(listing.routine, refused) for listing in listings.values()]
    parsed_grants = choosing.grants_to_parse(needed, refused)
    excerpts = list(files)
    for (number, listing), lines in zip(listings.items(), needed, strict=True):
        excerpts[number] = passes.copy_excerpt(listing, choosing.places(listing.routine, lines, parsed_grants))
    return Excerpts(excerpts, choosing.count_other_grants(_by_read(files, listings), parsed_grants, span))


def _size_of(files: Sequence[Source]) -> int:
    return sum(file.path.stat().st_size for file in files if file.path.is_file())


def _name_several_clusters(files: Sequence[Source]) -> bool:
    """The same line counts once in each cluster, and only the store knows which names are of one."""
    return len({importing.names_in(file).own for file in files} - {None}) > 1


def _by_read(files: Sequence[Source], listings: dict[int, ListedFile]) -> list[pl.LazyFrame]:
    """The routine lines of each read. One lasts while the files have the same key."""
    reads = []
    for _, numbers in groupby(range(len(files)), lambda number: open_reads.key_of(files[number])):
        if routine := [listings[number].routine for number in numbers if number in listings]:
            reads.append(pl.concat(routine))
    return reads
