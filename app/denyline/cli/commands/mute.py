"""`denyline mute`: holds alerts back for a while."""

from typing import Annotated
from urllib.parse import quote

import typer

from denyline.cli.options import Cluster, Data, Json, api_for
from denyline_core.common.errors import BadInputError

commands = typer.Typer(name="mute", no_args_is_help=True, help="Hold back alerts for a while.")


@commands.command()
def add(
    reason: Annotated[str, typer.Option(metavar="TEXT", help="Why the alerts are muted.")],
    expires: Annotated[
        str, typer.Option(metavar="T", help="When the mute ends: a duration such as 4h or 7d, or a time.")
    ],
    principal: Annotated[str | None, typer.Option(metavar="NAME", help="An ARN, a user name or a bare name.")] = None,
    cause: Annotated[str | None, typer.Option(metavar="ID", help="A cause, such as not-mapped.")] = None,
    cluster: Cluster = None,
    author: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            envvar=["USER", "USERNAME"],
            show_envvar=False,
            help="Who adds the mute. Default: your login name.",
        ),
    ] = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """Mute the alerts for a principal, a cause or a cluster. If you give several, an incident must match them all."""
    from denyline.terminal import printing
    from denyline.terminal.alerts import show_mutes

    with api_for(data) as api:
        mute = api.post(
            "/mutes", reason=reason, expires=expires, principal=principal, cause=cause, cluster=cluster, author=author
        )
    if json:
        printing.as_json(mute)
    else:
        show_mutes([mute])


@commands.command("list")
def list_mutes(json: Json = False, data: Data = None) -> None:
    """List the mutes that have not expired."""
    from denyline.terminal import printing
    from denyline.terminal.alerts import show_mutes

    with api_for(data) as api:
        result = api.get("/mutes")
    if json:
        printing.as_json(result)
    else:
        show_mutes(result["items"])


@commands.command()
def remove(mute_id: Annotated[str, typer.Argument(metavar="ID", help="The mute's id.")], data: Data = None) -> None:
    """End a mute now."""
    if not mute_id:
        raise BadInputError("The id is empty. `denyline mute list` shows the ids.")
    with api_for(data) as api:
        api.call("DELETE", f"/mutes/{quote(mute_id, safe='')}")
