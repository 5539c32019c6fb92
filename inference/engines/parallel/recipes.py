"""What a worker is told to load. These cross to other processes and machines, so they hold no secret."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.engines.checkpoint import find_checkpoint, fingerprint
from inference.engines.parallel.host import Loaded
from inference.engines.protocol import Build, Prompt

_FOR_WORKERS = (
    *("family", "precision", "engine", "parallel", "threads", "kv_cache_mb", "device_memory_mb", "offload"),
    *("deepspeed_config", "hub", "hf_endpoint", "offline", "home", "match_engine"),
    *("kv_reuse", "kv_host_mb", "kv_disk_mb", "approximate"),
    *(spec.name for spec in fields(Settings) if spec.name.startswith("attention")),
)


def worker_settings(settings: Settings, **changes: Any) -> Settings:
    return Settings(**{name: getattr(settings, name) for name in _FOR_WORKERS} | changes)


def _require_same(name: str, folder: Path, expected: str) -> None:
    if fingerprint(folder) != expected:
        raise InputError(f"A worker's copy of {name} is not the one that Duiyi started with. Make them the same.")


@dataclass(frozen=True)
class Translation:
    model: str
    fingerprint: str
    settings: Settings
    build: Build
    probes: Sequence[Prompt]
    # For a rank: its number, how many there are, and the file at which they meet.
    rank: tuple[int, int, Path] | None = None

    def __call__(self) -> Loaded:
        import torch

        from inference.engines import devices
        from inference.engines.builds import Builder, loading

        settings, checkpoint = self.settings, find_checkpoint(self.model, self.settings)
        _require_same(self.model, checkpoint.folder, self.fingerprint)
        listed = devices.listed(settings)
        if listed[0].type == "cuda":
            torch.cuda.set_device(listed[0])
        builder = Builder(checkpoint, replace(settings, devices=str(listed[0])))
        if self.rank:
            from inference.engines.parallel.ranks import Rank, load_rank

            with loading(settings):
                return load_rank(
                    checkpoint, builder.codec, self.build, listed[0], settings, self.probes, Rank(*self.rank)
                )
        if settings.parallel == "accelerate":
            from inference.engines.parallel.stages import load_stages

            with loading(settings):
                return load_stages(
                    checkpoint, builder.codec, self.build, devices.describe(listed, settings), settings, self.probes
                )
        return Loaded([builder.load(self.build, self.probes)])


@dataclass(frozen=True)
class Pairs:
    model: str
    fingerprint: str
    settings: Settings

    def __call__(self) -> Loaded:
        from inference.engines.pairs.loading import load_classifier, read_classifier

        classifier = read_classifier(self.model, self.settings)
        _require_same(self.model, classifier.folder, self.fingerprint)
        return Loaded([load_classifier(classifier, self.settings)])
