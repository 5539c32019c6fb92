"""What this machine has, what Duiyi would do with it, and what is missing. It changes nothing and asks no server."""

import os
import platform
import shutil
from collections.abc import Callable, Iterator
from dataclasses import replace
from importlib.metadata import version
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import psutil

from inference.core.catalogue import DEFAULT_LARGE_MODEL, DOWNLOAD_GB, FALLBACK_MODEL, LARGE_MODEL_BYTES
from inference.core.cores import cpu_threads
from inference.core.errors import DownloadError, DuiyiError
from inference.core.settings import Settings
from inference.core.storage import nearest_existing
from inference.engines.checkpoint import Layout, find_checkpoint, locate_model, weight_files
from inference.engines.memory import host_bytes
from inference.matching.models.neural import source_of
from inference.translation.checks.meaning.encoders import ENCODERS

_GB = 2**30
_MIRRORS = "Behind a firewall, add --hf-endpoint MIRROR or --hub modelscope, or name a folder."
# The module of each, what it is for, and whether the settings need it.
_EXTRAS: dict[str, tuple[str, str, Callable[[Settings], object]]] = {
    "deepspeed": (
        "deepspeed",
        "--parallel deepspeed or zero3",
        lambda settings: settings.parallel in ("deepspeed", "zero3"),
    ),
    "modelscope": ("modelscope_hub", "--hub modelscope", lambda settings: settings.hub == "modelscope"),
    "ocr": ("rapidocr", "scans and pictures", lambda settings: settings.pictures),
    "onnx": ("onnxscript", "a faster --match-model", lambda settings: settings.match_engine == "onnx"),
    "piper": ("piper", "the speak node", lambda _: False),
    "ray": ("ray", "--cluster", lambda settings: settings.cluster),
}


class Finding(NamedTuple):
    text: str
    advice: str = ""
    # Duiyi would not work as it is set.
    is_problem: bool = False


def checkup(settings: Settings) -> Iterator[tuple[str, list[Finding]]]:
    sections = {"Software": _software, "Devices": _devices, "Translation": _translation}
    for title, look in (sections | {"Other models": _other_models, "Stored data": _home, "Extras": _extras}).items():
        findings: list[Finding] = []
        try:
            findings.extend(look(settings))
        except (DuiyiError, OSError) as error:
            findings.append(Finding(str(error), is_problem=True))
        except ImportError as error:
            findings.append(Finding(f"A library does not load: {error}", "Delete .venv, or install Duiyi again.", True))
        yield title, findings


def _software(_: Settings) -> Iterator[Finding]:
    yield Finding(
        f"Duiyi {version('duiyi')}, Python {platform.python_version()}, {platform.system()} {platform.machine()}"
    )
    yield Finding(", ".join(f"{name} {version(name)}" for name in ("torch", "transformers", "ctranslate2", "gradio")))


def _devices(settings: Settings) -> Iterator[Finding]:
    from inference.engines import cublas, devices, gpu_advice

    yield Finding(f"CPU: {cpu_threads(settings)} threads, {devices.cpu_kind()}")
    yield Finding(
        f"Memory: {host_bytes() / _GB:.1f} GB, {min(psutil.virtual_memory().available, host_bytes()) / _GB:.1f} GB free"
    )
    others = [
        device
        for device in devices.describe(devices.listed(replace(settings, devices="auto")), settings)
        if device.kind != "cpu"
    ]
    for device in others:
        yield Finding(f"{device.name}: {device.hardware}, {device.free / _GB:.1f} GB free, {device.half}")
    unused = gpu_advice.unused_gpus(replace(settings, devices="auto"))
    for notice in unused:
        yield Finding("A GPU is present and unused.", notice)
    if not others and not unused:
        yield Finding("No GPU")
    if others and others[0].kind == "cuda":
        if lacking := gpu_advice.triton_lacks():
            yield Finding("The fused GPU kernel cannot be built, so a slower engine would run.", lacking)
        if not cublas.load_cublas():
            yield Finding("Marian, M2M100, NLLB and T5 would run on a slower engine.", cublas.MISSING)


def _translation(settings: Settings) -> Iterator[Finding]:
    if not settings.translation or settings.endpoint:
        yield Finding("Another server runs the model (--endpoint)." if settings.translation else "It is turned off.")
        return
    from inference.engines import devices
    from inference.engines.builds import Builder
    from inference.engines.default_model import default_model, substitute_on_disk
    from inference.engines.placement import place

    found = devices.describe(devices.listed(settings), settings)
    name, room = settings.model or default_model(found), f"{LARGE_MODEL_BYTES // _GB} GB free"
    why = f"a GPU has {room}" if name == DEFAULT_LARGE_MODEL else f"{DEFAULT_LARGE_MODEL} needs a GPU with {room}"
    yield Finding(f"{name}, " + ("as the settings say" if settings.model else f"the default, since {why}"))
    if settings.cluster and not settings.model:
        yield Finding("With --cluster, the default follows the cluster's devices, which are not asked here.")
    copy = _copy_of(name, settings, "The first start")
    substitute = substitute_on_disk(name, settings) if copy.advice and not settings.model else None
    yield copy._replace(is_problem=False) if substitute else copy
    if substitute:
        yield Finding(
            f"While it cannot be downloaded, {substitute.name} runs, which is on this disk.",
            f"To keep that one, add --model {substitute.name}.",
        )
    elif copy.advice:
        if not settings.model:
            yield Finding(f"If that fails, the server starts with {FALLBACK_MODEL}, which reads only English.")
    elif not settings.cluster:
        checkpoint = find_checkpoint(name, replace(settings, offline=True))
        placement = place(checkpoint, found, settings)
        where = ", ".join(device.name for device in placement.devices)
        if placement.mode != "single":
            where += f" ({placement.mode})"
        yield Finding(
            f"Family {checkpoint.family.name}; engine {Builder(checkpoint, settings, placement).builds()[0]} on {where}"
        )


def _copy_of(name: str, settings: Settings, fetcher: str, layout: Layout | None = None) -> Finding:
    try:
        folder = locate_model(name, replace(settings, offline=True), layout)
    except DownloadError:
        from huggingface_hub.constants import HF_HUB_CACHE

        missing, size = f"{name} is not downloaded.", DOWNLOAD_GB.get(name, 0)
        if settings.offline:
            return Finding(missing, "Start once without --offline, or name a folder.", True)
        if settings.hub == "huggingface" and _free(Path(HF_HUB_CACHE)) < size * 10**9:
            return Finding(missing, f"It needs {size} GB in {HF_HUB_CACHE}. Make room, or set HF_HOME.", True)
        what = f"it ({size} GB)" if size else "it"
        return Finding(missing, f"{fetcher} downloads {what}. {_MIRRORS}")
    weights = sum(file.stat().st_size for file in weight_files(folder))
    return Finding(f"{name} is here: {weights / 10**9:.2f} GB in {folder}")


def _other_models(settings: Settings) -> Iterator[Finding]:
    from inference.engines.encoders.encoder import LAYOUT

    if settings.meaning_model == "none":
        yield Finding("The meaning of translations is not checked (--meaning-model none).")
    elif settings.translation:
        name = next(iter(ENCODERS)) if settings.meaning_model == "auto" else settings.meaning_model
        encoder = _copy_of(name, settings, "The first check of meaning", LAYOUT)
        yield encoder._replace(is_problem=False)
    embeddings = _copy_of(settings.embedding_model, settings, "The first use of embeddings")
    yield embeddings._replace(is_problem=embeddings.is_problem and settings.preload_embeddings)
    for role in ("fallback", "canary"):
        if (name := getattr(settings, f"{role}_model")) and not getattr(settings, f"{role}_endpoint"):
            yield _copy_of(name, settings, "The first start")
    if not settings.match_model:
        yield Finding("Addresses use the built-in matcher, which needs no model.")
    elif Path(settings.match_model).expanduser().exists():
        yield Finding(f"{settings.match_model} is here.")
    else:
        yield _copy_of(*source_of(settings.match_model, settings), "The first match")


def _free(path: Path) -> int:
    return shutil.disk_usage(nearest_existing(path)).free


def _home(settings: Settings) -> Iterator[Finding]:
    home = settings.data_folder
    if not nearest_existing(home).is_dir() or not os.access(nearest_existing(home), os.W_OK | os.X_OK):
        yield Finding(f"{home} is no folder that can be written.", "Name another with --home or DUIYI_HOME.", True)
        return
    advice = (
        "Jobs keep copies of their files. Make room, or name another disk with --home." if _free(home) < _GB else ""
    )
    yield Finding(f"{home}, with {_free(home) / _GB:.1f} GB free", advice)


def _extras(settings: Settings) -> Iterator[Finding]:
    for name, (module, purpose, is_needed) in _EXTRAS.items():
        if find_spec(module):
            yield Finding(f"{name} is installed.")
        else:
            yield Finding(
                f"{name} is not installed.", f"For {purpose}: ./launch.sh setup {name}", bool(is_needed(settings))
            )
