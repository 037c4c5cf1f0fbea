import json

from denyline_core import arn, trust
from denyline_core.case import Case
from denyline_core.causes.role_assumes_itself import lying_in_wait
from denyline_core.documents import each
from denyline_core.finding import Finding, by, cause
from denyline_core.fixes import Step, back_up, check, get_role, shell, verify, write


@cause("irsa-trust-mismatch", "The role does not trust the pod")
def irsa_trust_mismatch(case: Case) -> Finding | None:
    """STS refused `AssumeRoleWithWebIdentity`. The issuer, audience and subject are compared with the trust policy.

    The fix is the corrected statement. Wider permissions on the role do nothing.
    """
    if case.episode.reason != "irsa-trust-mismatch":
        return None
    role = arn.short(case.pod_role) or "its role"
    differences = trust.differences(case.trust_policy, case.web_identity) if case.trust_policy else []
    did = by(case.blame, f"changed the trust policy of {role}", f"The trust policy of {role} does not match the pod")
    latent, next_fault = lying_in_wait(case)
    then = ", and once that is fixed it will fail again, because it is told to assume its own role" if latent else ""
    return Finding(
        f"{did}{': ' if differences else ''}{'; '.join(differences)}{then}.",
        [*_correct(case, bool(differences)), *next_fault],
        case.blame,
        "confirmed" if differences else "likely",
        latent=latent,
    )


def _correct(case: Case, compared: bool) -> list[Step]:
    policy = case.trust_policy_now
    pod = trust.with_sole_issuer(case.web_identity, policy or {})
    current = get_role(case.pod_role, "Role.AssumeRolePolicyDocument")
    if not (compared and policy and case.pod_role and pod.issuer and pod.subject):
        issuer = case.fix.describe_issuer()
        wanted = (
            f"Wider permissions will not help. The trust policy needs this statement: {json.dumps(pod.statement())}"
        )
        return [check(wanted, current), *([] if pod.issuer else [check("This gives the cluster's issuer.", issuer)])]
    if not trust.differences(policy, pod):
        return [verify("The trust policy matches the pod again. Watch the pod's log.", current)]
    # Other statements stay: they may serve other clusters or service accounts.
    corrected = policy | {"Statement": [*each(policy.get("Statement")), pod.statement()]}
    update = ("update-assume-role-policy", "--role-name", arn.parse(case.pod_role).name, "--policy-document")
    return [
        back_up("the trust policy", current, "trust-policy.json"),
        write(
            "As an IAM administrator, add a statement for this one service account. Drop the wrong one if unused.",
            shell("aws", "iam", *update, json.dumps(corrected)),
        ),
        verify("Check the policy, then watch the pod's log.", current + " --output json"),
    ]
