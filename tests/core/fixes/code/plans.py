"""A plan of each kind, on the shop's cluster. The real tools read the same ones in tests/cluster."""

from dataclasses import replace

from denyline_core.access.applying import apply
from denyline_core.access.edits import (
    Associate,
    CreateEntry,
    Dissociate,
    DropEntry,
    DropRows,
    PutRbac,
    PutRow,
    PutSections,
    SwitchMode,
    UpdateEntry,
)
from denyline_core.cluster import aws_auth
from denyline_core.cluster.aws_auth import AwsAuth
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry, AccessPolicy
from denyline_core.cluster.rbac import PolicyRule, RbacBinding, RbacRole, Subject
from denyline_core.cluster.site import Site
from denyline_core.common import arn
from denyline_core.fixes.plan import FixPlan
from tests.core.preflight.shop import ADMIN, AS_NODES, DEV, IAM, KARPENTER, MANAGED, ROBOT, SRE, rows, view

SHOP = view()
POLICY = "arn:aws:eks::aws:cluster-access-policy/AmazonEKS"
CLUSTER_ADMIN = AccessPolicy(f"{POLICY}ClusterAdminPolicy")
VIEW_SHOP = AccessPolicy(f"{POLICY}ViewPolicy", ("shop", "no"))
CI = f"{IAM}team/ci"
PATHLESS = f"{IAM}9-builds"
FOREIGN = "arn:aws:iam::444455556666:role/admin"
HOSTILE = (
    '${file("x")}',
    "%{ if true }",
    "$${a} $$${b} %%{c}",
    "a\"b'c\\",
    "a\nresource b\r\x85c\u2028d\x1b",
    "x\nYAML\n",
    "#: - é😀",
    "y",
    "1e3",
)
SECRET = "{{resolve:secretsmanager:prod}}"
DEVS = SHOP.state.rbac.objects["rolebinding shop/devs"]
OPS = Subject("Group", "ops")


def plan_of(*edits, site=SHOP.site, **state):
    before = replace(SHOP.state, **state)
    after, refusals = apply(edits, before)
    assert not refusals
    return FixPlan(site, before, edits, after)


def create(principal, username="", groups=(), type="STANDARD"):
    return CreateEntry(AccessEntry(principal, type, username, groups))


def put_row(principal, username, groups):
    return PutRow(Row("mapRoles", "rolearn", principal, username, tuple(groups)))


def with_entry(entry):
    return {**SHOP.state.entries, arn.identity(entry.principal): entry}


def with_rbac(held):
    return replace(SHOP.state.rbac, objects={**SHOP.state.rbac.objects, held.target: held})


TO_ENTRIES = (
    create(ADMIN, "admin"),
    Associate(ADMIN, CLUSTER_ADMIN),
    create(DEV, "dev", ("devs", "auditors")),
    create(KARPENTER, type="EC2_LINUX"),
)
NEW_RBAC = (
    RbacRole("Role", "get-logs", "shop", (PolicyRule(("get",), ("",), ("pods/log",), ("web",)),)),
    RbacBinding("RoleBinding", "get-logs", "shop", "Role", "get-logs", (OPS, Subject("User", ROBOT))),
    RbacRole("ClusterRole", "a:metrics", "", (PolicyRule(("get",), urls=("/metrics",)),), ("example.com/to-ops=true",)),
    RbacBinding("ClusterRoleBinding", "a:metrics", "", "ClusterRole", "a:metrics", (Subject("User", "dev"),)),
)

PLANS = {
    "new_entry": plan_of(create(CI, "ci:{{SessionName}}", ("devs",)), Associate(CI, VIEW_SHOP)),
    "unknown_path": plan_of(create(PATHLESS), Associate(PATHLESS, VIEW_SHOP)),
    "other_account": plan_of(create(FOREIGN), create(ADMIN, "admin"), Associate(ADMIN, CLUSTER_ADMIN)),
    "unnamed_cluster": plan_of(UpdateEntry(SRE, "sre", ("devs",)), site=Site("default")),
    "updated_entry": plan_of(UpdateEntry(SRE, "", ("devs",))),
    "stale_entry": plan_of(
        DropEntry(SRE), create(SRE, "sre"), Associate(SRE, CLUSTER_ADMIN), stale=frozenset([arn.identity(SRE)])
    ),
    "other_type": plan_of(
        DropEntry(MANAGED),
        create(MANAGED, type="EC2_LINUX"),
        entries=with_entry(AccessEntry(MANAGED, "STANDARD", "nodes", (), ())),
    ),
    "wider_scope": plan_of(
        Associate(DEV, VIEW_SHOP),
        entries=with_entry(AccessEntry(DEV, "STANDARD", "dev", (), (replace(VIEW_SHOP, namespaces=("shop",)),))),
    ),
    "unseen_policies": plan_of(Associate(DEV, VIEW_SHOP), entries=with_entry(AccessEntry(DEV, "STANDARD"))),
    "deletions": plan_of(DropEntry(MANAGED), Dissociate(SRE, CLUSTER_ADMIN.arn)),
    "new_row": plan_of(put_row(f"{IAM}ci", "ci:{{SessionName}}", ["devs"])),
    "corrected_row": plan_of(DropRows(DEV), put_row(DEV, "dev", ["devs", "auditors", "ops"])),
    "broken_section": plan_of(
        PutSections({"mapRoles": rows()}), aws_auth=aws_auth.parse({"mapRoles": "- [", "mapAccounts": "- '012'\n"})
    ),
    "deleted_aws_auth": plan_of(PutSections({"mapRoles": rows()}), aws_auth=AwsAuth({})),
    "unseen_aws_auth": plan_of(put_row(KARPENTER, *AS_NODES), aws_auth=AwsAuth({}), aws_auth_is_partial=True),
    "new_rbac": plan_of(*map(PutRbac, NEW_RBAC)),
    "restored_subject": plan_of(PutRbac(replace(DEVS, subjects=(*DEVS.subjects, OPS)))),
    "unseen_subjects": plan_of(PutRbac(replace(DEVS, subjects=(OPS,))), rbac=with_rbac(replace(DEVS, subjects=None))),
    "migration": plan_of(*map(PutRbac, NEW_RBAC[:2]), *TO_ENTRIES, *map(DropRows, (ADMIN, DEV, KARPENTER))),
    "both_switches": plan_of(
        SwitchMode("API_AND_CONFIG_MAP"), *TO_ENTRIES, SwitchMode("API"), mode="CONFIG_MAP", entries={}
    ),
    "hostile": plan_of(
        create(CI, HOSTILE[0], HOSTILE),
        put_row(f"{IAM}ci", HOSTILE[4], HOSTILE),
        PutRbac(RbacBinding("RoleBinding", "b", "shop", "Role", "r", tuple(Subject("User", one) for one in HOSTILE))),
    ),
    "secret_reference": plan_of(create(CI, "ci", (SECRET,))),
}
