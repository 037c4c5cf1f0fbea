from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from denyline_ingest.files import writer
from denyline_ingest.files.writer import BackgroundWriter
from denyline_queries.tables.batches import Batch
from tests.harness import explain
from tests.ingest.exports import FORMS, essence


class Transactions(list):
    def write(self, _cluster, batch):
        self.append([frame["number"].to_list() for _, frame in batch.frames])


def written(*batches):
    transactions = Transactions()
    with ThreadPoolExecutor(1) as thread:
        background = BackgroundWriter(thread)
        for numbers in batches:
            background.add(transactions, "shop", Batch([("auth_lines", pl.DataFrame({"number": numbers}))]))
        background.flush()
    return transactions


def test_rows_are_written_in_whole_groups_and_in_order(monkeypatch):
    monkeypatch.setattr(writer, "ROW_GROUP", 3)
    assert written([1, 2], [3, 4, 5, 6, 7], [8]) == [[[1, 2, 3]], [[4, 5, 6]], [[7, 8]]]


@pytest.mark.parametrize(("limit", "value"), [("MAX_BYTES", 16), ("MAX_BATCHES", 2)])
def test_rows_do_not_wait_for_a_whole_group_at_any_cost_in_memory(monkeypatch, limit, value):
    monkeypatch.setattr(writer, limit, value)
    assert written([1], [2], [3]) == [[[1, 2]], [[3]]]


def test_identical_lines_on_both_sides_of_a_commit_all_count(monkeypatch, log, events):
    expected = essence(explain(log))
    monkeypatch.setattr(writer, "ROW_GROUP", 1)
    assert essence(explain(log)) == essence(explain(FORMS["filter-log-events"](events))) == expected
