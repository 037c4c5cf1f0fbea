import json
import shlex

import pytest

from denyline.demo.scribe import ACCOUNT, ISSUER, role
from denyline_core.trust import WebIdentity, differences
from tests.harness import only_incident

POD = WebIdentity(ACCOUNT, ISSUER, "sts.amazonaws.com", "system:serviceaccount:dns:external-dns")


def policy(operator="StringEquals", issuer=ISSUER, **claims):
    statement = WebIdentity(ACCOUNT, issuer).statement()
    return {
        "Statement": statement
        | {"Condition": {operator: {f"{issuer}:{claim}": value for claim, value in claims.items()}}}
    }


@pytest.mark.parametrize(
    ("document", "difference"),
    [
        (policy(sub=POD.subject, aud="sts.amazonaws.com"), None),
        (policy(sub=["system:serviceaccount:a:b", POD.subject]), None),
        (policy("StringLike", sub="system:serviceaccount:dns:*"), None),
        (policy(sub="system:serviceaccount:dns:*"), "a wildcard needs StringLike"),
        (policy(sub="system:serviceaccount:default:external-dns"), "the subject differs"),
        (policy(aud="other"), "the audience differs"),
        (policy(issuer="oidc.eks.us-west-1.amazonaws.com/id/X", sub=POD.subject), "the issuer differs"),
        ({"Statement": [{"Effect": "Allow", "Action": "sts:AssumeRole"}]}, "no statement allows"),
    ],
)
def test_the_one_part_that_differs_is_named(document, difference):
    assert [difference in found for found in differences(document, POD)] == ([True] if difference else [])


def test_with_the_pods_description_both_faults_are_named_at_once():
    incident = only_incident(f"""external-dns will not start:
time="2026-03-10T12:00:00Z" level=error msg="WebIdentityErr: failed to retrieve credentials\\ncaused by: AccessDenied: \
Not authorized to perform sts:AssumeRoleWithWebIdentity"

Name:             external-dns-6b8f7c9d5-k4m2p
Namespace:        dns
Service Account:  external-dns
Containers:
  external-dns:
    Args:
      --aws-assume-role={role("dns")}
    Environment:
      AWS_ROLE_ARN:                 {role("dns")}

The trust policy is
{json.dumps(policy(sub="system:serviceaccount:default:external-dns"), indent=2)}
""")
    assert (incident.cause, [fault.cause for fault in incident.latent]) == (
        "irsa-trust-mismatch",
        ["role-assumes-itself"],
    )
    assert [principal.name for principal in incident.principals] == [POD.subject]
    assert "the subject differs" in incident.summary
    (update,) = [step.command for step in incident.fix if "update-assume-role-policy" in step.command]
    assert differences(json.loads(shlex.split(update)[-1]), POD) == []
    assert "--aws-assume-role" in incident.fix[-1].summary


@pytest.mark.parametrize(
    ("call", "way_out"), [("GetInstanceProfile", "set spec.instanceProfile"), ("ListInstanceProfiles", "does not stop")]
)
def test_karpenter_without_a_route_to_iam_lacks_no_permission(call, way_out):
    error = f'operation error IAM: {call}, StatusCode: 0, Post "https://iam.amazonaws.com/": dial tcp 192.0.2.1:443: i/o timeout'
    incident = only_incident(json.dumps({"level": "ERROR", "time": "2026-03-10T12:00:00Z", "error": error}))
    assert "no permission is missing" in incident.summary
    assert way_out in incident.fix[0].summary
