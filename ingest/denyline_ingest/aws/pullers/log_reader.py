"""Reading one window of a log group into the store."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import polars as pl
from botocore.exceptions import ClientError

from denyline_core.common import arn
from denyline_core.common.errors import UnreachableError
from denyline_core.common.times import Span, utc_now
from denyline_ingest.aws.clients import Aws
from denyline_ingest.aws.cloudwatch import filter_events, insights
from denyline_ingest.aws.cloudwatch.cost import ReadCost
from denyline_ingest.aws.cloudwatch.log_groups import LogGroup, describe_group
from denyline_ingest.aws.cloudwatch.selections import Selection
from denyline_ingest.aws.failures import code_of, is_rejected_pattern, message_of
from denyline_ingest.aws.pullers.overlap import LastRead
from denyline_ingest.aws.target import Target
from denyline_ingest.parsers.parser import Parser
from denyline_queries.db.session import Session
from denyline_queries.db.store import Store
from denyline_queries.tables import clusters, sources
from denyline_queries.tables.events import reading

BATCH_BYTES = 8 << 20
_MASKING_NOTICE = "A data-protection policy masks parts of these logs, such as addresses."


class _Pages(NamedTuple):
    """As many pages as are parsed and stored together."""

    lines: pl.DataFrame | None
    is_last: bool = False
    # The window was read to its end.
    is_complete: bool = False


class LogReader:
    """Reads a cluster's log groups, and remembers how each can be read."""

    def __init__(self, aws: Aws, target: Target, store: Store) -> None:
        self._aws = aws
        self._target = target
        self._store = store
        self._groups: dict[str, LogGroup] = {}
        self._last_reads: dict[str, LastRead] = defaultdict(LastRead)

    def read(
        self,
        source: str,
        selection: Selection,
        window: Span,
        cost: ReadCost,
        *,
        keep_audit: pl.Expr | None,
        covers_source: bool,
    ) -> int:
        """Store the selected events, and return how many were new.

        With `covers_source`, the window then counts as pulled. That commits with the last batch, so a crash cannot
        leave it marked and unread.
        """
        alias = self._target.alias
        parser = Parser(utc_now(), keep_audit=keep_audit, only_pods=source == "workloads")
        # A search for some of a source's events keeps other ones than a pull of that source does.
        last_read = self._last_reads[source] if covers_source else LastRead()

        def record_outcome(db: Session, *, is_complete: bool) -> None:
            if covers_source and is_complete:
                sources.cover(db, alias, source, window)
            sources.record_attempt(db, alias, source, utc_now(), bytes_scanned=cost.bytes_scanned)
            for notice in cost.notices:
                sources.set_notice(db, alias, source, "insights", utc_now(), notice)

        batches = _in_batches(self._pages(selection, window, cost), cost)
        batch = next(batches)
        lines = last_read.worth_parsing(batch.lines, utc_now()) if batch.is_last else batch.lines
        if lines is None:
            if covers_source or cost.bytes_scanned or cost.notices:
                with self._store.write() as db:
                    record_outcome(db, is_complete=batch.is_complete)
            return 0

        with reading(self._store) as read:
            while not batch.is_last:
                read.write(alias, parser.parse(lines))
                batch = next(batches)
                lines = batch.lines
            read.write(alias, parser.parse(lines), partial(record_outcome, is_complete=batch.is_complete))
        last_read.remember(batch.lines)
        return read.stored.total()

    def _pages(self, selection: Selection, window: Span, cost: ReadCost) -> Iterator[pl.DataFrame]:
        logs = self._aws.client(self._target.login, "logs")
        try:
            if self._group(selection.group).standard:
                yield from filter_events.read(logs, selection, window, cost, self._aws.stopping)
                return
        except ClientError as error:
            if code_of(error) == "ResourceNotFoundException":
                raise self._no_such_group(selection.group) from None
            if not _is_about_the_log_class(error):
                if any(selection.patterns) and is_rejected_pattern(error):
                    raise UnreachableError(selection.explain_rejection(message_of(error))) from None
                raise
            self._groups[selection.group] = LogGroup(standard=False)
        yield from insights.read(logs, selection, window, cost, self._aws.stopping)

    def _group(self, name: str) -> LogGroup:
        if name not in self._groups:
            group = describe_group(self._aws, self._target, name)
            if group is None:
                raise self._no_such_group(name)
            if name == self._target.log_group:
                self._record_control_plane_group(group)
            self._groups[name] = group
        return self._groups[name]

    def _no_such_group(self, name: str) -> UnreachableError:
        region = self._aws.client(self._target.login, "logs").meta.region_name
        return UnreachableError(
            f"There is no log group {name} in {region}. "
            f"The name or the region is wrong, or logging is off. Run: denyline doctor --cluster {self._target.name}"
        )

    def _record_control_plane_group(self, group: LogGroup) -> None:
        """The log group's ARN gives the cluster's, so two clusters of one name cannot mix even without EKS."""
        target = self._target
        place = arn.parse(group.arn)
        notice = _MASKING_NOTICE if group.masked else ""
        with self._store.write() as db:
            if place.account:
                cluster_arn = f"arn:{place.partition}:eks:{place.region}:{place.account}:cluster/{target.name}"
                clusters.bind(db, target.alias, cluster_arn)
                self._aws.note_account(target.login, place.account)
            sources.set_notice(db, target.alias, "authenticator", "masking", utc_now(), notice)


def _is_about_the_log_class(error: ClientError) -> bool:
    """Where DescribeLogGroups is refused, only this error shows that a group is not of the Standard class."""
    return code_of(error) == "InvalidOperationException" or "log class" in message_of(error).lower()


def _in_batches(pages: Iterator[pl.DataFrame], cost: ReadCost) -> Iterator[_Pages]:
    """There is always a last one, and no other is empty."""
    waiting: list[pl.DataFrame] = []
    for page in pages:
        if page.height:
            waiting.append(page)
        if cost.is_over_budget:
            yield _Pages(_joined(waiting), is_last=True)
            return
        if sum(frame.estimated_size() for frame in waiting) > BATCH_BYTES:
            yield _Pages(_joined(waiting))
            waiting = []
    yield _Pages(_joined(waiting), is_last=True, is_complete=True)


def _joined(pages: list[pl.DataFrame]) -> pl.DataFrame | None:
    if not pages:
        return None
    return pl.concat(pages, rechunk=True)
