"""Writing an import's batches in the background, one at a time, with several joined into each transaction."""

from concurrent.futures import Executor, Future
from dataclasses import dataclass

from denyline_queries.tables.batches import Batch
from denyline_queries.tables.events import Read

# DuckDB compresses so many rows straight into its file. Fewer go to its log first, and cost twice as much.
# Any more make a small group of their own, and DuckDB then rewrites its neighbours to merge them.
ROW_GROUP = 122_880
# Any of these starts a write sooner, to keep memory flat. A row may hold on to the text of its whole batch.
MAX_BYTES = 40 << 20
MAX_RECORDS = 2000
MAX_BATCHES = 16


@dataclass
class _PendingWrite:
    read: Read
    cluster: str
    batch: Batch
    batches_joined: int = 1

    def join(self, later: Batch) -> None:
        self.batch.extend(later)
        self.batches_joined += 1

    @property
    def is_full(self) -> bool:
        frames = [frame for _, frame in self.batch.frames]
        records = len(self.batch) - sum(frame.height for frame in frames)
        return (
            any(frame.height >= ROW_GROUP for frame in frames)
            or self.batch.estimated_bytes >= MAX_BYTES
            or records >= MAX_RECORDS
            or self.batches_joined >= MAX_BATCHES
        )


class BackgroundWriter:
    def __init__(self, thread: Executor) -> None:
        self._thread = thread
        self._pending: _PendingWrite | None = None
        self._running: Future[None] | None = None

    def add(self, read: Read, cluster: str, batch: Batch) -> None:
        if self._pending and (self._pending.read, self._pending.cluster) == (read, cluster):
            self._pending.join(batch)
        else:
            self._start_pending()
            self._pending = _PendingWrite(read, cluster, batch)
        while self._pending and self._pending.is_full:
            rest = self._pending.batch.split_off(ROW_GROUP)
            self._start_pending()
            if len(rest):
                self._pending = _PendingWrite(read, cluster, rest)

    def flush(self) -> None:
        """Returns once all that was added is stored."""
        self._start_pending()
        self._wait()

    def _start_pending(self) -> None:
        pending, self._pending = self._pending, None
        if pending:
            self._wait()
            self._running = self._thread.submit(pending.read.write, pending.cluster, pending.batch)

    def _wait(self) -> None:
        # Forgotten first, so that a write which failed raises only once.
        running, self._running = self._running, None
        if running:
            running.result()
