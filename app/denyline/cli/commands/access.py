"""`denyline access`: who may do what in a cluster."""

import sys
from typing import Annotated, Literal

import typer

from denyline.cli.options import Cluster, Data, Json, Labels, api_for
from denyline_core.common.errors import BadInputError

commands = typer.Typer(name="access", no_args_is_help=True, help="Who may do what, by RBAC and access policies.")

Who = Annotated[str, typer.Argument(metavar="WHO", help="An ARN in any form, or a Kubernetes user name.")]
Verb = Annotated[str, typer.Argument(metavar="VERB", help="Such as get, or '*' for every verb.")]
Resource = Annotated[
    str, typer.Argument(metavar="RESOURCE", help="Such as pods, pods/log, deployments.apps/scale or /healthz.")
]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", metavar="N", help="In this namespace. Default: cluster-wide.")
]
Name = Annotated[str | None, typer.Option("--name", metavar="X", help="Only the object of this name.")]
Admins = Annotated[bool, typer.Option("--admins", help="Only admins and possible admins.")]
Unused = Annotated[
    str | None, typer.Option(metavar="T", help="Only principals with no recorded grant since this time, such as 90d.")
]
Format = Annotated[Literal["text", "csv"], typer.Option(help="Default: text.")]


@commands.command()
def can(
    who: Who,
    verb: Verb,
    resource: Resource,
    namespace: Namespace = None,
    name: Name = None,
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """Say whether a caller may make a request: yes, no or unknown. Exits 0 only for yes."""
    from denyline.terminal import printing
    from denyline.terminal.access import show_can

    request = {"verb": verb, "resource": resource, "namespace": namespace, "name": name}
    with api_for(data) as api:
        result = api.get("/access/can", who=who, cluster=cluster, **request)
    if json:
        printing.as_json(result)
    else:
        show_can(result)
    if result["answer"] != "yes":
        raise typer.Exit(1)


@commands.command("who-can")
def who_can(
    verb: Verb,
    resource: Resource,
    namespace: Namespace = None,
    name: Name = None,
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """List who may make a request, and which binding or access policy allows it."""
    from denyline.terminal import printing
    from denyline.terminal.access import show_who_can

    request = {"verb": verb, "resource": resource, "namespace": namespace, "name": name}
    with api_for(data) as api:
        result = api.all_pages("/access/who-can", cluster=cluster, **request)
    if json:
        printing.as_json(result)
    else:
        show_who_can(result)


@commands.command()
def review(
    admins: Admins = False,
    unused: Unused = None,
    format: Format = "text",
    cluster: Cluster = None,
    label: Labels = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """List every mapped principal, with its permissions and when it last used the cluster."""
    from denyline.terminal import printing
    from denyline.terminal.review import show_review

    if json and format == "csv":
        raise BadInputError("Give either --json or --format csv.")
    query = {"admins": admins, "unused": unused, "cluster": cluster, "label": label}
    with api_for(data) as api:
        if format == "csv":
            api.call("GET", "/access/review", query | {"format": "csv"}, save_to=sys.stdout.buffer)
            return
        result = api.all_pages("/access/review", **query)
    if json:
        printing.as_json(result)
    else:
        show_review(result)
