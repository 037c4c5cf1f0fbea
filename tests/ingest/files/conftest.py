import pytest

from denyline.demo.scribe import Scribe
from tests.cast import NODE, at, outage
from tests.harness import explain
from tests.ingest.exports import events_of


def tell(log):
    outage(log)
    log.deny(at(22), NODE)  # The same lines twice in one second.
    return log


@pytest.fixture
def events(log):
    return events_of(tell(log))


@pytest.fixture(scope="session")
def plain_report():
    """The report on the plain logs that `events` are made of."""
    return explain(tell(Scribe()))
