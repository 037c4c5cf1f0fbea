from contextlib import contextmanager

from starlette.testclient import TestClient

from denyline.service import scheduler
from denyline.service.runtime import Runtime
from denyline.service.targets import chosen_targets
from denyline.settings import Settings
from denyline_queries.alerts import open_alerts
from denyline_queries.alerts.open_alerts import OpenAlert
from denyline_queries.tables import clusters, sources
from tests.harness import eventually


@contextmanager
def serving(store, **settings):
    runtime = Runtime(store, Settings(poll_seconds=1, log_calls_per_second=1000, **settings))
    jobs = scheduler.Scheduler(runtime)
    jobs.start(chosen_targets(runtime.settings, (), None, None, read_cluster=False))
    try:
        yield TestClient(runtime.app(), "http://localhost")
    finally:
        assert jobs.stop(30)


def status_of(client, name):
    found = client.get("/api/v1/status").json()["clusters"]
    return next((cluster for cluster in found if cluster["name"] == name), None)


def states_of(client, name):
    return {source["state"] for source in status_of(client, name)["sources"]}


def test_a_mistyped_cluster_fails_while_watched_and_then_is_only_unwatched(store, aws, receiver):
    with serving(store, clusters=[{"name": "typo", "labels": {"env": "prod"}}]) as client:
        eventually(lambda: "failing" in states_of(client, "typo"))
        refusal = client.delete("/api/v1/clusters/typo")
        assert (refusal.status_code, "watches typo" in refusal.text) == (400, True)
    with store.write() as db:
        open_alerts.add(db, [OpenAlert.of_source("typo", "audit", "webhook", "critical")])

    with serving(store, webhook_url=receiver.url) as client:
        assert states_of(client, "typo") - {"absent"} == {"unwatched"}
        assert status_of(client, "typo")["labels"] == {}
        assert "No longer watched since" in client.get("/").text
        metrics = [line for line in client.get("/metrics").text.splitlines() if "typo" in line]
        assert metrics == ['denyline_cluster_unwatched{cluster="typo"} 1.0']
        (close,) = eventually(lambda: receiver.bodies)
        assert close["title"] == "typo: no longer watched"
        assert client.delete("/api/v1/clusters/typo").status_code == 204
        assert status_of(client, "typo") is None


def test_watching_again_ends_the_state_and_drops_labels_that_left(store, aws):
    with serving(store, clusters=[{"name": "typo"}]):
        pass
    with serving(store), store.write() as db:
        clusters.label(db, "typo", {"env": "prod"})
    with serving(store, clusters=[{"name": "typo"}]) as client:
        found = status_of(client, "typo")
    assert (found["labels"], found["unwatched_since"]) == ({}, None)


def test_a_discovered_cluster_that_is_deleted_is_no_longer_watched(store, aws, monkeypatch):
    monkeypatch.setattr(scheduler, "DISCOVERY_SECONDS", 0.2)
    aws.account().cluster("shop")
    with serving(store, discover=[{"region": "eu-west-1"}]) as client:
        assert eventually(lambda: status_of(client, "shop"))["unwatched_since"] is None
        aws.account().clusters.clear()
        eventually(lambda: status_of(client, "shop")["unwatched_since"])
        assert client.delete("/api/v1/clusters/shop").status_code == 204


def test_a_discovery_that_does_not_answer_retires_nothing(store, aws):
    with store.write() as db:
        clusters.watch(db, clusters.ensure(db, "shop"))
    with serving(store, discover=[{"profile": "no-such-profile"}]) as client:
        eventually(lambda: "Cannot list the clusters" in client.get("/api/v1/status").text)
        assert status_of(client, "shop")["unwatched_since"] is None


def test_iam_of_a_mistyped_cluster_is_not_read_before_eks_has_failed(store, aws):
    runtime = Runtime(store, Settings(clusters=[{"name": "typo"}]))
    (target,) = chosen_targets(runtime.settings, (), None, None, read_cluster=False)
    state = runtime.fleet.join(target).collector.state
    client = TestClient(runtime.app(), "http://localhost")
    state.pull_iam()
    assert states_of(client, "typo") == {"absent"}
    state.pull_eks()
    state.pull_iam()
    assert states_of(client, "typo") == {"absent", "failing"}


def test_what_answers_for_any_name_does_not_count_as_a_read_of_a_mistyped_cluster(store, aws):
    def has_tried_all():
        with store.read() as db:
            return {tried.source for tried in sources.attempts(db, ["typo"])} >= {"eks", "iam", "ec2", "cloudtrail"}

    with serving(store, clusters=[{"name": "typo"}]) as client:
        eventually(has_tried_all)
        assert states_of(client, "typo") == {"absent", "failing"}
