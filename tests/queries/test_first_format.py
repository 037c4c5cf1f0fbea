"""The first format knew no API groups. These tests add rows to its fixture as that release wrote them."""

import json
import lzma
from pathlib import Path

import duckdb
import pytest

from denyline_core.common.times import DAY, INSTANT
from denyline_queries.db.store import FILE_NAME, Store
from denyline_queries.tables import clusters, rbac
from denyline_queries.tables.documents import digest_of
from denyline_queries.upkeep.refresh import refresh
from tests.cast import at
from tests.harness import report_of

FIXTURE = Path(__file__).parent / "formats" / "0001.duckdb.xz"
METRICS = "metrics.k8s.io"
BINDING = {"subjects": [{"kind": "User", "name": "ann"}], "roleRef": {"kind": "Role", "name": "web"}}


def naive(moment):
    return moment.replace(tzinfo=None)


class ReleasedStore:
    """Everyone lists things in the namespace shop, through a binding of their own name."""

    def __init__(self, connection):
        self._connection = connection

    def insert(self, table, **row):
        row = {"cluster": "shop"} | row
        marks = ", ".join("?" * len(row))
        self._connection.execute(f"INSERT INTO {table} ({', '.join(row)}) VALUES ({marks})", list(row.values()))

    def _asked_by(self, who):
        reason = f'RBAC: allowed by RoleBinding "{who}/shop" of ClusterRole "view" to User "{who}"'
        asked = {"principal": who, "verb": "list", "resource": "pods", "namespace": "shop"}
        return asked | {"username": who, "groups": "", "allowed_by": reason}

    def request(self, moment, who, code, api_group="", **fields):
        row = self._asked_by(who) | {"api_group": api_group, "name": "", "session": "", "decision": "allow"}
        if code == 403:
            row |= {"decision": "forbid", "allowed_by": "", "raw": "{}"}
        self.insert("audit_requests", ts=naive(moment), code=code, **row | fields)

    def rollup(self, who, first, last):
        times = {"day": first.date(), "first": naive(first), "last": naive(last)}
        self.insert("successes", role_id="", name_shape=who, **self._asked_by(who), **times)

    def change(self, moment, change_id, action, target, document=None):
        doc = {"at": moment.isoformat(), "kind": "rbac", "action": action, "target": target, "id": change_id}
        doc |= {"call": action, "document": document}
        stored = {"doc": json.dumps(doc), "digest": digest_of(json.dumps(doc))}
        self.insert("changes", ts=naive(moment), id=change_id, kind="rbac", target=target, **stored)

    def incident(self, who, key, first, last, api_group=""):
        """Its id is the principal's name."""
        times = {"first_seen": naive(first), "last_seen": naive(last)}
        asked = {"family": "forbidden", "reason": "forbid", "verb": "list", "resource": "pods", "namespace": "shop"}
        doc = asked | {"principal": who, "username": who, "api_group": api_group, "denials": 1}
        doc |= {"first_seen": first.isoformat(), "last_seen": last.isoformat()}
        self.insert("episodes", key=key, incident=who, principal=who, doc=json.dumps(doc), **asked, **times)
        state = {"serial": 100, "status": "open", "retired": False}
        self.insert("incidents", id=who, key=key, cause=key.split()[0], doc="{}", **state, **times)


def fill(released):
    # The rollup's two ends were requests in different groups, and the wrong one was taken for a refusal's last success.
    released.request(at(-60), "ann", 200, METRICS)
    released.request(at(-50), "ann", 200)
    released.rollup("ann", at(-60), at(-50))
    released.change(at(-40), "ann-unbound", "delete", "rolebinding shop/ann")
    # One episode holds refusals in three groups, of which two were once allowed.
    released.request(at(-30), "ann", 403, "custom.example.com")
    released.request(at(-29), "ann", 403)
    released.request(at(-28), "ann", 403, METRICS)
    released.incident("ann", "binding-removed by ann-unbound", at(-30), at(-28), METRICS)

    # Retention has removed the requests of this rollup.
    released.rollup("bob", at(-60) - DAY, at(-50) - DAY)
    released.change(at(-40), "bob-narrowed", "update", "rolebinding shop/bob", BINDING)
    released.request(at(-30), "bob", 403, METRICS)
    released.incident("bob", "binding-removed by bob-narrowed", at(-30), at(-30), METRICS)

    # The same, for the request that ended an incident.
    released.request(at(-30), "cat", 403)
    released.rollup("cat", at(-20), at(-10))
    released.incident("cat", "no-permission for cat", at(-30), at(-30))

    released.change(at(-9), "real", "create", "role shop/web", {"rules": []})
    released.change(at(-8), "of-iam", "delete", "role shop/web")
    of_iam = {"verb": "delete", "resource": "roles", "name": "web"}
    released.request(at(-8), "ack", 200, "iam.services.k8s.aws", **of_iam)
    released.change(at(-7), "no-namespace", "create", "role admin", {"rules": None})
    foreign = BINDING | {"roleRef": {"apiGroup": "iam.example.com", "kind": "Role", "name": "web"}}
    released.change(at(-7) + INSTANT, "foreign-role-ref", "create", "rolebinding shop/foreign", foreign)


@pytest.fixture(scope="module")
def migrated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("released")
    (folder / FILE_NAME).write_bytes(lzma.decompress(FIXTURE.read_bytes()))
    with duckdb.connect(folder / FILE_NAME) as connection:
        fill(ReleasedStore(connection))
    with Store(folder) as store:
        refresh(store, "shop")
        yield store


def rows(store, query):
    with store.read() as db:
        return db.cursor.execute(query).fetchall()


def incidents_of(store, who):
    return [incident for incident in report_of(store).incidents if who in [p.name for p in incident.principals]]


def test_successes_get_the_groups_that_stored_requests_show_and_no_other(migrated):
    query = "SELECT principal, api_group, minute(last) FROM successes WHERE principal IN ('ann', 'bob') ORDER BY ALL"
    assert rows(migrated, query) == [("ann", "", 10), ("ann", METRICS, 0), ("bob", None, 10)]
    assert rows(migrated, "SELECT DISTINCT api_group FROM successes WHERE verb = ''") == [("",)]


def test_an_episode_of_several_groups_is_split_and_the_id_stays_with_the_trigger(migrated):
    found = {i.cause: (i.id == "ann", i.trigger and i.trigger.id, i.denials) for i in incidents_of(migrated, "ann")}
    assert found == {"binding-removed": (True, "ann-unbound", 2), "no-permission": (False, None, 1)}


def test_a_success_of_unknown_group_supports_no_blame(migrated):
    (incident,) = incidents_of(migrated, "bob")
    assert (incident.id, incident.cause, incident.trigger) == ("bob", "no-permission", None)


def test_a_success_of_unknown_group_still_ends_an_incident_that_has_no_namesake(migrated):
    (incident,) = incidents_of(migrated, "cat")
    assert (incident.id, incident.resolved_at) == ("cat", at(-20))


def test_writes_of_lookalikes_are_kept_but_are_not_rbac(migrated):
    marked = rows(migrated, "SELECT id FROM changes WHERE is_lookalike ORDER BY ts")
    assert marked == [("of-iam",), ("no-namespace",), ("foreign-role-ref",)]
    with migrated.read() as db:
        objects = rbac.load(db, clusters.only(db, "shop")).objects
    assert "role shop/web" in objects
    assert objects.keys().isdisjoint(["role admin", "rolebinding shop/foreign"])
