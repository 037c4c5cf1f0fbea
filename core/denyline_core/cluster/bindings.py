"""RBAC bindings as the audit log shows them: in the reason for an allowed request, and in the body of a write."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from denyline_core.common.json_paths import each, get, text

_ALLOWED_BY_RBAC = re.compile(
    r"""
    RBAC:\ allowed\ by\ (?P<kind>\w+)\ "(?P<name_and_namespace>[^"]+)"
    \ of\ (?P<role_kind>\w+)\ "(?P<role>[^"]+)"
    \ to\ (?P<subject_kind>\w+)\ "(?P<subject>[^"]+)"
    """,
    re.VERBOSE,
)
# EKS names the binding "PRINCIPAL_ARN+POLICY_ARN". One that is scoped to a namespace has that after a slash.
_ALLOWED_BY_ACCESS_POLICY = re.compile(r'EKS Access Policy: allowed by \w+ ".*\+(?P<policy>arn:[^"+/]+/\w+)')


class Binding(NamedTuple):
    """One subject's part of a RoleBinding or a ClusterRoleBinding. A service account is `NAME/NAMESPACE`."""

    kind: str
    name: str
    namespace: str
    role_kind: str
    role: str
    subject_kind: str
    subject: str

    @property
    def target(self) -> str:
        return target(self.kind, self.namespace, self.name)

    @property
    def role_target(self) -> str:
        namespace = self.namespace if self.role_kind == "Role" else ""
        return target(self.role_kind, namespace, self.role)


def target(kind: str, namespace: str, name: str) -> str:
    """How a change names a Kubernetes object, such as `rolebinding shop/deploy`. No name means a whole collection."""
    place = f"{namespace}/" if namespace else ""
    return f"{kind.lower()} {place}{name or '*'}"


def collection_of(written: str) -> str:
    """The target of a write to all the objects of the same kind and namespace."""
    kind, _, place = written.partition(" ")
    return target(kind, place.rpartition("/")[0], "")


def binding_of(allowed_by: str) -> Binding | None:
    """The binding that a request's `authorization.k8s.io/reason` names."""
    found = _ALLOWED_BY_RBAC.search(allowed_by)
    if found is None:
        return None
    name, _, namespace = found["name_and_namespace"].partition("/")
    return Binding(
        found["kind"], name, namespace, found["role_kind"], found["role"], found["subject_kind"], found["subject"]
    )


def access_policy_of(allowed_by: str) -> str:
    """The ARN of the access policy that a request's `authorization.k8s.io/reason` names, if it names one."""
    found = _ALLOWED_BY_ACCESS_POLICY.search(allowed_by)
    return found["policy"] if found else ""


def bindings_in(written: str, body: dict[str, Any] | None) -> Iterator[Binding]:
    """One for each subject in the body of a write. `written` is the write's target."""
    kind, _, place = written.partition(" ")
    namespace, _, name = place.rpartition("/")
    for subject in each(get(body, "subjects")):
        yield Binding(
            kind="RoleBinding" if kind == "rolebinding" else "ClusterRoleBinding",
            name=name,
            namespace=namespace,
            role_kind=text(body, "roleRef", "kind"),
            role=text(body, "roleRef", "name"),
            subject_kind=text(subject, "kind"),
            subject=_subject_name(subject, namespace),
        )


def _subject_name(subject: Any, binding_namespace: str) -> str:
    name = text(subject, "name")
    if text(subject, "kind") != "ServiceAccount":
        return name
    return f"{name}/{text(subject, 'namespace') or binding_namespace}"
