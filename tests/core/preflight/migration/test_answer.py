from dataclasses import replace

import pytest

from denyline_core.access.names import NODE_USERNAME, SESSION_NODE_USERNAME
from denyline_core.cluster import aws_auth
from denyline_core.cluster.facts import AccessEntry, Nodegroup
from denyline_core.common import arn
from denyline_core.common.times import DAY
from denyline_core.preflight.latent.finding import Use
from denyline_core.preflight.view import Part, Reading
from tests.core.access.clusters import DEV, READ_PODS, binding, cluster, entry, policy, rbac, role, row
from tests.core.preflight.migration.views import NOW, iam, migrate

READER = role("reader", READ_PODS)
NODES = ("system:bootstrappers", "system:nodes")
PARTNER = "444455556666"
STALE = frozenset({arn.identity(DEV)})
DATED = replace(entry(), created=NOW - 9 * DAY)


def names(remarks):
    return [remark.name for remark in remarks]


def commands(migration, *, needs_decision):
    return "\n".join(step.command for step in migration.steps if step.needs_decision is needs_decision)


def test_the_last_row_moves_under_the_arn_that_iam_has():
    migration = migrate(cluster(rows=row(groups=["old"]) + row(groups=["system:masters", "new"])), [iam("role/x/Dev")])
    (planned,) = migration.entries
    assert (planned.principal, planned.username, planned.groups) == (iam("role/x/Dev"), "dev", ("new",))
    assert [held.arn for held in planned.policies] == [policy("ClusterAdmin").arn]
    assert "another row" in migration.ignored[0].summary
    assert migration.steps[0].summary.startswith("Checked: ")


def test_a_row_that_is_written_twice_moves_once():
    migration = migrate(cluster(rows=row() + row()), [DEV])
    assert [planned.principal for planned in migration.entries] == [DEV]
    assert [remark.summary for remark in migration.ignored] == [
        "Its row at line 1 of mapRoles lets nobody in: another row for the same ARN wins."
    ]


def test_a_path_that_is_not_in_view_is_asked_for():
    migration = migrate(cluster(rows=row()))
    assert not migration.entries[0].arn_is_known
    assert "aws iam get-role --role-name dev" in commands(migration, needs_decision=False)
    assert migration.steps[0].summary.startswith("Checked against what is in view")


@pytest.mark.parametrize(
    ("username", "groups", "sessions", "type"),
    [
        (NODE_USERNAME, NODES, [], "EC2_LINUX"),
        (NODE_USERNAME, (*NODES, "unbound"), [], "EC2_LINUX"),
        (NODE_USERNAME, (*NODES, "eks:kube-proxy-windows"), [], "EC2_WINDOWS"),
        (SESSION_NODE_USERNAME, (*NODES, "system:node-proxier"), [], "FARGATE_LINUX"),
        (SESSION_NODE_USERNAME, NODES, ["mi-0123456789abcdef0"], "HYBRID_LINUX"),
    ],
)
def test_a_node_role_gets_its_type(username, groups, sessions, type):
    migration = migrate(cluster(rows=row(DEV, username, groups)), [DEV], instances={arn.identity(DEV): sessions})
    assert [(planned.type, planned.groups) for planned in migration.entries] == [(type, ())]


@pytest.mark.parametrize(
    ("rows", "why"),
    [
        (row(groups=["system:monitoring"]), "cannot have the group system:monitoring, so it would lose"),
        (row(username="eks:dev"), "cannot have the user name eks:dev, so it would lose"),
        (row(username="{{SessionName}}"), "cannot have the user name {{SessionName}}, so it would lose"),
        (row(DEV, NODE_USERNAME, (*NODES, "system:monitoring")), "would lose ClusterRole reader"),
        (row(DEV, NODE_USERNAME, (*NODES, "system:masters")), "would lose everything"),
        (row(DEV, "not-a-node", NODES), "Its row has one"),
        (row(DEV, NODE_USERNAME, ["system:bootstrappers - system:nodes"]), "Its row has one"),
        (row(DEV, "system:node:one", NODES), "would not keep their identity"),
        (row(iam("role/nodes", PARTNER), NODE_USERNAME, NODES), "only for roles of the cluster's own account"),
        (row(iam("role/AWSServiceRoleForBatch")), "service-linked"),
        (row(iam("role/AWSReservedSSO_Dev_0a1b", PARTNER)), "needs its path"),
        (row() + "\t: [", "does not parse"),
    ],
)
def test_what_cannot_keep_its_permissions_gets_no_entry(rows, why):
    subjects = [("system:monitoring", "Group"), ("eks:dev", "User"), ("ann", "User")]
    bindings = [binding(READER, name, kind, name=name) for name, kind in subjects]
    migration = migrate(cluster(READER, *bindings, rows=rows), [DEV])
    assert why in migration.cannot[0].summary
    assert (migration.entries, migration.switch_to_api.safe) == ([], False)


def test_instances_with_the_wrong_user_name_do_not_become_auto_mode_nodes():
    state = cluster(rows=row(DEV, SESSION_NODE_USERNAME, NODES))
    assert names(migrate(state, [DEV], instances={arn.identity(DEV): ["i-0123456789abcdef0"]}).cannot) == [DEV]


def test_the_mode_is_checked_before_any_entry_is_made():
    first = next(step for step in migrate(cluster(rows=row(), mode=None)).steps if "authenticationMode" in step.command)
    assert (first.phase, first.command.rpartition(" = ")[2]) == ("prepare", "API_AND_CONFIG_MAP")


def test_a_name_is_dropped_only_where_rbac_shows_that_nothing_is_lost():
    state = cluster(rows=row(username="{{SessionName}}"))
    assert "cannot have the user name" in migrate(state, [DEV]).entries[0].notes[0]
    assert "cannot be told" in migrate(replace(state, rbac=rbac(whole=())), [DEV]).cannot[0].summary


def test_a_stale_entry_is_made_again_only_for_its_row():
    state = cluster(entries=[entry(policy("ClusterAdmin"))], stale=STALE)
    without_row = migrate(state, [DEV])
    assert (without_row.entries, names(without_row.delete)) == ([], [DEV])
    assert "delete-access-entry" not in commands(without_row, needs_decision=False)

    state = replace(state, aws_auth=aws_auth.parse({"mapRoles": row()}))
    with_row = migrate(state, [DEV])
    assert [(planned.replaces_stale_entry, planned.policies) for planned in with_row.entries] == [(True, [])]
    assert with_row.delete == []
    assert migrate(replace(state, mode="API"), [DEV]).entries == []


def test_admins_move_last_and_the_one_at_work_last_of_all():
    busy, idle = iam("role/busy"), iam("role/idle")
    rows = row(busy, groups=["system:masters"]) + row(idle, groups=["system:masters"]) + row()
    migration = migrate(cluster(rows=rows), uses=[Use(busy, NOW), Use(DEV, NOW)])
    assert [planned.principal for planned in migration.entries] == [DEV, idle, busy]


@pytest.mark.parametrize(("extra", "waits"), [("unbound", False), ("bound", True)])
def test_entries_are_not_turned_on_while_eks_would_take_from_a_node_role(extra, waits):
    state = cluster(READER, binding(READER, "bound"), rows=row(DEV, NODE_USERNAME, (*NODES, extra)), mode="CONFIG_MAP")
    for nodegroups in ([], [Nodegroup("main", DEV)]):
        migration = migrate(state, [DEV], nodegroups=nodegroups)
        assert "authenticationMode=API_AND_CONFIG_MAP" in commands(migration, needs_decision=waits)
        assert (migration.stage, names(migration.cannot)) == ("not-started", [DEV] * waits)


def test_the_switch_to_api_is_offered_once_nobody_needs_aws_auth_and_is_left_to_a_person():
    migration = migrate(cluster(rows=row(), entries=[DATED]), [DEV])
    assert (migration.stage, migration.switch_to_api.safe, migration.on_entries) == ("ready", True, 1)
    assert "authenticationMode=API " in commands(migration, needs_decision=True)


@pytest.mark.parametrize(
    ("of_state", "of_view"),
    [
        ({"aws_auth": None}, {}),
        ({"aws_auth_is_partial": True}, {}),
        ({"entries_are_whole": False}, {}),
        ({"mode": None}, {}),
        ({"rbac": rbac(whole=())}, {}),
        ({"contradicted": STALE}, {}),
        ({}, {"iam_read_at": {}}),
        ({}, {"readings": {Part.AWS_AUTH: Reading(NOW - DAY)}}),
        ({}, {"readings": {Part.ENTRIES: Reading(NOW, error="denied")}}),
    ],
)
def test_the_switch_is_never_safe_while_something_is_out_of_view(of_state, of_view):
    migration = migrate(cluster(rows=row(), entries=[DATED], **of_state), [DEV], **of_view)
    assert (migration.stage, migration.switch_to_api.safe) == ("unknown", None)
    assert migration.unchecked
    assert not any("update-cluster-config" in step.command for step in migration.steps)


def test_an_entry_that_is_only_listed_may_be_stale():
    migration = migrate(cluster(rows=row(), entries=[AccessEntry(DEV)]), [DEV])
    assert migration.switch_to_api.safe is None
    assert "describe-access-entry" in migration.switch_to_api.summary


@pytest.mark.parametrize(("days_ago", "groups", "safe"), [(1, ("old",), None), (10, ("old",), True), (1, (), True)])
def test_the_switch_is_not_safe_while_the_log_shows_the_row_at_work(days_ago, groups, safe):
    use = Use(DEV, NOW - days_ago * DAY, "dev", groups)
    migration = migrate(cluster(rows=row(groups=["old"]), entries=[DATED]), [DEV], uses=[use])
    assert migration.switch_to_api.safe is safe


def test_the_root_user_needs_no_record_from_iam():
    root = iam("root")
    assert not migrate(cluster(rows=row(root))).unchecked
    assert migrate(cluster(rows=row(root), entries=[entry(principal=root)])).stage == "ready"


def test_use_is_unknown_without_a_log():
    state = cluster(rows=row())
    assert migrate(state).unused is None
    for uses, unused in [([], [DEV]), ([Use(DEV, NOW - 91 * DAY)], [DEV]), ([Use(DEV, NOW)], [])]:
        assert names(migrate(state, uses=uses, use_known_since=NOW - 99 * DAY).unused) == unused
