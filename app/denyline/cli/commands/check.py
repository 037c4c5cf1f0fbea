"""`denyline check`: latent faults from a cluster's state alone."""

import typer

from denyline.cli.options import Cluster, Data, Json, Profile, ReadCluster, Region, RemoteServer, api_for
from denyline_core.common.errors import UnreachableError

commands = typer.Typer()


@commands.command()
def check(
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
    profile: Profile = None,
    region: Region = None,
    read_cluster: ReadCluster = False,
) -> None:
    """List a cluster's latent faults. Needs no logs. Exits 1 if one is blocking, and 3 if no state is known."""
    from denyline.cli.checking import StateCheck
    from denyline.settings import load_settings
    from denyline.terminal import printing
    from denyline.terminal.latent import show_check

    # A remote server has its own list of clusters.
    configured = [] if isinstance(data, RemoteServer) else load_settings(data=data).clusters
    with api_for(data) as api:
        result = StateCheck(api, configured, profile, region, read_cluster).run(cluster)
    if json:
        printing.as_json(result)
    else:
        show_check(result, is_remote=isinstance(data, RemoteServer))
    if any(fault["blocking"] for fault in result["items"]):
        raise typer.Exit(1)
    in_view = {part["cluster"] for part in result["state"] if part["in_view"] != "none"}
    if any(pull["cluster"] not in in_view for pull in result["pulls"]):
        raise typer.Exit(UnreachableError.exit_status)
