from denyline_core.diagnosis.cause import cause
from denyline_core.diagnosis.causes.pods.case import PodCase
from denyline_core.diagnosis.finding import Finding
from denyline_core.diagnosis.signature import Signature
from denyline_core.fixes.shell import placeholder
from denyline_core.fixes.steps import check

_SIGNATURE = Signature(
    r"access\ denied\ by\ server\ while\ mounting\ (?: 127\.0\.0\.1: | \S{0,40} fs-[0-9a-f] )",
    samples=("mount.nfs4: access denied by server while mounting 127.0.0.1:/",),
    markers=("denied by server",),
)


@cause("efs-mount-refused", "EFS refuses a mount", signature=_SIGNATURE)
def efs_mount_refused(case: PodCase) -> Finding:
    """EFS was reachable and refused the mount.

    Either its file system policy denies the mount, or the access point's directory does not exist.
    """
    policy = case.commands.aws("efs", "describe-file-system-policy", "--file-system-id", placeholder("FILE_SYSTEM"))
    return Finding(
        "EFS refuses the mount. It was reached, so the network is not at fault.",
        [
            check("Its policy must allow elasticfilesystem:ClientMount to the role that mounts.", policy),
            check("Or that role's own policy must, with ClientWrite and ClientRootAccess where it needs them."),
            check("Where the policy names roles or asks for TLS, the volume needs the mount options iam and tls."),
            check("An access point's root directory must exist, or have an owner and permissions to be made with."),
        ],
        confidence="likely",
    )
