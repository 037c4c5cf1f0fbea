"""Running statements on one connection to the store, and turning their results into typed rows.

Keyword arguments are a statement's `$parameters`. A frame among them is visible to the statement as a table.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, NamedTuple, Self, TypeVar

import duckdb
import polars as pl

from denyline_queries.db.cache import ClusterCache
from denyline_queries.db.statements import SqlFile, Statement
from denyline_queries.db.values import as_frame, as_parameter, from_stored

_SQL = SqlFile(__name__)
_ROWS_PER_FRAME = 100_000
# Parsing is a fifth of the time that a statement takes on few rows. There are only so many statements.
_PARSED: dict[Statement, duckdb.Statement] = {}

RowT = TypeVar("RowT")


class _ResultSet(NamedTuple):
    columns: list[str]
    rows: list[tuple[Any, ...]]


class Session:
    def __init__(
        self,
        cursor: duckdb.DuckDBPyConnection,
        as_only_writer: Callable[[], AbstractContextManager[None]],
        cache: ClusterCache,
    ) -> None:
        self.cursor = cursor
        self.cache = cache
        self._as_only_writer = as_only_writer
        self._is_snapshot = False
        self._snapshot_results: dict[tuple[Statement, str], _ResultSet] = {}

    def begin_snapshot(self, seconds: float) -> None:
        """From now on, see the store as it is at this moment, and give each query this long."""
        self.cursor.execute(f"SET max_execution_time = {int(seconds * 1000)}; BEGIN TRANSACTION READ ONLY")
        self._is_snapshot = True

    @contextmanager
    def transaction(self) -> Iterator[Self]:
        with self._as_only_writer():
            self.cursor.begin()
            try:
                yield self
                self.cursor.commit()
            except BaseException:
                # What was cached may have been worked out from rows that are now undone.
                self.cache.clear()
                # A commit that fails has already rolled back.
                with suppress(duckdb.TransactionException):
                    self.cursor.rollback()
                raise

    @contextmanager
    def pulled_only(self) -> Iterator["Session"]:
        """The same transaction, in which the tables of the schema `pulled_only` hide the usual ones of their names."""
        self.cursor.execute("SET search_path = 'pulled_only,main'")
        yield Session(self.cursor, self._as_only_writer, self.cache.pulled_only())
        # After an error the transaction refuses this too, and the cursor is closed with its session.
        self.cursor.execute("RESET search_path")

    def run(self, statement: Statement, /, **values: object) -> None:
        self._execute(statement, values)

    def insert(self, table: str, rows: Sequence[NamedTuple]) -> None:
        """Each field goes into the column of its name."""
        if rows:
            self.run(_SQL["insert"].on(table), batch=as_frame(rows))

    def rows(self, row_type: Callable[..., RowT], statement: Statement, /, **values: object) -> list[RowT]:
        """Build each row by passing its columns to `row_type` as keyword arguments."""
        result = self._fetch(statement, values)
        return [row_type(**dict(zip(result.columns, map(from_stored, row), strict=True))) for row in result.rows]

    def one(self, row_type: Callable[..., RowT], statement: Statement, /, **values: object) -> RowT:
        (row,) = self.rows(row_type, statement, **values)
        return row

    def first(self, row_type: Callable[..., RowT], statement: Statement, /, **values: object) -> RowT | None:
        return next(iter(self.rows(row_type, statement, **values)), None)

    def column(self, statement: Statement, /, **values: object) -> list[Any]:
        return [from_stored(value) for (value,) in self._fetch(statement, values).rows]

    def scalar(self, statement: Statement, /, **values: object) -> Any:
        (value,) = self.column(statement, **values)
        return value

    def frame(self, statement: Statement, /, **values: object) -> pl.DataFrame:
        with self._binding(statement, values) as parameters:
            return pl.DataFrame(self.cursor.sql(statement.text, params=parameters).to_arrow_table())

    def frames(self, statement: Statement, /, **values: object) -> Iterator[pl.DataFrame]:
        """A large result in parts. There is always at least one, so the columns are known."""
        with self._binding(statement, values) as parameters:
            reader = self.cursor.sql(statement.text, params=parameters).to_arrow_reader(_ROWS_PER_FRAME)
            is_empty = True
            for part in reader:
                is_empty = False
                yield pl.DataFrame(part)
            if is_empty:
                yield pl.DataFrame(reader.schema.empty_table())

    def _fetch(self, statement: Statement, values: Mapping[str, object]) -> _ResultSet:
        """Nothing changes inside a snapshot, so the parts of a page that ask the same thing share one result."""
        if not self._is_snapshot or _frames_among(values):
            return self._execute(statement, values)
        question = statement, repr(_parameters(statement, values))
        if question not in self._snapshot_results:
            self._snapshot_results[question] = self._execute(statement, values)
        return self._snapshot_results[question]

    def _execute(self, statement: Statement, values: Mapping[str, object]) -> _ResultSet:
        with self._binding(statement, values) as parameters:
            result = self.cursor.execute(self._parsed(statement), parameters)
            columns = [name for name, *_ in result.description or ()]
            return _ResultSet(columns, result.fetchall())

    def _parsed(self, statement: Statement) -> duckdb.Statement:
        if statement not in _PARSED:
            (_PARSED[statement],) = self.cursor.extract_statements(statement.text)
        return _PARSED[statement]

    @contextmanager
    def _binding(self, statement: Statement, values: Mapping[str, object]) -> Iterator[dict[str, object]]:
        """Register the frames as tables for the length of the block, and yield the parameters."""
        frames = _frames_among(values)
        for name, frame in frames.items():
            self.cursor.register(name, frame.to_arrow(compat_level=pl.CompatLevel.newest()))
        yield _parameters(statement, values)
        for name in frames:
            self.cursor.unregister(name)


def _frames_among(values: Mapping[str, object]) -> dict[str, pl.DataFrame]:
    return {name: value for name, value in values.items() if isinstance(value, pl.DataFrame)}


def _parameters(statement: Statement, values: Mapping[str, object]) -> dict[str, object]:
    return {name: as_parameter(values[name]) for name in statement.parameters}
