"""`denyline doctor`: finds what would keep a cluster from being pulled."""

from pathlib import Path

import typer

from denyline.cli.options import Clusters, Data, Json, Profile, ReadCluster, Region, RemoteServer, api_for
from denyline_core.common.errors import BadInputError

commands = typer.Typer()


@commands.command()
def doctor(
    cluster: Clusters = None,
    json: Json = False,
    data: Data = None,
    profile: Profile = None,
    region: Region = None,
    read_cluster: ReadCluster = False,
) -> None:
    """Check credentials, permissions and logging. Exits 1 on a blocking problem. Does not work with --server."""
    from denyline.service.targets import chosen_targets
    from denyline.settings import load_settings
    from denyline.setup.checks import Check
    from denyline.setup.doctor import examine
    from denyline.terminal import printing
    from denyline.terminal.checks import show_checks
    from denyline_ingest.aws.clients import Aws

    if isinstance(data, RemoteServer):
        raise BadInputError(
            "doctor checks the AWS login of the machine that it runs on, so it cannot check a server. "
            "Run it there, or see the server's sources with `denyline status`. "
            "To check this machine, drop --server and DENYLINE_SERVER."
        )
    settings = load_settings(data=data, read_cluster=read_cluster or None)
    is_chosen = cluster or settings.clusters
    if not is_chosen and settings.data.is_dir():
        cluster = _stored_clusters(data)
    targets = chosen_targets(settings, cluster or (), profile, region, read_cluster=read_cluster)
    if not targets:
        raise BadInputError("Say which cluster to check, with --cluster.")

    aws = Aws()
    checks: list[Check] = []
    for target in targets:
        checks += examine(aws, target)
    blocked = any(check.blocks for check in checks)
    if json:
        printing.as_json({"ok": not blocked, "checks": [check.model_dump() for check in checks]})
    else:
        show_checks(checks)
    if blocked:
        raise typer.Exit(1)


def _stored_clusters(data: Path | None) -> list[str]:
    """Those whose ARN is known, as `--cluster` would name them."""
    with api_for(data) as api:
        stored = api.get("/status")["clusters"]
    return [f"{cluster['name']}={cluster['arn']}" for cluster in stored if cluster["arn"]]
