"""Whether a role's trust policy lets a pod's web identity in, and the statement that would."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import Any

from denyline_core.documents import each, get

ACTION = "sts:AssumeRoleWithWebIdentity"
STS_AUDIENCE = "sts.amazonaws.com"


@dataclass(frozen=True)
class WebIdentity:
    """What the pod's token says. An empty part is unknown, and is never reported as different."""

    account: str = ""
    issuer: str = ""
    audience: str = ""
    subject: str = ""
    partition: str = "aws"

    def statement(self) -> dict[str, Any]:
        """Trusts this one service account and nothing wider."""
        issuer = self.issuer or "OIDC_ISSUER"
        provider = f"arn:{self.partition}:iam::{self.account or 'ACCOUNT'}:oidc-provider/{issuer}"
        claims = {
            f"{issuer}:aud": self.audience or STS_AUDIENCE,
            f"{issuer}:sub": self.subject or "system:serviceaccount:NAMESPACE:NAME",
        }
        condition = {"StringEquals": claims}
        return {"Effect": "Allow", "Principal": {"Federated": provider}, "Action": ACTION, "Condition": condition}


def differences(policy: dict[str, Any], pod: WebIdentity) -> list[str]:
    """What keeps the nearest statement from matching. Empty if one matches as far as we can tell."""
    statements = [
        statement
        for statement in each(policy.get("Statement"))
        if get(statement, "Effect") == "Allow"
        and any(_like(ACTION.lower(), str(action).lower()) for action in each(get(statement, "Action")))
    ]
    nearest = min((list(_differences(statement, pod)) for statement in statements), key=len, default=None)
    return [f"no statement allows {ACTION}"] if nearest is None else nearest


def with_sole_issuer(pod: WebIdentity, policy: dict[str, Any]) -> WebIdentity:
    """Where the cluster's issuer is unknown, a correction keeps the one that the policy already trusts."""
    issuers = set(re.findall(r"oidc-provider/([\w./-]+)", str(policy)))
    return replace(pod, issuer=issuers.pop()) if not pod.issuer and len(issuers) == 1 else pod


def _differences(statement: dict[str, Any], pod: WebIdentity) -> Iterator[str]:
    providers = [str(name) for name in each(get(statement, "Principal", "Federated"))]
    issuers = [provider.partition("oidc-provider/")[2] or provider for provider in providers]
    if not issuers:
        yield "it names no federated principal"
    elif pod.issuer and pod.issuer not in issuers:
        yield f"the issuer differs: it trusts {', '.join(issuers)}, and the cluster's is {pod.issuer}"
    conditions = statement.get("Condition")
    for operator, tests in conditions.items() if isinstance(conditions, dict) else ():
        test = re.fullmatch(r"(?:For\w+:)?String(Equals|Like)(?:IfExists)?", operator)
        for key, wanted in tests.items() if test and isinstance(tests, dict) else ():
            issuer, _, claim = key.rpartition(":")
            name, actual = {"aud": ("audience", pod.audience), "sub": ("subject", pod.subject)}.get(claim, ("", ""))
            values = [str(value) for value in each(wanted)]
            wildcards = test is not None and test[1] == "Like"
            if name and issuers and issuer.lower() not in map(str.lower, [*issuers, pod.issuer]):
                yield f"its {name} condition names another issuer, {issuer}"
            elif actual and not any(_like(actual, value) if wildcards else actual == value for value in values):
                hint = " (a wildcard needs StringLike)" if not wildcards and "*" in "".join(values) else ""
                yield f"the {name} differs: it wants {', '.join(values)}{hint}, and the pod's is {actual}"


def _like(text: str, pattern: str) -> bool:
    return fnmatchcase(text, pattern.replace("[", "[[]"))
