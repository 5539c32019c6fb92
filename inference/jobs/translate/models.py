"""The translators that this process has loaded, so that each model is loaded once."""

import atexit
import logging
import threading
from contextlib import ExitStack, closing
from functools import partial

from inference.core.errors import InputError, ModelError
from inference.core.privacy import close_home
from inference.core.settings import Settings
from inference.translation.checks.meaning.check import meaning_check
from inference.translation.models.failover import Failover, Primary
from inference.translation.translator import ModelTranslator, Translator

logger = logging.getLogger(__name__)

_lock = threading.Lock()
_loaded: dict[tuple[object, ...], Translator] = {}


def _key(settings: Settings) -> tuple[object, ...]:
    return tuple(settings.of_scope("model").values())


def loaded_translator(settings: Settings) -> Translator | None:
    return _loaded.get(_key(settings))


def translator_for(settings: Settings) -> Translator:
    key = _key(settings)
    with _lock:
        if key not in _loaded:
            _loaded[key] = load_with_fallback(settings)
            # A worker still inside a native kernel when the interpreter ends would crash it.
            atexit.register(_loaded[key].close)
        return _loaded[key]


def load_with_fallback(settings: Settings) -> Translator:
    """A new translator, which the caller closes."""
    if not (settings.fallback_model or settings.fallback_endpoint):
        return load_model(settings)
    primary, fallback, _ = load_members(settings, is_server=False)
    return Failover(primary, settings, fallback)


def load_members(
    settings: Settings, *, is_server: bool
) -> tuple[Primary, ModelTranslator | None, ModelTranslator | None]:
    """The primary, the fallback and the canary."""
    fallback, canary = _companion(settings, "fallback"), _companion(settings, "canary") if is_server else None
    load = partial(load_model, settings, is_server=is_server)
    with ExitStack() as on_failure:
        try:
            primary = on_failure.enter_context(closing(load()))
        except ModelError as error:
            # Only another server may come up by itself.
            if not (fallback and settings.endpoint):
                raise
            logger.warning("%s", error)
            primary = None
        others = [
            on_failure.enter_context(closing(load_model(companion))) if companion else None
            for companion in (fallback, canary)
        ]
        on_failure.pop_all()
    return primary or load, others[0], others[1]


def _companion(settings: Settings, role: str) -> Settings | None:
    """The settings of the fallback or the canary, if there is one.

    It runs in workers of its own, so that it cannot take the server down with it.
    """
    model, endpoint, key, devices = (
        getattr(settings, f"{role}_{name}") for name in ("model", "endpoint", "key", "devices")
    )
    return other_model(settings, model, endpoint, key, devices, "replicas") if model or endpoint else None


def other_model(settings: Settings, model: str, endpoint: str, key: str, devices: str, parallel: str) -> Settings:
    """The settings for a second model, without those that are about the first alone."""
    identity = {"model": model, "endpoint": endpoint, "endpoint_key": key, "devices": devices, "family": "auto"}
    alone = {"cluster": "", "offload": False, "deepspeed_config": "", "fallback_model": "", "fallback_endpoint": ""}
    return settings.changed(**identity, **alone, parallel="auto" if endpoint else parallel)


def load_model(settings: Settings, *, is_server: bool = False) -> ModelTranslator:
    """A translator with its check of meaning. Only a server takes a weak model in place of the default."""
    close_home(settings.data_folder)
    with ExitStack() as on_failure:
        translator = on_failure.enter_context(closing(_load_alone(settings, may_replace_default=is_server)))
        translator.meaning = meaning_check(settings, is_light=translator.profile.family.sentence_at_a_time)
        if translator.meaning and (is_server or settings.quality != "fast") and (failure := translator.meaning.load()):
            translator.warnings.append(failure)
        on_failure.pop_all()
    return translator


def _load_alone(settings: Settings, *, may_replace_default: bool) -> ModelTranslator:
    if not settings.endpoint:
        from inference.translation.models.loading import load_translator

        return load_translator(settings, may_fall_back=may_replace_default)
    if settings.parallel != "auto" and not settings.match_model:
        raise InputError("With --endpoint, the other server runs the model, so --parallel has nothing to do.")
    from inference.translation.models.endpoint import load_endpoint_translator

    return load_endpoint_translator(settings)
