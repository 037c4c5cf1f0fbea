import csv
import io
from dataclasses import replace

import pytest

from denyline.demo import rbac
from denyline.demo.scribe import ACCOUNT, Caller, role
from denyline_core.common.times import DAY, utc_now
from tests.cast import ADMIN, CI, ago
from tests.harness import client_for, store_story

VELERO = "system:serviceaccount:velero:velero"


@pytest.fixture(scope="module")
def client(team_store):
    return client_for(team_store)


def ask(client, path, **query):
    return client.get(f"/api/v1/access/{path}", params=query).raise_for_status().json()


def names(found):
    return [item["name"].rpartition("/")[2].removeprefix("AWSReservedSSO_").split("_")[0] for item in found["items"]]


def csv_lines(client, **query):
    response = client.get("/api/v1/access/review", params={"format": "csv", **query}).raise_for_status()
    return {line["name"]: line for line in csv.DictReader(io.StringIO(response.text))}


def test_can_says_through_what_or_what_the_caller_has_instead(client):
    question = {"who": f"arn:aws:sts::{ACCOUNT}:assumed-role/ci-deployer/x", "verb": "patch"}
    yes = ask(client, "can", resource="deployments.apps/scale", namespace="shop", **question)
    no = ask(client, "can", resource="deployments.apps/scale", **question)
    binding = "Role deploy in shop, through RoleBinding shop/deployers to the group deployers"
    assert (yes["answer"], yes["through"]) == ("yes", [binding])
    assert (no["answer"], no["has"]) == ("no", [binding])
    assert "deployments.apps" in ask(client, "can", resource="deployments", **question)["caveats"][0]


def test_who_can_lists_principals_service_accounts_and_groups(client):
    found = ask(client, "who-can", verb="get", resource="pods/log", namespace="dev-7")
    assert names(found) == [
        *("Developer", "PlatformAdmin", "break-glass", "platform-admin", "support-viewer", "terraform-apply"),
        VELERO,
    ]
    assert [group["name"] for group in found["groups"]] == ["system:masters", "viewers"]
    assert (found["summary"], found["missing"]) == ("7 principals may get pods/log in dev-7.", [])


def test_the_review_is_filtered_and_says_how_far_back_use_is_known(client):
    admins = ask(client, "review", admins=True)
    assert names(admins) == ["PlatformAdmin", "break-glass", "platform-admin", "terraform-apply"]
    assert [admin["name"] for admin in admins["other_admins"]] == [VELERO]
    assert [person["name"] for person in admins["items"][0]["people"]] == ["sre@example.com"]
    unused = ask(client, "review", unused="90d")
    assert names(unused) == ["break-glass", "support-viewer"]
    assert unused["clusters"][0]["caveats"][0].startswith("Use is known only back to")


@pytest.mark.parametrize(("path", "query"), [("review", {}), ("who-can", {"verb": "get", "resource": "pods"})])
def test_pages_add_up_to_the_whole(client, path, query):
    items, page = [], {"next": ""}
    while page["next"] is not None:
        page = ask(client, path, limit=3, cursor=page["next"], **query)
        items += page["items"]
    assert len(items) > 3
    assert items == ask(client, path, limit=1000, **query)["items"]


def test_the_csv_is_whole_and_has_the_other_admins(client):
    lines = csv_lines(client, limit=1)
    assert len(lines) == len(ask(client, "review")["items"]) + 1
    assert [lines[role("support-viewer")][column] for column in ("mapped", "admin", "last_grant")] == [
        "yes",
        "no",
        "none in view",
    ]
    assert (lines[VELERO]["admin"], lines[VELERO]["last_grant"]) == ("yes", "unknown")


@pytest.mark.parametrize(
    ("url", "status"),
    [
        ("review?cluster=shpo", 404),
        ("review?cluster=shpo&format=csv", 404),
        ("review?label=env=none", 404),
        ("review?unused=90", 400),
        ("can?who=&verb=get&resource=pods", 400),
        ("who-can?verb=get&resource=.apps", 400),
    ],
)
def test_a_mistake_is_an_error_and_not_an_empty_answer(client, url, status):
    assert client.get(f"/api/v1/access/{url}").status_code == status


def test_neither_an_empty_store_nor_unseen_state_reads_as_nobody(store, log):
    client = client_for(store)
    assert "The store is empty" in client.get("/api/v1/access/review").json()["detail"]
    assert "Nothing has been read" in client.get("/review").text

    log.describe_cluster()
    store_story(store, log)
    assert ask(client, "review")["clusters"][0]["summary"] == "We cannot tell who is mapped."
    assert ask(client, "who-can", verb="get", resource="pods")["summary"].startswith("We cannot tell")
    assert csv_lines(client)["unknown"]["caveats"].startswith("The list may lack people or admins")

    log.aws_auth(ago(60), ADMIN, [CI])
    store_story(store, log)
    assert (csv_lines(client)[CI.arn]["admin"], csv_lines(client)[CI.arn]["last_grant"]) == ("unknown", "unknown")
    found = ask(client, "review", admins=True, unused="90d")
    assert [(item["name"], item["admin"]) for item in found["items"]] == [(CI.arn, None)]
    assert found["clusters"][0]["summary"].endswith("We cannot tell who is an admin. We cannot tell who is unused.")
    answer = ask(client, "can", who=CI.arn, verb="get", resource="pods")
    assert answer["answer"] == "unknown"
    assert answer["state"][-1]["command"].startswith("kubectl get clusterroles,")


def test_dead_rows_accounts_hostile_names_and_an_old_log(store, log):
    partner = "arn:aws:iam::444455556666:role"
    dead = [f"{partner}/path/ci", role("AWSReservedSSO_Admin_*"), f"arn:aws:iam::{ACCOUNT}:instance-profile/x", "=1+1"]
    rows = [f"- rolearn: {name}\n  groups: [system:masters]\n" for name in dead]
    log.describe_cluster("CONFIG_MAP")
    hostile = replace(CI, username='"-a;=b\\e[2J"')
    log.aws_auth(ago(60), ADMIN, [*rows, hostile], mapAccounts='- "444455556666"\n')
    log.list_rbac(rbac.CLUSTER_ADMIN, rbac.binding("partner", rbac.CLUSTER_ADMIN, rbac.user(f"{partner}/ops")))
    log.grant(utc_now() - 3 * DAY, Caller("ci"))
    store_story(store, log)
    client = client_for(store)

    found = ask(client, "review")
    assert len(found["items"]) == 7
    assert [item["name"] for item in found["items"] if item["mapped"]] == ["444455556666", CI.arn]
    assert [item["name"] for item in found["items"] if item["admin"]] == [f"{partner}/ops"]
    assert "of the authenticator log were not read" in found["clusters"][0]["caveats"][-1]
    lines = csv_lines(client)
    assert lines["'=1+1"]["mapped"] == "no"
    assert lines[CI.arn]["username"] == "'-a;'=b\\x1b[2J"


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("/review?admins=true&cluster=shop", "/api/v1/access/review?admins=true&amp;cluster=shop&amp;format=csv"),
        ("/review?admins=false&unused=", "role/support-viewer"),
        ("/review/ask?who=&verb=list&resource=secrets", "5 principals may list secrets cluster-wide."),
        ("/review/ask?who=<b>&verb=get&resource=pods", "&lt;b&gt; may not get pods"),
        ("/review/ask", "Give a verb and a resource"),
    ],
)
def test_the_pages(client, url, shown):
    assert shown in client.get(url).raise_for_status().text
