from dataclasses import replace

import pytest

from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import Observation
from denyline_core.cluster.rbac import rbac_object
from denyline_core.cluster.site import Site
from denyline_core.diagnosis.blame.rbac import writes_bearing_on
from denyline_core.history.history import History
from tests.cast import at

BODY = {"subjects": [{"kind": "Group", "name": "deployers"}], "roleRef": {"kind": "Role", "name": "deployer"}}
OTHER_BODY = {**BODY, "subjects": [{"kind": "User", "name": "ann"}]}


def write(minute, action="update", document=BODY, target="rolebinding shop/deploy"):
    return Change(at(minute), "rbac", action, target, id=str(minute), document=document)


def minutes_that_count(writes, reads=()):
    history = History(Site("shop"), writes, reads)
    return [int(found.id) for found in writes_bearing_on("ci", ["deployers"], [], history)]


@pytest.mark.parametrize(
    ("between", "expected"),
    [
        (write(2), [1]),
        (write(2, "create"), [1, 2]),
        (write(2, document=OTHER_BODY), [1, 2, 3]),
        (write(2, document=None), [1, 2, 3]),
        (write(2, "delete", None), [1, 2, 3]),
        # A finalizer holds it.
        (write(2, "delete"), [1, 2]),
        (write(2, "delete", None, "rolebinding shop/*"), [1, 2, 3]),
        (replace(write(2, "update", None, "rolebinding shop/*"), call="deletecollection"), [1, 2, 3]),
        (write(2, "delete", None, "rolebinding other/*"), [1]),
        (write(2, target="role shop/deployer", document={"rules": []}), [1, 2]),
        (write(2, target="rolebinding shop/ann", document=OTHER_BODY), [1]),
        (replace(write(2, document=OTHER_BODY), refused="409"), [1]),
    ],
)
def test_a_repeated_write_counts_only_if_the_object_may_have_differed_before_it(between, expected):
    assert minutes_that_count([write(3), between, write(1)]) == expected


@pytest.mark.parametrize(("read", "expected"), [(BODY, [1]), (OTHER_BODY, [1, 3])])
def test_a_read_of_the_cluster_can_show_that_a_repeated_write_changed_something(read, expected):
    seen = Observation(rbac_object("RoleBinding", "shop", "deploy", read), at(2), at(2))
    assert minutes_that_count([write(1), write(3), write(4)], [seen]) == expected


def test_the_fingerprint_passes_over_rbac_and_over_a_write_that_changes_nothing():
    def fingerprint(*changes):
        return History(Site("shop"), changes).fingerprint

    first = Change(at(0), "aws-auth", "update", id="first", data={"mapRoles": "[]"})
    again = replace(first, at=at(5), id="again")
    assert fingerprint(first) == fingerprint(first, again, write(1))
    assert fingerprint(first) != fingerprint(first, replace(again, data={}))
    assert fingerprint(first) != fingerprint(first, replace(again, refused="409"))
