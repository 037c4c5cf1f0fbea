from tests.cast import ADMIN, CI, NODE, STRANGER, TERRAFORM, at, denied, outage, working
from tests.core.diagnosis.blame.verdicts import blames
from tests.core.diagnosis.causes.stories import LONG_AGO
from tests.harness import only_incident


def test_a_first_write_in_view_that_follows_the_first_denial_is_innocent(log):
    log.grant(at(1), CI)
    denied(log, CI, 5)
    log.aws_auth(at(10), ADMIN, [ADMIN])
    denied(log, CI)
    assert blames(log) == [("access-lost", None, [CI.arn])]


def test_deleting_aws_auth_is_not_blamed_for_those_it_did_not_hold(log):
    removal = outage(log)
    deletion = log.request(at(30), ADMIN, "delete", "configmaps/kube-system/aws-auth")
    for caller in (NODE, CI, STRANGER):
        denied(log, caller, 31)
    assert blames(log) == [
        ("aws-auth-deleted", deletion, [CI.arn]),
        ("mapping-removed", removal, [NODE.arn]),
        ("not-mapped", None, [STRANGER.arn]),
    ]


def test_with_a_row_and_an_entry_the_second_loss_is_the_trigger(log):
    working(log, CI)
    log.call(at(5), ADMIN, "DeleteAccessEntry", {"principalArn": CI.arn})
    removal = log.aws_auth(at(10), TERRAFORM, [ADMIN])
    denied(log, CI)
    assert blames(log) == [("mapping-removed", removal, [CI.arn])]


def test_deleting_a_stale_entry_in_a_failed_repair_is_not_the_trigger(log):
    log.describe_entry("nodes", LONG_AGO)
    log.grant(at(1), NODE)
    denied(log, NODE, 5)
    log.call(at(10), ADMIN, "DeleteAccessEntry", {"principalArn": NODE.arn})
    denied(log, NODE)
    assert blames(log) == [("stale-access-entry", None, [NODE.arn])]


def test_without_iam_an_entry_that_did_not_take_over_is_still_latent(log):
    log.describe_entry("nodes", LONG_AGO)
    removal = outage(log)
    incident = only_incident(log)
    assert (incident.trigger.id, [fault.cause for fault in incident.latent]) == (removal, ["stale-access-entry"])


def test_denials_in_the_seconds_of_the_break_and_the_repair_stay_with_the_outage(log):
    working(log, CI)
    removal = log.aws_auth(at(10.01), TERRAFORM, [ADMIN])
    repair = log.aws_auth(at(11.01), ADMIN, [ADMIN, CI])
    for minute in (10, 10.5, 11, 11.04):
        log.deny(at(minute), CI)
    log.grant(at(12), CI)
    incident = only_incident(log)
    assert (incident.trigger.id, incident.resolved_by.id, incident.denials, incident.resolved_at) == (
        removal,
        repair,
        4,
        at(12),
    )


def test_with_no_audit_log_the_authenticator_still_shows_that_aws_auth_broke(log):
    for caller in (CI, NODE):
        log.grant(at(1), caller)
        denied(log, caller)
    log.line(at(10), "warning", "Errors parsing configmap: [yaml: line 7: did not find expected key]")
    assert blames(log) == [("aws-auth-invalid", None, [CI.arn, NODE.arn])]


def test_a_stranger_is_not_blamed_on_aws_auth_having_been_replaced_days_before(log):
    log.request(at(0), ADMIN, "delete", "configmaps/kube-system/aws-auth")
    log.request(at(0.1), ADMIN, "create", "configmaps/kube-system/aws-auth", 201)
    denied(log, STRANGER, 5000)
    assert blames(log) == [("not-mapped", None, [STRANGER.arn])]


def test_a_stranger_who_was_let_in_later_is_not_said_to_be_still_out(log):
    denied(log, STRANGER)
    log.grant(at(50), STRANGER)
    incident = only_incident(log)
    assert (incident.cause, incident.status) == ("not-mapped", "resolved")
    assert incident.summary.endswith("the logs show no earlier sign-in.")


def test_a_switch_of_mode_that_failed_is_innocent(log):
    to_api = {"accessConfig": {"authenticationMode": "API"}}
    log.call(at(5), ADMIN, "UpdateClusterConfig", to_api, {"update": {"id": "u"}})
    log.state.append({"update": {"id": "u", "type": "AccessConfigUpdate", "status": "Failed", "createdAt": str(at(5))}})
    removal = outage(log)
    assert blames(log) == [("mapping-removed", removal, [NODE.arn])]


def write_without_its_body(log, minute):
    """As the audit log shows a write that was too large for it."""
    return log.request(at(minute), TERRAFORM, "update", "configmaps/kube-system/aws-auth")


def test_a_lone_write_without_its_body_is_the_likely_trigger(log):
    working(log, CI)
    write = write_without_its_body(log, 10)
    denied(log, CI)
    incident = only_incident(log)
    assert (incident.trigger.id, incident.confidence) == (write, "likely")


def test_neither_is_blamed_when_either_write_could_be_it(log):
    working(log, CI)
    write_without_its_body(log, 10)
    log.aws_auth(at(12), ADMIN, [ADMIN])
    denied(log, CI)
    assert blames(log) == [("access-lost", None, [CI.arn])]


def test_a_write_that_follows_the_first_denial_casts_no_doubt_on_the_one_before(log):
    working(log, CI)
    write = write_without_its_body(log, 10)
    denied(log, CI, 11)
    log.aws_auth(at(15), ADMIN, [ADMIN])
    denied(log, CI, 20)
    assert only_incident(log).trigger.id == write
