"""Turning a file's bytes into text, whatever the compression and the encoding."""

from collections.abc import Callable, Iterator
from typing import IO

import webencodings

from denyline_core.common.errors import TooLargeError
from denyline_core.common.limits import Quota
from denyline_ingest.files import decompressing

READ_BYTES = 1 << 20
MAX_LINE = 16 << 20
# In a line, a row or a JSON value. Two bytes of text can become a hundred in memory.
MAX_VALUES = 1_000_000
# Logs shrink 10 to 50 times, and one line repeated about 300 times.
MAX_EXPANSION = 500
FREE_EXPANSION = 32 << 20
# Copies of this size reuse the allocator's memory. Those of a whole batch each fault in new pages.
BLOCK_CHARACTERS = 1 << 20

# Each of these may start a cell of a table, or a value of JSON.
_SEPARATORS = ",;|\t[{"


def read_text(file: IO[bytes], notice: Callable[[str], None]) -> Iterator[str]:
    """UTF-8, unless a byte-order mark says otherwise."""
    text: Iterator[str] = webencodings.iter_decode(decompressed(file, notice), "utf-8")[0]
    return text


def decompressed(file: IO[bytes], notice: Callable[[str], None]) -> Iterator[bytes]:
    total = 0
    # Joining one step makes no copy, and a plain file gives a whole part in each.
    steps: list[bytes] = []
    size = 0
    try:
        stream = decompressing.opened(decompressing.opened(file))  # Firehose gzips twice.
        step_bytes = READ_BYTES if stream is file else decompressing.STEP_BYTES
        while step := stream.read1(step_bytes):  # type: ignore[attr-defined]
            steps.append(step)
            size += len(step)
            if size < READ_BYTES:
                continue
            total += size
            if total > FREE_EXPANSION + MAX_EXPANSION * file.tell():
                raise TooLargeError(f"it expands more than {MAX_EXPANSION} times. If it is a log, decompress it")
            yield b"".join(steps)
            steps, size = [], 0
    except decompressing.DAMAGE as error:
        notice(f"is cut or damaged ({error}). What comes before that was read.")
    yield b"".join(steps)


def blocks(text: Iterator[str]) -> Iterator[str]:
    """The text in blocks of whole lines, with Unix line ends."""
    parts: list[str] = []
    length = 0
    last_line_length = 0
    last_line_values = Quota(MAX_VALUES, f"it has a line of over {MAX_VALUES:,} cells or values")
    for part in text:
        if "\r" in part:
            part = part.replace("\r\n", "\n").replace("\r", "\n")
        last_line_start = part.rfind("\n") + 1
        has_line_end = last_line_start > 0
        if has_line_end:
            last_line_length = 0
            last_line_values.renew()
        last_line_length += len(part) - last_line_start
        if last_line_length > MAX_LINE:
            raise TooLargeError(f"it has a line of over {MAX_LINE >> 20} MiB, and CloudWatch's events end at 1 MiB")
        if last_line_start < len(part):
            last_line_values.spend(sum(part.count(separator, last_line_start) for separator in _SEPARATORS))
        length += len(part)
        if length >= BLOCK_CHARACTERS and has_line_end:
            yield "".join([*parts, part[:last_line_start]])
            parts = [part[last_line_start:]]
            length = 0
        else:
            parts.append(part)
    if rest := "".join(parts):
        yield rest


def lines(text: Iterator[str]) -> Iterator[str]:
    """Each line, without its end, and without the byte-order mark that joining files leaves."""
    for block in blocks(text):
        for line in block.removesuffix("\n").split("\n"):
            yield line.removeprefix("\ufeff")
