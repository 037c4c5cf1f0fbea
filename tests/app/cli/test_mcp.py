import asyncio
import os
import sys

from mcp import Client, StdioServerParameters

from denyline.demo.scribe import Scribe
from tests.assistant import data_of, error_of, over_http
from tests.cast import outage


def over_stdio(program, *arguments, **variables):
    command = StdioServerParameters(
        command=sys.executable,
        args=["-m", "denyline", "mcp", *arguments],
        env=os.environ | program.environment | variables,
    )
    return Client(command)


def has_loaded_the_sdk(program):
    return " mcp.server\n" in (program.folder / "server.log").read_text()


async def causes(client):
    return [item["cause"] for item in data_of(await client.call_tool("list_incidents", {}))["items"]]


def test_a_session_follows_its_folder_and_a_server_gives_the_same(denyline):
    log = Scribe()
    outage(log)
    log.save(denyline.folder / "logs")
    denyline.environment |= {"DENYLINE_TOKEN": "writer", "DENYLINE_READ_TOKEN": "reader"}

    async def talk():
        async with over_stdio(denyline) as local:
            assert await causes(local) == []
            # The session does not hold the folder, so another command and then a server can take it.
            denyline.run("import", "logs", "--cluster", "shop")
            assert await asyncio.gather(causes(local), causes(local)) == [["mapping-removed"]] * 2
            denyline.environment["PYTHONPROFILEIMPORTTIME"] = "1"
            denyline.serve()
            del denyline.environment["PYTHONPROFILEIMPORTTIME"]
            assert await causes(local) == ["mapping-removed"]

        assert not has_loaded_the_sdk(denyline)
        async with over_http(denyline.url, "reader") as direct:
            assert await causes(direct) == ["mapping-removed"]
        assert has_loaded_the_sdk(denyline)

        for token, message in (("", "needs a token"), ("wrong", "does not accept the token")):
            denyline.environment["DENYLINE_TOKEN"] = token
            refused = denyline.run("mcp", "--server", denyline.url, status=2)
            assert (refused.stdout, message in refused.stderr) == ("", True)

        async with over_stdio(denyline, "--server", denyline.url, DENYLINE_TOKEN="reader") as remote:
            text = "error: You must be logged in to the server (Unauthorized)"
            assert data_of(await remote.call_tool("explain", {"text": text}))["incidents"]
            assert data_of(await remote.call_tool("preflight", {"auth_mode": "API"}))["cluster"] == "shop"
            denyline.stop()
            assert "did not answer" in error_of(await remote.call_tool("list_incidents", {}))

    asyncio.run(talk())


def test_it_exits_3_without_its_server(laptop, free_port):
    down = laptop("mcp", "--server", f"http://127.0.0.1:{free_port}")
    assert (down.status, down.stdout) == (3, "")
