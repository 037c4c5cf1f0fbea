"""The check can fail: each of these remedies is wrong in one way, and must not be shown."""

import json
import shlex
import subprocess

import pytest

from denyline_core.access.edits import Associate, CreateEntry, DropRows, PutRbac, PutRow, UpdateEntry
from denyline_core.access.requests import Request
from denyline_core.access.users import KubernetesUser
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.cluster.facts import AccessEntry
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.remedy import Refused, Remedy
from denyline_core.fixes.settling import settle
from tests.core.access.clusters import binding, policy, rbac
from tests.core.preflight.shop import DEV, IAM, READER, SRE, view

CI = IAM + "ci"
HAD = KubernetesUser("ci", ("devs",))
REFUSED = Refused(Request("list", "pods", "", "qa"), KubernetesUser("dev", ("devs",)))


def put(username="ci", groups=("devs",), principal=CI):
    return PutRow(Row("mapRoles", "rolearn", principal, username, groups))


def settled(*edits, state=None, **fields):
    shop = view(state=state)
    remedy = Remedy(draft=lambda _: edits, **{"principal": CI, "entitled_to": HAD} | fields)
    return settle([remedy], shop.state, ClusterCommands(shop.site))


def test_a_right_remedy_is_shown_with_what_was_checked():
    steps, plan = settled(put())
    assert steps[0].summary.startswith("Checked: EKS accepts this, it lets role/ci in, and nobody gets more")
    assert plan.edits == [put()]


@pytest.mark.parametrize(
    ("edits", "fields", "why"),
    [
        ([put(principal=IAM + "team/ci")], {}, "would not let role/ci in"),
        ([put()], {"is_node": True}, "would not make role/ci a node"),
        ([put(groups=("devs", "auditors"))], {}, "more than it had: ClusterRole auditor"),
        ([put(groups=("system:masters",))], {}, "more than it had: everything"),
        ([put("system:node:{{SessionName}}", ("system:nodes",))], {}, "the rights of a node"),
        ([put(), put(principal=IAM + "other")], {}, "role/other more than it had: a way in"),
        ([put(), DropRows(DEV)], {}, "would take access from role/dev"),
        ([CreateEntry(AccessEntry(CI, "STANDARD", "{{SessionName}}"))], {}, "EKS would refuse"),
        ([CreateEntry(AccessEntry(CI, "STANDARD", groups=())), Associate(CI, policy("Unheard"))], {}, "Unheard"),
    ],
)
def test_a_wrong_remedy_is_withheld(edits, fields, why):
    (step,), plan = settled(*edits, **fields)
    assert why in step.summary
    assert (step.command, plan) == ("", None)


@pytest.mark.parametrize(
    ("namespace", "why"),
    [("qa", "more than it had: ClusterRole reader"), ("other", "would not let role/dev list pods")],
)
def test_a_new_grant_is_the_refused_request_and_no_more(namespace, why):
    wide = PutRbac(binding(READER, "dev", "User", namespace=namespace, name="new"))
    (step,), _ = settled(wide, principal=DEV, entitled_to=None, refused=REFUSED, is_new_grant=True)
    assert why in step.summary


def test_a_group_that_unseen_bindings_could_name_is_not_called_checked():
    steps, _ = settled(put(groups=("devs", "ops")), state={"rbac": rbac(whole=())})
    assert "Not checked: what else is bound to the group ops" in steps[0].summary


@pytest.mark.parametrize(("groups", "status"), [(["devs"], 0), (["devs-2"], 1)])
def test_the_check_of_an_updated_entry_fails_if_a_group_is_missing(groups, status):
    steps, _ = settled(UpdateEntry(SRE, "sre", ("devs",)), principal=SRE)
    (command,) = [step.command for step in steps if step.phase == "verify"]
    answer = shlex.quote(json.dumps({"accessEntry": {"username": "sre", "kubernetesGroups": groups}}))
    result = subprocess.run(["bash", "-c", f"aws() {{ echo {answer}; }}; {command}"], capture_output=True, check=False)
    assert result.returncode == status
