"""`denyline demo`: serves an invented outage from a temporary store."""

import tempfile
from pathlib import Path

import typer

from denyline.cli.options import Host, Port

commands = typer.Typer()

# The demo takes no other setting: it must not reach real clusters or alert anyone.
_LISTENING_SETTINGS = {"host", "port", "token", "read_token", "allowed_hosts"}


@commands.command()
def demo(port: Port = None, host: Host = None) -> None:
    """Serve the dashboard with an invented outage. Needs no AWS and no network."""
    from denyline.service import server
    from denyline.settings import Settings, load_settings

    listening = load_settings(port=port, host=host).model_dump(include=_LISTENING_SETTINGS)
    with tempfile.TemporaryDirectory(prefix="denyline-demo-") as folder:
        settings = Settings(data=Path(folder, "data"), **listening)
        with server.listen(settings) as listener:
            _import_the_outage(Path(folder, "logs"), settings.data)
            print(f"To try the command line on it: denyline explain --data {settings.data}")
            server.serve(settings, listener)


def _import_the_outage(log_folder: Path, data_folder: Path) -> None:
    from denyline.demo.drain import add_blocked_drain
    from denyline.demo.story import Story
    from denyline.demo.team import add_team
    from denyline_core.common.times import utc_now
    from denyline_ingest.files.importing import import_files
    from denyline_ingest.files.readers import Source
    from denyline_queries.db.store import Store

    story = Story(utc_now())
    story.tell()
    add_blocked_drain(story)
    paths = add_team(story).save(log_folder)
    with Store(data_folder) as store:
        import_files(store, [Source(path, path.name) for path in paths], None, utc_now())
