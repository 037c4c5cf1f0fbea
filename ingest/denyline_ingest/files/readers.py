"""Opening a file, and choosing its reader by its content."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import IO, NamedTuple

from denyline_ingest.files import (
    aws_yaml,
    csv_files,
    decoding,
    json_documents,
    markdown,
    plain,
    printed_events,
    rbac_yaml,
    spreadsheet,
)
from denyline_ingest.files.chunks import Chunk, OpenedFile, Reader

# The first that recognises a file reads it, and the last recognises all.
READERS = (
    json_documents.READER,
    markdown.READER,
    csv_files.READER,
    aws_yaml.READER,
    rbac_yaml.READER,
    printed_events.READER,
    plain.READER,
)
HEAD_CHARACTERS = 1 << 20
# How sources travel to a server: as a tar archive, in which this header marks those that were not named.
TAR = "application/x-tar"
IN_FOLDER = "DENYLINE.in_folder"

_ZIP_SIGNATURE = "PK\x03\x04"
_EXPORTED_PATH = re.compile(
    r"""
    (?P<task> .* )
    / (?P<stream> (?: authenticator | kube- | cloud-controller ) [^/]+ | [^/]+ \.log )
    / \d{6} (?: \.gz )?
    """,
    re.VERBOSE,
)


class ExportedFile(NamedTuple):
    """Where CloudWatch's CreateExportTask put a file: in a folder for the task, and in that one for the stream."""

    task: str
    stream: str


@dataclass(frozen=True)
class Source:
    """A file to read. One that was not named, but found in a folder, may be skipped."""

    path: Path
    name: str
    named: bool = True
    # A file with some of its lines, which are parsed in place of all.
    excerpt: Path | None = None

    @property
    def export(self) -> ExportedFile | None:
        match = _EXPORTED_PATH.fullmatch("/" + self.name.replace("\\", "/"))
        if match is None:
            return None
        return ExportedFile(match["task"], match["stream"])

    @property
    def stream(self) -> str | None:
        """The log stream that the path of an exported file names."""
        return self.export.stream if self.export else None


@contextmanager
def opened(source: Source, notice: Callable[[str], None] = lambda _: None) -> Iterator[tuple[OpenedFile, IO[bytes]]]:
    """The file as text, and the raw file, whose position shows the progress."""
    # By descriptor, so that xopen has no name to go by: browsers unpack a download and leave its .gz.
    with os.fdopen(os.open(source.path, os.O_RDONLY), "rb") as raw:
        text = decoding.read_text(raw, notice)
        head = _take_head(text)
        yield OpenedFile("".join(head), chain(head, text), notice, source.stream), raw


def _take_head(text: Iterator[str]) -> list[str]:
    parts = []
    characters = 0
    for part in text:
        parts.append(part)
        characters += len(part)
        if characters >= HEAD_CHARACTERS:
            break
    return parts


def chunks(source: Source, file: OpenedFile) -> Iterator[Chunk]:
    if source.excerpt:
        return _chunks_of_excerpt(replace(source, path=source.excerpt))
    if file.head.startswith(_ZIP_SIGNATURE):
        return spreadsheet.read(source.path, file)
    return _reader_of(file).read(file)


def is_read_by_lines(source: Source) -> bool:
    with opened(source) as (file, _):
        return not file.head.startswith(_ZIP_SIGNATURE) and _reader_of(file) is plain.READER


def _reader_of(file: OpenedFile) -> Reader:
    return next(reader for reader in READERS if reader.recognises(file.head))


def _chunks_of_excerpt(excerpt: Source) -> Iterator[Chunk]:
    with opened(excerpt) as (file, _):
        yield from plain.READER.read(file)
