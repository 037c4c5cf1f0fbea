import pytest

from denyline.demo.scribe import node
from denyline_core.common.times import DAY
from denyline_core.history.rollouts import Rollout
from denyline_queries.reports import failing_rollouts
from denyline_queries.tables import rollouts
from tests.cast import ADMIN, CI, NODE, TERRAFORM, at, working
from tests.drains import refuse, upgrade
from tests.harness import store_story


def failing(store, now):
    with store.read() as db:
        return {(row.cause, row.severity): row.number for row in failing_rollouts.by_cause(db, ["shop"], now)}


def rollout(minute, status, kind="upgrade", nodegroup="web"):
    return Rollout(id=str(minute), kind=kind, nodegroup=nodegroup, status=status, started=at(minute), ended=at(minute))


@pytest.mark.parametrize(
    ("later", "expected"),
    [
        (rollout(30, "Successful"), 0),
        (rollout(30, "Successful", "deletion"), 0),
        (rollout(30, "InProgress"), 1),
        (rollout(30, "Cancelled"), 1),
        (rollout(30, "Failed"), 1),
        (rollout(30, "Successful", "update"), 1),
        (rollout(30, "Successful", nodegroup="batch"), 1),
        (rollout(30, "Successful", "control-plane update", None), 1),
        (rollout(30, "Failed", nodegroup="batch"), 2),
    ],
)
def test_only_a_successful_retry_or_a_day_ends_a_failure(store, later, expected):
    with store.write() as db:
        rollouts.replace_since(db, "shop", at(0), [rollout(0, "Failed"), later])
    assert failing(store, at(60)).get(("unknown", "warning"), 0) == expected
    assert failing(store, at(60) + DAY) == {}


@pytest.mark.parametrize(("until", "expected"), [(9, {}), (17, {("eviction-blocked", "critical"): 1})])
def test_a_running_upgrade_counts_once_it_is_stuck(store, log, until, expected):
    log.describe_nodegroup("web", "nodes", at(-9000), "UPDATING")
    upgrade(log, "web", "InProgress")
    refuse(log, 6, until)
    store_story(store, log)
    assert failing(store, at(18)) == expected


def test_a_wave_fails_until_its_role_is_let_in_again(store, log):
    working(log, NODE, CI)
    log.aws_auth(at(10), TERRAFORM, [ADMIN, CI])
    for minute in range(5, 70, 5):
        log.grant(at(minute), CI)
    for number in (7, 8):
        log.deny(at(40), node("nodes", number))
    store_story(store, log)
    assert failing(store, at(70)) == {("mapping-removed", "critical"): 1}

    log.aws_auth(at(70), ADMIN, [ADMIN, CI, NODE])
    log.grant(at(71), NODE)
    store_story(store, log)
    assert failing(store, at(75)) == {}
