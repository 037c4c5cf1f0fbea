"""Gives `--data` and `--server` to every command that has a parameter `data: Data`, and decides between them."""

import inspect
import logging
import os
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from denyline.cli.options import Data, DataFolder, RemoteServer
from denyline_core.common.errors import BadInputError

log = logging.getLogger(__name__)

_ServerUrl = Annotated[
    str | None,
    typer.Option("--server", metavar="URL", help="Use this server, not a data folder. Default: DENYLINE_SERVER."),
]


def add_store_options(commands: typer.Typer) -> None:
    for command in commands.registered_commands:
        if command.callback and _uses_the_store(command.callback):
            command.callback = _with_store_options(command.callback)
    for group in commands.registered_groups:
        if group.typer_instance:
            add_store_options(group.typer_instance)


def _uses_the_store(command: Callable[..., Any]) -> bool:
    return inspect.get_annotations(command).get("data") == Data


def _with_store_options(command: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(command)
    def run(*, data: Path | None, server: str | None, **arguments: object) -> Any:
        return command(data=_chosen_store(data, server), **arguments)

    # Typer makes the options from the signature and the annotations.
    parameters = []
    for parameter in inspect.signature(command).parameters.values():
        if parameter.name == "data":
            parameters.append(parameter.replace(annotation=DataFolder))
            parameters.append(parameter.replace(name="server", annotation=_ServerUrl))
        else:
            parameters.append(parameter)
    run.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return run


def _chosen_store(folder: Path | None, url: str | None) -> Data:
    """A flag beats a variable. An empty `--server` is still a server, so that an unset `"$URL"` fails."""
    if url is not None:
        if folder is not None:
            raise BadInputError("Give either --server or --data.")
        return RemoteServer(url)
    url = os.environ.get("DENYLINE_SERVER")
    if not url:
        return folder
    if folder is not None:
        log.warning("Using the folder that --data names, and not DENYLINE_SERVER.")
        return folder
    return RemoteServer(url)
