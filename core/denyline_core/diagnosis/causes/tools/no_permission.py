import re

from denyline_core.access import names
from denyline_core.access.requests import Request
from denyline_core.common import arn, service_accounts
from denyline_core.common.words import clip
from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.forbidden.no_permission import no_permission as in_audit_log
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.causes.tools.refusal import Refusal
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.commands import ClusterCommands
from denyline_core.fixes.entries import list_policies
from denyline_core.fixes.grants import can_be_granted, leads_to_admin
from denyline_core.fixes.iam import CALLER_IDENTITY, full_arn
from denyline_core.fixes.rows import get_aws_auth
from denyline_core.fixes.steps import Step, check, write

_SENTENCE = r"""
    [Uu]ser\ .{0,400} \ cannot\ [\w*-]+\x20
      (?: resource\  | path\  | (?:all\ )? \S+\ (?:in|at)\ the\ (?:namespace|cluster) )
    | attempting\ to\ grant\ RBAC | attempt\ to\ grant\ extra\ privileges
    | Forbidden\ \(user=
    | forbidden:\ node\ \S+\ (?:is\ not\ allowed\ to|cannot)\ modify\ node
    | Failed\ to\ watch\ .{0,200} unknown\ \(get\x20
"""
_SIGNATURE = Signature(
    _SENTENCE,
    samples=(
        'pods is forbidden: User "ana" cannot list resource "pods" in API group "" in the namespace "shop"',
        'pods is forbidden: User "ana" cannot list pods in the namespace "shop"',
        "error: unable to upgrade connection: Forbidden (user=ana, verb=create, resource=nodes, subresource=proxy)",
        "Failed to watch *v1.Secret: unknown (get secrets)",
    ),
    markers=("orbidden", "in API group", "unknown (get "),
    marked_line=_SENTENCE.replace("{0,400}", "*").replace("{0,200}", "*"),
)
_MISSING_ROLE = re.compile(r'(?P<kind>\w*role)\.rbac\.authorization\.k8s\.io "(?P<name>[^"]{1,253})" not found')


@cause(in_audit_log.id, in_audit_log.title, *in_audit_log.traits, signature=_SIGNATURE)
def no_permission(case: ToolCase) -> Finding | None:
    """A program printed a 403 from the API server.

    The message does not show the caller's groups, so the fix starts by finding them.
    """
    refusal = case.refusal
    if refusal is None:
        return None
    user = clip(refusal.user, 200) or "The caller"
    if refusal.request is None:
        return Finding(
            f"{user} was let in, but tried to grant permissions that it does not hold itself.",
            [
                *_find_what_it_has(refusal, case.commands),
                write(
                    "Have someone who holds them all apply the role or binding, or take them out of it. "
                    "A controller that must apply it needs those rules in its own role."
                ),
            ],
        )
    sentences = [f"{user} was let in, but may not {_in_words(refusal.request, is_whole=refusal.is_whole)}."]
    if missing := _MISSING_ROLE.search(refusal.remark):
        sentences.append(f"One of its bindings names the {missing['kind']} {missing['name']}, which does not exist.")
    sentences.append(_about_the_caller(refusal.user))
    steps = [*_find_what_it_has(refusal, case.commands), _remedy(refusal.user, refusal.request)]
    return Finding(" ".join(sentences), steps, confidence="confirmed" if refusal.user else "likely")


def _in_words(request: Request, *, is_whole: bool) -> str:
    is_for_cluster = is_whole and not (request.namespace or request.is_for_url)
    return f"{request} at the cluster scope" if is_for_cluster else str(request)


def _is_default_account(user: str) -> bool:
    return user == service_accounts.username(service_accounts.namespace_of(user), "default")


def _about_the_caller(user: str) -> str:
    if user.startswith(names.NODE_PREFIX):
        return "That is a node's identity, which may reach only what its own pods need."
    if user.startswith(names.EKS_PREFIX):
        return "That is one of EKS's own users, whose role or binding may have been changed."
    if _is_default_account(user):
        return "That service account is shared by every pod of its namespace that names none, so grant it nothing."
    if service_accounts.namespace_of(user):
        return "It is a service account, so this is a matter of RBAC and not of IAM."
    return "The error does not say which groups or access policies it has, or whether this ever worked."


def _find_what_it_has(refusal: Refusal, commands: ClusterCommands) -> list[Step]:
    user = refusal.user
    bindings = commands.kubectl("get", "rolebindings,clusterrolebindings", "--all-namespaces", "-o", "wide")
    see_bindings = check("As an admin, see which roles are bound to it, and in which namespaces.", bindings)
    if user.startswith(names.NODE_PREFIX):
        return [check("If this is not a kubelet, see whether it uses a node's role by mistake.", CALLER_IDENTITY)]
    if user.startswith(names.EKS_PREFIX) or service_accounts.namespace_of(user):
        return [see_bindings]
    steps = [check("As the refused caller, see its user name and groups.", commands.kubectl("auth", "whoami"))]
    if arn.parse(user).resource:
        policies = list_policies(commands, full_arn(arn.canonical(user), commands.site.account))
        steps.append(check("If it has an access entry, see its access policies and their namespaces.", policies))
    else:
        entries = commands.eks("list-access-entries")
        steps.append(check("Look for its access entry, which wins over an aws-auth row.", entries))
    row = check("If it has no entry, see the groups of its aws-auth row.", get_aws_auth(commands))
    return [*steps, row, see_bindings]


def _remedy(user: str, request: Request) -> Step:
    if user.startswith(names.NODE_PREFIX):
        return write("Bind no role to a node. Give a person or a program an identity of its own.")
    if user.startswith(names.EKS_PREFIX):
        return write(f"Restore the role and the binding of {user} from another cluster of the same version.")
    if not can_be_granted(request):
        return write(f"Decide with care whether it should {request}: that can give it far more than one request.")
    binding = f"a Role in {request.namespace}" if request.namespace else "a ClusterRole"
    warning = " It could use that to become an admin." if leads_to_admin(request) else ""
    if _is_default_account(user):
        return write(
            "Give the pod a service account of its own, with serviceAccountName or its chart's RBAC setting. "
            f"If it should {request}, bind {binding} with that rule to the new account.{warning}"
        )
    if service_accounts.namespace_of(user):
        return write(f"If it should {request}, bind {binding} with that rule to the service account.{warning}")
    return write(
        f"If it should {request}, bind {binding} with that rule to a group that only it has, "
        f"or give its access entry the narrowest access policy that allows it.{warning}"
    )
