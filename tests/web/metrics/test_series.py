from collections import Counter

import pytest

from denyline_core.common.times import DAY, utc_now
from denyline_queries.reports import freshness, latent, state_in_view
from denyline_queries.tables import clusters, sources
from tests.cast import ADMIN, NODE, ago
from tests.harness import client_for, store_story
from tests.release.story import every_latent_fault, failed_upgrade
from tests.web.metrics.scraping import needs_promtool, promtool, samples_in, scrape, values_of

FINDINGS = ("denyline_open_incidents_by_cause", "denyline_latent_faults", "denyline_failing_rollouts")


def findings_in(text):
    return {metric: values_of(text, metric, "cause", "severity") for metric in FINDINGS}


def visible_in(text):
    return {topic for (topic,), value in values_of(text, "denyline_cluster_visible", "topic").items() if value}


@pytest.fixture
def healthy(log):
    log.describe_cluster()
    log.describe_nodegroup("apps", NODE.role, ago(9000))
    for caller in (ADMIN, NODE):
        log.get_role(caller, ago(9500))
    log.aws_auth(ago(30), ADMIN, [ADMIN, NODE])
    log.grant(ago(2), NODE)
    return log


@needs_promtool
def test_the_causes_add_up_to_the_open_incidents(demo_store):
    text = scrape(demo_store)
    promtool("check", "metrics", stdin=text)
    assert values_of(text, "denyline_open_incidents", "severity") == {("critical",): 0, ("warning",): 1, ("info",): 1}
    assert values_of(text, "denyline_open_incidents_by_cause", "severity") == {("warning",): 1, ("info",): 1}


def test_a_zero_is_reported_only_while_the_cluster_is_read(store, aws, sync, healthy, monkeypatch):
    aws.load(healthy)
    sync()
    text = scrape(store)
    assert visible_in(text) == {"incidents", "rollouts", "latent-faults"}
    assert findings_in(text) == {metric: {(None, None): 0} for metric in FINDINGS}

    with monkeypatch.context() as patch:
        # A second scrape works neither out again.
        patch.delattr(latent, "find_latent")
        patch.delattr(state_in_view, "parts")
        assert scrape(store) == text

    monkeypatch.setattr(freshness, "LATE_AFTER", -DAY)
    text = scrape(store)
    assert visible_in(text) == set()
    assert findings_in(text) == {metric: {} for metric in FINDINGS}


def test_a_pull_of_an_earlier_period_says_nothing_of_the_present(store, aws, sync, healthy):
    healthy.grant(ago(400), NODE)
    aws.load(healthy)
    sync(since="8h", until="6h")
    assert findings_in(scrape(store)) == {metric: {} for metric in FINDINGS}
    status = client_for(store).get("/api/v1/status").json()
    assert [spot["kind"] for spot in status["sight"]["blind_spots"]] == ["late"]
    assert status["gaps"][0]["summary"].startswith("Read only up to ")


def test_a_store_that_cannot_be_written_reports_no_zero(store, aws, sync, healthy, monkeypatch):
    aws.load(healthy)
    sync()
    monkeypatch.setattr(store, "write_failure", "The disk is full.")
    text = scrape(store)
    assert visible_in(text) == set()
    assert findings_in(text) == {metric: {} for metric in FINDINGS}


def test_a_failing_discovery_is_reported(store):
    assert values_of(scrape(store), "denyline_discovery_failing") == {(): 0}
    with store.write() as db:
        sources.set_notice(db, "", sources.DISCOVERY, "reader", utc_now(), "Cannot list the clusters of reader")
    assert values_of(scrape(store), "denyline_discovery_failing") == {(): 1}


def test_logs_without_the_state_say_nothing_of_faults_or_rollouts(store, aws, sync, healthy):
    aws.load(healthy)
    sync(sources=["authenticator", "audit"])
    text = scrape(store)
    assert visible_in(text) == {"incidents"}
    assert [metric for metric, found in findings_in(text).items() if found] == ["denyline_open_incidents_by_cause"]


def test_without_aws_auth_the_latent_faults_are_unknown(store, aws, sync, log):
    log.describe_cluster()
    log.grant(ago(2), ADMIN)
    aws.load(log)
    sync()
    text = scrape(store)
    assert visible_in(text) == {"incidents", "rollouts"}
    assert findings_in(text)["denyline_latent_faults"] == {}


def test_what_files_show_is_counted_and_the_rest_is_unknown(store, log):
    store_story(store, failed_upgrade(log))
    text = scrape(store)
    assert visible_in(text) == set()
    assert findings_in(text) == {
        "denyline_open_incidents_by_cause": {},
        "denyline_latent_faults": {("stale-access-entry", "info"): 1},
        "denyline_failing_rollouts": {("mapping-removed", "warning"): 1},
    }


@needs_promtool
def test_any_labels_of_clusters_make_a_valid_scrape(store, log):
    keys = ["cluster", "cause", "severity", "le", "__x", "a.b", "a-b", "a_b", "costCenter", "équipe", "1", "", "topic"]
    awkward = {key: f'"{key}"\\\n' for key in keys}
    store_story(store, failed_upgrade(log))
    with store.write() as db:
        clusters.label(db, "shop", awkward)
        clusters.ensure(db, "bare")
        clusters.ensure(db, "other")
        clusters.label(db, "other", {"team": "pay"})
    text = scrape(store)
    promtool("check", "metrics", stdin=text)

    (fault,) = [sample.labels for sample in samples_in(text) if sample.name == "denyline_latent_faults"]
    ours = [fault.pop(name) for name in ("cluster", "cause", "severity")]
    assert ours == ["shop", "stale-access-entry", "info"]
    assert sorted(fault.values()) == sorted(awkward.values())
    teams = values_of(text, "denyline_cluster_info", "cluster", "label_team")
    assert set(teams) == {("shop", None), ("bare", None), ("other", "pay")}
    released = [sample for sample in samples_in(text) if sample.name == "denyline_open_incidents"]
    assert {tuple(sample.labels) for sample in released} == {("cluster", "severity")}


def test_a_latent_fault_that_would_block_is_a_warning(store, log):
    every_latent_fault(log)
    store_story(store, log)
    faults = client_for(store).get("/api/v1/latent").json()["items"]
    expected = Counter((fault["cause"], {True: "warning", False: "info"}[fault["blocking"]]) for fault in faults)
    assert {severity for _, severity in expected} == {"warning", "info"}
    assert findings_in(scrape(store))["denyline_latent_faults"] == expected
