"""The page on which to propose a change, and see who it would lock out."""

from fastapi import APIRouter, Request
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import FormData
from starlette.responses import HTMLResponse

from denyline_core.common.errors import BadInputError
from denyline_queries.tables.clusters import WhichClusterError
from denyline_web.api.preflight import run_preflight
from denyline_web.guard import MAX_BODY
from denyline_web.pages.preflight_form import PreflightForm
from denyline_web.pages.responses import page
from denyline_web.services import Services, Wired

router = APIRouter()


@router.get("/preflight")
def preflight_form(request: Request, cluster: str = "") -> HTMLResponse:
    return page(request, "preflight", form=PreflightForm(cluster=cluster))


@router.post("/preflight")
async def preflight(request: Request, services: Wired) -> HTMLResponse:
    async with request.form(max_part_size=MAX_BODY) as sent:
        return await run_in_threadpool(_answer, request, services, sent)


def _answer(request: Request, services: Services, sent: FormData) -> HTMLResponse:
    form = PreflightForm.read(sent)
    try:
        result = run_preflight(services, form.as_request())
    except WhichClusterError:
        return page(request, "preflight", form=form, error="Choose a cluster, and check again.")
    except BadInputError as error:
        return page(request, "preflight", form=form, error=str(error))
    return page(request, "preflight", form=form, result=result)
