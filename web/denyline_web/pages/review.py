"""The page of the access review, and the page that answers one question about access."""

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse

from denyline_core.access.requests import parse_request
from denyline_core.common.errors import BadInputError
from denyline_queries.tables import clusters
from denyline_queries.tables.clusters import WhichClusterError
from denyline_web.api.access import Reviewed, get_can, list_who_can, review_page
from denyline_web.pages.responses import page
from denyline_web.scope import Paged
from denyline_web.services import Wired

router = APIRouter()


@router.get("/review")
def access_review(request: Request, services: Wired, scope: Reviewed, paging: Paged) -> HTMLResponse:
    with services.store.read() as db:
        is_empty = not clusters.all_clusters(db)
    if is_empty:
        return page(request, "review", found=None)
    return page(request, "review", found=review_page(services, scope, paging), wanted=scope.wanted)


@router.get("/review/ask")
def ask(
    request: Request,
    services: Wired,
    paging: Paged,
    who: str = "",
    verb: str = "",
    resource: str = "",
    namespace: str = "",
    name: str = "",
    cluster: str = "",
) -> HTMLResponse:
    """With no `who`, the question is who may."""
    try:
        asked = parse_request(verb, resource, namespace, name)
        if who.strip():
            return page(request, "ask", answer=get_can(services, who, asked, cluster))
        return page(request, "ask", holders=list_who_can(services, asked, paging, cluster))
    except WhichClusterError:
        return page(request, "ask", error="Choose a cluster, and ask again.")
    except BadInputError as error:
        return page(request, "ask", error=str(error))
