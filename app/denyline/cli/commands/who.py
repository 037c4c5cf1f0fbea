"""`denyline who`: why is this person refused?"""

import sys
from typing import Annotated

import typer

from denyline.cli.options import Cluster, Data, Json, Labels, api_for
from denyline_core.common.pastes import check_length

commands = typer.Typer()

_TEXT_HELP = (
    "An e-mail address, a session, an instance id, a role or user, an ARN, a user name, a service account, "
    "or a pasted error. - reads it from standard input."
)


@commands.command()
def who(
    text: Annotated[str, typer.Argument(metavar="TEXT", help=_TEXT_HELP)],
    cluster: Cluster = None,
    label: Labels = None,
    limit: Annotated[int, typer.Option(metavar="N", min=1, max=1000, help="The most identities to show.")] = 100,
    cursor: Annotated[
        str | None, typer.Option(metavar="NEXT", help="Continue a list that was cut, from the cursor that it gave.")
    ] = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """Find a caller in every cluster, and show its identities, its permissions and its incidents."""
    from denyline.terminal import printing
    from denyline.terminal.who import show_answer

    if text == "-":
        text = sys.stdin.buffer.read().decode("utf-8-sig", errors="replace")
    check_length(text)
    with api_for(data) as api:
        answer = api.get("/who", q=text, cluster=cluster, label=label, limit=limit, cursor=cursor)
    if json:
        printing.as_json(answer)
    else:
        show_answer(answer)
