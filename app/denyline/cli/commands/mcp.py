"""`denyline mcp`: the tools for an AI assistant, on standard input and output."""

import signal

import typer

from denyline.cli.options import Data, api_for

commands = typer.Typer()


@commands.command()
def mcp(data: Data = None) -> None:
    """Give an AI assistant read-only tools, by the Model Context Protocol on standard input and output."""
    import asyncio

    # A wrong URL, token or folder ends the command at once, as it does any other.
    with api_for(data):
        pass

    from denyline_web.mcp.server import serve_stdio

    # Python would wait for the thread that reads standard input.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    # Each call connects anew. A session lasts for hours, and must not keep `serve` or `import` out of the folder.
    asyncio.run(serve_stdio(lambda: api_for(data)))
