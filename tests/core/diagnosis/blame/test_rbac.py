from dataclasses import replace

from tests.cast import ADMIN, CI, TERRAFORM, at
from tests.core.diagnosis.blame.verdicts import blames
from tests.core.diagnosis.causes.stories import ALLOWED
from tests.harness import commands_of, only_incident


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


def test_of_two_bindings_that_allowed_a_request_the_last_to_go_is_blamed(log):
    body = {"subjects": [{"kind": "Group", "name": "deployers"}], "roleRef": {"kind": "Role", "name": "deployer"}}
    log.request(at(1), CI, "list", "pods/shop", allowed_by=ALLOWED)
    log.request(at(2), ADMIN, "create", "rolebindings/shop/deploy-v2", 201, responseObject=body)
    log.request(at(3), ADMIN, "delete", "rolebindings/shop/deploy")
    last = log.request(at(300), TERRAFORM, "delete", "rolebindings/shop/deploy-v2")
    log.request(at(310), CI, "list", "pods/shop", 403)
    assert blames(log) == [("binding-removed", last, [CI.arn])]


def allow_secrets(log, minute, *names):
    """Writes the role so that it may get the named secrets or, with no name, all of them."""
    rule = {"apiGroups": [""], "resources": ["secrets"], "verbs": ["get"]}
    if names:
        rule["resourceNames"] = list(names)
    return log.request(at(minute), ADMIN, "update", "roles/shop/deployer", responseObject={"rules": [rule]})


def test_the_edit_that_drops_an_object_from_resource_names_is_blamed(log):
    log.request(at(1), CI, "get", "secrets/shop/registry", allowed_by=ALLOWED)
    allow_secrets(log, 3)
    allow_secrets(log, 5, "registry", "database")
    guilty = allow_secrets(log, 8, "database")
    log.request(at(12), CI, "get", "secrets/shop/registry", 403)
    assert blames(log) == [("binding-removed", guilty, [CI.arn])]


def test_an_edit_that_keeps_the_object_in_resource_names_is_innocent(log):
    log.request(at(1), CI, "get", "secrets/shop/registry", allowed_by=ALLOWED)
    allow_secrets(log, 3)
    allow_secrets(log, 8, "registry")
    log.request(at(12), CI, "get", "secrets/shop/registry", 403)
    assert only_incident(log).trigger is None


def test_a_policy_that_was_scoped_to_a_namespace_is_known_by_its_reason(log):
    policy = "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy"
    caller = replace(CI, groups=())
    reason = f'EKS Access Policy: allowed by RoleBinding "{CI.arn}+{policy}/shop" of ClusterRole "{policy}" to User "A"'
    log.request(at(2), caller, "list", "pods/shop", allowed_by=reason)
    removal = log.call(at(10), TERRAFORM, "DisassociateAccessPolicy", {"principalArn": CI.arn, "policyArn": policy})
    log.request(at(12), caller, "list", "pods/shop", 403)
    incident = only_incident(log)
    assert (incident.cause, incident.trigger.id) == ("binding-removed", removal)
    assert f"--policy-arn {policy} --access-scope type=namespace,namespaces=shop" in commands_of(incident)


def delete_by_selector(log, minute, **fields):
    uri = "/apis/rbac.authorization.k8s.io/v1/namespaces/shop/rolebindings?labelSelector=old"
    return log.request(at(minute), TERRAFORM, "deletecollection", "rolebindings/shop", requestURI=uri, **fields)


def test_a_delete_by_a_selector_is_blamed_only_for_what_its_response_lists(log):
    def listed(*names):
        return {"items": [{"metadata": {"name": name}} for name in names]}

    log.request(at(1), CI, "list", "pods/shop", allowed_by=ALLOWED)
    delete_by_selector(log, 2, responseObject=listed("other"))
    delete_by_selector(log, 3)
    guilty = delete_by_selector(log, 4, responseObject=listed("a", "deploy", "z"))
    delete_by_selector(log, 5)
    log.request(at(6), CI, "list", "pods/shop", 403)
    delete_by_selector(log, 7)
    incident = only_incident(log)
    assert (incident.trigger.id, incident.resolved_by) == (guilty, None)


def test_whoever_deleted_a_binding_is_blamed_and_not_the_controller_that_let_it_go(log):
    body = {"subjects": [{"kind": "Group", "name": "deployers"}], "roleRef": {"kind": "Role", "name": "deployer"}}
    gone = body | {"metadata": {"deletionTimestamp": "2026-03-10T12:02:00Z"}}
    held = body | {"metadata": gone["metadata"] | {"finalizers": ["example.com/clean-up"]}}
    log.request(at(1), CI, "list", "pods/shop", allowed_by=ALLOWED)
    guilty = log.request(at(2), ADMIN, "delete", "rolebindings/shop/deploy", responseObject=held)
    log.request(at(3), TERRAFORM, "patch", "rolebindings/shop/deploy", responseObject=gone)
    log.request(at(6), CI, "list", "pods/shop", 403)
    assert blames(log) == [("binding-removed", guilty, [CI.arn])]


def test_a_write_that_leaves_a_role_as_it_was_is_not_blamed(log):
    rules = {"rules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["get"]}]}
    log.request(at(0), ADMIN, "update", "roles/shop/deployer", responseObject=rules)
    log.request(at(1), CI, "list", "pods/shop", allowed_by=ALLOWED)
    log.request(at(5), ADMIN, "update", "roles/shop/deployer", responseObject=rules)
    log.request(at(12), CI, "list", "pods/shop", 403)
    assert only_incident(log).trigger is None


def test_deleting_a_binding_is_innocent_once_its_role_lacks_the_request(log):
    binding = {"subjects": [{"kind": "Group", "name": "deployers"}], "roleRef": {"kind": "Role", "name": "deployer"}}
    log.request(at(1), CI, "get", "secrets/shop/registry", allowed_by=ALLOWED)
    guilty = log.request(at(3), ADMIN, "delete", "rolebindings/shop/deploy")
    log.request(at(4), CI, "get", "secrets/shop/registry", 403)
    allow_secrets(log, 5, "database")
    log.request(at(6), ADMIN, "create", "rolebindings/shop/deploy", 201, responseObject=binding)
    log.request(at(8), ADMIN, "delete", "rolebindings/shop/deploy")
    log.request(at(9), CI, "get", "secrets/shop/registry", 403)
    assert {trigger for _, trigger, _ in blames(log)} - {None} == {guilty}
