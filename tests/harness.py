"""Ways to drive the product: as a program, as an API, and as a pipeline."""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import httpx
from starlette.testclient import TestClient

from denyline.service.runtime import Runtime
from denyline.settings import Settings
from denyline_core.common.times import ALWAYS, utc_now
from denyline_ingest.files.explaining import explain_files
from denyline_ingest.files.importing import import_files
from denyline_ingest.files.readers import Source
from denyline_queries.reports.access.present import load_state
from denyline_queries.reports.report import report
from denyline_queries.tables import clusters
from tests.forking import run_forked

COMMAND_SECONDS = 180
# A new client would load all certificate authorities, at each turn of a test that polls.
HTTP = httpx.Client(timeout=60, headers={"Connection": "close"})


def sources_of(paths):
    return [Source(path, str(path)) for path in paths]


def explain(story, **files):
    """The report on a scribe's story or on pasted text, with any further files."""
    with tempfile.TemporaryDirectory() as folder:
        files |= {"paste": story} if isinstance(story, str | bytes) else {}
        paths = [] if "paste" in files else story.save(Path(folder))
        for name, content in files.items():
            paths.append(Path(folder, name))
            paths[-1].write_bytes(content if isinstance(content, bytes) else content.encode())
        return explain_files(sources_of(paths), None, ALWAYS)


def only_incident(story, **files):
    (incident,) = explain(story, **files).incidents
    return incident


def store_story(store, story, cluster="shop", now=None):
    with tempfile.TemporaryDirectory() as folder:
        return import_files(store, sources_of(story.save(Path(folder))), cluster, now or utc_now())


def report_of(store, span=ALWAYS):
    with store.read() as db:
        return report(db, clusters.all_clusters(db), span, utc_now())


def access_of(store, cluster="shop"):
    with store.read() as db:
        return load_state(db, clusters.only(db, cluster))


def commands_of(incident):
    return "\n".join(step.command for step in incident.fix)


def repairs_of(incident):
    return [step for step in incident.fix if step.phase == "repair"]


def words_of(incident):
    return "\n".join(step.summary for step in incident.fix)


def client_for(store, peer="127.0.0.1", **settings):
    app = Runtime(store, Settings(**settings)).app()
    return TestClient(app, "http://localhost", follow_redirects=False, client=(peer, 50000))


def eventually(check, seconds=60):
    """The first true result. The limit is there to end a hang, and measures nothing."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return result


class Denyline:
    """The real program, in processes of its own, on one data folder."""

    def __init__(self, folder):
        self.folder, self.server, self.url = folder, None, None
        self.environment = {"DENYLINE_DATA": str(folder / "data"), "DENYLINE_POLL_SECONDS": "1"}
        # A test of what Python does as it starts or imports sets this, and `run` then forks nothing.
        self.starts_afresh = False

    def configure(self, text):
        (self.folder / "denyline.toml").write_text(text)
        self.environment["DENYLINE_CONFIG"] = str(self.folder / "denyline.toml")

    def start(self, *arguments, **options):
        command = [sys.executable, "-m", "denyline", *map(str, arguments)]
        return subprocess.Popen(command, env=os.environ | self.environment, cwd=self.folder, text=True, **options)

    def run(self, *arguments, status=0, stdin=""):
        done = self._run_afresh(arguments, stdin) if self.starts_afresh else self._run_forked(arguments, stdin)
        assert "Traceback" not in done.stderr, done.stderr
        assert done.returncode == status, done.stdout + done.stderr
        return done

    def _run_afresh(self, arguments, stdin):
        process = self.start(*arguments, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        out, err = process.communicate(stdin, COMMAND_SECONDS)
        return subprocess.CompletedProcess(arguments, process.returncode, out, err)

    def _run_forked(self, arguments, stdin):
        return run_forked(list(map(str, arguments)), os.environ | self.environment, self.folder, stdin, COMMAND_SECONDS)

    def json(self, *arguments, **options):
        return json.loads(self.run(*arguments, "--json", **options).stdout)

    def serve(self, *arguments, command="serve"):
        with (self.folder / "server.log").open("a") as log:
            self.server = self.start(command, "--port", 0, *arguments, stdout=subprocess.PIPE, stderr=log)
        self.url = next((found[0] for line in self.server.stdout if (found := re.search(r"http://\S+", line))), None)
        assert self.url, (self.folder / "server.log").read_text()

    def get(self, path, **query):
        return HTTP.get(f"{self.url}/api/v1{path}", params=query).raise_for_status().json()

    def stop(self, how=signal.SIGTERM):
        server, self.server = self.server, None
        if server:
            server.send_signal(how)
            server.communicate(timeout=60)
            assert "Traceback" not in (logged := (self.folder / "server.log").read_text()), logged
        return server and server.returncode


class Receiver:
    """Takes posts on loopback. `answers` holds the status and headers of the next ones."""

    def __init__(self):
        self.posts, self.answers, self.status = [], [], 200
        receiver = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                body = self.rfile.read(int(self.headers["Content-Length"]))
                status, headers = receiver.answers.pop(0) if receiver.answers else (receiver.status, {})
                if status == 200:
                    receiver.posts.append((self.headers, body))
                self.send_response(status)
                for name, value in headers.items():
                    self.send_header(name, value)
                self.end_headers()

            def log_message(self, *_):
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._server.server_port}/secret-path"
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()

    @property
    def bodies(self):
        return [json.loads(body) for _, body in self.posts]

    @property
    def events(self):
        return [body["event"] for body in self.bodies]

    def close(self):
        self._server.shutdown()
        self._server.server_close()
