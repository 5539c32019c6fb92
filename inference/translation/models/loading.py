"""From settings to a ready translator. Importing this loads torch."""

import logging
from contextlib import ExitStack, closing
from dataclasses import replace

from inference.core.cores import on_passing_thread
from inference.core.errors import DuiyiError, ModelError
from inference.core.settings import Settings
from inference.core.stage import STAGE
from inference.engines.builds import Builder
from inference.engines.checkpoint import Checkpoint, cache_revision, find_checkpoint
from inference.engines.decoder.approximate.tuning import Tuning, unused_method
from inference.engines.default_model import default_model, find_default, predecessor_on_disk
from inference.engines.devices import Device
from inference.engines.gpu_advice import unused_gpus
from inference.engines.parallel.cluster import Cluster
from inference.engines.placement import Placement, place
from inference.engines.protocol import FUSED
from inference.serving.batching.pace import Bounds
from inference.serving.cache import second_tier
from inference.serving.workers.launch import PoolBuilder, survey
from inference.serving.workers.pool import Pool
from inference.translation.models.self_check import generate, load_checked, probes
from inference.translation.profile import describe
from inference.translation.translator import ModelTranslator

logger = logging.getLogger(__name__)


def load_translator(settings: Settings, *, may_fall_back: bool = False) -> ModelTranslator:
    """Load the settings' model.

    Only a default that cannot be downloaded is ever replaced: by a weak model only if it `may_fall_back`.
    """
    cluster = Cluster(settings) if settings.cluster else None
    found = [cluster.device] if cluster else survey(settings)
    # Before the download, which a user may want to stop until the GPU works.
    notices: list[str] = [] if cluster else list(unused_gpus(settings))
    for notice in notices:
        logger.warning("%s", notice)
    if settings.model:
        checkpoint = find_checkpoint(settings.model, settings)
    else:
        checkpoint, replaced = find_default(found, settings, may_fall_back=may_fall_back)
        notices += replaced
    placement = Placement("replicas", found) if cluster else place(checkpoint, found, settings)
    STAGE.announce(f"Loading {checkpoint.name}", f"正在加载 {checkpoint.name}")
    try:
        translator = on_passing_thread(lambda: _load(checkpoint, settings, placement, cluster))
    except DuiyiError:
        raise
    except Exception as error:
        raise ModelError(f"Cannot load {checkpoint.name}: {str(error) or repr(error)}") from error
    for warning in translator.warnings:
        logger.warning("%s", warning)
    translator.warnings[:0] = notices
    return translator


def name_of_default(settings: Settings) -> str:
    """The model that would run, fetched and not loaded."""
    return find_default(_devices(settings), settings)[0].name


def predecessor_of_default(settings: Settings) -> str:
    """The name of the Hy-MT2 on this disk, or empty if there is none."""
    on_disk = predecessor_on_disk(default_model(_devices(settings)), settings)
    return on_disk.name if on_disk else ""


def _devices(settings: Settings) -> list[Device]:
    return [Cluster(settings).device] if settings.cluster else survey(settings)


def _load(checkpoint: Checkpoint, settings: Settings, placement: Placement, cluster: Cluster | None) -> ModelTranslator:
    with ExitStack() as on_failure:
        if placement.mode == "single":
            builder = Builder(checkpoint, settings, placement)
        else:
            builder = on_failure.enter_context(closing(PoolBuilder(checkpoint, settings, placement, cluster)))
        profile = describe(checkpoint, builder.codec.reserved_tokens)
        engine, verdict = load_checked(builder, profile, settings.data_folder)
        # So that the first user does not pay for warming up.
        generate(engine, probes(profile, verdict.mask_style)[:1], 2)
        tier = second_tier(settings)
        unused = [] if engine.name in ("decoder", FUSED) and not placement.is_sharded else unused_method(settings)
        on_failure.pop_all()
    return ModelTranslator(
        engine,
        replace(profile, revision=cache_revision(checkpoint.folder, settings) + Tuning.of(settings).key),
        mask_style=verdict.mask_style,
        cache_size=settings.cache_size,
        cache_tier=tier,
        home=settings.data_folder,
        bounds=Bounds.of(settings),
        warnings=[*verdict.warnings, *unused, *(engine.warnings if isinstance(engine, Pool) else ())],
    )
