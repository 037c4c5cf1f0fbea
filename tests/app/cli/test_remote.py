import json
import socket
import ssl
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
import trustme
import typer.main

from denyline.cli import app, client
from denyline.demo.scribe import Scribe
from docs.generate import leaves
from tests.cast import ADMIN, CI, ago, outage
from tests.harness import HTTP, Denyline, eventually

COMMANDS = dict(leaves(typer.main.get_command(app)))
WITHOUT_A_SERVER = {"demo", "serve", "iam-policy", "history"}
# It needs a real standard input, so test_mcp.py runs it.
WITH_OWN_TESTS = {"mcp"}
ONLY_ON_THE_SERVER = {"doctor", "notify test"}
# Each other command, with its arguments and the status that it exits with on the outage.
REMOTE = {
    "explain": ("", 0),
    "sync": ("--cluster shop", 2),
    "import": ("logs --cluster shop", 0),
    "status": ("", 0),
    "who": ("ci", 0),
    "fix": ("no-such-id", 2),
    "postmortem": ("no-such-id", 2),
    "check": ("", 0),
    "preflight": ("--auth-mode API", 1),
    "migrate": ("", 0),
    "aws-auth history": ("", 0),
    "aws-auth show": ("", 0),
    "aws-auth diff": ("", 0),
    "aws-auth last-good": ("", 0),
    "access can": (f"{CI.arn} get pods", 1),
    "access who-can": ("get pods", 0),
    "access review": ("--format csv", 0),
    "digest": ("", 0),
    "mute add": ("--cause not-mapped --reason known --expires 1h", 0),
    "mute list": ("", 0),
    "mute remove": ("no-such-id", 2),
    "export": ("", 0),
    "backup": ("copy.duckdb", 0),
    "archive": ("", 0),
    "forget": ("--cluster no-such-cluster --yes", 2),
}
MUTE = ("mute", "add", *REMOTE["mute add"][0].split())
HTML = {"Content-Type": "text/html"}
JSON = {"Content-Type": "application/json"}


def save_outage(folder):
    log = Scribe()
    outage(log)
    log.save(folder / "logs")


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    program = Denyline(tmp_path_factory.mktemp("server"))
    program.environment |= {
        "DENYLINE_TOKEN": "writer",
        "DENYLINE_READ_TOKEN": "reader",
        "DENYLINE_ARCHIVE_TO": str(program.folder / "lake"),
    }
    save_outage(program.folder)
    program.serve()
    program.run("import", "logs", "--cluster", "shop")
    yield program
    program.stop()


@pytest.fixture
def remote(laptop, server, monkeypatch, tmp_path):
    save_outage(tmp_path)
    monkeypatch.setenv("DENYLINE_SERVER", server.url)
    monkeypatch.setenv("DENYLINE_TOKEN", "writer")
    return laptop


@pytest.fixture
def proxy():
    """Starts a server on loopback. `answer` makes the status, headers and body for a request."""
    started = []

    def start(answer, tls=None):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, body = answer(self)
                self.send_response(status)
                for name, value in ({"Content-Length": len(body)} | headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *_):
                pass

        listening = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        if tls:
            listening.socket = tls.wrap_socket(listening.socket, server_side=True)
        threading.Thread(target=listening.serve_forever, args=(0.02,), daemon=True).start()
        started.append(listening)
        return f"{'https' if tls else 'http'}://127.0.0.1:{listening.server_port}"

    yield start
    for listening in started:
        listening.shutdown()
        listening.server_close()


def passing_to(server, prefix=""):
    def answer(request):
        headers = {"Authorization": request.headers["Authorization"]}
        response = HTTP.get(server.url + request.path.removeprefix(prefix), headers=headers)
        return response.status_code, {"Content-Type": response.headers["Content-Type"]}, response.content

    return answer


def test_every_command_takes_a_server_unless_it_is_listed_as_needing_none():
    with_server = {name for name, command in COMMANDS.items() if any("--server" in p.opts for p in command.params)}
    assert with_server == set(COMMANDS) - WITHOUT_A_SERVER
    assert with_server == set(REMOTE) | ONLY_ON_THE_SERVER | WITH_OWN_TESTS


@pytest.mark.parametrize("name", REMOTE)
def test_a_command_uses_the_server_and_exits_3_without_it(remote, name, free_port):
    arguments, status = REMOTE[name]
    words = f"{name} {arguments}".split()
    answered = remote(*words)
    assert answered.status == status, answered
    down = remote(*words, "--server", f"http://127.0.0.1:{free_port}")
    assert (down.status, down.stdout) == (3, "")
    assert "did not answer" in down.stderr


@pytest.mark.parametrize("name", sorted(ONLY_ON_THE_SERVER))
def test_what_tries_this_machine_refuses_a_server(remote, name):
    result = remote(*name.split())
    assert result.status == 2
    assert "Run it there" in result.stderr


def test_a_mute_and_a_report_are_the_servers_own(remote, server):
    mute = json.loads(remote(*MUTE, "--json").stdout)
    assert mute["id"] in server.run("mute", "list").stdout
    assert remote("mute", "remove", mute["id"]).status == 0
    assert mute["id"] not in remote("mute", "list").stdout
    assert remote("mute", "remove", "").status == 2
    report = json.loads(remote("explain", "--json").stdout)
    assert report == server.json("explain")
    assert "<html" in remote("postmortem", report["incidents"][0]["id"], "--format", "html").stdout
    assert remote("explain", "--fail-on", "critical").status == 1


@pytest.mark.parametrize(
    "words",
    [
        "archive --to elsewhere",
        "archive --profile admin",
        "sync --cluster other",
        "sync --cluster shop --profile admin",
        "explain --cluster other",
        "explain --cluster shop --profile admin",
        "explain --cluster shop --read-cluster",
        "check --cluster other",
        "check --region us-east-1",
    ],
)
def test_a_token_names_no_path_login_or_new_cluster(remote, server, words):
    assert remote(*words.split()).status == 2
    assert [cluster["name"] for cluster in json.loads(remote("status", "--json").stdout)["clusters"]] == ["shop"]
    assert not (server.folder / "elsewhere").exists()


@pytest.mark.parametrize(
    ("token", "complaint"),
    [
        ("", "needs a token"),
        ("mistyped", "does not accept the token"),
        ("reader", "may only read"),
        (" reader\r\n", "may only read"),
        ("two\nlines", "cannot be sent"),
        ("“writer”", "cannot be sent"),
    ],
)
@pytest.mark.parametrize("words", [MUTE, ("import", "logs")])
def test_a_token_that_will_not_do_is_named_as_the_cause(remote, monkeypatch, words, token, complaint):
    monkeypatch.setenv("DENYLINE_TOKEN", token)
    result = remote(*words)
    assert result.status == 2
    assert complaint in result.stderr


def test_a_reader_is_answered_from_the_store_and_told_so(remote, monkeypatch):
    monkeypatch.setenv("DENYLINE_TOKEN", "reader")
    report = json.loads(remote("explain", "--cluster", "shop", "--json").stdout)
    assert report["incidents"]
    assert "may only read" in report["gaps"][-1]["summary"]
    (pull,) = json.loads(remote("check", "--cluster", "shop", "--json").stdout)["pulls"]
    assert "may only read" in pull["errors"]["server"]


def test_a_watched_cluster_is_pulled_by_the_server(laptop, denyline, aws, log, monkeypatch):
    log.describe_cluster("API")
    log.grant(ago(5), ADMIN)
    aws.load(log)
    denyline.environment |= {"DENYLINE_TOKEN": "writer", "DENYLINE_BACKFILL_DAYS": "0.1"}
    denyline.serve("--cluster", "shop")
    monkeypatch.setenv("DENYLINE_SERVER", denyline.url)
    monkeypatch.setenv("DENYLINE_TOKEN", "writer")
    monkeypatch.setenv("AWS_ENDPOINT_URL", "http://127.0.0.1:9")
    eventually(lambda: laptop("status", "--cluster", "shop").status == 0)
    assert json.loads(laptop("sync", "--cluster", "shop", "--json").stdout)["errors"] == {}
    assert json.loads(laptop("check", "--json").stdout)["pulls"] == [{"cluster": "shop", "tried": True, "errors": {}}]
    assert laptop("explain", "--cluster", "shop", "--since", "1h", "--fail-on", "warning").status == 0


def test_check_ignores_the_clusters_of_this_machines_settings(remote, monkeypatch):
    monkeypatch.setenv("DENYLINE_CLUSTERS", '[{"name": "mine"}]')
    assert [pull["cluster"] for pull in json.loads(remote("check", "--json").stdout)["pulls"]] == ["shop"]


def test_check_suggests_no_flag_that_the_server_would_refuse(remote):
    printed = remote("check").stdout
    assert "from imported state" in printed
    assert "--profile" not in printed


def test_a_flag_beats_the_variable_and_two_flags_are_refused(remote, server, caplog):
    assert json.loads(remote("status", "--json", "--data", "own").stdout)["clusters"] == []
    assert [record.message for record in caplog.records] == [
        "Using the folder that --data names, and not DENYLINE_SERVER."
    ]
    assert remote("status", "--data", "unused", "--server", server.url).status == 2


@pytest.mark.parametrize("url", ["not a URL", "http://127.0.0.1:9"])
def test_explain_on_files_stays_here(remote, monkeypatch, url):
    monkeypatch.setenv("DENYLINE_SERVER", url)
    assert json.loads(remote("explain", "logs", "--json").stdout)["incidents"]


@pytest.mark.parametrize(
    "url",
    [
        "",
        "127.0.0.1:9",
        "ftp://127.0.0.1:9",
        "http://",
        "http://127.0.0.1:port",
        "http://127.0.0.1:99999",
        "http://me:secret@127.0.0.1:9",
        "http://127.0.0.1:9/?token=secret",
    ],
)
def test_a_malformed_url_is_refused_and_not_repeated(laptop, url):
    result = laptop("status", "--server", url)
    assert result.status == 2
    assert "take a URL" in result.stderr
    assert "secret" not in result.stderr


@pytest.mark.parametrize("path", ["/tools/denyline", "/tools/denyline/", "/tools/denyline/api/v1/"])
def test_a_server_may_be_under_a_path(remote, server, proxy, path):
    url = proxy(passing_to(server, "/tools/denyline"))
    assert "shop" in remote("status", "--server", url + path).stdout
    assert remote("status", "--server", url + "/tools/denyline/wrong").status == 3


@pytest.mark.parametrize(
    "answer",
    [
        (502, HTML, b"<h1>Bad Gateway</h1>"),
        (503, JSON, b'{"message": "no upstream"}'),
        (403, HTML, b"<h1>Forbidden</h1>"),
        (200, HTML, b"<form>Sign in</form>"),
        (200, HTML | {"Content-Length": 999}, b"<form>"),
        (200, {"Content-Type": "text/csv", "Content-Length": 999}, b"cut short"),
        (302, {"Location": "/sign-in"}, b""),
    ],
)
@pytest.mark.parametrize("from_the_start", [True, False])
def test_an_answer_that_is_not_denylines_exits_3(remote, server, proxy, tmp_path, answer, from_the_start):
    def respond(request):
        is_greeting = request.path.endswith("/mutes")
        return passing_to(server)(request) if is_greeting and not from_the_start else answer

    url = proxy(respond)
    for words in (["status"], ["export", "-o", "events.csv"]):
        result = remote(*words, "--server", url)
        assert (result.status, result.stdout) == (3, "")
        assert url in result.stderr
    assert not (tmp_path / "events.csv").exists()


@pytest.mark.parametrize("body", [b"", b"ok", b"{}", b"[]"])
def test_another_service_is_not_taken_for_denyline(remote, proxy, body):
    assert remote("status", "--server", proxy(lambda _: (200, JSON, body))).status == 3


def test_the_token_goes_neither_after_a_redirect_nor_to_a_plain_proxy(remote, proxy, monkeypatch):
    seen = []
    other = proxy(lambda request: seen.append(request.path) or (200, JSON, b'{"items": []}'))
    monkeypatch.setenv("HTTP_PROXY", other)
    result = remote("mute", "list", "--server", proxy(lambda _: (307, {"Location": other}, b"")))
    assert (result.status, seen) == (3, [])
    assert f"redirects to {other}" in result.stderr


def test_a_server_that_stays_silent_times_out(laptop, monkeypatch):
    monkeypatch.setattr(client, "_GREETING_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        result = laptop("status", "--server", f"http://127.0.0.1:{silent.getsockname()[1]}")
    assert result.status == 3
    assert "timed out" in result.stderr


def test_a_certificate_must_be_trusted(remote, server, proxy, monkeypatch, tmp_path):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    url = proxy(passing_to(server), tls)
    untrusted = remote("status", "--server", url)
    assert untrusted.status == 3
    assert "SSL_CERT_FILE" in untrusted.stderr
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    assert remote("status", "--server", url).status == 0
