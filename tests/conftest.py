import gc
import logging
import os
import shutil
import socket
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue

import duckdb
import pytest
from hypothesis import HealthCheck, Phase, settings

from denyline.demo.scribe import REGION, Scribe
from denyline.demo.story import Story
from denyline.demo.team import add_team
from denyline.service.runtime import Runtime
from denyline.settings import Settings
from denyline_core.common.times import utc_now
from denyline_ingest.aws import clients
from denyline_queries.db import store as store_module
from denyline_queries.db.store import FILE_NAME, Store
from denyline_web.services import SyncRequest
from tests.fake_aws import FakeAws
from tests.fake_kubernetes import FakeKubernetes
from tests.harness import Denyline, Receiver, store_story

# These need a real API server, and run only when they are named: make test-cluster.
collect_ignore = ["cluster"]

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    database=None,
    phases=[Phase.explicit, Phase.generate],
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")

for _name in [name for name in os.environ if name.startswith(("AWS_", "DENYLINE_")) or name.lower().endswith("_proxy")]:
    del os.environ[_name]
os.environ |= {
    "AWS_ACCESS_KEY_ID": "testing",
    "AWS_SECRET_ACCESS_KEY": "testing",
    "AWS_DEFAULT_REGION": REGION,
    "AWS_EC2_METADATA_DISABLED": "true",
    "AWS_CONFIG_FILE": os.devnull,
    "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
    # A test that forgets the fake finds a closed port, never the real AWS.
    "AWS_ENDPOINT_URL": "http://127.0.0.1:9",
    "DENYLINE_CONFIG": os.devnull,
}


def pytest_configure(config):
    config.addinivalue_line("markers", "raises_in_diagnosis: a cause or a case builder raises on purpose")
    config.addinivalue_line("markers", "creates_stores: a new store goes through its migrations, and is no copy")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
    return report


@pytest.fixture(scope="session", autouse=True)
def diagnosis_errors():
    """Listens for the whole session, so that it also hears fixtures that outlive one test."""
    errors = SimpleQueue()
    handler = QueueHandler(errors)
    handler.setLevel(logging.ERROR)
    logger = logging.getLogger("denyline_core")
    logger.addHandler(handler)
    yield errors
    logger.removeHandler(handler)


@pytest.fixture(autouse=True)
def no_cause_raises(request, diagnosis_errors):
    """The product logs a cause that raises and tries the next, which can leave a test's verdict looking right.

    For a process of its own, `Denyline` in the harness does the same: it fails on a traceback in the log.
    """
    yield
    errors = [diagnosis_errors.get().getMessage() for _ in range(diagnosis_errors.qsize())]
    if request.node.get_closest_marker("raises_in_diagnosis"):
        assert errors, "The test is marked as raising in a diagnosis, but nothing was logged."
    elif errors:
        pytest.fail(errors[0], pytrace=False)


@pytest.fixture(scope="session")
def empty_store_file(tmp_path_factory):
    with Store(tmp_path_factory.mktemp("empty")) as empty:
        return empty.folder / FILE_NAME


@pytest.fixture(autouse=True)
def new_stores_are_copies(request, empty_store_file, monkeypatch):
    """In this process a new store starts as a copy of an empty one, which is quicker than its migrations."""
    if request.node.get_closest_marker("creates_stores"):
        return
    connect = duckdb.connect

    def connect_to_copy(database=":memory:", **options):
        if Path(database).name == FILE_NAME and not Path(database).exists():
            shutil.copyfile(empty_store_file, database)
        return connect(database, **options)

    monkeypatch.setattr(duckdb, "connect", connect_to_copy)


@pytest.fixture(autouse=True)
def stores_start_no_threads(monkeypatch):
    """On a few rows, DuckDB's threads only cost time. Other processes and shared stores have them."""
    monkeypatch.setitem(store_module._CONFIG, "threads", 1)
    monkeypatch.setitem(store_module._CONFIG, "async_threads", 0)


@pytest.fixture
def log():
    return Scribe()


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "store") as opened:
        yield opened


@pytest.fixture(scope="session")
def team_store(tmp_path_factory):
    """What `denyline demo` serves: the outage, and all that decides access."""
    story = Story(utc_now())
    story.tell()
    with Store(tmp_path_factory.mktemp("team")) as opened:
        store_story(opened, add_team(story))
        yield opened


@pytest.fixture
def aws(monkeypatch):
    fake = FakeAws()
    monkeypatch.setenv("AWS_ENDPOINT_URL", fake.url)
    monkeypatch.setenv("DENYLINE_LOG_CALLS_PER_SECOND", "1000")
    yield fake
    fake.close()


@pytest.fixture
def kubernetes(aws):
    """The API server of the fake's cluster `shop`."""
    fake = FakeKubernetes()
    aws.account().cluster("shop").serve_at(fake.url, fake.authority)
    yield fake
    fake.close()


@pytest.fixture
def sync(store, aws, monkeypatch):
    """Pulls a cluster from the fake AWS into the store, as `denyline sync` does."""
    monkeypatch.setattr(clients, "_RATES", dict.fromkeys(clients._RATES, 1000))

    def pull(cluster="shop", settings=None, **request):
        runtime = Runtime(store, Settings(**{"log_calls_per_second": 1000} | (settings or {})))
        return runtime.sync(SyncRequest(cluster=cluster, **request), owner=True)

    return pull


@pytest.fixture
def denyline(tmp_path):
    program = Denyline(tmp_path)
    yield program
    program.stop()


@pytest.fixture
def receiver():
    listening = Receiver()
    yield listening
    listening.close()


@pytest.fixture
def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def pytest_collection_finish():
    """Python would search all that was imported and collected for cycles, again and again."""
    gc.freeze()
    gc.set_threshold(50_000)
