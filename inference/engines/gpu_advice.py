"""Why a GPU that is present goes unused or runs slowly, and what to do about it."""

import os
import shutil
import sys
import sysconfig
from collections.abc import Sequence
from pathlib import Path

import torch

from inference.core import nvidia
from inference.core.message import Message, sentences
from inference.core.nvidia import TORCH_BUILDS, Card
from inference.core.settings import Settings
from inference.engines import devices

_FOR_THE_CPU = Message("To use the CPU on purpose, add --devices cpu.", "如果本就想用 CPU，请加上 --devices cpu。")


def unused_gpus(settings: Settings) -> list[Message]:
    """A notice if an NVIDIA card will not be used, though the settings leave the choice to Duiyi."""
    if settings.devices.lower() != "auto":
        return []
    in_use = sum(device.type != "cpu" for device in devices.listed(settings))
    cards = nvidia.cards()
    if not cards:
        return [sentences(_no_driver(), _FOR_THE_CPU)] if not in_use and nvidia.has_card_on_the_bus() else []
    if in_use >= len(cards) or (in_use and "CUDA_VISIBLE_DEVICES" in os.environ):
        return []
    unused = [card for card in cards if not _installed_build_runs(card)] or cards
    names = ", ".join(dict.fromkeys(card.name for card in unused))
    if in_use:
        opening = Message(f"A GPU is not used: {names}.", f"有 GPU 未被使用：{names}。")
    else:
        opening = Message(
            f"The GPU ({names}) is not used, so the model runs on the CPU, many times more slowly.",
            f"GPU（{names}）未被使用，模型将在 CPU 上运行，速度慢很多。",
        )
    return [sentences(opening, _cause(unused[0]), _remedy(unused[0], cards), "" if in_use else _FOR_THE_CPU)]


def _installed_build() -> str:
    return f"cu{torch.version.cuda.replace('.', '')}" if torch.version.cuda else "cpu"


def _installed_build_runs(card: Card) -> bool:
    return any(build.name == _installed_build() and build.runs(card) for build in TORCH_BUILDS)


def _no_driver() -> Message:
    return Message(
        "This machine has an NVIDIA GPU, and no driver answers, so the model runs on the CPU. Install NVIDIA's driver "
        f"{TORCH_BUILDS[0].driver} or restart the machine, until nvidia-smi lists the card. "
        "A container needs --gpus all.",
        f"本机有 NVIDIA GPU，但驱动没有响应，模型将在 CPU 上运行。请安装 NVIDIA {TORCH_BUILDS[0].driver} 版驱动或重启，"
        "直到 nvidia-smi 能列出显卡。容器需加上 --gpus all。",
    )


def _cause(card: Card) -> Message:
    installed = _installed_build()
    build = next((build for build in TORCH_BUILDS if build.name == installed), None)
    if installed == "cpu":
        return Message("This torch is the CPU build.", "当前的 torch 是 CPU 版。")
    if build and card.driver < build.driver:
        return Message(
            f"This torch ({installed}) needs driver {build.driver} or newer, and this one is {card.driver}.",
            f"当前的 torch（{installed}）需要 {build.driver} 或更高版本的驱动，而本机是 {card.driver}。",
        )
    if build and not build.runs(card):
        return Message(
            f"This torch ({installed}) has no code for compute capability {card.capability / 10}.",
            f"当前的 torch（{installed}）不支持计算能力 {card.capability / 10}。",
        )
    return Message(f"This torch ({installed}) cannot open it.", f"当前的 torch（{installed}）无法使用它。")


def _remedy(card: Card, cards: Sequence[Card]) -> Message:
    if _installed_build_runs(card):
        return Message(
            "See whether CUDA_VISIBLE_DEVICES hides it. After an update of the driver, restart the machine.",
            "请检查 CUDA_VISIBLE_DEVICES 是否隐藏了它。更新驱动后需要重启。",
        )
    best = nvidia.best_build(cards)
    if best and best.runs(card):
        wheel = f"torch=={torch.__version__.partition('+')[0]}+{best.name}"
        command = f"pip install {wheel} --index-url https://download.pytorch.org/whl/{best.name}"
        return Message(
            f"The {best.name} build fits. Run ./launch.sh setup, or in an environment of your own: {command}.",
            f"{best.name} 版可以使用。请运行 ./launch.sh setup；如果是自己的环境，请运行：{command}。",
        )
    if nvidia.best_build([card]):
        return Message("No one build of torch runs all of these cards.", "没有哪个 torch 版本能同时支持这些显卡。")
    if not card.capability or any(card.capability in build.capabilities for build in TORCH_BUILDS):
        return Message(
            f"No build of torch runs it on driver {card.driver}. Update the driver to {TORCH_BUILDS[0].driver}, "
            "and run ./launch.sh again.",
            f"没有哪个 torch 版本支持 {card.driver} 版驱动。"
            f"请把驱动升级到 {TORCH_BUILDS[0].driver}，再运行 ./launch.sh。",
        )
    return Message(
        "No build of this torch runs that card. Another program may: serve the model there, and add --endpoint.",
        "该显卡不受任何 torch 版本支持。可以用其他程序运行模型，再加上 --endpoint。",
    )


def triton_lacks() -> str | None:
    """What to install before Triton can build the small C launcher of its kernels, if anything."""
    if not (os.environ.get("CC") or shutil.which("gcc") or shutil.which("clang")):
        return "Triton needs a C compiler. On Debian or Ubuntu: apt install gcc"
    if not Path(sysconfig.get_path("include", "posix_prefix"), "Python.h").exists():
        major, minor = sys.version_info[:2]
        return f"Triton needs Python.h. On Debian or Ubuntu: apt install python{major}.{minor}-dev"
    return None
