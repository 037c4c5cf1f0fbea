import json
from collections.abc import Sequence
from typing import Any

from denyline_core.cluster import trust
from denyline_core.common import arn
from denyline_core.common.times import stamp
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.causes.pods.role_assumes_itself import latent_self_assumption
from denyline_core.diagnosis.finding import Finding, who_did
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import TRUST_POLICY, get_role, in_account
from denyline_core.fixes.shell import output_of, shell
from denyline_core.fixes.steps import Step, back_up, check, verify, write

_IN_IAMS_WORDS = Signature(
    r"[Nn]ot\ authorized\ to\ perform:?\ sts:AssumeRoleWithWebIdentity",
    samples=("AccessDenied: Not authorized to perform sts:AssumeRoleWithWebIdentity",),
    markers=("ot authorized to",),
    marked_line=r"ot\ authorized\ to\ perform:?\ sts:",
)
# Cut before the sentence, or with another.
_BY_ITS_CODE = Signature(
    r"""
    \(AccessDenied\)\ when\ calling\ the\ AssumeRoleWithWebIdentity
    | STS:\ AssumeRoleWithWebIdentity,\ .{0,160} api\ error\ AccessDenied
    """,
    samples=("operation error STS: AssumeRoleWithWebIdentity, https response error, api error AccessDenied: Unknown",),
    markers=("AccessDenied",),
    marked_line="AssumeRoleWithWebIdentity .* AccessDenied | AccessDenied .* AssumeRoleWithWebIdentity",
)


@cause("irsa-trust-mismatch", "The role does not trust the pod", signature=_IN_IAMS_WORDS | _BY_ITS_CODE)
def irsa_trust_mismatch(case: PodCase) -> Finding:
    """STS refused `AssumeRoleWithWebIdentity`.

    denyline compares the pod's issuer, audience and subject with the role's trust policy, and the fix is the corrected
    statement. Adding permissions to the role does not help.
    """
    differences = trust.differences(case.trust_policy, case.web_identity) if case.trust_policy else []
    because = _what_differs(case, differences)
    steps = _correct_policy(case, was_compared=bool(differences))
    latent = []
    if next_fault := latent_self_assumption(case):
        because += ", and once that is fixed it will fail again, because it is told to assume its own role"
        latent.append(next_fault.fault)
        steps.append(next_fault.fix)
    because += "."
    related = []
    if edit := case.undecided_edit:
        because += f" {edit.author} edited it at {stamp(edit.at)}, and what it said before is not in view."
        related.append(edit)
    return Finding(because, steps, case.blame, "confirmed" if differences else "likely", related, latent)


def _what_differs(case: PodCase, differences: Sequence[str]) -> str:
    role = arn.short(case.role) or "its role"
    mismatch = f"The trust policy of {role} does not match the pod"
    if differences:
        happened = who_did(case.blame, f"changed the trust policy of {role}", otherwise=mismatch)
        return f"{happened}: {'; '.join(differences)}"
    if case.trust_policy:
        return f"STS will not let it assume {role}, though the trust policy in view fits all that is known of the pod"
    return mismatch


def _correct_policy(case: PodCase, *, was_compared: bool) -> list[Step]:
    policy = case.trust_policy_now or {}
    pod = trust.with_sole_issuer(case.web_identity, policy)
    live_policy = f"{get_role(case.role, TRUST_POLICY)} --output json"
    remaining = trust.differences(policy, pod)
    if was_compared and not remaining:
        return [verify("The trust policy matches the pod again. Watch the pod's log.", live_policy)]
    if remaining == [trust.DENIED]:
        return [check("No Allow outranks a Deny. Ask whoever wrote it to narrow it or to take it out.", live_policy)]
    statement = trust.corrected_statement(policy, pod)
    if not (was_compared and case.role and pod.is_complete):
        advice = f"Wider permissions will not help. The live trust policy needs this statement: {json.dumps(statement)}"
        return [check(advice, live_policy), *_find_what_is_missing(case)]
    steps = [
        back_up("the trust policy", live_policy, "trust-policy.json"),
        write(
            f"As an IAM administrator, add a statement for {pod.subject} alone. The others stay.",
            _add_to_live_policy(case.role, statement),
            needs_decision=case.blame is None,
        ),
        verify("Check the policy, then watch the pod's log.", live_policy),
    ]
    if case.blame is None:
        doubt = f"Nothing in view shows that {pod.subject} was ever trusted. Make sure that it should have the role."
        steps.insert(0, check(doubt))
    return steps


def _find_what_is_missing(case: PodCase) -> list[Step]:
    steps = []
    if not case.web_identity.issuer:
        steps.append(check("This gives the cluster's issuer.", case.commands.describe_cluster("cluster.identity")))
    if not (case.web_identity.subject and case.trust_policy):
        advice = "To have them compared, add `kubectl describe pod` and `aws iam get-role` output, and run again."
        steps.append(check(advice))
    return steps


def _add_to_live_policy(role: str, statement: dict[str, Any]) -> str:
    """Never from the copy in view, which may be old or redacted, or be about to get another pod's statement."""
    # A backtick would end the JMESPath literal.
    literal = json.dumps([statement]).replace("`", "\\u0060")
    extended = get_role(role, f"merge({TRUST_POLICY}, {{Statement: [{TRUST_POLICY}.Statement, `{literal}`][]}})")
    flags = ("--role-name", arn.parse(role).name, "--policy-document", output_of(f"{extended} --output json"))
    return in_account(arn.parse(role).account, shell("aws", "iam", "update-assume-role-policy", *flags))
