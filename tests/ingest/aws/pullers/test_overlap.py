import pytest

from denyline.service.runtime import Runtime
from denyline.settings import Settings
from denyline_core.common.errors import UnreachableError
from denyline_core.common.times import SECOND
from denyline_ingest.parsers.parser import Parser
from denyline_queries.tables.events import Read
from denyline_web.services import SyncRequest
from tests.cast import CI, ago
from tests.fake_aws.server import AUTHENTICATOR
from tests.harness import report_of


@pytest.fixture
def poll(store, aws):
    """Every pull is made by one collector, as in a server."""
    runtime = Runtime(store, Settings(log_calls_per_second=1000))
    request = SyncRequest(cluster="shop", since="30m", sources=["authenticator"])
    runtime.fleet.find("shop", None, None).watched = True
    return lambda: runtime.sync(request, owner=True).stored


@pytest.fixture
def parsed(monkeypatch):
    """How many lines each call of the parser was given."""
    heights, parse = [], Parser.parse

    def counting(parser, lines):
        heights.append(lines.height)
        return parse(parser, lines)

    monkeypatch.setattr(Parser, "parse", counting)
    return heights


def test_a_poll_parses_only_from_its_first_new_line(poll, parsed, aws, log):
    for minutes in (12, 9, 6):
        log.deny(ago(minutes), CI)
    aws.load(log)
    first = poll()
    assert poll() == 0
    log.deny(ago(1), CI)
    aws.load(log)
    second = poll()
    assert first == 3 * second > 0
    assert parsed == [first, second]


def test_a_late_twin_of_a_stored_line_counts(poll, store, aws, log):
    moment = ago(9)
    log.deny(moment, CI)
    line = log.authenticator[-1][1]
    log.deny(ago(2), CI)
    logs = aws.load(log).logs
    poll()
    logs.put(AUTHENTICATOR, moment + 5 * SECOND, line)
    assert [poll(), poll()] == [1, 0]
    assert report_of(store).totals.denied == 3


def test_lines_whose_write_failed_are_stored_by_the_next_poll(poll, store, aws, log, monkeypatch):
    def fail(*_):
        raise UnreachableError("The disk is full.")

    log.deny(ago(9), CI)
    aws.load(log)
    with monkeypatch.context() as full_disk:
        full_disk.setattr(Read, "write", fail)
        with pytest.raises(UnreachableError, match="disk is full"):
            poll()
    poll()
    assert report_of(store).totals.denied == 1
