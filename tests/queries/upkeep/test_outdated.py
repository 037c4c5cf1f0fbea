"""Upkeep works only on what new rows touch, and still ends where one import of everything would."""

import random
from dataclasses import replace

import pytest

from denyline.demo.scribe import Caller, Scribe, service_account
from denyline_core.common.times import SECOND
from denyline_core.incidents import grouping
from denyline_queries.db.store import Store
from denyline_queries.upkeep import denials, incidents, outdated
from tests.cast import ADMIN, CI, NODE, NOON, STRANGER, at
from tests.harness import report_of, store_story
from tests.queries.upkeep.random_story import RandomStory, in_parts

SCANNER = Caller("scanner", "run-1", "scanner")


def verdicts(folder, parts):
    """An id depends on what came first, and a fix can name it. A resolved incident keeps the fix that it had."""
    with Store(folder) as store:
        for part in parts:
            store_story(store, part)
        found = report_of(store).incidents
    return sorted(
        incident.model_dump_json(exclude={"fix"} if incident.resolved_at else None).replace(incident.id, "")
        for incident in found
    )


@pytest.mark.parametrize(("seed", "is_shuffled"), [(1, False), (5, True)])
def test_polls_in_any_order_give_what_one_import_gives(seed, is_shuffled, tmp_path):
    log = RandomStory(seed).tell(steps=60)
    parts = in_parts(log, 6)
    if is_shuffled:
        random.Random(seed).shuffle(parts)
    whole = verdicts(tmp_path / "whole", [log])
    assert len(whole) > 5
    assert verdicts(tmp_path / "parts", parts) == whole


def test_the_size_of_a_page_changes_nothing(tmp_path, monkeypatch):
    parts = in_parts(RandomStory(2).tell(steps=60), 2)[::-1]
    in_one_page = verdicts(tmp_path / "one", parts)
    for module in (denials, outdated, incidents):
        monkeypatch.setattr(module, "PAGE_EPISODES", 3)
    assert verdicts(tmp_path / "many", parts) == in_one_page


@pytest.fixture
def diagnosed_after(store, log, monkeypatch):
    """A scanner was refused 20 resources. Gives the episodes that one more poll diagnoses."""
    log.aws_auth(at(0), ADMIN, [ADMIN, CI, SCANNER])
    for number in range(20):
        log.request(at(10) + number * SECOND, SCANNER, "list", f"kind{number}s/shop", 403)
    store_story(store, log)

    diagnosed = []
    diagnose = grouping.diagnose
    monkeypatch.setattr(grouping, "diagnose", lambda one, context: diagnosed.append(one) or diagnose(one, context))

    def poll(write):
        more = Scribe(_ids=1000)
        write(more)
        store_story(store, more)
        return [(episode.principal, episode.resource) for episode in diagnosed]

    return poll


@pytest.mark.parametrize("moment", [at(11), NOON], ids=["live", "late"])
def test_a_denial_of_someone_else_leaves_the_others_alone(diagnosed_after, moment):
    assert diagnosed_after(lambda log: log.deny(moment, STRANGER)) == [(STRANGER.arn, "")]


def test_a_403_touches_only_its_own_request(diagnosed_after):
    assert diagnosed_after(lambda log: log.request(at(11), SCANNER, "list", "kind3s/shop", 403)) == [
        (SCANNER.arn, "kind3s")
    ]


@pytest.mark.parametrize(
    "write",
    [
        lambda log: log.aws_auth(at(11), ADMIN, [ADMIN, CI, SCANNER]),
        lambda log: log.aws_auth(at(11), ADMIN, [ADMIN, NODE, SCANNER]),
        lambda log: log.describe_nodegroup("workers", "nodes", at(-500)),
    ],
    ids=["the same aws-auth", "another's row", "a node group"],
)
def test_history_that_does_not_bear_on_a_principal_leaves_its_403s_alone(diagnosed_after, write):
    assert diagnosed_after(write) == []


def test_a_change_of_its_own_row_does_bear_on_them(diagnosed_after):
    assert len(diagnosed_after(lambda log: log.aws_auth(at(11), ADMIN, [ADMIN, CI]))) == 20


def loses_a_binding_twice(log, caller):
    """Its two 403s are ten minutes apart, and each has a cause of its own."""
    role = {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]}
    log.request(at(0), ADMIN, "update", "roles/shop/reader", requestObject=role, responseObject=role)
    for minute, name in ((1, caller.username), (10, "another"), (15, caller.username), (20, "another")):
        body = {"subjects": [{"kind": "User", "name": name}], "roleRef": {"kind": "Role", "name": "reader"}}
        log.request(at(minute), ADMIN, "update", "rolebindings/shop/reader", requestObject=body, responseObject=body)
    for minute in (12, 22):
        log.request(at(minute), caller, "list", "pods/shop", 403)


def times_of_triggers(store):
    return sorted(incident.trigger.at for incident in report_of(store).incidents if incident.trigger)


def test_a_late_line_of_another_caller_leaves_the_refusals_of_eks_cut_at_each_change(store, log):
    loses_a_binding_twice(log, replace(service_account("kube-system", "eks"), username="eks:node-manager"))
    store_story(store, log)
    late = Scribe(_ids=1000)
    late.grant(at(5), CI)
    store_story(store, late)
    assert times_of_triggers(store) == [at(10), at(20)]


@pytest.mark.parametrize("others", [0, 60])
def test_the_binding_of_one_session_counts_among_many_sessions_of_its_role(store, log, others):
    loses_a_binding_twice(log, Caller("sso", "first", "sso:first"))
    for number in range(others):
        log.request(at(30), Caller("sso", f"run-{number}", f"sso:run-{number}"), "list", "secrets/shop", 403)
    store_story(store, log)
    assert times_of_triggers(store) == [at(10), at(20)]
