"""`/mcp`: the tools over streamable HTTP."""

from contextlib import nullcontext
from importlib import import_module

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.routing import Route
from starlette.types import Message, Receive, Scope, Send

from denyline_web.guard import MAX_BODY, MCP_PATHS
from denyline_web.mcp.own_api import OwnApi


class _McpEndpoint:
    """Starlette hands an object the raw ASGI call, which the SDK needs."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope, receive)
        # Read here, so that a body past the guard's limits is refused as in the API.
        unread: list[Message] = [{"type": "http.request", "body": await request.body()}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        # A server that no assistant calls never loads the SDK. The load must not hold up other requests.
        await run_in_threadpool(import_module, "denyline_web.mcp.server")
        from denyline_web.mcp.server import serve_request

        api = OwnApi(request)
        await serve_request(lambda: nullcontext(api), MAX_BODY, scope, receive_again, send)


ROUTES = [Route(path, _McpEndpoint(), methods=["POST"], include_in_schema=False) for path in MCP_PATHS]
