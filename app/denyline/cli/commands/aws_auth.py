"""`denyline aws-auth`: the versions of the aws-auth ConfigMap that the audit log recorded."""

from typing import Annotated

import typer

from denyline.cli.options import Cluster, Data, Json, Since, Until, api_for

commands = typer.Typer(
    name="aws-auth", no_args_is_help=True, help="Show the recorded versions of the aws-auth ConfigMap."
)

At = Annotated[str | None, typer.Option(metavar="T", help="The version in force at this time. Default: the newest.")]


@commands.command()
def history(
    cluster: Cluster = None, since: Since = None, until: Until = None, json: Json = False, data: Data = None
) -> None:
    """List every version of aws-auth with its author, newest first."""
    from denyline.terminal import printing
    from denyline.terminal.aws_auth import show_versions

    with api_for(data) as api:
        versions = api.all_items("/aws-auth", cluster=cluster, since=since, until=until)
    if json:
        printing.as_json({"items": versions, "next": None})
    else:
        show_versions(versions)


@commands.command()
def show(at: At = None, cluster: Cluster = None, json: Json = False, data: Data = None) -> None:
    """Print one version of aws-auth as a manifest."""
    from denyline.terminal import printing
    from denyline.terminal.aws_auth import show_manifest

    with api_for(data) as api:
        version = api.get("/aws-auth/version", cluster=cluster, at=at)
    if json:
        printing.as_json(version)
    else:
        show_manifest(version)


@commands.command()
def diff(
    cluster: Cluster = None, since: Since = None, until: Until = None, json: Json = False, data: Data = None
) -> None:
    """Compare the versions in force at two times. With neither, show the last write."""
    from denyline.terminal import printing
    from denyline.terminal.aws_auth import show_difference

    with api_for(data) as api:
        difference = api.get("/aws-auth/diff", cluster=cluster, since=since, until=until)
    if json:
        printing.as_json(difference)
    else:
        show_difference(difference)


@commands.command("last-good")
def last_good(cluster: Cluster = None, json: Json = False, data: Data = None) -> None:
    """Print the version of aws-auth to roll back to, and who would regain or lose access."""
    from denyline.terminal import printing
    from denyline.terminal.aws_auth import show_last_good

    with api_for(data) as api:
        result = api.get("/aws-auth/last-good", cluster=cluster)
    if json:
        printing.as_json(result)
    else:
        show_last_good(result)
