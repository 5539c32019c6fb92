"""The model and the key with which a command goes on with a stored job."""

import logging
from collections.abc import Collection
from dataclasses import replace

from inference.core.keys import is_same_endpoint, seal_of
from inference.core.settings import Settings
from inference.jobs.plan import MODEL_SETTINGS, Plan

logger = logging.getLogger(__name__)


def resumed_settings(settings: Settings, plan: Plan, named: Collection[str]) -> Settings:
    """The settings with the plan's model. `named` lists those that the command gives itself, which count more."""
    stored = plan.model_settings
    if "model" in named or "endpoint" in named:
        stored = {name: value for name, value in stored.items() if name not in MODEL_SETTINGS}
    chosen = settings.changed(**{name: value for name, value in stored.items() if name not in named})
    if settings.endpoint_key and stored.get("endpoint") and not _is_the_jobs_key(settings, plan, named):
        logger.warning(
            "The job goes on at %s, without a key: the one that is set was not given for that endpoint. "
            "Use --endpoint-key to give it one, or --endpoint to name another.",
            chosen.endpoint,
        )
        return replace(chosen, endpoint_key="")
    return chosen


def _is_the_jobs_key(settings: Settings, plan: Plan, named: Collection[str]) -> bool:
    endpoint = plan.model_settings["endpoint"]
    if "endpoint_key" in named or is_same_endpoint(settings.endpoint, endpoint):
        return True
    if plan.key_seal is None:
        return not settings.endpoint
    return plan.key_seal == seal_of(endpoint, settings.endpoint_key)
