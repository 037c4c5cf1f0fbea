from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.steps import check

_JAVA = Signature(
    r"""
    sts \W{1,8} (?:service\ )? module\ must\ be\ on\ the\ class
    | (?: ClassNotFoundException | NoClassDefFoundError ) :\ \S{1,80}
      (?: StsWebIdentityCredentialsProviderFactory | STSProfileCredentialsService )
    """,
    samples=(
        "WARN To use web identity tokens, the 'sts' service module must be on the class path.",
        "Unable to load AWS credentials from any provider in the chain: [WebIdentityTokenCredentialsProvider:"
        " To use assume role profiles the aws-java-sdk-sts module must be on the class path.]",
        "java.lang.ClassNotFoundException:"
        " software.amazon.awssdk.services.sts.internal.StsWebIdentityCredentialsProviderFactory",
    ),
    markers=("module must be", "StsWebIdentity", "STSProfile"),
)
_DOTNET = Signature(
    r"""
    AWSSDK\.SecurityToken \W{0,3} \ could\ not\ be\ found
    | load\ file\ or\ assembly \W{1,8} AWSSDK\.SecurityToken
    """,
    samples=(
        "System.InvalidOperationException: Assembly AWSSDK.SecurityToken could not be found or loaded.",
        "System.IO.FileNotFoundException: Could not load file or assembly 'AWSSDK.SecurityToken, Culture=neutral'.",
    ),
    markers=("AWSSDK.Security",),
)
_JAVASCRIPT = Signature(
    r"but\ no\ role\ assumption\ callback\ was\ provided",
    samples=("Role Arn 'a' needs to be assumed with web identity, but no role assumption callback was provided.",),
    markers=("role assumption",),
)


@cause("sdk-lacks-sts", "The program lacks the SDK's STS module", signature=_JAVA | _DOTNET | _JAVASCRIPT)
def sdk_lacks_sts(case: PodCase) -> Finding:
    """The pod has a web identity token, but the program lacks the SDK module that exchanges it at STS.

    The SDK then finds no credentials, or falls back to the node's role. No change in IAM helps.
    """
    module = _module(case.episode.first_message + case.episode.message)
    return Finding(
        "Its AWS SDK has no STS module, so it cannot trade the pod's token for a role. No change in IAM helps.",
        [
            check(f"Add the STS module to the program, at the version of its other AWS modules: {module}."),
            check("If you cannot rebuild the image, Pod Identity needs no STS module, only an SDK from late 2023 on."),
        ],
    )


def _module(message: str) -> str:
    if _DOTNET.search(message):
        return "the NuGet package AWSSDK.SecurityToken"
    if _JAVASCRIPT.search(message):
        return "@aws-sdk/client-sts, which fromTokenFile of @aws-sdk/credential-providers brings"
    if "aws-java-sdk-sts" in message or "com.amazonaws.services.securitytoken" in message:
        return "com.amazonaws:aws-java-sdk-sts"
    return "software.amazon.awssdk:sts"
