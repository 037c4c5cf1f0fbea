"""`denyline migrate`: the way from aws-auth to access entries."""

from typing import Annotated, Literal

import typer

from denyline.cli.options import Cluster, Data, Json, Profile, ReadCluster, Region, RemoteServer, api_for
from denyline_core.common.errors import BadInputError, UnreachableError

commands = typer.Typer()

Format = Annotated[
    Literal["cli", "terraform", "eksctl", "cloudformation"] | None,
    typer.Option(help="Print a script, or code for this tool. Default: a report."),
]


@commands.command()
def migrate(
    format: Format = None,
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
    profile: Profile = None,
    region: Region = None,
    read_cluster: ReadCluster = False,
) -> None:
    """Print access entries that replace aws-auth with the same permissions. Exits 3 if no aws-auth row is known."""
    from denyline.cli.checking import StateCheck
    from denyline.settings import load_settings
    from denyline.terminal import printing
    from denyline.terminal.migration import show_migration

    if json and format:
        raise BadInputError("Give either --json or --format.")
    # A remote server has its own list of clusters.
    configured = [] if isinstance(data, RemoteServer) else load_settings(data=data).clusters
    with api_for(data) as api:
        pull = StateCheck(api, configured, profile, region, read_cluster).pull_one(cluster)
        for source, error in pull["errors"].items():
            printing.warn(f"Reading {source} failed: {error}")
        migration = api.get("/migration", cluster=pull["cluster"])
        if format:
            print(api.call("GET", "/migration", {"cluster": pull["cluster"], "format": format}).text, end="")
        elif json:
            printing.as_json(migration)
        else:
            show_migration(migration)
    if migration["on_aws_auth"] is None and not any(migration[key] for key in ("entries", "cannot", "ignored")):
        raise typer.Exit(UnreachableError.exit_status)
