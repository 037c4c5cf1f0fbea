"""The page that shows each version of aws-auth, and the last one that hurt nobody."""

from fastapi import APIRouter, Request
from starlette.responses import HTMLResponse, Response

from denyline_core.cluster.manifest import LAST_GOOD_FILE
from denyline_core.common.errors import DenylineError
from denyline_web.api.aws_auth import get_last_good_aws_auth, list_aws_auth_versions
from denyline_web.pages.responses import page
from denyline_web.scope import Paged, Scoped, names
from denyline_web.services import Wired

router = APIRouter()


@router.get("/aws-auth")
def aws_auth_versions(request: Request, services: Wired, scope: Scoped, paging: Paged) -> HTMLResponse:
    with scope.read() as (_, clusters):
        chosen = names(clusters)
    good, why_none = None, ""
    if len(chosen) == 1:
        try:
            good = get_last_good_aws_auth(services, chosen[0])
        except DenylineError as error:  # There may be none.
            why_none = str(error)
    found = list_aws_auth_versions(scope, paging)
    return page(request, "aws_auth", found=found, chosen=chosen, good=good, why_none=why_none)


@router.get("/aws-auth/last-good.yaml")
def download_last_good(services: Wired, scope: Scoped) -> Response:
    manifest = get_last_good_aws_auth(services, scope.cluster).version.manifest
    headers = {"Content-Disposition": f'attachment; filename="{LAST_GOOD_FILE}"'}
    return Response(manifest, media_type="application/yaml", headers=headers)
