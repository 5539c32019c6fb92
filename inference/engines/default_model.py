"""Which checkpoint runs when the settings name none."""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from inference.core.catalogue import (
    DEFAULT_LARGE_MODEL,
    DEFAULT_MODEL,
    FALLBACK_MODEL,
    LARGE_MODEL_BYTES,
    PREDECESSORS,
)
from inference.core.errors import DownloadError
from inference.core.message import Message, chinese
from inference.core.settings import Settings
from inference.engines.checkpoint import Checkpoint, find_checkpoint
from inference.engines.devices import Device

logger = logging.getLogger(__name__)


def default_model(devices: Sequence[Device]) -> str:
    has_room = any(device.kind == "cuda" and device.free >= LARGE_MODEL_BYTES for device in devices)
    return DEFAULT_LARGE_MODEL if has_room else DEFAULT_MODEL


def substitute_on_disk(default: str, settings: Settings) -> Checkpoint | None:
    """The best Hunyuan that is on this disk already, and is no larger than `default`."""
    return _first_on_disk([PREDECESSORS[default], DEFAULT_MODEL, PREDECESSORS[DEFAULT_MODEL]], settings)


def predecessor_on_disk(default: str, settings: Settings) -> Checkpoint | None:
    """What the default was a generation earlier, on this machine."""
    return _first_on_disk([PREDECESSORS[default], PREDECESSORS[DEFAULT_MODEL]], settings)


def _first_on_disk(names: Sequence[str], settings: Settings) -> Checkpoint | None:
    for name in dict.fromkeys(names):
        with suppress(DownloadError):
            return find_checkpoint(name, replace(settings, offline=True))
    return None


def find_default(
    devices: Sequence[Device], settings: Settings, *, may_fall_back: bool = False
) -> tuple[Checkpoint, list[str]]:
    """The checkpoint, with a notice if it is not the default. Only with `may_fall_back` can it be the weak model."""
    default = default_model(devices)
    try:
        return find_checkpoint(default, settings), []
    except DownloadError as error:
        if checkpoint := substitute_on_disk(default, settings):
            notice = _substitute_notice(error, checkpoint.name)
        elif may_fall_back:
            notice = _fallback_notice(error)
        else:
            raise DownloadError(
                f"{error} Set a mirror (--hf-endpoint, --hub modelscope), or name a folder or another model, "
                f"such as --model {FALLBACK_MODEL}."
            ) from error
    logger.warning("%s", notice)
    return checkpoint or find_checkpoint(FALLBACK_MODEL, replace(settings, family="auto")), [notice]


def _substitute_notice(error: DownloadError, name: str) -> Message:
    return Message(
        f"{error} Running {name} instead, which is on this disk. To keep it, and start without asking the hub, "
        f"add --model {name}.",
        f"{chinese(error.message)}现改用本机已有的 {name}。如需固定使用该模型且启动时不再联网，请加上 --model {name}。",
    )


def _fallback_notice(error: DownloadError) -> Message:
    return Message(
        f"{error} Running {FALLBACK_MODEL} instead: a much weaker model that translates only from English. "
        "For Hunyuan, start again with --hf-endpoint MIRROR, --hub modelscope or --model FOLDER.",
        f"{chinese(error.message)}现改用 {FALLBACK_MODEL}：效果差得多，且只能翻译英文。"
        "如需混元模型，请加上 --hf-endpoint 镜像地址、--hub modelscope 或 --model 文件夹 后重新启动。",
    )
