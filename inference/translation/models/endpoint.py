"""From settings to a translator whose model runs at an endpoint. It needs neither weights nor torch."""

import logging
from contextlib import ExitStack, closing

from inference.core.languages import all_languages
from inference.core.settings import Settings
from inference.engines.decoder.approximate.tuning import unused_method
from inference.engines.remote.engine import RemoteEngine
from inference.serving.batching.pace import Bounds
from inference.serving.cache import second_tier
from inference.translation.models.self_check import LOSES_MASKS, best_style
from inference.translation.profile import Profile
from inference.translation.text.masking import MASK_STYLES
from inference.translation.translator import ModelTranslator

logger = logging.getLogger(__name__)


def load_endpoint_translator(settings: Settings) -> ModelTranslator:
    with ExitStack() as on_failure:
        engine = on_failure.enter_context(closing(RemoteEngine(settings)))
        languages = engine.family.languages or tuple(all_languages())
        profile = Profile(engine.model, engine.url, engine.family, languages, languages, has_beams=False)
        (style, survives), tier = best_style(engine, profile, list(MASK_STYLES)), second_tier(settings)
        on_failure.pop_all()
    warnings = unused_method(settings) if survives else [LOSES_MASKS, *unused_method(settings)]
    for warning in warnings:
        logger.warning("%s", warning)
    return ModelTranslator(
        engine,
        profile,
        mask_style=style,
        cache_size=settings.cache_size,
        cache_tier=tier,
        home=settings.data_folder,
        bounds=Bounds.of(settings),
        warnings=warnings,
    )
