"""The models that translate, their workers, and the canary."""

from typing import Any, Literal

from fastapi import APIRouter, Request
from pydantic import BaseModel, Field

from inference.translation.models.canary import Comparison
from inference.translation.models.failover import Failover
from webui.api.calls import service_of
from webui.http.bodies import JsonRoute
from webui.http.errors import Refusal

router = APIRouter(prefix="/api/v1/models", tags=["Models"], route_class=JsonRoute)


class Worker(BaseModel):
    name: str
    state: Literal["up", "restarting", "failing"]
    restarts: int
    share: float = Field(description="The most that one of its devices holds of the model's parameters.")


class Model(BaseModel):
    role: Literal["primary", "fallback", "canary"]
    name: str
    engine: str
    serving: bool
    workers: list[Worker]


class Side(BaseModel):
    flags: dict[str, int]
    median_seconds: float | None
    p95_seconds: float | None


class Mirrored(BaseModel):
    same: int
    different: int
    failed: int
    dropped: int
    current: Side
    candidate: Side


class Models(BaseModel):
    models: list[Model]
    breaker: str | None = Field(description="Why the primary model is out, if it is.")
    canary: Mirrored | None


def _failover(request: Request, *, to_change: bool = False) -> Failover:
    if to_change and request.state.user:
        raise Refusal("forbidden", "Only the owner, who has --api-key, may change the models.")
    return service_of(request).required_translator()


def _mirrored(comparison: Comparison) -> dict[str, Any]:
    return {outcome: comparison.counts[outcome] for outcome in ("same", "different", "failed", "dropped")} | {
        name: {"flags": side.flags, "median_seconds": side.latency(0.5), "p95_seconds": side.latency(0.95)}
        for name, side in (("current", comparison.current), ("candidate", comparison.candidate))
    }


@router.get("", response_model=Models)
def models(request: Request) -> object:
    failover = _failover(request)
    members = [
        {
            "role": role,
            "name": member.model_name,
            "engine": member.engine_label,
            "serving": member is failover.serving,
            "workers": [state._asdict() for state in member.workers],
        }
        for role, member in failover.members.items()
    ]
    canary = failover.canary
    return {
        "models": members,
        "breaker": failover.breaker.cause or None,
        "canary": canary and _mirrored(canary.comparison()),
    }


@router.post("/canary/promote", response_model=Models)
def promote(request: Request) -> object:
    """New work goes to the canary, until the server is started again. Work under way ends on the old model."""
    _failover(request, to_change=True).promote()
    return models(request)


@router.delete("/canary", response_model=Models)
def dismiss(request: Request) -> object:
    """Stop mirroring, and unload the candidate."""
    _failover(request, to_change=True).dismiss()
    return models(request)
