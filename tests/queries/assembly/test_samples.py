from dataclasses import replace

import pytest

from denyline.demo.scribe import Caller
from denyline_core.common.times import SECOND
from denyline_queries.assembly.samples import SAMPLE_EPISODES
from tests.cast import NOON, at
from tests.harness import only_incident, words_of

SCANNER = Caller("scanner", "run", "scanner")
REQUESTS = SAMPLE_EPISODES + 100


@pytest.fixture
def scanned(log):
    for number in range(REQUESTS):
        caller = replace(SCANNER, session=f"run-{number}")
        for moment in (NOON + number * SECOND, NOON + (number + 1) * SECOND):
            log.request(moment, caller, "list", f"kind{number}s/shop", 403)
    return log


def test_an_incident_that_is_sampled_keeps_whole_counts_and_times(scanned):
    incident = only_incident(scanned)
    (principal,) = incident.principals
    assert (incident.denials, principal.denials, principal.session_count) == (2 * REQUESTS, 2 * REQUESTS, REQUESTS)
    assert (incident.first_seen, incident.last_seen) == (NOON, NOON + REQUESTS * SECOND)
    assert f"{2 * REQUESTS} times" in incident.summary
    assert f"and {REQUESTS - 2} more)" in incident.summary
    assert f"and {REQUESTS - 11} more." in words_of(incident)
    assert incident.status == "open"


def test_a_request_outside_the_sample_can_show_the_recovery(scanned):
    scanned.request(at(30), SCANNER, "list", "kind7s/shop")
    assert only_incident(scanned).resolved_at == at(30)
