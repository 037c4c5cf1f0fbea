"""Puts the API, the pages and the guard together as one FastAPI application."""

import asyncio
from importlib.metadata import version

from fastapi import Depends, FastAPI
from fastapi.security import HTTPBearer
from starlette.staticfiles import StaticFiles

from denyline_web import api, errors, metrics, pages, probes, uploads
from denyline_web.guard import Guard
from denyline_web.mcp import route as mcp
from denyline_web.problems import DOCUMENTED
from denyline_web.services import Services

_DESCRIPTION = "Who is denied on Amazon EKS, since when, which change did it, which upgrade it hurts, and the fix."


def create_app(services: Services, *, with_pages: bool = True) -> FastAPI:
    app = FastAPI(
        title="denyline", version=version("denyline"), description=_DESCRIPTION, docs_url=None, redoc_url=None
    )
    app.state.services = services
    app.state.upload_turns = asyncio.Semaphore(uploads.MAX_READ_AT_ONCE)

    # The guard checks the token. This only tells the schema of it.
    bearer = Depends(HTTPBearer(auto_error=False))
    for router in api.ROUTERS:
        app.include_router(router, prefix="/api/v1", responses=DOCUMENTED, dependencies=[bearer])
    for router in (probes.router, metrics.router):
        app.include_router(router, responses=DOCUMENTED)
    app.router.routes.extend(mcp.ROUTES)
    if with_pages:
        for router in pages.ROUTERS:
            app.include_router(router, include_in_schema=False)
    app.mount("/static/swagger", StaticFiles(packages=[("fastapi_swagger", "resources")]))
    app.mount("/static", StaticFiles(packages=[("denyline_web", "static")]))

    for kind in errors.HANDLED:
        app.add_exception_handler(kind, errors.respond)
    app.add_exception_handler(OSError, errors.respond_if_disk_is_full)
    app.add_middleware(Guard, auth=services.auth, max_upload=services.max_upload)
    return app
