"""Blame by mechanism, never by nearness in time."""

from dataclasses import replace

from denyline.demo.scribe import Caller, node, service_account
from denyline.demo.story import Story
from tests.cast import ADMIN, CI, NODE, NOON, OTHER_NODE, STRANGER, TERRAFORM, at, denied, outage, working
from tests.core.stories import ALLOWED, LONG_AGO
from tests.harness import commands_of, explain, only_incident


def blames(log):
    return sorted(
        (i.cause, i.trigger and i.trigger.id, sorted(p.name for p in i.principals)) for i in explain(log).incidents
    )


def test_the_demo_keeps_trigger_latent_fault_and_upgrade_apart():
    (incident,) = [found for found in explain(Story(NOON).tell()).incidents if found.severity == "critical"]
    assert (incident.cause, incident.confidence, incident.status) == ("mapping-removed", "confirmed", "resolved")
    assert incident.trigger.actor.endswith(":aws-auth-merger")
    assert incident.trigger.diff.startswith("- mapRoles: rolearn arn:aws:iam::111122223333:role/apps-nodes")
    assert [change.actor.split("/")[1] for change in (*incident.related_changes, incident.resolved_by)] == [
        "terraform-apply",
        "platform-admin",
    ]
    assert [fault.cause for fault in incident.latent] == ["stale-access-entry"]
    assert [(rollout.nodegroup, rollout.status) for rollout in incident.rollouts] == [("apps", "Failed")]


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


def test_only_the_edit_that_took_the_rule_away_is_blamed(log):
    def edit(minute, *verbs):
        rules = {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": list(verbs)}]}
        return log.request(at(minute), ADMIN, "update", "roles/shop/deployer", responseObject=rules)

    log.request(at(1), CI, "list", "pods/shop", allowed_by=ALLOWED)
    _, guilty, _, repair = edit(5, "list", "get"), edit(8, "get"), edit(9, "get", "watch"), edit(15, "*")
    log.request(at(12), CI, "list", "pods/shop", 403)
    log.request(at(16), CI, "list", "pods/shop", allowed_by=ALLOWED)
    incident = only_incident(log)
    assert (incident.trigger.id, incident.resolved_by.id, incident.status) == (guilty, repair, "resolved")


def test_a_new_entry_that_overrides_the_row_is_blamed_for_the_lost_group(log):
    working(log, CI)
    log.request(at(2), CI, "list", "pods/shop", allowed_by=ALLOWED)
    creation = log.call(at(10), TERRAFORM, "CreateAccessEntry", {"principalArn": CI.arn})
    log.request(at(12), replace(CI, username=CI.session_arn, groups=()), "list", "pods/shop", 403)
    incident = only_incident(log)
    assert (incident.cause, incident.trigger.id) == ("binding-removed", creation)
    assert "--kubernetes-groups deployers" in commands_of(incident)


def test_a_disassociated_policy_is_given_back_no_wider_than_needed(log):
    policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSEditPolicy"
    caller = replace(CI, username=CI.session_arn, groups=())
    log.request(
        at(2),
        caller,
        "list",
        "pods/shop",
        allowed_by=f'EKS Access Policy: allowed by RoleBinding "{CI.arn}+{policy}" of ClusterRole',
    )
    removal = log.call(at(10), TERRAFORM, "DisassociateAccessPolicy", {"principalArn": CI.arn, "policyArn": policy})
    log.call(
        at(11), ADMIN, "DisassociateAccessPolicy", {"principalArn": CI.arn, "policyArn": policy.replace("Edit", "View")}
    )
    log.request(at(12), caller, "list", "pods/shop", 403)
    incident = only_incident(log)
    assert incident.trigger.id == removal
    assert "type=namespace,namespaces=shop" in commands_of(incident)


def test_refusals_of_eks_itself_are_counted_and_make_no_incident(log):
    log.request(at(1), Caller("", "", "eks:addon-manager"), "list", "pods", 403)
    report = explain(log)
    assert (report.totals.audit_403, report.incidents) == (1, [])


def test_401s_stand_in_only_where_the_authenticator_log_is_missing(log):
    denied(log, STRANGER)
    log.request(at(200), None, "get", "pods", 401, userAgent="helm/3")
    assert sorted((i.cause, i.denials) for i in explain(log).incidents) == [("not-mapped", 3), ("unexplained", 1)]


def test_an_upgrade_is_tied_only_to_its_own_role_while_the_fault_holds(log):
    outage(log)
    log.aws_auth(at(40), ADMIN, [ADMIN, CI, NODE])
    for name, role_name in (("apps", "nodes"), ("batch", "batch-nodes")):
        log.describe_nodegroup(name, role_name, LONG_AGO)
    log.upgrade(at(-20), TERRAFORM, "apps", "Successful")
    hurt = log.upgrade(at(15), TERRAFORM, "apps", "Failed", [NODE])
    log.upgrade(at(21), TERRAFORM, "batch", "Successful")
    log.upgrade(at(45), TERRAFORM, "apps", "Successful")
    assert [rollout.id for rollout in only_incident(log).rollouts] == [hurt]


def test_a_wave_of_new_instances_is_inferred_and_tied(log):
    outage(log)
    for number in range(5, 9):
        denied(log, node("nodes", number), 40)
    (wave,) = only_incident(log).rollouts
    assert (wave.inferred, wave.started) == (True, at(40))


def test_a_name_lookup_fault_is_not_resolved_by_old_nodes(log):
    for minute in (1, 30):
        log.grant(at(minute), NODE)
    denied(log, OTHER_NODE, error="failed querying private DNS from EC2 API: InvalidInstanceID.NotFound")
    assert only_incident(log).status == "open"
    log.grant(at(35), OTHER_NODE)
    assert only_incident(log).resolved_at == at(35)


def test_an_incident_goes_quiet_unless_its_trigger_is_still_in_force(log):
    outage(log)
    denied(log, STRANGER)
    log.request(at(21), service_account("a", "b"), "list", "pods", 403)
    log.grant(at(200), CI)
    assert [(i.severity, i.status) for i in explain(log).incidents] == [
        ("critical", "open"),
        ("info", "quiet"),
        ("info", "quiet"),
    ]


def test_a_failed_repair_is_neither_blamed_nor_counted_as_the_repair(log):
    working(log, NODE)
    row = NODE.row.partition("  groups")[0]
    guilty = log.aws_auth(at(5), TERRAFORM, [ADMIN, row])
    log.aws_auth(at(12), ADMIN, [ADMIN, row + "  groups: [system:bootstrappers]\n"])
    for minute, groups in ((8, ()), (40, ("system:bootstrappers",))):
        log.request(at(minute), replace(NODE, groups=groups), "create", "nodes", 403)
    incident = only_incident(log)
    assert (incident.trigger.id, incident.resolved_by, incident.status) == (guilty, None, "open")


def test_an_entry_that_takes_system_masters_is_blamed_although_a_policy_follows(log):
    working(log, CI)
    creation = log.call(at(10), TERRAFORM, "CreateAccessEntry", {"principalArn": ADMIN.arn})
    view = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
    log.call(at(10.1), TERRAFORM, "AssociateAccessPolicy", {"principalArn": ADMIN.arn, "policyArn": view})
    log.request(at(12), replace(ADMIN, username=ADMIN.session_arn, groups=()), "delete", "pods/shop/a", 403)
    assert blames(log) == [("binding-removed", creation, [ADMIN.arn])]


def test_a_changed_user_name_is_blamed_where_the_binding_names_the_user(log):
    working(log, CI)
    log.request(at(2), CI, "list", "pods/shop", allowed_by=ALLOWED.replace('Group "deployers"', 'User "ci"'))
    rename = log.aws_auth(at(10), TERRAFORM, [ADMIN, replace(CI, username="builder")])
    log.request(at(12), replace(CI, username="builder"), "list", "pods/shop", 403)
    assert blames(log) == [("binding-removed", rename, [CI.arn])]


def test_of_two_bindings_that_allowed_a_request_the_last_to_go_is_blamed(log):
    body = {"subjects": [{"kind": "Group", "name": "deployers"}], "roleRef": {"kind": "Role", "name": "deployer"}}
    log.request(at(1), CI, "list", "pods/shop", allowed_by=ALLOWED)
    log.request(at(2), ADMIN, "create", "rolebindings/shop/deploy-v2", 201, responseObject=body)
    log.request(at(3), ADMIN, "delete", "rolebindings/shop/deploy")
    last = log.request(at(300), TERRAFORM, "delete", "rolebindings/shop/deploy-v2")
    log.request(at(310), CI, "list", "pods/shop", 403)
    assert blames(log) == [("binding-removed", last, [CI.arn])]


def test_a_stranger_is_not_blamed_on_aws_auth_having_been_replaced_days_before(log):
    log.request(at(0), ADMIN, "delete", "configmaps/kube-system/aws-auth")
    log.request(at(0.1), ADMIN, "create", "configmaps/kube-system/aws-auth", 201)
    denied(log, STRANGER, 5000)
    assert blames(log) == [("not-mapped", None, [STRANGER.arn])]


def test_a_switch_of_mode_that_failed_is_innocent(log):
    to_api = {"accessConfig": {"authenticationMode": "API"}}
    log.call(at(5), ADMIN, "UpdateClusterConfig", to_api, {"update": {"id": "u"}})
    log.state.append({"update": {"id": "u", "type": "AccessConfigUpdate", "status": "Failed", "createdAt": str(at(5))}})
    removal = outage(log)
    assert blames(log) == [("mapping-removed", removal, [NODE.arn])]


def test_a_policy_change_is_cleared_by_a_new_node_that_was_named_after_it(log):
    log.describe_cluster()
    log.grant(at(0), NODE)
    log.call(at(5), ADMIN, "DeleteRolePolicy", {"roleName": "control-plane", "policyName": "extras"})
    log.grant(at(60), node("nodes", 7))
    denied(log, OTHER_NODE, 90, error="failed querying private DNS from EC2 API: UnauthorizedOperation")
    assert blames(log) == [("node-name-lookup-failed", None, [NODE.arn])]
