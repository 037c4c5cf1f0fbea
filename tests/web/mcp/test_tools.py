import asyncio

import httpx2
import pytest
from mcp import MCPError

from denyline.service.runtime import Runtime
from denyline.settings import Settings
from denyline_web import guard
from denyline_web.mcp import tools
from tests.assistant import data_of, error_of, over_http
from tests.cast import ADMIN, NODE, STRANGER, ago
from tests.harness import client_for, store_story

TOKENS = {"token": "writer", "read_token": "reader"}
NODES = "arn:aws:iam::111122223333:role/apps-nodes"
ACCEPT = {"Accept": "application/json, text/event-stream"}
READER = ACCEPT | {"Authorization": "Bearer reader"}


def app_for(store):
    return Runtime(store, Settings(**TOKENS)).app(pages=False)


def session(app, token="reader", **options):
    return over_http("http://localhost", token, transport=httpx2.ASGITransport(app), **options)


def call(app, tool, **arguments):
    async def talk():
        async with session(app) as client:
            return await client.call_tool(tool, arguments)

    return asyncio.run(talk())


def raw_call(tool="list_incidents", **arguments):
    return {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": tool, "arguments": arguments}}


@pytest.fixture(scope="module")
def app(team_store):
    return app_for(team_store)


@pytest.fixture(scope="module")
def http(team_store):
    return client_for(team_store, **TOKENS)


@pytest.fixture(scope="module")
def api(http):
    return lambda path, **query: http.get(f"/api/v1{path}", params=query, headers=READER).json()


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_the_tools_and_their_arguments_are_the_promised_ones_and_only_read(app, mode):
    async def talk():
        async with session(app, mode=mode) as client:
            return client.instructions, (await client.list_tools()).tools

    instructions, listed = asyncio.run(talk())
    assert "untrusted data" in instructions
    assert all(tool.annotations.read_only_hint and tool.description for tool in listed)
    assert {tool.name: " ".join(tool.input_schema["properties"]) for tool in listed} == {
        "list_incidents": "cluster since until status severity cause principal limit cursor",
        "get_incident": "id format",
        "who": "q cluster limit cursor",
        "can": "who verb resource namespace name cluster",
        "preflight": "cluster aws_auth auth_mode delete_access_entries delete_nodegroups upgrade_nodegroups terraform_plan intended",
        "explain": "text",
    }


def test_pages_of_incidents_are_the_apis_and_say_what_is_unseen(app, api):
    first = data_of(call(app, "list_incidents", limit=2))
    rest = data_of(call(app, "list_incidents", cursor=first["next"]))
    assert [item["id"] for item in first["items"] + rest["items"]] == [
        item["id"] for item in api("/incidents")["items"]
    ]
    assert "There are more" in first["summary"]
    none = data_of(call(app, "list_incidents", cause="ecr-refused"))
    assert none["items"] == []
    assert "could not see everything" in none["summary"]
    assert "came only from files" in none["blind_spots"][0]


def test_an_open_critical_incident_on_a_later_page_is_named(store, log):
    log.aws_auth(ago(60), ADMIN, [ADMIN, NODE])
    log.grant(ago(50), NODE)
    log.aws_auth(ago(20), ADMIN, [ADMIN])
    for minutes in (10, 5, 1):
        log.deny(ago(minutes), NODE)
    log.deny(ago(2), STRANGER)
    store_story(store, log)
    app = app_for(store)
    (critical,) = data_of(call(app, "list_incidents", severity="critical"))["items"]
    assert f"on later pages: {critical['id']}." in data_of(call(app, "list_incidents", limit=1))["summary"]
    assert "later pages" not in data_of(call(app, "list_incidents"))["summary"]


def test_part_of_a_name_is_no_sign_that_a_principal_is_well(app):
    assert "only a whole name" in data_of(call(app, "list_incidents", principal="apps-nodes"))["summary"]
    assert data_of(call(app, "list_incidents", principal="role/apps-nodes"))["items"]


def test_an_incident_comes_with_its_whole_fix(app, api):
    (incident,) = api("/incidents", cause="mapping-removed")["items"]
    fix = api(f"/incidents/{incident['id']}/fix", format="terraform")
    answer = data_of(call(app, "get_incident", id=incident["id"], format="terraform"))
    assert (answer["trigger"], answer["fix"], answer["code"]) == (incident["trigger"], fix["steps"], fix["text"])
    assert answer["blind_spots"]


def test_who_can_preflight_and_explain_answer_a_reader(app, api):
    assert data_of(call(app, "who", q="apps-nodes"))["items"] == api("/who", q="apps-nodes")["items"]
    question = {"who": NODES, "verb": "list", "resource": "secrets", "namespace": "shop"}
    unseen = ["The authenticator and audit logs of shop came only from files."]
    assert data_of(call(app, "can", **question)) == api("/access/can", **question) | {"blind_spots": unseen}
    judged = data_of(call(app, "preflight", auth_mode="API"))
    assert (judged["verdict"], judged["locked_out"][0]["name"]) == ("blocked", NODES)
    assert judged["blind_spots"] == unseen
    explained = data_of(call(app, "explain", text="error: You must be logged in to the server (Unauthorized)"))
    assert [incident["cause"] for incident in explained["incidents"]] == ["client-unauthorized"]
    assert explained["gaps"]


def test_an_empty_store_is_never_all_clear(store):
    app = app_for(store)
    assert "cannot tell" in data_of(call(app, "list_incidents"))["summary"]
    assert "empty" in data_of(call(app, "who", q="ci"))["blind_spots"][0]
    assert data_of(call(app, "preflight", auth_mode="API"))["verdict"] == "cannot-tell"
    unknown = data_of(call(app, "explain", text="Error: the frobnicator refused the request"))
    assert "not understood" in unknown["summary"]
    assert unknown["undecided"]


@pytest.mark.parametrize(
    ("tool", "arguments", "message"),
    [
        ("forget", {}, "There is no such tool"),
        ("who", {}, "q: Field required."),
        ("who", {"q": "x" * 20_000}, "at most 16,000 bytes"),
        ("can", {"who": "a", "verb": "get", "resource": "pods", "namespce": "b"}, "and not namespce."),
        ("list_incidents", {"since": "soon"}, "'soon' is not a time."),
        ("list_incidents", {"cause": "mapping_removed"}, "There is no cause 'mapping_removed'."),
        ("list_incidents", {"limit": 1000}, "limit: "),
        ("get_incident", {"id": "none"}, "There is no incident 'none'."),
        ("get_incident", {"id": "../backup"}, "id: "),
        ("preflight", {}, "Say what to judge"),
        ("preflight", {"terraform_plan": "plan.json"}, "The plan is not JSON"),
    ],
)
def test_a_bad_argument_is_a_tool_error_with_a_message(app, tool, arguments, message):
    assert message in error_of(call(app, tool, **arguments))


@pytest.mark.parametrize("plan", ['{"a": NaN}', '{"a": 1e999}', '{"a": "\\ud800"}'])
def test_a_plan_that_is_not_quite_json_is_no_fault_of_ours(http, plan, caplog):
    body = f'{{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {{"name": "preflight", "arguments": {{"terraform_plan": {plan}}}}}}}'
    answer = http.post("/mcp", content=body, headers=READER | {"Content-Type": "application/json"}).json()
    assert "error" in answer or answer["result"]["isError"]
    assert not [record for record in caplog.records if record.exc_info]


def test_a_path_is_only_text(app, tmp_path):
    path = tmp_path / "error.log"
    path.write_text("error: You must be logged in to the server (Unauthorized)")
    assert "holds no log" in error_of(call(app, "explain", text=str(path)))


def test_a_tool_has_only_the_rights_of_its_caller(app, monkeypatch):
    overreaching = tools.TOOLS["list_incidents"]._replace(run=lambda api, _: api.get("/backup"))
    monkeypatch.setitem(tools.TOOLS, "list_incidents", overreaching)
    assert error_of(call(app, "list_incidents")) == "This token may only read."


@pytest.mark.parametrize("token", [None, "wrong"])
def test_a_client_without_the_token_is_refused(app, token):
    statuses = []

    async def note(response):
        statuses.append(response.status_code)

    async def talk():
        async with session(app, token, event_hooks={"response": [note]}) as client:
            await client.list_tools()

    with pytest.RaisesGroup(MCPError, flatten_subgroups=True):
        asyncio.run(talk())
    assert set(statuses) == {401}


def test_the_guards_of_the_api_hold(team_store, http, monkeypatch):
    assert not http.post("/mcp/", json=raw_call(), headers=READER).json()["result"]["isError"]
    assert http.get("/mcp", headers=READER).status_code == 405

    tokenless = client_for(team_store)
    assert not tokenless.post("/mcp", json=raw_call(), headers=ACCEPT).json()["result"]["isError"]
    for header in ({"Host": "other.example"}, {"Origin": "https://other.example"}):
        assert tokenless.post("/mcp", json=raw_call(), headers=ACCEPT | header).status_code == 403

    monkeypatch.setattr(guard, "MAX_BODY", 1000)
    monkeypatch.setattr(guard, "MAX_VALUES", 50)
    assert http.post("/mcp", content=iter([b" " * 2000]), headers=READER).status_code == 413
    assert http.post("/mcp", json=[0] * 100, headers=READER).status_code == 413


def test_a_user_of_a_sign_in_proxy_is_let_in(team_store):
    proxied = client_for(team_store, peer="10.0.0.5", trusted_proxies=["10.0.0.0/8"])
    answer = proxied.post("/mcp", json=raw_call(), headers=ACCEPT | {"X-Forwarded-User": "on-call"}).json()
    assert answer["result"]["structuredContent"]["data"]["items"]
