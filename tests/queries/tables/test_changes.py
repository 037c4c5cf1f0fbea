from dataclasses import replace
from random import Random

from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import AwsAuthCopy
from denyline_core.cluster.rbac import rbac_object
from denyline_core.common.times import DAY, SECOND
from denyline_core.history.history import History
from denyline_queries.tables import changes, clusters, facts
from denyline_queries.upkeep import retention
from tests.cast import NOON, at


def add(store, *written):
    with store.write() as db:
        return changes.add(db, clusters.ensure(db, "shop"), written, [], None)


def test_a_later_stage_of_a_write_is_stored_only_if_it_brings_the_content_of_aws_auth(store):
    aws_auth = Change(NOON, "aws-auth", "update", id="1")
    binding = Change(NOON, "rbac", "update", id="2", document={"subjects": [{"namespace": "data"}]})
    assert add(store, aws_auth, binding) == 2
    assert add(store, replace(aws_auth, at=NOON + SECOND), replace(binding, at=NOON + SECOND)) == 0
    assert add(store, replace(aws_auth, at=NOON + SECOND, data={"mapRoles": "[]"})) == 1


def test_retention_keeps_the_newest_aws_auth_that_was_not_refused(store):
    oldest = Change(NOON, "aws-auth", "update", id="oldest", data={"mapRoles": "[]"})
    newest = replace(oldest, at=NOON + DAY, id="newest", session="refused")
    add(store, oldest, newest, replace(oldest, at=NOON + 2 * DAY, id="failed", refused="409"))
    retention.apply(store, NOON + 500 * DAY, 14 * DAY, 400 * DAY)
    with store.read() as db:
        assert changes.for_history(db, clusters.only(db, "shop").site, set()) == [newest]


def loaded(store, *rbac_targets):
    with store.read() as db:
        db.cache.clear()
        return changes.for_history(db, clusters.only(db, "shop").site, set(rbac_targets))


def version(number):
    rows = "".join(f"- rolearn: role-{row}\n  username: é\n" for row in range(number, number + 4))
    data = {"mapRoles": rows} if number % 7 else {"mapUsers": rows, "mapRoles": ""}
    return Change(at(number), "aws-auth", "update", id=str(number), data=data)


def test_the_stored_digest_is_that_of_the_stored_json(store):
    add(store, replace(version(1), actor="half a pair \ud83d"))
    with store.read() as db:
        assert db.cursor.execute("SELECT digest = md5(doc)::UUID FROM changes").fetchall() == [(True,)]


def test_every_version_of_aws_auth_comes_back_as_it_was_written(store):
    versions = [version(number) for number in range(250)]
    for part in (versions[100:], versions[:1], versions[:120]):
        add(store, *part)
    assert loaded(store) == versions


def test_retention_drops_the_bodies_that_no_change_needs(store):
    versions = [version(number) for number in range(203)]
    add(store, *versions)
    retention.apply(store, NOON + 500 * DAY, 14 * DAY, 400 * DAY)
    assert loaded(store) == versions[-1:]
    with store.read() as db:
        assert db.cursor.execute("SELECT count(*) FROM bodies").fetchone() == (3,)


def test_of_a_run_of_equal_writes_the_first_and_each_writers_last_are_loaded(store):
    writes = [replace(version(1), at=at(minute), id=str(minute), actor="ab"[minute % 2]) for minute in range(9)]
    applies = [Change(at(minute), "rbac", "update", "role a/b", id=f"r{minute}", document={}) for minute in range(9)]
    add(store, *writes, *applies)
    assert [change.id for change in loaded(store, "role a/b")] == ["0", "r0", "7", "8"]


def some_write(random, number):
    body = random.choice([None, 1, *[0] * 6])
    action = random.choice(["create", "delete", *["update"] * 10])
    common = Change(at(number // 2), "aws-auth", action, id=str(number), refused=random.choice(["409", *[""] * 12]))
    if random.random() < 0.4:
        return replace(common, data=None if body is None else version(body).data)
    if random.random() < 0.05:
        return replace(common, kind="rbac", action="delete", target="role shop/*")
    document = None if body is None else {"rules": [{"verbs": [str(body)]}]}
    return replace(common, kind="rbac", target=random.choice(["role shop/a", "role shop/b"]), document=document)


def test_the_writes_that_are_not_loaded_make_no_difference_to_a_history(store):
    random = Random(3)
    writes = [some_write(random, number) for number in range(1200)]
    cut_short = [replace(write, data=None, document=None) for write in random.sample(writes, 40)]
    everything = [*writes, *cut_short]
    add(store, *random.sample(everything, len(everything)))
    targets = {"role shop/a", "role shop/b"}
    with store.write() as db:
        for minute in range(0, 600, 40):
            body = minute // 40 % 2
            role = rbac_object("Role", "shop", "a", {"rules": [{"verbs": [str(body)]}]})
            facts.add(db, "shop", [AwsAuthCopy(version(body).data), role], at(minute))
        site = clusters.only(db, "shop").site
        seen = [*facts.observations(db, site), *facts.versions_of_rbac_objects(db, "shop", targets)]
    fewer = loaded(store, *targets)
    whole, from_store = History(site, everything, seen), History(site, fewer, seen)
    assert len(fewer) < len(writes)
    assert from_store.versions() == whole.versions()
    assert from_store.rbac.all() == whole.rbac.all()
