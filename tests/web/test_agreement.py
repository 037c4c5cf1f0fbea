"""One thing has one name and one age, wherever it is shown."""

from denyline_queries.tables import clusters
from tests.harness import client_for


def test_check_access_and_preflight_give_aws_auth_the_same_age(team_store):
    client = client_for(team_store)
    answers = [
        client.get("/api/v1/latent"),
        client.get("/api/v1/access/who-can?verb=get&resource=pods"),
        client.post("/api/v1/preflight", json={"auth_mode": "API"}),
    ]
    parts = [part for answer in answers for part in answer.raise_for_status().json()["state"]]
    checked, asked, rehearsed = [part["as_of"] for part in parts if part["part"] == "aws-auth"]
    last_write = client.get("/api/v1/aws-auth/version").json()["at"]
    assert checked == asked == rehearsed > last_write


def test_a_page_asks_for_a_cluster_without_naming_a_flag(store):
    with store.write() as db:
        clusters.ensure(db, "shop")
        clusters.ensure(db, "depot")
    client = client_for(store)
    pages = [
        client.get("/review/ask?verb=get&resource=pods"),
        client.post("/preflight", data={"auth_mode": "API"}),
        client.get("/migration"),
        client.get("/aws-auth"),
    ]
    for page in pages:
        assert "Say which" not in page.text
    assert all("Choose a cluster, and" in page.text for page in pages[:2])


def test_an_unnamed_cluster_is_not_called_default(store):
    with store.write() as db:
        clusters.ensure(db, clusters.for_unnamed_files(db))
    assert "<strong>(unnamed)</strong>" in client_for(store).get("/review").text
