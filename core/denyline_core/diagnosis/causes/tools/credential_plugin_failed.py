import re

from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.authentication.nameless import SHOW_KUBECONFIG
from denyline_core.diagnosis.causes.tools.case import ToolCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.iam import CALLER_IDENTITY
from denyline_core.fixes.steps import Step, check, write

_OLD_API = r"""
    exec\ plugin:\ invalid\ apiVersion | exec\ plugin\ is\ configured\ to\ use\ API\ version
    | no\ kind\ \W{0,4}ExecCredential | exec:\ plugin\ api\ version
"""
_SSO_EXPIRED = r"""
    retrieving\ token\ from\ sso | SSO\ session\ (?:associated\ with\ this\ profile|has\ expired|token\ associated)
    | Error\ loading\ SSO\ Token | cached\ SSO\ token
"""
_SSO_INCOMPLETE = r"configured\ to\ use\ SSO\ but\ is\ missing"
_NO_PROFILE = r"The\ config\ profile\ \(.*\)\ could\ not\ be\ found | failed\ to\ get\ shared\ config\ profile"
_NOT_INSTALLED = r"executable\ \S+\ not\ found | executable\ file\ not\ found | fork/exec"
_FAILURE = rf"""
    getting\ credentials:\ (?:exec|decoding\ stdout) | exec\ plugin:\ | exec:\ executable\ \S+\ (?:failed|not\ found)
    | could\ not\ get\ token:\ (?: NoCredentialProviders | .{{0,80}} refresh\ cached\ credentials )
    | {_SSO_INCOMPLETE}
    | : \ exec:\ (?: exec:\ \W{{1,2}} | fork/exec\ \S*? ) (?: aws | heptio )
    | {_OLD_API} | {_SSO_EXPIRED} | {_NO_PROFILE}
"""
# aws-iam-authenticator's words. A refusal by AWS that follows them says more, and is left to its own cause.
_NO_TOKEN = r"^ (?: \S+\ )? could\ not\ get\ token:"
_SIGNATURE = Signature(
    rf"{_FAILURE} | {_NO_TOKEN} (?! .* (?: AccessDenied | status\ code | StatusCode | WebIdentityErr ) )",
    samples=(
        'error: exec plugin: invalid apiVersion "client.authentication.k8s.io/v1alpha1"',
        "Unable to connect to the server: getting credentials: exec: executable aws failed with exit code 255",
        "Error when retrieving token from sso: Token has expired and refresh failed",
        'Get https://shop.example/api: exec: exec: "aws-iam-authenticator": executable file not found in $PATH',
        "The config profile (shop) could not be found",
        "could not get token: the shared configuration did not load",
        'profile "shop" is configured to use SSO but is missing required configuration: sso_region',
    ),
    markers=(
        *("getting credentials", "exec plugin", "exec: executable", "exec: plugin", "ExecCredential"),
        *("from sso", " SSO ", "config profile", "not get token", "exec: exec:", "exec: fork"),
    ),
    marked_line=f"{_FAILURE} | {_NO_TOKEN}",
)
_NOTHING_SENT = "Nothing was sent to the cluster, so its mappings are not the fault."


@cause("credential-plugin-failed", "The credential plugin gave no token", signature=_SIGNATURE)
def credential_plugin_failed(case: ToolCase) -> Finding:
    """The kubeconfig's credential plugin is missing, uses an old API version, or has no AWS credentials.

    No request reached the cluster.
    """
    because, steps = _fault_and_steps(case)
    return Finding(f"{because} {_NOTHING_SENT}", steps)


def _fault_and_steps(case: ToolCase) -> tuple[str, list[Step]]:
    commands = case.commands
    update = commands.aws("eks", "update-kubeconfig", "--name", commands.cluster)
    show = check("See which command, profile and role the kubeconfig or the exec block names.", SHOW_KUBECONFIG)

    def says(pattern: str) -> bool:
        return re.search(pattern, case.episode.message, re.VERBOSE) is not None

    if says(_OLD_API):
        return "The client, the kubeconfig and its plugin do not agree on the version of the credential API.", [
            check("Update the AWS CLI, or aws-iam-authenticator, if it is old: it writes v1alpha1.", "aws --version"),
            write("Write the kubeconfig anew. In a provider's exec block, set v1beta1 as the version.", update),
        ]
    if says(_SSO_EXPIRED):
        return "The login to IAM Identity Center has expired or is missing, so no token could be signed.", [
            show,
            write("Log in again, with --profile if the kubeconfig names one.", "aws sso login"),
        ]
    if says(_SSO_INCOMPLETE):
        return "The program cannot load the SSO profile. An old one does not read sso-session sections.", [
            write("Update the program, or let the kubeconfig run `aws eks get-token`.", update),
            write("Or put sso_start_url and sso_region into the profile itself, in ~/.aws/config."),
        ]
    if says(_NO_PROFILE):
        return "The AWS profile that was asked for does not exist on this machine, so no token could be signed.", [
            show,
            check("See which profiles exist, and what AWS_PROFILE is set to.", "aws configure list-profiles"),
            write("Write the kubeconfig anew, with a profile that exists.", update),
        ]
    if says(_NOT_INSTALLED):
        return "The program that the kubeconfig runs for a token is not on this client's PATH, or cannot be run.", [
            show,
            write("Install the AWS CLI where the client runs, and write the kubeconfig anew.", update),
        ]
    token = commands.eks("get-token")
    return "The program that the kubeconfig runs for a token failed, or printed something else.", [
        show,
        check("See that there are working AWS credentials, which may assume any such role.", CALLER_IDENTITY),
        check("Run the plugin by hand to see its own error. It must print JSON.", token),
        write("If the kubeconfig is out of date, write it anew.", update),
    ]
