import json
import re

from denyline_core.common import arn
from denyline_core.common.words import listing
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.causes.pods.controllers import its_policy
from denyline_core.diagnosis.episodes import Episode
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.reasons import Reason
from denyline_core.fixes.iam import CALLER_IDENTITY
from denyline_core.fixes.shell import placeholder, shell
from denyline_core.fixes.steps import Step, check

_NAMED_ACTION = re.compile(r"(?:failed to call|authorized to perform:?) ([\w-]+:[A-Z]\w+)")
_OF_A_KEY = re.compile("Access to KMS is not allowed|ciphertext refers to")
_MAX_NAMED = 10


@cause("aws-permission-missing", "The role lacks a permission", reasons=[Reason.AWS_PERMISSION_MISSING])
def aws_permission_missing(case: PodCase) -> Finding:
    """The caller has the intended IAM role, but the role is not allowed an action.

    For a well-known controller, the fix names the policy that it should have. For Karpenter's instance profile calls,
    setting `spec.instanceProfile` also works.
    """
    episode = case.episode
    if not episode.verb and _OF_A_KEY.search(episode.message):
        return _key_refused(episode)
    action = episode.verb
    steps = [*its_policy(episode), *_allow(episode)]
    if not action:
        steps.insert(0, _find_the_action(episode))
    if not action and not episode.role:
        steps.insert(
            0, check("See which credentials it really uses. They may be its node's, or none.", CALLER_IDENTITY)
        )
    if "InstanceProfile" in action and "ListInstanceProfiles" not in action:
        steps.append(check("For Karpenter, setting spec.instanceProfile in place of spec.role avoids this call."))
    if action in ("sts:AssumeRole", "sts:TagSession"):
        steps.append(check(f"The trust policy of {episode.resource or 'the other role'} must allow this role too."))
    if action.startswith("kms:") or "KMS" in episode.message or "master key" in episode.message:
        steps.append(check("The KMS key must exist in this region, and its own policy must allow the caller too."))
    if action.startswith("s3:"):
        steps.append(check("A bucket's policy can refuse it too, and an object under a KMS key needs that key."))
    if action == "sts:TagSession":
        steps.append(check("Pod Identity tags its sessions, so each role that is assumed next must allow this action."))
    who = arn.short(episode.role) or "Its role"
    return Finding(
        f"{who} is not allowed {_all_actions(episode) or 'an action that the error does not name'}.",
        steps,
        # An error that names no caller would read the same if the pod had fallen back to its node's role.
        confidence="confirmed" if episode.role else "likely",
    )


def _key_refused(episode: Episode) -> Finding:
    return Finding(
        "Its role may not use the KMS key that the data is encrypted with.",
        [
            check("If it should, allow kms:Decrypt on that key, and kms:GenerateDataKey if it writes."),
            check("The KMS key must exist in this region, and its own policy must allow the caller too."),
            _find_the_action(episode),
        ],
        confidence="likely",
    )


def _find_the_action(episode: Episode) -> Step:
    if "Encoded authorization failure message" not in episode.message:
        return check("CloudTrail's record of the refused call names the caller and the action.")
    decode = shell("aws", "sts", "decode-authorization-message", "--encoded-message", placeholder("MESSAGE"))
    return check("Decode the message in the error, which names the caller and the action.", decode)


def _all_actions(episode: Episode) -> str:
    """A controller may gather several refusals into one error."""
    named = dict.fromkeys(filter(None, [episode.verb, *_NAMED_ACTION.findall(episode.message)]))
    return listing(list(named), most=_MAX_NAMED)


def _allow(episode: Episode) -> list[Step]:
    """Steps with one command count as one, so the advice for each action stands apart from the look at the role."""
    caller = arn.parse(episode.role)
    kind = "user" if caller.kind == "user" else "role"
    name = caller.name or placeholder("ROLE")
    policies = shell("aws", "iam", f"list-attached-{kind}-policies", f"--{kind}-name", name)
    look = check(f"See which policies the {kind} has.", policies)
    advice = f"If it should, allow {episode.verb or 'the action'} in one of the {kind}'s policies"
    names_its_service = ":" in episode.verb
    if not names_its_service:
        return [look, check(f"{advice}.")]
    statement = {"Effect": "Allow", "Action": episode.verb, "Resource": episode.resource or "RESOURCE"}
    return [look, check(f"{advice}: {json.dumps(statement)}")]
