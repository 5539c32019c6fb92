"""The cache of translations, which is the whole server's."""

from fastapi import APIRouter, Request

from webui.api.calls import service_of
from webui.http.bodies import JsonRoute
from webui.http.errors import Refusal

router = APIRouter(prefix="/api/v1/cache", tags=["Models"], route_class=JsonRoute)


@router.delete("", status_code=204)
def clear_cache(request: Request) -> None:
    """Forget every cached translation and score. Corrections stay."""
    if request.state.user:
        raise Refusal("forbidden", "Only the owner, who has --api-key, may clear the cache.")
    service_of(request).clear_cache()
