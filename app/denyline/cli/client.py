"""A client of denyline's own REST API. Commands get their answers through it, so they agree with the dashboard."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from dataclasses import dataclass, field
from http import HTTPStatus
from typing import IO, TYPE_CHECKING, Any, NamedTuple

import httpx

from denyline.cli import failures
from denyline_core.common.errors import BadInputError

if TYPE_CHECKING:
    from denyline_queries.db.store import Store

_PAGE_SIZE = 1000
# For how many seconds a remote server may be silent.
_GREETING_SECONDS = 10
_ANSWER_SECONDS = 120
_WORK_SECONDS = 3600
_LONG_WORK = ("/sync", "/archive", "/imports", "/export", "/backup")


class Upload(NamedTuple):
    content_type: str
    chunks: Iterator[bytes]


@dataclass(frozen=True)
class Api:
    url: str
    token: str = field(repr=False)
    # These two are set when no server runs, and the API is served in this process.
    make_transport: Callable[[], httpx.AsyncBaseTransport] | None = None
    store: "Store | None" = None
    # Set for a server that the user named. It grants less than one that was found through the data folder.
    is_remote: bool = False

    def greet(self) -> None:
        """Fails soon, and before any file is sent, unless denyline answers and accepts the token."""
        request = self._request("GET", "/mutes")
        response = self._exchange(request, None, _GREETING_SECONDS)
        if response.status_code == HTTPStatus.NOT_FOUND:
            raise failures.not_denyline(self.url, response)
        if response.is_error:
            raise failures.refusal(self.url, response)
        page = self._json_of(response)
        if not (isinstance(page, dict) and "items" in page):
            raise failures.not_denyline(self.url, response)

    def get(self, path: str, **query: Any) -> Any:
        return self.ask("GET", path, query)

    def post(self, path: str, **body: object) -> Any:
        given = {name: value for name, value in body.items() if value is not None}
        return self._json_of(self.call("POST", path, json=given))

    def post_text(self, path: str, text: str) -> Any:
        return self.ask("POST", path, {}, Upload("text/plain", iter([text.encode()])))

    def ask(self, method: str, path: str, query: Mapping[str, Any], upload: Upload | None = None) -> Any:
        return self._json_of(self.call(method, path, query, upload=upload))

    def all_items(self, path: str, **query: Any) -> list[Any]:
        """The items of every page of a list."""
        items: list[Any] = self.all_pages(path, **query)["items"]
        return items

    def all_pages(self, path: str, **query: Any) -> Any:
        """A list as one page, with whatever else its pages say."""
        page = self.get(path, limit=_PAGE_SIZE, **query)
        items = page["items"]
        while page["next"]:
            page = self.get(path, limit=_PAGE_SIZE, cursor=page["next"], **query)
            items += page["items"]
        return page | {"items": items}

    def call(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        *,
        json: object = None,
        upload: Upload | None = None,
        save_to: IO[bytes] | None = None,
    ) -> httpx.Response:
        request = self._request(method, path, query, json, upload)
        response = self._exchange(request, save_to, self._patience_for(path))
        if self.is_remote and failures.is_unknown_route(response):
            raise BadInputError(f"The server at {self.url} has no {path}. It may be older than this command.")
        if response.is_error:
            raise failures.refusal(self.url, response)
        return response

    def _patience_for(self, path: str) -> float | None:
        if not self.is_remote:
            return None
        return _WORK_SECONDS if path in _LONG_WORK else _ANSWER_SECONDS

    def _request(
        self,
        method: str,
        path: str,
        query: Mapping[str, Any] | None = None,
        json: object = None,
        upload: Upload | None = None,
    ) -> httpx.Request:
        headers = {"Authorization": f"Bearer {self.token}"} if self.token else {}
        content = None
        if upload:
            headers["Content-Type"] = upload.content_type
            content = _as_async(upload.chunks)
        url = f"{self.url}/api/v1{path}"
        return httpx.Request(method, url, params=_given(query or {}), headers=headers, json=json, content=content)

    def _exchange(self, request: httpx.Request, save_to: IO[bytes] | None, seconds: float | None) -> httpx.Response:
        try:
            return asyncio.run(self._send(request, save_to, seconds))
        except httpx.HTTPError as error:
            raise failures.no_answer(self.url, error, request) from None

    async def _send(self, request: httpx.Request, save_to: IO[bytes] | None, seconds: float | None) -> httpx.Response:
        async with self._client(seconds) as client:
            response = await client.send(request, stream=True, follow_redirects=False)
            if not response.is_error and not _may_be_what_was_asked(response):
                raise failures.not_denyline(self.url, response)
            if save_to and response.is_success:
                async for chunk in response.aiter_bytes():
                    save_to.write(chunk)
            else:
                await response.aread()
            return response

    def _client(self, seconds: float | None) -> httpx.AsyncClient:
        transport = self.make_transport() if self.make_transport else None
        # Over plain HTTP a proxy would be sent the token. Over HTTPS it only carries a tunnel.
        is_https = self.url.startswith("https:")
        # Loading the authorities takes longer than most requests, so plain HTTP gets a context that trusts nobody.
        verify = True if is_https else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        try:
            return httpx.AsyncClient(transport=transport, timeout=seconds, trust_env=is_https, verify=verify)
        except (OSError, ValueError, ImportError, httpx.InvalidURL) as error:
            raise BadInputError(f"Check SSL_CERT_FILE and the proxy variables: {error}") from None

    def _json_of(self, response: httpx.Response) -> Any:
        try:
            return response.json()
        except ValueError:
            raise failures.not_denyline(self.url, response) from None


def _may_be_what_was_asked(response: httpx.Response) -> bool:
    """Not a redirect, nor a sign-in page, which often comes with a 200."""
    if not response.is_success:
        return False
    asked_for_a_page = response.request.url.params.get("format") == "html"
    return asked_for_a_page or failures.media_type(response) != "text/html"


def _given(query: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in query.items() if value not in (None, "", [])}


async def _as_async(chunks: Iterator[bytes]) -> AsyncIterator[bytes]:
    for chunk in chunks:
        yield chunk
