"""From settings to a ready translator. Importing this loads torch."""

import logging
from contextlib import ExitStack, closing
from dataclasses import replace

from inference.core.catalogue import FALLBACK_MODEL
from inference.core.cores import on_passing_thread
from inference.core.errors import DownloadError, DuiyiError, ModelError
from inference.core.message import Message, chinese
from inference.core.settings import Settings
from inference.core.stage import STAGE
from inference.engines import devices
from inference.engines.attention import Tuning, unused_method
from inference.engines.builds import Builder
from inference.engines.checkpoint import Checkpoint, cache_revision, find_checkpoint
from inference.engines.parallel.cluster import Cluster
from inference.engines.parallel.placement import Placement, place
from inference.engines.protocol import FUSED
from inference.serving.cache import second_tier
from inference.serving.crews import PoolBuilder, survey
from inference.serving.pace import Bounds
from inference.serving.pool import Pool
from inference.translation.profile import describe
from inference.translation.self_check import generate, load_checked, probes
from inference.translation.translator import Translator

logger = logging.getLogger(__name__)


def load_translator(settings: Settings, *, may_fall_back: bool = False) -> Translator:
    """Only a default model that cannot be downloaded is ever replaced, and only if the caller allows it."""
    cluster = Cluster(settings) if settings.cluster else None
    found = [cluster.device] if cluster else survey(settings)
    checkpoint, notices = _choose(settings, devices.default_model(found), may_fall_back)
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


def _choose(settings: Settings, default: str, may_fall_back: bool) -> tuple[Checkpoint, list[str]]:
    try:
        return find_checkpoint(settings.model or default, settings), []
    except DownloadError as error:
        if settings.model:
            raise
        if not may_fall_back:
            raise DownloadError(
                f"{error} Set a mirror (--hf-endpoint, --hub modelscope), or name a folder or another model, "
                f"such as --model {FALLBACK_MODEL}."
            ) from error
        notice = Message(
            f"{error} Running {FALLBACK_MODEL} instead: a much weaker model that translates only from English. "
            "For Hunyuan, start again with --hf-endpoint MIRROR, --hub modelscope or --model FOLDER.",
            f"{chinese(error.message)}现改用 {FALLBACK_MODEL}：效果差得多，且只能翻译英文。"
            "如需混元模型，请加上 --hf-endpoint 镜像地址、--hub modelscope 或 --model 文件夹 后重新启动。",
        )
    logger.warning("%s", notice)
    return find_checkpoint(FALLBACK_MODEL, replace(settings, family="auto")), [notice]


def _load(checkpoint: Checkpoint, settings: Settings, placement: Placement, cluster: Cluster | None) -> Translator:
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
    return Translator(
        engine,
        replace(profile, revision=cache_revision(checkpoint.folder, settings) + Tuning.of(settings).key),
        mask_style=verdict.mask_style,
        cache_size=settings.cache_size,
        cache_tier=tier,
        bounds=Bounds.of(settings),
        warnings=[*verdict.warnings, *unused, *(engine.warnings if isinstance(engine, Pool) else ())],
    )
