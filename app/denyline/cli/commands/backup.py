"""`denyline backup`: copies the store to one file."""

from pathlib import Path
from typing import Annotated

import typer

from denyline.cli.options import Data, RemoteServer, api_for
from denyline.cli.output import file_or_stdout
from denyline_core.common.errors import BadInputError

commands = typer.Typer()

BackupFile = Annotated[
    Path,
    typer.Argument(
        metavar="FILE", help="The file to write. To restore, put it in an empty data folder as denyline.duckdb."
    ),
]


@commands.command()
def backup(output: BackupFile, data: Data = None) -> None:
    """Back up the store to one file. Works while the server is running."""
    from denyline.settings import load_settings
    from denyline.terminal import printing
    from denyline_queries.db.store import FILE_NAME

    if output.is_dir():
        output /= FILE_NAME
    # The backup of a remote server must not replace this machine's own store either.
    folder = None if isinstance(data, RemoteServer) else data
    store_file = load_settings(data=folder).data / FILE_NAME
    if output.resolve() == store_file.resolve():
        raise BadInputError("That is the store itself. Name a file outside the data folder.")
    with api_for(data) as api, file_or_stdout(output) as file:
        api.call("GET", "/backup", save_to=file)
    printing.say(f"Wrote {output}.")
