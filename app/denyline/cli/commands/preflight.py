"""`denyline preflight`: judges a change before it is made."""

from typing import IO, Annotated, Literal

import typer

from denyline.cli.options import Cluster, Data, Json, api_for
from denyline_core.common.errors import BadInputError

commands = typer.Typer()

# The API takes no larger body.
_MAX_FILE_SIZE = 32 << 20

Manifest = Annotated[
    typer.FileBinaryRead | None,
    typer.Option(metavar="FILE", help="A proposed ConfigMap manifest, or - for standard input."),
]
Mode = Annotated[
    Literal["CONFIG_MAP", "API_AND_CONFIG_MAP", "API"] | None,
    typer.Option(case_sensitive=False, help="A proposed authentication mode."),
]
DeletedEntries = Annotated[
    list[str] | None, typer.Option(metavar="ARN", help="Check the deletion of this principal's access entry.")
]
DeletedNodegroups = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Check the deletion of this node group.")
]
UpgradedNodegroups = Annotated[
    list[str] | None, typer.Option(metavar="NAME", help="Check that new nodes of this node group could join.")
]
Plan = Annotated[
    typer.FileBinaryRead | None, typer.Option(metavar="FILE", help="The output of `terraform show -json`.")
]
Intended = Annotated[list[str] | None, typer.Option(metavar="ARN", help="A principal that is meant to lose access.")]
Format = Annotated[Literal["text", "markdown"], typer.Option(help="Markdown is for a pull request. Default: text.")]


@commands.command()
def preflight(
    aws_auth: Manifest = None,
    auth_mode: Mode = None,
    delete_access_entry: DeletedEntries = None,
    delete_nodegroup: DeletedNodegroups = None,
    upgrade_nodegroup: UpgradedNodegroups = None,
    terraform_plan: Plan = None,
    intended: Intended = None,
    format: Format = "text",
    cluster: Cluster = None,
    json: Json = False,
    data: Data = None,
) -> None:
    """Show who a change would lock out, without making it. Exits 1 if that is blocking, or if denyline cannot tell."""
    from denyline.terminal import printing
    from denyline.terminal.preflight import show_preflight
    from denyline.terminal.preflight_comment import as_comment
    from denyline_core.common.plan_json import parse_plan
    from denyline_core.common.times import utc_now
    from denyline_core.models.preflight import Preflight

    if json and format == "markdown":
        raise BadInputError("Give either --json or --format markdown.")
    manifest = _read_text(aws_auth) if aws_auth else None
    plan = parse_plan(_read_text(terraform_plan)) if terraform_plan else None
    with api_for(data) as api:
        result = api.post(
            "/preflight",
            cluster=cluster,
            aws_auth=manifest,
            auth_mode=auth_mode,
            delete_access_entries=delete_access_entry,
            delete_nodegroups=delete_nodegroup,
            upgrade_nodegroups=upgrade_nodegroup,
            terraform_plan=plan,
            intended=intended,
        )
    if json:
        printing.as_json(result)
    elif format == "markdown":
        print(as_comment(Preflight.model_validate(result), utc_now()))
    else:
        show_preflight(Preflight.model_validate(result))
    if result["verdict"] != "pass":
        raise typer.Exit(1)


def _read_text(file: IO[bytes]) -> str:
    import webencodings

    text: str
    text, _encoding = webencodings.decode(file.read(_MAX_FILE_SIZE), "utf-8")
    return text
