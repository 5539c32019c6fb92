"""Finding a model's files: in a folder, in the local cache, or on a hub."""

import hashlib
import json
import logging
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from inference.core.catalogue import FAMILIES, Family, find_family
from inference.core.errors import DownloadError, InputError, ModelError, first_line
from inference.core.settings import Settings
from inference.core.stage import STAGE
from inference.engines.hubs import download

logger = logging.getLogger(__name__)

_SMALL_FILES = ["*.json", "*.model", "*.spm", "*.txt", "*.jinja", "*.tiktoken"]
# In order of preference. Repositories often hold both, and only one is fetched.
_WEIGHT_FILES = ("*.safetensors", "pytorch_model*.bin")
_VOCABULARY_FILES = ("tokenizer.json", "vocab.json", "vocab.txt", "*.model", "*.tiktoken")


@dataclass(frozen=True)
class Checkpoint:
    name: str
    folder: Path
    config: dict[str, Any]
    family: Family
    # Changes when any file does.
    revision: str

    @property
    def is_encoder_decoder(self) -> bool:
        return self.family.sentence_at_a_time

    def read_json(self, name: str) -> dict[str, Any]:
        return read_json(self.folder / name)


class Layout(NamedTuple):
    """How a kind of model lies in its folder."""

    # Patterns of files that are not fetched.
    ignored: tuple[str, ...]
    missing: Callable[[Path], str | None]
    # If it has any, only these files are fetched.
    files: tuple[str, ...] = ()


def locate_model(name: str, settings: Settings, layout: Layout | None = None) -> Path:
    layout = layout or Layout(("*/*",), missing_file)
    folder = Path(name).expanduser()
    if not folder.is_dir():
        if folder.exists() or name.startswith((".", "/", "~")) or name.count("/") > 1:
            raise InputError(f"The model '{name}' is neither a folder nor a hub id such as tencent/Hy-MT3-1.8B.")
        folder = _fetch(name, settings, layout)
    if missing := layout.missing(folder):
        raise ModelError(f"The model in {folder} is not complete: {missing} is missing.")
    return folder


def revision_of(folder: Path) -> str:
    stamps = [(path.name, path.stat().st_size, path.stat().st_mtime_ns) for path in folder.iterdir() if path.is_file()]
    return hashlib.sha256(repr((str(folder.resolve()), sorted(stamps))).encode()).hexdigest()[:16]


def weight_files(folder: Path) -> list[Path]:
    return sorted(folder.glob(_WEIGHT_FILES[not _has(folder, _WEIGHT_FILES[0])]))


def fingerprint(folder: Path) -> str:
    """Tells another machine's copy from another model, without reading every byte."""
    digest = hashlib.sha256()
    for path in (folder / "config.json", *weight_files(folder)):
        with path.open("rb") as file:
            for eighth in range(8):
                file.seek(path.stat().st_size * eighth // 8)
                digest.update(file.read(2**16))
    return digest.hexdigest()[:16]


def cache_revision(folder: Path, settings: Settings) -> str:
    """A model's revision for cache keys.

    Those in Redis must be the same for every machine's copy, so they rest on the contents.
    """
    if not settings.redis:
        return revision_of(folder)
    patterns = (*_SMALL_FILES, _WEIGHT_FILES[not _has(folder, _WEIGHT_FILES[0])])
    paths = sorted({path for pattern in patterns for path in folder.glob(pattern) if path.is_file()})
    return hashlib.sha256(repr([(path.name, _digest(path)) for path in paths]).encode()).hexdigest()[:16]


def _digest(path: Path) -> str:
    if re.fullmatch("[0-9a-f]{64}", name := path.resolve().name):
        return name  # Hugging Face's cache names a large file by this same hash
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def find_checkpoint(name: str, settings: Settings) -> Checkpoint:
    folder = locate_model(name, settings)
    config = read_json(folder / "config.json")
    family = FAMILIES.get(settings.family) or find_family(
        f"{config.get('_name_or_path', '')}/{folder.resolve()}/{name}", config.get("model_type", "")
    )
    if config.get("is_encoder_decoder") and not family.sentence_at_a_time:
        raise ModelError(
            f"{name} is a {config.get('model_type')} model. The encoder-decoders that Duiyi knows how to ask for a "
            "translation are Marian, M2M100, NLLB and T5."
        )
    return Checkpoint(name, folder, config, family, revision_of(folder))


def read_json(path: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(path.read_text(encoding="utf-8"))) if path.exists() else {}
    except (OSError, ValueError, TypeError) as error:
        raise ModelError(f"Cannot read {path}: {error}") from error


def _has(folder: Path, *patterns: str) -> bool:
    return any(any(folder.glob(pattern)) for pattern in patterns)


def missing_file(folder: Path) -> str | None:
    if not _has(folder, "config.json"):
        return "config.json"
    if not _has(folder, *_WEIGHT_FILES):
        return "a weights file (*.safetensors)"
    if not _has(folder, *_VOCABULARY_FILES):
        return "the tokenizer"
    index = "model.safetensors.index.json" if _has(folder, "*.safetensors") else "pytorch_model.bin.index.json"
    shards = read_json(folder / index).get("weight_map", {}).values()
    return next((shard for shard in shards if not (folder / shard).exists()), None)


def _fetch(name: str, settings: Settings, layout: Layout) -> Path:
    """The folder of a hub's model, downloaded if need be.

    A complete copy on disk is used without asking the hub, so that later starts need no network.
    """
    for weights in _WEIGHT_FILES:
        try:
            folder = download(
                name, list(layout.files or (*_SMALL_FILES, weights)), list(layout.ignored), settings, local=True
            )
        except InputError:
            raise
        except Exception as error:
            logger.debug("No local copy of %s: %s", name, error)
        else:
            if not layout.missing(folder):
                return folder
    if settings.offline:
        raise DownloadError(
            f"{name} is not on this disk, and offline mode is on.", f"本机没有 {name}，且已开启离线模式。"
        )
    STAGE.announce(f"Downloading {name}", f"正在下载 {name}")
    try:
        for weights in _WEIGHT_FILES:
            folder = download(
                name, list(layout.files or (*_SMALL_FILES, weights)), list(layout.ignored), settings, local=False
            )
            if _has(folder, weights, f"*/{weights}"):
                break
    except Exception as error:
        # Hub clients wrap a refusal or a time-out in general advice about the local cache.
        cause = first_line(error.__cause__ or error).removesuffix(": None.").rstrip(".")
        raise DownloadError(f"Cannot download {name} ({cause}).", f"无法下载 {name}（{cause}）。") from error
    return folder
