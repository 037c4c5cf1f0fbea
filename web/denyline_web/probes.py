"""The liveness and readiness probes."""

from fastapi import APIRouter, Request
from starlette.responses import JSONResponse, Response

from denyline_core.common.errors import DenylineError
from denyline_queries.tables import clusters
from denyline_web.auth import requester_of
from denyline_web.problems import problem
from denyline_web.services import Wired

router = APIRouter(tags=["probes"])


@router.head("/healthz", include_in_schema=False)
@router.get("/healthz")
async def healthz() -> dict[str, str]:
    """The process is up. Needs no token."""
    return {"status": "ok"}


@router.head("/readyz", include_in_schema=False)
@router.get("/readyz", response_model=dict[str, str])
def readyz(request: Request, services: Wired) -> Response:
    """The store can be read and written, and the scheduler runs. Otherwise 503. Needs no token."""
    if services.store.damage:
        return problem(503, "The store is damaged.")
    if services.store.write_failure:
        return problem(503, "The store cannot be written. Check the disk.")
    try:
        with services.store.read() as db:
            clusters.all_clusters(db)
    except DenylineError as error:
        return problem(503, str(error) if requester_of(request).may_read else "The store does not answer.")
    if why := services.operations.scheduler_problem():
        return problem(503, why)
    return JSONResponse({"status": "ready"})
