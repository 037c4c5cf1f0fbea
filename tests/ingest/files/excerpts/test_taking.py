"""`explain` of excerpts gives the report that a store gives after an import of the whole files."""

import gzip
import json
import random
from dataclasses import replace

import pytest

from denyline.demo.scribe import Caller, Scribe, node, service_account
from denyline_core.common.errors import BadInputError
from denyline_core.common.times import ALWAYS, Span, utc_now
from denyline_ingest.files import decoding
from denyline_ingest.files.excerpts import blocks, choosing, passes, taking
from denyline_ingest.files.importing import import_files
from denyline_ingest.files.readers import Source
from denyline_queries.db.store import Store
from tests.cast import ADMIN, CI, TERRAFORM, at
from tests.drains import EVICTION_FAILURE, refuse, upgrade
from tests.harness import sources_of
from tests.ingest.files.excerpts.comparing import assert_same_report

READER = service_account("shop", "reader")
LOST = Caller("lost", "build-7", "lost", ("deployers",))
BY_BINDING = 'RBAC: allowed by RoleBinding "{}/shop" of Role "deployer" to Group "deployers"'
WHAT_REPORTS_READ = (
    "FROM coverage",
    "SELECT minute, auth_lines > 0, audit_requests > 0 FROM minutes",
    "FROM instances",
    "FROM successes WHERE verb = ''",
    f"SELECT DISTINCT allowed_by FROM successes WHERE principal = '{CI.arn}'",
)


@pytest.fixture(autouse=True)
def small_files_count_as_large(monkeypatch):
    monkeypatch.setattr(taking, "MIN_BYTES", 0)
    monkeypatch.setattr(decoding, "READ_BYTES", 1 << 16)
    monkeypatch.setattr(blocks, "BLOCK_BYTES", 1 << 19)
    monkeypatch.setattr(choosing, "GRANTS_AT_ONCE", 500)


@pytest.fixture(scope="module")
def busy():
    """Half an hour: a role loses its row for a while, CI loses a binding, and a drain is blocked."""
    chance = random.Random(1)
    log = Scribe()
    nodes = [node(f"pool-{number % 2}", number) for number in range(6)]
    rows = [ADMIN, CI, *nodes[:2]]
    log.aws_auth(at(0), ADMIN, [*rows, LOST])
    log.aws_auth(at(10), TERRAFORM, rows)
    log.aws_auth(at(20), ADMIN, [*rows, LOST])
    log.request(at(12), TERRAFORM, "delete", "rolebindings/shop/deploy")
    log.request(at(7.5), CI, "get", "services/shop", allowed_by=BY_BINDING.format("used-once"))
    upgrade(log, "apps", "Failed", EVICTION_FAILURE)
    refuse(log, 5, 20)
    for _ in range(1000):
        minute = chance.randrange(30 * 60) / 60
        who = chance.choice([*nodes, *nodes, CI, READER, LOST])
        if who == LOST and 10 <= minute < 20:
            log.deny(at(minute), who)
            continue
        # A second can have identical lines.
        for _ in range(chance.choice([1, 1, 2]) * (who != READER)):
            log.grant(at(minute), who)
        target = chance.choice(["pods/shop", "secrets/shop", "configmaps/shop/café", "leases/kube-node-lease/a"])
        if who == CI and target == "secrets/shop" and 12 <= minute < 25:
            log.request(at(minute), who, "get", target, 403)
        else:
            allowed_by = BY_BINDING.format("deploy" if target == "secrets/shop" else "view")
            log.request(at(minute), who, "get", target, chance.choice([200, 200, 404]), allowed_by)
    return log


def lines_of(timed):
    return [f"{line}\n" for _, line in sorted(timed, key=lambda pair: pair[0])]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else "".join(content).encode())
    return [folder / name for name in files]


def excerpts_of(paths, folder):
    folder.mkdir()
    return taking.take_excerpts(sources_of(paths), None, ALWAYS, utc_now(), folder, lambda _: None)


def rollups_in(store):
    with store.read() as db:
        return [db.cursor.execute(f"{query} ORDER BY ALL").fetchall() for query in WHAT_REPORTS_READ]


def test_a_busy_log_gives_the_same_report(busy, store, tmp_path, monkeypatch):
    paths = busy.save(tmp_path / "logs")
    report, excerpts = assert_same_report(paths, store, monkeypatch)
    assert excerpts.grants_left_out > report.totals.granted / 2
    assert {"mapping-removed", "binding-removed", "eviction-blocked"} <= {found.cause for found in report.incidents}

    # Another story's verdict could turn on any of these.
    with Store(tmp_path / "of-excerpts") as of_excerpts:
        import_files(of_excerpts, excerpts_of(paths, tmp_path / "excerpts").files, None, utc_now())
        assert rollups_in(of_excerpts) == rollups_in(store)


def test_files_that_overlap_in_any_form_count_each_grant_once(busy, store, tmp_path, monkeypatch):
    calls = lines_of(busy.authenticator)
    exported = [f"{line[6:25]}.000Z {line}\n" for line in calls]
    events = [{"message": line, "timestamp": 1, "eventId": str(n)} for n, line in enumerate(calls[700:760])]
    files = {
        "first.log": calls[:1500],
        "windows.log": "".join(calls[600:]).replace("\n", "\r\n").encode(),
        "task/authenticator-a/000000.gz": gzip.compress("".join(exported[1:900:2]).encode()),
        "task/authenticator-b/000000.gz": gzip.compress("".join(exported[0:900:2]).encode()),
        "events.json": [json.dumps({"events": events})],
    }
    span = Span(at(2.5), at(27.25))
    report, excerpts = assert_same_report(write(tmp_path / "logs", files), store, monkeypatch, span)
    assert [bool(file.excerpt) for file in excerpts.files] == [True, True, True, True, False]
    assert excerpts.grants_left_out > report.totals.granted / 2


def test_damaged_lines_are_counted_and_dated_as_among_all_their_neighbours(busy, store, tmp_path, monkeypatch):
    calls, events = lines_of(busy.authenticator), lines_of(busy.audit)
    calls[500] = calls[500][:90] + calls[500]
    calls[900] = "garbage\n"
    events[300] = events[300].replace('"verb":', '"verb"')
    refused = next(number for number, line in enumerate(events) if '"code":403' in line)
    events[refused] = events[refused].partition(',"requestReceivedTimestamp"')[0] + "[Truncated...]\n"
    paths = write(tmp_path / "logs", {"authenticator.log": calls, "audit.jsonl": events})
    report, excerpts = assert_same_report(paths, store, monkeypatch)
    assert all(file.excerpt for file in excerpts.files)
    assert report.totals.unparsed >= 2


def test_only_requests_that_no_verdict_needs_are_routine():
    log = Scribe()
    log.request(at(0), CI, "get", "pods/shop")
    log.request(at(0), CI, "update", "configmaps/shop/lock", requestObject={"code": 403, "resource": "roles"})
    routine = len(log.audit)
    log.request(at(0), CI, "get", "pods/shop", 403, requestObject={"responseStatus": {"code": 200}})
    log.request(at(0), CI, "get", "pods/shop", 500)
    log.request(at(0), CI, "create", "nodes")
    log.request(at(0), CI, "deletecollection", "configmaps/kube-system")
    log.request(at(0), CI, "patch", "clusterroles")
    log.request(at(0), CI, "get", "pods", impersonatedUser={"username": "another"})
    log.request(at(0), replace(READER, username="caf\u00e9"), "get", "pods")
    log.aws_auth(at(0), CI, [CI])
    refuse(log, 0, 0, code=201)
    lines = [f"{line}\n" for _, line in log.audit]
    edge = ["\n"] * blocks.EDGE
    block = "".join([*edge, *lines, *edge]).encode()
    assert blocks.lines_at(block, blocks.classify(block, None, utc_now()).routine).decode() == "".join(lines[:routine])


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text.encode("utf-16"),
        lambda text: text.replace("\n", "\t", 5).encode(),
        lambda text: text.replace("\n", "\nsome words\n", 200).encode(),
        lambda text: text.replace("access granted", "access denied").replace("STS response", "mapping IAM").encode(),
        lambda text: gzip.compress(text.encode())[:-500],
        lambda _: b"",
    ],
    ids=["utf-16", "tabs", "prose", "nothing routine", "cut gzip", "empty"],
)
def test_any_other_file_is_read_whole(busy, tmp_path, spoil):
    paths = write(tmp_path, {"log": spoil("".join(lines_of(busy.authenticator)))})
    assert excerpts_of(paths, tmp_path / "excerpts") == taking.Excerpts(sources_of(paths))


def test_a_log_of_a_pod_is_given_up_at_its_start(tmp_path):
    (path,) = write(tmp_path, {"log": ["I0310 12:00:00.000000       1 sync.go:12] synced\n"] * 30_000})
    progress = []
    assert passes.list_lines(Source(path, "log"), tmp_path / "listing", utc_now(), progress.append) is None
    assert not progress


def test_a_file_that_shrinks_between_the_passes_is_refused(busy, tmp_path):
    (path,) = write(tmp_path, {"log": lines_of(busy.authenticator)})
    listing = passes.list_lines(Source(path, "log"), tmp_path / "listing", utc_now(), lambda _: None)
    path.write_text("")
    with pytest.raises(BadInputError, match="log: it was cut while"):
        passes.copy_excerpt(listing, listing.routine.collect())
