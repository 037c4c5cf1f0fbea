"""The DuckDB file: opening it, keeping other processes out, and handing out sessions."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Condition, RLock
from typing import Any, NamedTuple, Self

import duckdb
import filelock

from denyline_core.common.errors import TooLargeError, UnreachableError
from denyline_queries.db import damage, schema
from denyline_queries.db.cache import ClusterCache
from denyline_queries.db.session import Session
from denyline_queries.db.statements import SqlFile

FILE_NAME = "denyline.duckdb"
READ_SECONDS = 20

_SQL = SqlFile(__name__)
_MEMORY_LIMIT = "320MB"
_MEMORY_LIMIT_OF_MIGRATIONS = "1.5GB"
# Of the blocks that were read from the file, this many bytes are worth keeping for the next poll.
_KEPT_BLOCKS = 16 << 20
_CONFIG: dict[str, Any] = {
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "python_enable_replacements": False,
    "preserve_insertion_order": True,
    "checkpoint_threshold": "64MB",
    "memory_limit": _MEMORY_LIMIT,
    "allocator_background_threads": True,
}
_LIMIT_ERRORS = (duckdb.InterruptException, duckdb.OutOfMemoryException)
_STORAGE_ERRORS = (duckdb.IOException, duckdb.FatalException, duckdb.TransactionException, duckdb.ConnectionException)


class WriteFailure(NamedTuple):
    why: str
    # On the monotonic clock.
    at: float


class Store:
    def __init__(self, folder: Path, *, wait_seconds: float = 0) -> None:
        self.folder = folder
        # After some failed writes DuckDB refuses everything until it is opened again.
        self.needs_reopening = False
        # What to tell the user, once the file is found to be damaged.
        self.damage: str | None = None
        # The last write that failed. It stands until `try_to_recover` finds that writes work.
        self.write_failure: WriteFailure | None = None
        self._cache = ClusterCache()
        self._write_lock = RLock()
        self._open_sessions = 0
        self._session_closed = Condition()
        # DuckDB's own lock is lost if this process ever opens the file a second time.
        self._folder_lock = filelock.FileLock(folder / "lock", thread_local=False)
        self._connection = self._connect(wait_seconds)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._write_lock:
            self._connection.close()
            self._folder_lock.release()

    @contextmanager
    def session(self) -> Iterator[Session]:
        """A session in no transaction, for work that commits in several steps or has no time limit."""
        with self._counted_as_open(), self._explaining_failures(), self._connection.cursor() as cursor:
            yield Session(cursor, self._as_only_writer, self._cache)

    @contextmanager
    def read(self, seconds: float = READ_SECONDS) -> Iterator[Session]:
        """A consistent view, with a time limit on each query."""
        with self.session() as db:
            db.begin_snapshot(seconds)
            yield db

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, which commits at the end of the block."""
        with self.session() as db, db.transaction():
            yield db

    def copy_to(self, path: Path) -> None:
        """A consistent, compact copy, made while the store is in use."""
        quoted = str(path).replace("'", "''")
        with self._write_lock, self.session() as db:
            db.cursor.execute(f"ATTACH '{quoted}' AS backup")
            try:
                db.cursor.execute(f"COPY FROM DATABASE {Path(FILE_NAME).stem} TO backup")
            finally:
                db.cursor.execute("DETACH backup")

    def checkpoint(self) -> None:
        with self._write_lock, self.session() as db:
            db.cursor.execute("CHECKPOINT")

    def give_up_durability(self) -> None:
        """For a store that will be thrown away: wait for the disk at no commit, and write nothing out at the close."""
        with self.session() as db:
            db.cursor.execute("SET fsync_mode = 'NONE'; PRAGMA disable_checkpoint_on_shutdown")

    def release_memory(self, wait_seconds: float = 0) -> None:
        """Drop the blocks that queries have read. DuckDB keeps them until it needs the room, or its limit is lowered.

        No query may meet the lower limit. So this waits for a moment with no session, and gives up if none comes.
        """
        with self._session_closed:
            if not self._session_closed.wait_for(lambda: self._open_sessions == 0, wait_seconds):
                return
            with self._explaining_failures(), self._connection.cursor() as cursor:
                ((blocks, rest),) = cursor.execute(_SQL["memory_in_use"].text).fetchall()
                if blocks <= _KEPT_BLOCKS:
                    return
                try:
                    cursor.execute(f"SET memory_limit = '{rest + _KEPT_BLOCKS}B'")
                finally:
                    cursor.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")

    def try_to_recover(self, calm_seconds: float) -> None:
        """A disk that is nearly full takes some writes and refuses others, so none may have failed for a while."""
        failure = self.write_failure
        if failure is None or self.damage or time.monotonic() - failure.at < calm_seconds:
            return
        with self._write_lock:
            with self.write() as db:
                # This reaches the disk, and leaves nothing behind.
                db.cursor.execute("CREATE MACRO write_probe() AS 1; DROP MACRO write_probe")
            if self.write_failure is failure:
                self.write_failure = None

    def _connect(self, wait_seconds: float) -> duckdb.DuckDBPyConnection:
        try:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._folder_lock.acquire(timeout=wait_seconds)
            return duckdb.connect(self.folder / FILE_NAME, config=_CONFIG)
        except filelock.Timeout:
            raise UnreachableError(
                f"Another denyline process is using {self.folder}. Wait for it, or pass --data."
            ) from None
        except (OSError, duckdb.Error) as error:
            self._folder_lock.release()
            self._stop_if_damaged(error)
            raise UnreachableError(
                f"Cannot open the store in {self.folder}: {error}. Pass another folder with --data."
            ) from None

    def _stop_if_damaged(self, error: Exception) -> None:
        if not damage.is_damage(error):
            return
        self.damage = damage.way_to_restore(self.folder / FILE_NAME, error)
        self.write_failure = WriteFailure(self.damage, time.monotonic())
        self.needs_reopening = True
        raise UnreachableError(self.damage) from None

    def _migrate(self) -> None:
        with self.write() as db:
            stored_format = schema.stored_format(db)
        if stored_format > schema.NEWEST_FORMAT:
            raise UnreachableError(
                f"The store in {self.folder} has format {stored_format}, "
                f"and this denyline knows up to {schema.NEWEST_FORMAT}. "
                "Upgrade denyline; the store was left as it is."
            )
        for number in range(stored_format + 1, schema.NEWEST_FORMAT + 1):
            with self._with_room_to_migrate(), self.write() as db:
                schema.migrate_to(db, number)

    @contextmanager
    def _with_room_to_migrate(self) -> Iterator[None]:
        """A migration is one transaction over whole tables, and a store that cannot finish it cannot be opened."""
        self._connection.execute(f"SET memory_limit = '{_MEMORY_LIMIT_OF_MIGRATIONS}'")
        yield
        self._connection.execute(f"SET memory_limit = '{_MEMORY_LIMIT}'")

    @contextmanager
    def _counted_as_open(self) -> Iterator[None]:
        with self._session_closed:
            self._open_sessions += 1
        try:
            yield
        finally:
            with self._session_closed:
                self._open_sessions -= 1
                self._session_closed.notify()

    @contextmanager
    def _as_only_writer(self) -> Iterator[None]:
        """One writer at a time, so transactions never conflict."""
        with self._write_lock, self._explaining_failures():
            try:
                yield
            except _STORAGE_ERRORS as error:
                self.write_failure = WriteFailure(str(error), time.monotonic())
                raise

    @contextmanager
    def _explaining_failures(self) -> Iterator[None]:
        try:
            yield
        except _LIMIT_ERRORS as error:
            raise TooLargeError(f"The query was cut at its limit of time or memory. Narrow it. ({error})") from None
        except (OSError, duckdb.Error) as error:
            self._stop_if_damaged(error)
            if not isinstance(error, _STORAGE_ERRORS):
                raise
            if isinstance(error, duckdb.FatalException):
                self.write_failure = WriteFailure(str(error), time.monotonic())
                self.needs_reopening = True
            raise UnreachableError(f"The store in {self.folder} failed: {error}") from None
