"""Finding the CloudTrail records in which AWS refused a pod, a person or a tool."""

import re
from typing import Any

from denyline_core.common import arn, service_accounts
from denyline_core.common.json_paths import each, text
from denyline_core.diagnosis.reasons import Reason
from denyline_ingest.parsers.common.records import AppError
from denyline_ingest.parsers.common.timestamps import parse_time
from denyline_ingest.parsers.pods import sdk_errors
from denyline_ingest.parsers.pods.iam_actions import action_of_operation
from denyline_ingest.parsers.pods.meaning import Meaning

WEB_IDENTITY_CALL = "AssumeRoleWithWebIdentity"
MAX_MESSAGE = 1500

_REFUSAL_CODE = re.compile("AccessDenied|UnauthorizedOperation")
_EKS_READS = ("eks:Describe", "eks:List", "eks:AccessKubernetesApi")


def error_of(record: dict[str, Any]) -> AppError | None:
    """The refusal of a pod."""
    if not text(record, "errorCode"):
        return None
    if _presents_service_account_token(record):
        return _refused_token(record)
    if _is_by_role_of_service_account(record):
        return _refused_action(record)
    return None


def refusal_of_other_caller(record: dict[str, Any]) -> AppError | None:
    """It has no session, since an instance's would be taken for a pod that fell back to its node's role."""
    if not _REFUSAL_CODE.search(text(record, "errorCode")) or _is_by_aws_itself(record):
        return None
    # EKS may put its message in the response, and leave errorMessage out.
    message = text(record, "errorMessage") or text(record, "responseElements", "message")
    record = record | {"errorMessage": message}
    meaning = sdk_errors.classify(_error_text(record)) or Meaning(Reason.AWS_PERMISSION_MISSING.value)
    caller = arn.canonical(text(record, "userIdentity", "arn")) or meaning.role
    if not caller:
        return None
    if not meaning.action and not _may_be_for_permission(record):
        return None
    is_forbidden = meaning.reason == Reason.AWS_EXPLICIT_DENY
    reason = Reason.AWS_EXPLICIT_DENY if is_forbidden else Reason.AWS_PERMISSION_MISSING
    service = text(record, "eventSource").partition(".")[0]
    action = meaning.action or action_of_operation(f"operation error {service}: {text(record, 'eventName')}")
    return _error(record, reason.value)._replace(action=action, resource=meaning.resource, role=caller)


def is_of_reaching_a_cluster(refusal: AppError) -> bool:
    """`update-kubeconfig`, the console and every tool begin with such a call."""
    return refusal.action.startswith(_EKS_READS)


def were_picked_out(refusals: int, records: int) -> bool:
    """A whole trail is full of denials that have nothing to do with a cluster, but they are a small part of it."""
    return refusals * 2 >= records


def _is_by_aws_itself(record: dict[str, Any]) -> bool:
    """Config, Security Hub and their like probe all that they can find."""
    identity = record.get("userIdentity")
    return text(identity, "type") == "AWSService" or "/AWSServiceRoleFor" in text(identity, "arn")


def _may_be_for_permission(record: dict[str, Any]) -> bool:
    """STS gives the same code for a wrong MFA code, and for a token that a role does not trust."""
    return text(record, "eventSource") != "sts.amazonaws.com"


def _presents_service_account_token(record: dict[str, Any]) -> bool:
    subject = text(record, "userIdentity", "userName")
    return text(record, "eventName") == WEB_IDENTITY_CALL and subject.startswith(service_accounts.PREFIX)


def _is_by_role_of_service_account(record: dict[str, Any]) -> bool:
    return "oidc.eks." in text(record, "userIdentity", "sessionContext", "webIdFederationData", "federatedProvider")


def _refused_token(record: dict[str, Any]) -> AppError | None:
    code = text(record, "errorCode")
    if "AccessDenied" in code:
        reason = Reason.IRSA_TRUST_MISMATCH
    elif "InvalidIdentity" in code:
        reason = Reason.OIDC_PROVIDER_INVALID
    else:
        return None
    subject = text(record, "userIdentity", "userName")
    provider = text(record, "userIdentity", "identityProvider")
    # This is PROVIDER:AUDIENCE:SUBJECT, and each of the three can hold colons.
    principal_id = text(record, "userIdentity", "principalId")
    return _error(record, reason.value)._replace(
        role=arn.canonical(_requested_role(record)),
        namespace=subject.split(":")[2],
        subject=subject,
        provider=provider,
        audience=principal_id.removeprefix(f"{provider}:").removesuffix(f":{subject}"),
    )


def _requested_role(record: dict[str, Any]) -> str:
    """A refused call may be recorded without its parameters."""
    if role := text(record, "requestParameters", "roleArn"):
        return role
    for resource in each(record.get("resources")):
        if role := text(resource, "ARN"):
            return role
    return ""


def _refused_action(record: dict[str, Any]) -> AppError | None:
    meaning = sdk_errors.classify(_error_text(record))
    if meaning is None:
        return None
    return _error(record, meaning.reason)._replace(
        action=meaning.action, resource=meaning.resource, role=meaning.role, session=meaning.session
    )


def _error(record: dict[str, Any], reason: str) -> AppError:
    return AppError(
        identity=text(record, "eventID"),
        ts=parse_time(record.get("eventTime")),
        source="cloudtrail",
        reason=reason,
        message=_error_text(record)[:MAX_MESSAGE],
        request_id=text(record, "requestID"),
    )


def _error_text(record: dict[str, Any]) -> str:
    return f"{text(record, 'eventName')}: {text(record, 'errorCode')}: {text(record, 'errorMessage')}"
