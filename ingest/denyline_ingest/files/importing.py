"""Importing files into the store. One chunk is parsed while the next is read and the last is written."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from datetime import datetime

from denyline_core.cluster.rbac import RBAC_KINDS, RbacBinding, RbacListing, RbacRole
from denyline_core.cluster.site import UNNAMED, Site
from denyline_core.common import arn
from denyline_core.common.errors import BadInputError, TooLargeError
from denyline_core.common.words import count
from denyline_core.diagnosis.triage import triage
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.models.report import Model, Undecided
from denyline_ingest.files import cluster_names, readers
from denyline_ingest.files.chunks import Chunk
from denyline_ingest.files.cluster_names import ClusterNames
from denyline_ingest.files.open_reads import OpenReads
from denyline_ingest.files.readers import Source
from denyline_ingest.files.writer import BackgroundWriter
from denyline_ingest.parsers import missing_times
from denyline_ingest.parsers.documents import rbac_wholeness
from denyline_queries.db.store import Store
from denyline_queries.tables import clusters, facts, sources
from denyline_queries.upkeep import refresh

COLLECT = "aws logs filter-log-events --log-group-name /aws/eks/CLUSTER/cluster --log-stream-name-prefix authenticator-"
# CloudWatch writes this beside an export, to test its access to the bucket.
_EXPORT_TEST_FILE = "aws-logs-write-test"


class Imported(Model):
    """`stored` counts what was new: importing the same events again stores nothing."""

    clusters: list[str]
    files: int
    stored: dict[str, int]
    skipped: list[str]
    notices: list[str]
    # Files that look like a log, in which nothing was found to store.
    without_events: list[str]


class NotUnderstoodError(BadInputError):
    """A file with nothing known in it, and what can be said of it all the same."""

    def __init__(self, message: str, undecided: Undecided) -> None:
        super().__init__(message)
        self.undecided = undecided


def import_files(
    store: Store,
    files: Sequence[Source],
    cluster: str | None,
    now: datetime,
    progress: Callable[[int], None] = lambda _: None,
) -> Imported:
    """A `cluster` overrides what the files say. `progress` is called with each further number of bytes read."""
    file_clusters = _clusters_of(store, files) if cluster is None else [cluster] * len(files)
    with ExitStack() as stack:
        writer = BackgroundWriter(stack.enter_context(ThreadPoolExecutor(1)))
        reads = OpenReads(store, now, writer)
        # Even if a file is refused, those before it are stored and then diagnosed.
        stack.callback(refresh.refresh_all, store)
        stack.callback(reads.close_all)
        importer = _Importer(store, now, reads, writer, progress, envelopes_name_clusters=cluster is None)
        for file, file_cluster in zip(files, file_clusters, strict=True):
            importer.import_file(file, file_cluster)
    return Imported(
        clusters=sorted(set(importer.aliases.values())),
        files=len(files) - len(importer.skipped),
        stored={kind: number for kind, number in reads.stored.items() if number > 0},
        skipped=importer.skipped,
        notices=[*importer.notices, *_notices_of_partial_rbac(store, importer.clusters_with_rbac)],
        without_events=importer.without_events,
    )


def _notices_of_partial_rbac(store: Store, aliases: set[str]) -> Iterator[str]:
    """Several files may each have all of one kind, so only the store can tell."""
    for alias in sorted(aliases):
        with store.read() as db:
            listed = {seen.subject for seen in facts.last_seen(db, alias, [RbacListing.kind])}
        if partial := [f"{kind}s" for kind in RBAC_KINDS if kind not in listed]:
            yield (
                f"The RBAC of {alias} is not whole: there may be more {', '.join(partial)}. "
                f"Where those could decide, the answer is unknown. For all of it: {rbac_wholeness.GET_COMMAND}"
            )


def _clusters_of(store: Store, files: Sequence[Source]) -> list[str]:
    """For each file the cluster that it names, else the one that the others name, else the store's only one."""
    names = [names_in(file) for file in files]
    default = cluster_names.shared_name(names)
    if default is None and not all(of_file.own for of_file in names):
        with store.read() as db:
            default = clusters.for_unnamed_files(db)
    return [of_file.own or default or "" for of_file in names]


def names_in(source: Source) -> ClusterNames:
    try:
        with readers.opened(source) as (file, _):
            return cluster_names.names_in(file.head)
    except (OSError, BadInputError):
        return ClusterNames()  # Reading it will say what is wrong.


class _Importer:
    """Reads the files of one import, and keeps what there is to say about them."""

    def __init__(
        self,
        store: Store,
        now: datetime,
        reads: OpenReads,
        writer: BackgroundWriter,
        progress: Callable[[int], None],
        *,
        envelopes_name_clusters: bool,
    ) -> None:
        # The store's name for each cluster, by the name or the ARN that it was given as.
        self.aliases: dict[str, str] = {}
        self.skipped: list[str] = []
        self.without_events: list[str] = []
        self.notices: list[str] = []
        self.clusters_with_rbac: set[str] = set()
        self._store = store
        self._now = now
        self._reads = reads
        self._writer = writer
        self._progress = progress
        self._envelopes_name_clusters = envelopes_name_clusters

    def import_file(self, source: Source, cluster: str) -> None:
        """A file that cannot be read is refused if the user named it, and skipped if it only lay in a folder."""
        self._reads.close_all_but_those_of(source)
        try:
            notices = self._read(source, cluster)
        except (OSError, BadInputError) as error:
            if source.named:
                raise _refusal(source, error) from None
            self.skipped.append(source.name)
            notices = []
            if not source.name.endswith(_EXPORT_TEST_FILE):
                notices.append(f"was skipped: {_cause_of(error)}.")
        self._save_notices(source, cluster, notices)

    def _read(self, source: Source, cluster: str) -> list[str]:
        """Parse the file and hand its batches to the writer. Returns the notices about it."""
        notices: list[str] = []
        recognised = 0
        has_content = False
        guessed = 0
        bytes_reported = 0
        with readers.opened(source, notices.append) as (file, raw):
            for chunk in _read_ahead(readers.chunks(source, file)):
                for open_read, part in self._reads.split(chunk, source):
                    batch = open_read.parser.parse(part.lines, part.contents, notices.append)
                    recognised += batch.recognised
                    has_content |= len(batch) > 0 or bool(part.contents and part.contents.passed_over)
                    guessed += missing_times.count_guessed(batch)
                    if any(isinstance(fact, RbacRole | RbacBinding) for fact in batch.facts):
                        self.clusters_with_rbac.add(self._alias_for(chunk, cluster))
                    if recognised:
                        self._writer.add(open_read.read, self._alias_for(chunk, cluster), batch)
                position = raw.tell()
                self._progress(position - bytes_reported)
                bytes_reported = position
        if not recognised:
            sentences = [f"It {notice}" for notice in notices]
            message = " ".join(["it holds no log or AWS output that denyline knows.", *sentences])
            commands = ClusterCommands(Site(cluster or UNNAMED, cluster if arn.parse(cluster).resource else ""))
            raise NotUnderstoodError(message, triage(source.name, file.head, commands))
        if not has_content:
            self.without_events.append(source.name)
        if guessed:
            events = count(guessed, "event")
            notices.append(f"has {events} without a time, so the time of a nearby record or the present was used.")
        return notices

    def _save_notices(self, source: Source, cluster: str, notices: list[str]) -> None:
        """Also when there are none, which clears those of an earlier import of the file."""
        summary = " ".join(f"{source.name} {notice}" for notice in dict.fromkeys(notices))
        if summary:
            self.notices.append(summary)
        alias = self._alias(cluster)
        self._writer.flush()
        with self._store.write() as db:
            sources.set_notice(db, alias, "files", source.name, self._now, summary)

    def _alias_for(self, chunk: Chunk, file_cluster: str) -> str:
        if self._envelopes_name_clusters and chunk.cluster:
            return self._alias(chunk.cluster)
        return self._alias(file_cluster)

    def _alias(self, cluster: str) -> str:
        if cluster not in self.aliases:
            with self._store.write() as db:
                self.aliases[cluster] = clusters.ensure(db, cluster)
        return self.aliases[cluster]


def _refusal(source: Source, error: OSError | BadInputError) -> BadInputError:
    refused = f"{source.name}: {_cause_of(error)}."
    if isinstance(error, NotUnderstoodError) and error.undecided.seen:
        answer = error.undecided
        advice = f"{answer.summary} {answer.collect.summary} Run: {answer.collect.command}"
        return NotUnderstoodError(f'{refused} It says "{answer.seen}". {advice}', answer)
    message = f"{refused} To collect the right log: {COLLECT} > events.json"
    if isinstance(error, TooLargeError):
        return TooLargeError(message)
    return BadInputError(message)


def _cause_of(error: OSError | BadInputError) -> str | None:
    if isinstance(error, OSError):
        return error.strerror
    return str(error).rstrip(".")


def _read_ahead(chunks: Iterator[Chunk]) -> Iterator[Chunk]:
    """The same chunks, each read in another thread while the one before it is in use."""
    with ThreadPoolExecutor(1) as thread:
        upcoming = thread.submit(next, chunks, None)
        while (chunk := upcoming.result()) is not None:
            upcoming = thread.submit(next, chunks, None)
            yield chunk
