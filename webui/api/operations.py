"""The routes for probes and for Prometheus."""

from fastapi import APIRouter, Request, Response
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, generate_latest

from inference.core.metrics import REGISTRY
from webui.api.calls import service_of
from webui.http import paths
from webui.http.errors import Refusal

router = APIRouter(tags=["Operations"])


@router.head("/health", include_in_schema=False)
@router.get("/health")
async def health(request: Request) -> dict[str, str]:
    """The process is alive, and has loaded its models. It needs no key."""
    failover = service_of(request).translator
    translator = failover.serving if failover else None
    model, engine = (translator.model_name, translator.engine_label) if translator else ("", "")
    return {"status": "ok", "model": model, "engine": engine}


@router.head(paths.READY, include_in_schema=False)
@router.get(
    paths.READY,
    responses={503: {"description": "It is loading its models or shutting down, or the model does not answer."}},
)
async def ready(request: Request) -> dict[str, str]:
    """The models are loaded, and new work is taken. It needs no key."""
    if service_of(request).outage:  # its cause may name the endpoint, which is not for callers without a key
        raise Refusal("unavailable", "The model does not answer.", {"Retry-After": "5"})
    return {"status": "ready"}


@router.get("/metrics", response_class=Response, responses={200: {"content": {"text/plain": {}}}})
def metrics() -> Response:
    """In Prometheus' text format."""
    return Response(generate_latest(REGISTRY), media_type=CONTENT_TYPE_PLAIN_0_0_4)
