"""Reading JSON documents: the CLI's output, Insights downloads, Firehose objects and CloudTrail files."""

import json
import re
from collections.abc import Iterator
from typing import Any

import ijson
import polars as pl

from denyline_core.common.json_paths import get, text
from denyline_core.common.limits import values_in
from denyline_ingest.files.chunks import INSIGHTS_LIMITS, Chunk, OpenedFile, Reader, is_full
from denyline_ingest.files.cluster_names import cluster_of_log_group
from denyline_ingest.files.json_stream import JsonStream
from denyline_ingest.parsers.common.records import Contents
from denyline_ingest.parsers.documents import rbac_objects, recognition

_LIST_KEY = "|".join(recognition.LIST_KEYS)
_STARTS_WITH_LIST = re.compile(
    rf"""
    \s* (?:
        \[ \s* [\[{{"]                                          # a list of lists, objects or strings
        | \{{ .{{0,2000}}? " (?:{_LIST_KEY}) " \s* : \s* \[     # an object that soon comes to a known list
    )
    """,
    re.VERBOSE | re.DOTALL,
)
_JSON_LINES = re.compile(r'\s*\{.*\n\s*\{"')


def recognises(head: str) -> bool:
    """Never JSON Lines or a paste, where one cut line or a word of prose would end the parse."""
    if not _STARTS_WITH_LIST.match(head):
        return False
    starts_with_audit_event = '"auditID"' in head[:120]
    if starts_with_audit_event or _JSON_LINES.match(head[:200_000]):
        return False
    return not _has_prose_after_first_value(head.lstrip())


def _has_prose_after_first_value(head: str) -> bool:
    try:
        _, end = json.JSONDecoder().raw_decode(head)
    except (ValueError, RecursionError):
        return False  # The value goes on past the head.
    return head[end:].lstrip()[:1] not in ("", "{", "[")


def read(file: OpenedFile) -> Iterator[Chunk]:
    stream = JsonStream(file.text, recognition.LIST_KEYS)
    contents = Contents()
    cluster = None
    chunk_start = 0
    insights_rows = 0
    # Roles and bindings wait for the end of their list, which tells their kind and whether they are all there.
    rbac_items: list[Any] = []
    rbac_values = rbac_objects.quota()
    document: Any = None
    try:
        for document, value in stream.values():
            insights_rows += _is_insights_row(value)
            log_stream = text(document, "logStream") or file.stream
            characters = stream.characters_read - chunk_start + contents.unpacked_bytes
            if is_full(len(contents), characters):
                yield Chunk(contents=contents, cluster=cluster)
                contents = Contents()
                chunk_start = stream.characters_read
            if value is document:
                if rbac_items:
                    document["items"], rbac_items = rbac_items, []
                recognition.read(document, contents, log_stream)
                _notice_missing_matches(document, insights_rows, file)
                continue
            if isinstance(document, dict) and rbac_objects.may_be_item(value):
                rbac_items.append(rbac_objects.essentials(value))
                rbac_objects.check_count(rbac_items)
                rbac_values.spend(values_in(rbac_items[-1]))
                continue
            named = cluster_of_log_group(text(document, "logGroup") or text(value, "@log"))
            if named != cluster:
                yield Chunk(contents=contents, cluster=cluster)
                contents = Contents()
                cluster = named
                chunk_start = stream.characters_read
            if recognition.is_control_message(document):
                continue
            if isinstance(value, pl.DataFrame):
                contents.add_frame(value, log_stream)
            else:
                recognition.read(value, contents, log_stream, depth=1)
    except ijson.JSONError as error:
        file.notice(f"is cut or damaged ({str(error).splitlines()[0]}). All that comes before that was read.")
        if rbac_items:
            rbac_objects.read_list(document | {"items": rbac_items}, contents, is_cut=True)
    if insights_rows in INSIGHTS_LIMITS:
        file.notice(
            f"is probably incomplete: it has exactly {insights_rows:,} rows, which is a limit of Logs Insights."
        )
    yield Chunk(contents=contents, cluster=cluster)


def _is_insights_row(value: Any) -> bool:
    """The API gives a row as a list of cells, and the console as an object."""
    return isinstance(value, list) or get(value, "@message") is not None


def _notice_missing_matches(answer: Any, rows: int, file: OpenedFile) -> None:
    matched = get(answer, "statistics", "recordsMatched")
    if isinstance(matched, float | int) and matched > rows:
        file.notice(f"is incomplete: the query matched {matched:,.0f} events and gave {rows:,}.")


READER = Reader(recognises, read)
