"""The middleware that checks every request, and adds security headers to every response."""

import re
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from denyline_core.common.limits import values_in_json
from denyline_core.common.plan_json import MAX_VALUES
from denyline_web.auth import Auth, Requester
from denyline_web.problems import problem
from denyline_web.throttle import TooManyGuessesError

MAX_BODY = 32 << 20
MCP_PATHS = ("/mcp", "/mcp/")
_UPLOADS = ("/api/v1/imports", "/api/v1/explain", "/explain")
_READING_METHODS = ("GET", "HEAD", "OPTIONS")
# These take a body, and change nothing.
_READING_POSTS = ("/api/v1/preflight", "/api/v1/explain", "/preflight", "/explain", *MCP_PATHS)
# These change nothing, but give away more than a reader may have.
_WRITERS_ONLY = ("/api/v1/backup",)
_PUBLIC = ("/healthz", "/readyz", "/sign-in", "/sign-out")
# Programs call what starts with these, and could not use a sign-in page.
_FOR_PROGRAMS = ("/api/", "/metrics", "/openapi.json", *MCP_PATHS)
_ORIGIN = re.compile(r"^https?://[^/]*")
_SECURITY_HEADERS = {
    "content-security-policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
        "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "x-content-type-options": "nosniff",
    "referrer-policy": "same-origin",
    "cache-control": "no-store",
}


class Guard:
    def __init__(self, app: ASGIApp, auth: Auth, max_upload: int) -> None:
        self.app = app
        self.auth = auth
        self.max_upload = max_upload

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self.app(scope, receive, send)
            return
        request = Request(scope)
        try:
            requester = await self.auth.identify(request)
        except TooManyGuessesError as error:
            await problem(429, str(error), error.headers)(scope, receive, _with_security_headers(send))
            return
        request.state.requester = requester
        limit = self.max_upload if scope["path"] in _UPLOADS else MAX_BODY
        answer = self._refusal(request, requester, limit) or self.app
        if _takes_json(scope["path"]):
            receive = _limited_as_json(receive)
        await answer(scope, _limited(receive, limit), _with_security_headers(send))

    def _refusal(self, request: Request, requester: Requester, limit: int) -> Response | None:
        if not requester.has_bearer_token:
            if self._may_be_dns_rebinding(request):
                return problem(403, "This Host is not allowed. Set a token, or add the name to allowed_hosts.")
            if request.method not in _READING_METHODS and _is_cross_site(request):
                return problem(403, "Requests from other sites are refused.")
        if _declared_length(request) > limit:
            return problem(413, _too_large(limit))
        if _is_public(request):
            return None
        if not requester.may_read:
            return _ask_to_sign_in(request)
        if _needs_write_permission(request) and not requester.may_write:
            return problem(403, "This token may only read.")
        return None

    def _may_be_dns_rebinding(self, request: Request) -> bool:
        """With no token, a page on another site could reach us by pointing its own name at 127.0.0.1."""
        return self.auth.is_open and _without_port(_host(request)) not in self.auth.hosts


def _host(request: Request) -> str:
    return request.headers.get("host", "").lower()


def _without_port(host: str) -> str:
    if host.startswith("["):  # IPv6, as in [::1]:8400
        return host[1:].partition("]")[0]
    return host.partition(":")[0]


def _is_cross_site(request: Request) -> bool:
    if site := request.headers.get("sec-fetch-site"):
        return site not in ("same-origin", "none")
    origin = request.headers.get("origin")
    if origin is None:
        return False
    _, _, origin_host = origin.lower().partition("://")
    return origin_host != _host(request)


def _declared_length(request: Request) -> int:
    length = request.headers.get("content-length", "")
    return int(length) if length.isdecimal() else 0


def _takes_json(path: str) -> bool:
    return path.startswith(("/api/", *MCP_PATHS)) and path not in _UPLOADS


def _is_public(request: Request) -> bool:
    path: str = request.scope["path"]
    return path in _PUBLIC or path.startswith("/static/")


def _needs_write_permission(request: Request) -> bool:
    path = request.scope["path"]
    if request.method in _READING_METHODS:
        return path in _WRITERS_ONLY
    return path not in _READING_POSTS


def _ask_to_sign_in(request: Request) -> Response:
    path = request.scope["path"]
    if path.startswith(_FOR_PROGRAMS):
        return problem(401, "Send the token as `Authorization: Bearer`.", {"WWW-Authenticate": "Bearer"})
    if request.method not in _READING_METHODS:
        # A redirect cannot send a form again, so signing in leads back to the page that has the form.
        form_page = _ORIGIN.sub("", request.headers.get("referer", "")) or "/"
        return RedirectResponse(f"/sign-in?{urlencode({'next': form_page, 'unsent': 'true'})}", 303)
    wanted = quote(path)
    if request.url.query:
        wanted += f"?{request.url.query}"
    return RedirectResponse(f"/sign-in?next={quote(wanted, safe='')}", 303)


def _limited(receive: Receive, limit: int) -> Receive:
    """A chunked body declares no length, so it is counted as it arrives."""
    received = 0

    async def receive_within_limit() -> Message:
        nonlocal received
        message = await receive()
        received += len(message.get("body", b""))
        if received > limit:
            raise HTTPException(413, _too_large(limit))
        return message

    return receive_within_limit


def _limited_as_json(receive: Receive) -> Receive:
    """The body is decoded whole, where each value takes far more room than its text. A plan is the largest."""
    values = 0

    async def receive_within_limit() -> Message:
        nonlocal values
        message = await receive()
        values += values_in_json(message.get("body", b""))
        if values > MAX_VALUES:
            raise HTTPException(413, f"The body has over {MAX_VALUES:,} values.")
        return message

    return receive_within_limit


def _with_security_headers(send: Send) -> Send:
    async def send_with_headers(message: Message) -> None:
        if message["type"] == "http.response.start":
            headers = MutableHeaders(scope=message)
            for name, value in _SECURITY_HEADERS.items():
                headers.setdefault(name, value)
        await send(message)

    return send_with_headers


def _too_large(limit: int) -> str:
    return f"The body is larger than {limit >> 20:,} MiB."
