"""The index of whom a change concerns, and the steps taken over from an earlier history, alter no answer."""

from itertools import pairwise
from random import Random

import pytest

from denyline_core.access.resolve import resolve
from denyline_core.cluster.changes import Change
from denyline_core.cluster.facts import AccessEntry
from denyline_core.cluster.site import Site
from denyline_core.history.history import History
from tests.cast import at

IAM = "arn:aws:iam::111122223333"
PRINCIPALS = [f"{IAM}:role/ci", f"{IAM}:role/nodes", f"{IAM}:user/ann", f"{IAM}:role/AWSReservedSSO_Admin_aa11"]
WRITTEN = [
    *PRINCIPALS,
    f"{IAM}:role/path/ci",
    f"{IAM}:role/CI",
    f"{IAM}:instance-profile/nodes",
    f"{IAM}:instance-profile/other",
    f"{IAM}:role/AWSReservedSSO_Admin_bb22",
    "arn:aws:sts::111122223333:assumed-role/nodes/i-1",
]


def edited(rows, random):
    rows = [row for row in rows if random.random() > 0.15]
    for _ in range(random.choice([0, 1, 1, 2, 20])):
        key = random.choice(["rolearn", "rolearn", "userarn"])
        row = f"- {key}: {random.choice(WRITTEN)}\n  username: user-{random.randint(1, 2)}\n"
        rows.insert(random.randint(0, len(rows)), row)
    if random.random() < 0.3:
        random.shuffle(rows)
    return rows


def some_changes(random):
    rows = []
    for minute in range(30):
        principal = random.choice(WRITTEN)
        rows = edited(rows, random)
        rare = random.choice([{"mapAccounts": "- 111122223333"}, {"mapUsers": f"[{principal}"}, *[{}] * 8])
        write = {"kind": "aws-auth", "action": "update", "data": {"mapRoles": "".join(rows), **rare}}
        others = [
            {"kind": "aws-auth", "action": random.choice(["update", "delete"])},
            {"kind": "access-entry", "action": "create", "target": principal, "entry": AccessEntry(principal)},
            {"kind": random.choice(["access-entry", "iam-role"]), "action": "delete", "target": principal},
            {"kind": "auth-mode", "action": "update", "mode": random.choice(["CONFIG_MAP", "API_AND_CONFIG_MAP"])},
        ]
        yield Change(at(minute), id=str(minute), **random.choice([*others, *[write] * 10]))


@pytest.mark.parametrize("seed", range(12))
def test_a_trail_has_every_change_after_which_the_principal_resolves_otherwise(seed):
    history = History(Site("shop"), some_changes(Random(seed)))
    for principal in PRINCIPALS:
        resolutions = [resolve(principal, history.state_at(at(minute)), is_node=True) for minute in range(-1, 30)]
        expected = [(at(minute), *pair) for minute, pair in enumerate(pairwise(resolutions)) if pair[0] != pair[1]]
        transitions = history.trail(principal, is_node=True).transitions
        assert [(found.change.at, found.before, found.after) for found in transitions] == expected


@pytest.mark.parametrize("seed", range(4))
def test_an_earlier_history_makes_no_difference(seed):
    random = Random(seed)
    changes = list(some_changes(random))
    whole = History(Site("shop"), changes)
    for missing in random.sample(changes, 5):
        earlier = History(Site("shop"), [change for change in changes if change is not missing])
        continued = History(Site("shop"), changes, earlier=earlier)
        assert (continued.versions(), continued.fingerprint) == (whole.versions(), whole.fingerprint)
        assert continued.trail(PRINCIPALS[0]) == whole.trail(PRINCIPALS[0])
