"""The command line: its list of commands, and how an error becomes a message and an exit status."""

import atexit
import gc
import logging
import sys
from typing import Annotated, NoReturn

import typer

from denyline.cli.commands import (
    access,
    archive,
    aws_auth,
    backup,
    check,
    demo,
    digest,
    doctor,
    explain,
    export,
    fix,
    forget,
    history,
    iam_policy,
    imports,
    mcp,
    migrate,
    mute,
    notify,
    postmortem,
    preflight,
    serve,
    status,
    sync,
    who,
)
from denyline.cli.store_options import add_store_options
from denyline_core.common.errors import DenylineError, UnreachableError
from denyline_core.common.words import printable

# In the order of `--help` and the manual.
_COMMANDS = (
    demo.commands,
    serve.commands,
    explain.commands,
    sync.commands,
    imports.commands,
    status.commands,
    who.commands,
    fix.commands,
    postmortem.commands,
    doctor.commands,
    iam_policy.commands,
    check.commands,
    preflight.commands,
    migrate.commands,
    aws_auth.commands,
    access.commands,
    mcp.commands,
    digest.commands,
    notify.commands,
    mute.commands,
    export.commands,
    backup.commands,
    archive.commands,
    forget.commands,
    history.commands,
)

app = typer.Typer(rich_markup_mode=None, add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)
for _commands in _COMMANDS:
    app.add_typer(_commands)
add_store_options(app)


def _show_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"denyline {version('denyline')}")
        raise typer.Exit


@app.callback()
def _denyline(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Who is denied on Amazon EKS, since when, which change did it, which upgrade it hurts, and the fix.

    Times are 6h, 7d, a date, RFC 3339 or epoch milliseconds.
    """


def main() -> None:
    _collect_garbage_seldom()
    logging.basicConfig(level=logging.WARNING, format="denyline: %(message)s")
    # A job that is still running when it is due again is normal. So is a retry, which would log its URL.
    for name in ("apscheduler.scheduler", "botocore", "urllib3"):
        logging.getLogger(name).setLevel(logging.ERROR)
    sys.stdout.reconfigure(errors="backslashreplace")  # type: ignore[union-attr]
    try:
        app(prog_name="denyline")
    except DenylineError as error:
        _fail(error, error.exit_status)
    except OSError as error:
        _fail(error, UnreachableError.exit_status)


def _collect_garbage_seldom() -> None:
    """Python would search all that was imported for cycles, while it loads and at exit: a third of a short command."""
    gc.set_threshold(50_000)
    atexit.register(gc.freeze)


def _fail(error: Exception, exit_status: int) -> NoReturn:
    print(f"denyline: {printable(str(error))}", file=sys.stderr)
    sys.exit(exit_status)
