"""`denyline notify`: tries the destinations of alerts."""

import typer

from denyline.cli.options import Data, Json, RemoteServer
from denyline_core.common.errors import BadInputError

commands = typer.Typer(name="notify", no_args_is_help=True, help="Try the destinations of alerts.")


@commands.command("test")
def send_sample(json: Json = False, data: Data = None) -> None:
    """Send a test message to each destination. A PagerDuty alert is closed at once. Does not work with --server."""
    from denyline.notify.sample import send_samples
    from denyline.settings import load_settings
    from denyline.terminal import printing
    from denyline.terminal.alerts import report_deliveries

    if isinstance(data, RemoteServer):
        raise BadInputError(
            "notify test tries the destinations of the machine that it runs on, so it cannot try a server's. "
            "Run it there, or have the server send a digest with `denyline digest --send`. "
            "To try this machine's, drop --server and DENYLINE_SERVER."
        )
    outcomes = send_samples(load_settings(data=data))
    if not outcomes:
        raise BadInputError("No destination is set. Set one, such as DENYLINE_SLACK_URL or DENYLINE_WEBHOOK_URL.")
    if json:
        printing.as_json({"deliveries": outcomes})
    report_deliveries(outcomes)
