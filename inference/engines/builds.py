"""The ways to run one checkpoint on one device, fastest first, and how to load each."""

import gc
from collections.abc import Sequence
from dataclasses import dataclass

import torch
import transformers

from inference.core.cores import cpu_threads
from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.engines import devices, memory
from inference.engines.checkpoint import Checkpoint
from inference.engines.codec import Codec
from inference.engines.decoder import loading as decoder
from inference.engines.plain import PlainEngine
from inference.engines.protocol import Engine, Prompt
from inference.engines.weights import load_weights, quietly


@dataclass(frozen=True)
class Build:
    engine: str
    precision: str

    def __str__(self) -> str:
        return f"{self.engine} ({self.precision})"


class Builder:
    def __init__(self, checkpoint: Checkpoint, settings: Settings) -> None:
        self.checkpoint = checkpoint
        with quietly():
            self.codec = Codec(checkpoint)
        self._settings = settings
        self._device = devices.choose_device(settings)

    @property
    def environment(self) -> str:
        """Everything besides the checkpoint that decides whether a build works."""
        device = self._device
        hardware = torch.cuda.get_device_name(device) if device.type == "cuda" else device.type
        return f"{torch.__version__} {transformers.__version__} {hardware} {torch.backends.cpu.get_cpu_capability()}"

    def builds(self) -> list[Build]:
        on_cpu, wanted = self._device.type == "cpu", self._settings.precision
        if wanted == "int8" and not on_cpu and not self.checkpoint.is_encoder_decoder:
            raise InputError("--precision int8 runs on the CPU: add --devices cpu, or use --precision auto.")
        usual = "fp32" if on_cpu or wanted == "full" else devices.half_precision(self._device)
        fastest = "int8" if wanted == "int8" or (wanted == "auto" and on_cpu) else usual
        # Nothing checks the plain path for overflow, so it never runs in fp16.
        plain = Build("plain", "fp32" if usual == "fp16" else usual)
        if self._settings.engine == "plain" or self._device.type not in ("cpu", "cuda"):
            return [plain]
        if "quantization_config" in self.checkpoint.config:
            return [Build("plain", "quantised")]
        if self.checkpoint.is_encoder_decoder:
            engine = "ctranslate2"
        elif decoder.covers(self.checkpoint):
            engine = "decoder"
        else:
            return [plain]
        return [*(Build(engine, precision) for precision in dict.fromkeys((fastest, "fp32"))), plain]

    def has_room_for_full_precision(self) -> bool:
        weights = [path for path in self.checkpoint.folder.iterdir() if path.suffix in (".safetensors", ".bin")]
        # Stored weights are 16-bit at the least, and loading needs working room.
        return 3 * sum(path.stat().st_size for path in weights) < devices.free_bytes(self._device)

    def load(self, build: Build, probes: Sequence[Prompt] = ()) -> Engine:
        """With `probes`, a tuned build is compared with the model's plain forward pass, and may raise `Mismatch`."""
        memory.keep_freed_memory()
        threads = cpu_threads(self._settings)
        if self._settings.threads or threads < torch.get_num_threads():  # torch does not see a container's quota
            torch.set_num_threads(threads)
        gc.collect()  # an earlier build may still hold its weights
        try:
            with quietly(), devices.naming_out_of_memory():
                return self._load(build, probes)
        finally:
            gc.collect()
            memory.return_freed_memory()

    def _load(self, build: Build, probes: Sequence[Prompt]) -> Engine:
        checkpoint, settings, device = self.checkpoint, self._settings, self._device
        if build.engine == "decoder":
            return decoder.load(checkpoint, self.codec, build.precision, device, settings.kv_cache_mb, probes)
        if build.engine == "plain":
            model = load_weights(checkpoint, devices.DTYPES.get(build.precision, "auto"), device)
            return PlainEngine(model, self.codec, build.precision)

        from inference.engines.seq2seq import Seq2SeqEngine, convert

        folder = convert(checkpoint, build.precision, settings.data_folder)
        engine = Seq2SeqEngine(folder, self.codec, build.precision, device, cpu_threads(settings))
        if probes:
            engine.verify(checkpoint, probes)
        return engine
