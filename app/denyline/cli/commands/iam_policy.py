"""`denyline iam-policy`: the permissions that denyline needs."""

import sys
from typing import Annotated, Literal

import typer

from denyline.cli.options import Clusters, Json, Profile, Region
from denyline_core.common.errors import BadInputError

commands = typer.Typer()

Format = Annotated[
    Literal["json", "terraform", "cloudformation", "kubernetes"],
    typer.Option(help="terraform and cloudformation give a whole role. kubernetes gives the RBAC for --read-cluster."),
]
CollectorRole = Annotated[
    str | None, typer.Option(metavar="ARN", help="The role that denyline runs as. The printed role trusts it.")
]
ExternalId = Annotated[str | None, typer.Option(metavar="ID", help="An external id that the printed role requires.")]
AthenaArchive = Annotated[
    str | None, typer.Option("--athena", metavar="S3", help="Also allow `history --engine athena` on this archive.")
]
AthenaWorkgroup = Annotated[str, typer.Option(metavar="NAME", help="Athena's workgroup.")]
AthenaResults = Annotated[str | None, typer.Option(metavar="S3", help="Where Athena's results go.")]


@commands.command("iam-policy")
def iam_policy(
    cluster: Clusters = None,
    format: Format = "json",
    collector: CollectorRole = None,
    external_id: ExternalId = None,
    athena: AthenaArchive = None,
    athena_workgroup: AthenaWorkgroup = "primary",
    athena_results: AthenaResults = None,
    json: Json = False,
    profile: Profile = None,
    region: Region = None,
) -> None:
    """Print the IAM policy, the cross-account role or the RBAC that denyline needs."""
    from denyline.service.targets import chosen_targets, login_of
    from denyline.settings import load_settings
    from denyline.setup import policy_needs, reader_rbac, reader_role
    from denyline.setup.iam_policy import MAX_SIZE, beyond_reading, policy
    from denyline.terminal import printing
    from denyline_core.common.words import listing
    from denyline_ingest.aws.target import Login

    settings = load_settings()
    targets = chosen_targets(settings, cluster or (), profile, region)
    discover = [] if cluster else [login_of(account) for account in settings.discover]

    if format == "kubernetes":
        if json:
            printing.as_json({"apiVersion": "v1", "kind": "List", "items": reader_rbac.objects()})
        else:
            print(reader_rbac.manifest([] if discover else targets, collector), end="")
        return

    login = Login(region, profile)
    scopes = policy_needs.scopes(targets, discover, login, collector)
    home = policy_needs.home(scopes, login)
    others = policy_needs.of_athena(home, athena, athena_workgroup, athena_results)
    # A role in another account only reads. The rest is for the identity that denyline runs as.
    is_for_collector = format == "json"
    if is_for_collector:
        others += policy_needs.of_settings(home, settings)
    permissions, surplus = policy(scopes, others, assumes_roles=is_for_collector)

    if json or format == "json":
        printing.as_json(permissions)
    elif not collector:
        raise BadInputError("Say who may assume the role: --collector takes the ARN of the role that denyline runs as.")
    elif format == "terraform":
        print(reader_role.terraform(permissions, collector, external_id), end="")
    else:
        print(reader_role.cloudformation(permissions, collector, external_id), end="")

    if more := beyond_reading(permissions):
        print(f"Besides reading, this policy allows {listing(more)}.", file=sys.stderr)
    if surplus:
        print(f"To fit IAM's {MAX_SIZE:,} characters, this policy allows {surplus}.", file=sys.stderr)
    if athena and not athena_results:
        print("Unless Athena manages the workgroup's results, pass their place as --athena-results.", file=sys.stderr)
