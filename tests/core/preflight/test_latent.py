import pytest

from denyline.demo.scribe import Caller, role
from denyline_core.cluster.aws_auth_rows import Row
from denyline_core.diagnosis.causes import CAUSES
from denyline_core.preflight.latent.finding import LatentCause
from denyline_core.preflight.latent.rows import why_dead
from tests.cast import ADMIN, CI, NODE, at
from tests.core.diagnosis.causes.stories import LONG_AGO
from tests.core.preflight.two_nodegroups import EVERYONE, SYSTEM, tell
from tests.harness import report_of, store_story


def test_latent_faults_show_before_any_denial(store, log):
    tell(log)
    log.aws_auth(at(5), ADMIN, [*EVERYONE, CI, Caller("team/tool")])
    log.describe_nodegroup("batch", "unmapped", LONG_AGO)
    log.describe_nodegroup("gpu", "standard", LONG_AGO)
    log.describe_entry("standard", LONG_AGO, "STANDARD", [])
    log.state[0]["cluster"]["logging"]["clusterLogging"][0]["types"] = ["authenticator"]
    tagged = {
        "InstanceId": NODE.session,
        "LaunchTime": "2026-03-01T00:00:00Z",
        "Tags": [{"Key": "kubernetes.io/cluster/shop", "Value": "owned"}],
    }
    log.state.append({"Reservations": [{"Instances": [tagged]}]})
    log.state.append({"accessEntries": [NODE.arn, SYSTEM.arn, role("standard")]})
    store_story(store, log)
    report = report_of(store)
    assert report.incidents == []
    assert {fault.cause: fault.principal for fault in report.latent} == {
        "stale-access-entry": NODE.arn,
        "mapping-has-path": role("tool"),
        "duplicate-rows": CI.arn,
        "entry-wrong-type": role("standard"),
        "node-role-not-mapped": role("unmapped"),
        "shared-node-role": NODE.arn,
        "logging-off": None,
    }
    blocking = {fault.cause for fault in report.latent if fault.blocking}
    assert blocking == {"mapping-has-path", "entry-wrong-type", "node-role-not-mapped"}


@pytest.mark.parametrize(("mode", "is_claimed"), [("CONFIG_MAP", True), ("API_AND_CONFIG_MAP", False), ("API", False)])
def test_a_node_role_is_not_called_unmapped_while_an_unseen_entry_may_map_it(store, log, mode, is_claimed):
    log.describe_cluster(mode)
    log.aws_auth(at(5), ADMIN, [ADMIN])
    log.describe_nodegroup("apps", NODE.role, LONG_AGO)
    store_story(store, log)
    assert [fault.cause for fault in report_of(store).latent] == ["node-role-not-mapped"] * is_claimed


def test_a_section_that_does_not_parse_blocks(store, log):
    log.aws_auth(at(5), ADMIN, [ADMIN], mapUsers="- userarn: a\n username: b\n")
    store_story(store, log)
    assert [(fault.cause, fault.blocking) for fault in report_of(store).latent] == [("aws-auth-invalid", True)]


def test_the_row_of_a_user_needs_the_path_that_iam_has(store, log):
    ana = role("ana").replace("role/", "user/")
    log.aws_auth(at(5), ADMIN, [ADMIN], mapUsers=f"- userarn: {ana}\n  username: ana\n")
    log.state.append({"User": {"Arn": ana.replace("user/", "user/ops/"), "CreateDate": LONG_AGO.isoformat()}})
    store_story(store, log)
    (fault,) = report_of(store).latent
    assert (fault.cause, fault.blocking) == ("mapping-wrong-arn", True)
    assert "user/ops/ana" in fault.summary


@pytest.mark.parametrize(
    ("key", "written", "cause"),
    [
        ("rolearn", CI.arn, None),
        ("rolearn", CI.arn.replace("role/", "user/team/"), None),
        ("userarn", CI.arn, "mapping-wrong-section"),
        ("rolearn", role("team/ci"), "mapping-has-path"),
        ("rolearn", CI.session_arn, "mapping-wrong-arn"),
        ("rolearn", role("ci-*"), "mapping-wrong-arn"),
        ("rolearn", f"{CI.arn} ", "mapping-wrong-arn"),
    ],
)
def test_a_row_is_dead_unless_it_is_exactly_a_callers_arn(key, written, cause):
    dead = why_dead(Row("mapRoles", key, written, "ci", ()))
    assert (dead and dead.cause) == cause


def test_a_latent_fault_keeps_its_id_when_it_becomes_an_incident():
    only_latent = {"duplicate-rows", "node-role-not-mapped", "shared-node-role", "logging-off", "principal-deleted"}
    only_latent |= {"nodegroup-unhealthy", "budget-allows-no-disruption"}
    assert set(LatentCause) - set(CAUSES) == only_latent
