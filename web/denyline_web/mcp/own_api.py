"""Calls this server's own REST API, in memory, with the credentials of an MCP request.

Each call passes the guard again, so a tool reaches only what its caller could reach through the API.
"""

import asyncio
from typing import Any

import httpx
from starlette.requests import Request

from denyline_core.common.errors import DenylineError

# These describe the body of the MCP request. The others may say who sent it.
_ABOUT_THE_BODY = (b"content-length", b"content-type", b"transfer-encoding")


class OwnApi:
    """It is made in the event loop, and used from another thread."""

    def __init__(self, request: Request) -> None:
        self._loop = asyncio.get_running_loop()
        self._transport = httpx.ASGITransport(request.app, client=request.scope["client"])
        self._headers = [(name, value) for name, value in request.headers.raw if name not in _ABOUT_THE_BODY]

    def get(self, path: str, **query: Any) -> Any:
        return self._ask("GET", path, params={name: value for name, value in query.items() if value not in (None, "")})

    def post(self, path: str, **body: object) -> Any:
        return self._ask("POST", path, json=body)

    def post_text(self, path: str, text: str) -> Any:
        return self._ask("POST", path, content=text)

    def _ask(self, method: str, path: str, **parts: Any) -> Any:
        request = httpx.Request(method, f"http://localhost/api/v1{path}", headers=self._headers, **parts)
        response = asyncio.run_coroutine_threadsafe(self._send(request), self._loop).result()
        if response.is_error:
            raise DenylineError(response.json()["detail"])
        return response.json()

    async def _send(self, request: httpx.Request) -> httpx.Response:
        response = await self._transport.handle_async_request(request)
        await response.aread()
        return response
