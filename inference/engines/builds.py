"""The ways to run one checkpoint, fastest first, and how to load each in this process."""

import contextlib
import gc
import importlib.metadata
from collections.abc import Iterator, Sequence

import torch
import transformers

from inference.core.cores import cpu_threads
from inference.core.errors import InputError, ModelError
from inference.core.settings import Settings
from inference.engines import cublas, devices, memory
from inference.engines.checkpoint import Checkpoint, weight_files
from inference.engines.codec import Codec
from inference.engines.decoder import loading as decoder
from inference.engines.placement import Placement
from inference.engines.plain import PlainEngine
from inference.engines.protocol import FUSED, Build, Engine, Prompt
from inference.engines.weights import load_weights, quietly


class Builder:
    def __init__(self, checkpoint: Checkpoint, settings: Settings, placement: Placement | None = None) -> None:
        self.checkpoint, self._settings = checkpoint, settings
        with quietly():
            self.codec = Codec(checkpoint, reuses=settings.kv_reuse)
        self.placement = placement or Placement("single", devices.describe([devices.choose_device(settings)], settings))

    @property
    def environment(self) -> str | None:
        placement = self.placement
        found = [
            torch.__version__,
            transformers.__version__,
            *sorted({device.hardware for device in placement.devices}),
        ]
        found.append(devices.cpu_kind())
        if placement.is_sharded:
            library = "accelerate" if placement.mode == "accelerate" else "deepspeed"
            found += [placement.mode, str(len(placement.devices)), importlib.metadata.version(library)]
        return " ".join(found)

    def builds(self) -> list[Build]:
        placement, wanted = self.placement, self._settings.precision
        kind = placement.devices[0].kind
        if wanted == "int8" and kind != "cpu" and not self.checkpoint.is_encoder_decoder:
            raise InputError("--precision int8 runs on the CPU: add --devices cpu, or use --precision auto.")
        # Replicas share a cache, so all use the format of the oldest card.
        usual = "fp32" if kind == "cpu" or wanted == "full" else max(device.half for device in placement.devices)
        is_int8 = wanted == "int8" or (wanted == "auto" and kind == "cpu" and not placement.is_sharded)
        fastest = "int8" if is_int8 else usual
        # Nothing checks the plain path for overflow, so it never runs in fp16.
        plain = Build("plain", "fp32" if usual == "fp16" else usual)
        if self._settings.engine == "plain" or kind not in ("cpu", "cuda"):
            return [plain]
        if "quantization_config" in self.checkpoint.config:
            return [Build("plain", "quantised")]
        if self.checkpoint.is_encoder_decoder and not placement.is_sharded:
            engine = "ctranslate2"
        elif decoder.covers(self.checkpoint):
            engine = "decoder"
        else:
            return [plain]
        fused = [Build(FUSED, fastest)] if engine == "decoder" and kind == "cuda" else []
        return [*fused, *(Build(engine, precision) for precision in dict.fromkeys((fastest, "fp32"))), plain]

    def has_room_for_full_precision(self) -> bool:
        stored = sum(path.stat().st_size for path in weight_files(self.checkpoint.folder))
        free = [device.free for device in self.placement.devices]
        # Stored weights are 16-bit at the least, and loading needs working room.
        return 3 * stored < (sum(free) if self.placement.is_sharded else min(free))

    def load(self, build: Build, probes: Sequence[Prompt] = ()) -> Engine:
        with loading(self._settings):
            return self._load(build, probes)

    def _load(self, build: Build, probes: Sequence[Prompt]) -> Engine:
        checkpoint, settings, device = self.checkpoint, self._settings, torch.device(self.placement.devices[0].name)
        if build.engine in ("decoder", FUSED):
            return decoder.load(checkpoint, self.codec, build, device, settings, probes)
        if build.engine == "plain":
            model = load_weights(checkpoint, devices.DTYPES.get(build.precision, "auto"), device)
            return PlainEngine(model, self.codec, build.precision)

        if device.type == "cuda" and not cublas.load_cublas():
            raise ModelError(cublas.MISSING)
        from inference.engines.seq2seq import Seq2SeqEngine, convert

        folder = convert(checkpoint, build.precision, settings.data_folder)
        engine = Seq2SeqEngine(folder, self.codec, build.precision, device, cpu_threads(settings))
        if probes:
            engine.verify(checkpoint, probes)
        return engine


@contextlib.contextmanager
def loading(settings: Settings) -> Iterator[None]:
    memory.keep_freed_memory()
    devices.use_threads(cpu_threads(settings), is_asked=bool(settings.threads))
    gc.collect()  # an earlier build may still hold its weights
    try:
        with quietly(), devices.naming_out_of_memory():
            yield
    finally:
        gc.collect()
        memory.return_freed_memory()
