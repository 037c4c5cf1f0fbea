from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.authentication.nameless import SHOW_KUBECONFIG
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import CALLER_IDENTITY
from denyline_core.fixes.rows import get_aws_auth
from denyline_core.fixes.steps import check

# Any service can say Unauthorized, so the text must also show that Kubernetes was called.
_KUBERNETES_CLIENT = r"""(?:
    kubelet | register\ node | \blease\b | reflector\.go | cluster\ unreachable | leaderelection
    | [Kk]ubernetes | kubectl | \.eks\.amazonaws\.com | API\ group | server\ (?:version|groups|APIs)
    | (?:list|watch)\ \*v\d | [Cc]onfig[Mm]ap | (?:UPGRADE|INSTALLATION)\ FAILED | Error\ from\ server
)"""
# client-go's error is the bare word, so a program's chain of errors ends in it, after the object that it wanted.
_END_OF_CHAIN = r"""
    \b (?i: node | pod | namespace | deployment | daemon\ ?set | stateful\ ?set | service\ ?account | CRD
        | (?:cluster)? role\ ?binding | cluster\ ?role | storage\ ?class | custom\ ?resource \w* | k8s | aws-auth
        | kube-system | API\ ?server | helm
        # Helm's store of releases.
        | query\ with\ label | list:\ failed\ to\ list | create:\ failed\ to\ create | update:\ failed\ to\ update
    ) s? \b [^:]{0,120} :\ Unauthorized \W{0,4} $
"""
_ONLY_OF_KUBERNETES = r"""
    You\ must\ be\ logged\ in\ to\ the\ server
    | Unauthorized!\ (?: Token\ may\ have\ expired | Configured\ service\ account )
    | asked\ for\ the\ client\ to\ provide\ credentials
    | (?:kubernetes|kubernetes_asyncio)\.client\S*(?:Api|Unauthorized)Exception:\ \(401\)
"""
_SIGNATURE = Signature(
    rf"""
    {_ONLY_OF_KUBERNETES}
    # Not a registry's "401 Unauthorized", and not one of AWS's errors.
    | {_KUBERNETES_CLIENT} .{{0,400}} (?<!401) (?<!401\ ) [:=(] \W{{0,3}} Unauthorized\b (?!\ operation|\ Exception)
    | {_END_OF_CHAIN}
    # Terraform draws a box, and names the resource on a later line.
    | Error:\ Unauthorized \s+ (?: with\ (?:\S+\.)? | on\ .{{0,200}} \ in\ (?:resource|data)\ " ) (?:kube|helm)
    # A Status object, as text or with only its message left.
    | reason \W+ Unauthorized \W+ code \W+ 401 | ^ Unauthorized $
    """,
    samples=(
        "error: You must be logged in to the server (Unauthorized)",
        "Error: Kubernetes cluster unreachable: the server has asked for the client to provide credentials",
        "kubernetes.client.exceptions.ApiException: (401)",
        "Unauthorized! Token may have expired! Please log-in again.",
        "Error: list: failed to list: Unauthorized",
        "rollout stopped: counting ready pods: Unauthorized",
    ),
    markers=("must be logged in", "provide credentials", "Unauthorized", "Exception: (401)"),
    marked_line=rf"""
    {_ONLY_OF_KUBERNETES}
    | {_KUBERNETES_CLIENT} .* Unauthorized
    | {_END_OF_CHAIN}
    | Error:\ Unauthorized
    | reason \\*["']? : \s* \\*["'] Unauthorized
    """,
)


@cause("client-unauthorized", "A client was told Unauthorized", signature=_SIGNATURE)
def client_unauthorized(case: ToolCase) -> Finding:
    """A Kubernetes client printed `Unauthorized`.

    The API server never tells a client why. The reason is in the authenticator log.
    """
    commands = case.commands
    steps = [
        check("Read that log, with AWS credentials. It is off unless someone turned it on.", commands.explain()),
        check("On the refused machine, see which identity it uses.", CALLER_IDENTITY),
        check("See whether its kubeconfig names another role, profile or cluster.", SHOW_KUBECONFIG),
        check("See whether that identity has an access entry.", commands.eks("list-access-entries")),
        check("If it has none, have an admin look for it in aws-auth, without its path.", get_aws_auth(commands)),
    ]
    if "Error: Unauthorized" in case.episode.message:
        steps.append(check("A token from aws_eks_cluster_auth lasts 15 minutes. Give the provider an exec block."))
    else:
        steps.append(check("If it worked at first, it must get a new token in time: one lasts 15 minutes."))
    return Finding(
        "The cluster did not accept the caller. Most often its IAM identity is not mapped, or its token has expired. "
        "A client is never told why: the reason is in the cluster's authenticator log.",
        steps,
        confidence="unknown",
    )
