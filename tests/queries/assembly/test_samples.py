from dataclasses import replace

import pytest

from denyline.demo.scribe import Caller, node
from denyline_core.common.times import SECOND
from denyline_queries.assembly.samples import SAMPLE_EPISODES
from tests.cast import ADMIN, NOON, at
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


def test_one_node_among_the_people_of_a_role_makes_a_sampled_incident_critical(log):
    for hour in range(REQUESTS):
        log.deny(at(60 * hour), node("shared", 1) if hour == 100 else Caller("shared", "on-call", "on-call"))
    assert only_incident(log).severity == "critical"


def test_one_other_program_among_our_own_reads_makes_a_sampled_incident_a_warning(log):
    reason = 'RBAC: allowed by RoleBinding "reader/shop" of Role "reader" to User "scanner"'
    log.request(at(-2), SCANNER, "list", "pods/shop", allowed_by=reason)
    log.request(at(-1), ADMIN, "delete", "rolebindings/shop/reader")
    for hour in range(REQUESTS):
        caller = replace(SCANNER, agent="helm/3.17.0" if hour == 100 else "denyline")
        log.request(at(60 * hour), caller, "list", "pods/shop", 403)
    assert only_incident(log).severity == "warning"
