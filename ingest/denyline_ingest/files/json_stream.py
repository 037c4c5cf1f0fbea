"""Decoding JSON of any size a list item at a time, so that memory stays flat."""

from collections.abc import Callable, Collection, Iterator
from decimal import Decimal
from typing import Any

import ijson

from denyline_core.common.errors import TooLargeError
from denyline_ingest.files import event_runs
from denyline_ingest.files.decoding import MAX_LINE, MAX_VALUES

MAX_NESTING = 200
STEP_CHARACTERS = 1 << 18


class JsonStream:
    """One or more documents. A list is streamed if it is a document itself, or lies under one of `list_keys` in one."""

    def __init__(self, text: Iterator[str], list_keys: Collection[str]) -> None:
        self.characters_read = 0
        self._read_at_last_value = 0
        # What a document has outside its streamed lists stays in memory until it ends.
        self._characters_kept = 0
        self._list_keys = list_keys
        self._text = text
        # The objects and lists that are open, outermost first, and the key that each is at.
        self._containers: list[Any] = []
        self._keys: list[str] = []
        self._tokens = ijson.sendable_list()
        self._tokenizer = ijson.basic_parse_coro(self._tokens, multiple_values=True)

    def values(self) -> Iterator[tuple[Any, Any]]:
        """Each streamed item after its document so far, and then each document twice, less those items.

        A run of CloudWatch's events comes as one item, which is a frame of log lines.
        """
        containers, keys = self._containers, self._keys
        values_held = 0
        values_kept = 0
        for event, value in self._all_tokens():
            if event == "map_key":
                keys[-1] = value
                continue
            if event in ("start_map", "start_array"):
                containers.append({} if event == "start_map" else [])
                keys.append("")
                if len(containers) > MAX_NESTING:
                    raise TooLargeError(f"its JSON nests deeper than {MAX_NESTING} levels")
                if event == "start_array" and self._is_in_streamed_list():
                    values_kept = values_held
                    self._characters_kept += self.characters_read - self._read_at_last_value
                    self._read_at_last_value = self.characters_read
                continue
            if event in ("end_map", "end_array"):
                value = containers.pop()
                keys.pop()
            elif isinstance(value, Decimal):
                value = float(value)

            values_held += 1
            if values_held > MAX_VALUES:
                raise TooLargeError(f"it has a JSON value of over {MAX_VALUES:,} parts that is no list of events")
            if not containers:
                values_held = self._characters_kept = 0
                self._read_at_last_value = self.characters_read
                yield value, value
            elif isinstance(containers[-1], dict):
                containers[-1][keys[-1]] = value
            elif self._is_in_streamed_list():
                values_held = values_kept
                self._read_at_last_value = self.characters_read
                yield containers[0], value
            else:
                containers[-1].append(value)

    def _all_tokens(self) -> Iterator[tuple[str, Any]]:
        for part in self._text:
            self._count(part)
            position = 0
            for run in event_runs.find(part):
                yield from self._tokens_of(part[position : run.start - 1])
                # The run follows a closing brace. If that gives no token, it is inside a string, and so is the run.
                closes_object = False
                for token in self._tokens_of("}"):
                    closes_object = True
                    yield token
                position = run.start
                if closes_object and self._is_in_streamed_list():
                    yield "run", run.lines
                    position = run.end
            yield from self._tokens_of(part[position:])
        yield from self._tokens_after(self._tokenizer.close)

    def _tokens_of(self, text: str) -> Iterator[tuple[str, Any]]:
        for start in range(0, len(text), STEP_CHARACTERS):
            yield from self._tokens_after(self._tokenizer.send, text[start : start + STEP_CHARACTERS].encode())

    def _tokens_after(self, step: Callable[..., None], *data: bytes) -> Iterator[tuple[str, Any]]:
        """The tokens before a fault come before its error."""
        try:
            step(*data)
        except ijson.JSONError:
            yield from self._tokens
            raise
        yield from self._tokens
        self._tokens.clear()

    def _is_in_streamed_list(self) -> bool:
        depth = len(self._containers)
        is_streamed = depth == 1 or (depth == 2 and self._keys[0] in self._list_keys)
        return is_streamed and isinstance(self._containers[-1], list)

    def _count(self, part: str) -> None:
        """One huge value is refused before it fills memory."""
        self.characters_read += len(part)
        if self._characters_kept + self.characters_read - self._read_at_last_value > MAX_LINE:
            raise TooLargeError(f"it has a JSON value of over {MAX_LINE >> 20} MiB that is no list of events")
