"""Which devices run a model, and how. What cannot work is refused here, before anything is loaded."""

import importlib.util
import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import safe_open

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.engines.checkpoint import Checkpoint, read_json, weight_files
from inference.engines.devices import Device

SHARDED = ("accelerate", "deepspeed", "zero3")
_STORED_BYTES = {"bfloat16": 2, "float16": 2}
# Working memory, the smallest useful KV cache and, on a GPU, its context.
_HEADROOM, _GPU_RESERVE = 1.1, 2**30


class Placement(NamedTuple):
    # "single" is in the caller's own process.
    mode: str
    devices: Sequence[Device]

    @property
    def is_sharded(self) -> bool:
        return self.mode in SHARDED


class Size(NamedTuple):
    """A model's size in bytes, as it will run."""

    whole: int
    # The embedding, which no mode splits while it is in use.
    largest: int


def size_of(checkpoint: Checkpoint, bytes_each: int) -> Size:
    counts = []
    for path in weight_files(checkpoint.folder):
        if path.suffix == ".safetensors":
            with safe_open(path, "np") as file:
                counts += [math.prod(file.get_slice(name).get_shape()) for name in list(file.keys())]
    if counts and "quantization_config" not in checkpoint.config:
        return Size(sum(counts) * bytes_each, max(counts) * bytes_each)
    stored = sum(path.stat().st_size for path in weight_files(checkpoint.folder))
    if "quantization_config" not in checkpoint.config:
        dtype = checkpoint.config.get("dtype") or checkpoint.config.get("torch_dtype") or ""
        stored = stored // _STORED_BYTES.get(dtype, 4) * bytes_each
    return Size(stored, 0)


def require_extra(name: str, option: str) -> None:
    if not importlib.util.find_spec(name):
        raise InputError(f"{option} needs an extra. Install it with: ./launch.sh setup {name}")


def zero3_config(settings: Settings) -> dict[str, Any]:
    stage: dict[str, Any] = {"stage": 3, "stage3_param_persistence_threshold": 0}
    config: dict[str, Any] = {"train_micro_batch_size_per_gpu": 1, "zero_optimization": stage}
    if settings.deepspeed_config:
        path = Path(settings.deepspeed_config).expanduser()
        if not path.is_file():
            raise InputError(f"There is no DeepSpeed configuration at {path}.")
        config |= read_json(path)
        stage = config["zero_optimization"]
        if not isinstance(stage, dict) or stage.get("stage") != 3:
            raise InputError(f"{path} must set zero_optimization.stage to 3.")
    if settings.offload:
        stage.setdefault("offload_param", {})["device"] = "cpu"
    return config


def place(checkpoint: Checkpoint, found: Sequence[Device], settings: Settings) -> Placement:
    mode, kind, is_listed = settings.parallel, found[0].kind, settings.devices.lower() != "auto"
    if (settings.offload or settings.deepspeed_config) and mode != "zero3":
        raise InputError("--offload and --deepspeed-config are for --parallel zero3.")
    if mode in SHARDED:
        if kind == "cpu" and not is_listed:
            found = [found[0]._replace(free=found[0].free // (1 if settings.device_memory_mb else 2))] * 2
        return _sharded(checkpoint, found, settings, mode)
    if kind not in ("cpu", "cuda") and mode == "auto" and not is_listed:
        found = found[:1]
    need = _need(checkpoint, settings, kind, "replicas", 1)
    fitting = [device for device in found if device.free >= need]
    if fitting and (len(fitting) == len(found) or not is_listed):
        # A process of its own lets a GPU's worker be restarted after a fault that CUDA does not recover from.
        return Placement("single" if (mode, len(found)) == ("auto", 1) and kind != "cuda" else "replicas", fitting)
    if mode == "auto" and not fitting and _is_spreadable(checkpoint, found, settings):
        return _sharded(checkpoint, found, settings, "accelerate")
    raise _too_large(checkpoint, found, settings, need, fitting)


def _need(checkpoint: Checkpoint, settings: Settings, kind: str, mode: str, count: int) -> int:
    """The bytes that a model needs on each of `count` devices."""
    each = 4 if kind == "cpu" or settings.precision == "full" else 2
    if (
        mode == "replicas"
        and settings.engine != "plain"
        and settings.precision in (("auto", "int8") if kind == "cpu" else ("int8",))
    ):
        each = 1
    size = size_of(checkpoint, each)
    held = size.whole // count + (size.largest if mode in ("deepspeed", "zero3") else 0)
    if settings.offload:
        held = 2 * size.largest
    # On the CPU, the cache's pages are taken only as they are used.
    return round(held * _HEADROOM) + (settings.kv_cache_mb * 2**20 + _GPU_RESERVE if kind == "cuda" else 0)


def _is_spreadable(checkpoint: Checkpoint, found: Sequence[Device], settings: Settings) -> bool:
    need = _need(checkpoint, settings, found[0].kind, "accelerate", len(found))
    return len(found) > 1 and settings.precision != "int8" and need * len(found) <= sum(device.free for device in found)


def _sharded(checkpoint: Checkpoint, found: Sequence[Device], settings: Settings, mode: str) -> Placement:
    kind, config = found[0].kind, checkpoint.config
    if settings.precision == "int8":
        raise InputError(f"--parallel {mode} has no int8. Use --precision auto, or --parallel replicas.")
    if mode == "accelerate":
        return Placement(mode, found)  # what does not fit spills
    require_extra("deepspeed", f"--parallel {mode}")
    if kind not in ("cpu", "cuda") or "quantization_config" in config:
        raise InputError(f"--parallel {mode} runs unquantised models on CUDA or the CPU. Use replicas or accelerate.")
    if mode == "zero3":
        zero3_config(settings)
    else:
        heads = next(filter(None, map(config.get, ("num_key_value_heads", "num_attention_heads", "num_heads"))), 0)
        if heads % len(found):
            counts = [count for count in range(1, heads + 1) if heads % count == 0]
            if settings.devices.lower() != "auto":
                raise InputError(
                    f"{checkpoint.name} has {heads} key heads, which {len(found)} ranks cannot share equally. "
                    f"Name {_either([str(count) for count in counts])} devices, or use --parallel accelerate."
                )
            usable = max(count for count in counts if count <= len(found))
            found = sorted(sorted(found, key=lambda device: -device.free)[:usable])
    need = _need(checkpoint, settings, kind, mode, len(found))
    if any(device.free < need for device in found):
        raise _too_large(checkpoint, found, settings, need, [])
    return Placement(mode, found)


def _too_large(
    checkpoint: Checkpoint, found: Sequence[Device], settings: Settings, need: int, fitting: Sequence[Device]
) -> InputError:
    kind, ways = found[0].kind, []
    if fitting:
        ways.append(f"--devices {','.join(device.name for device in fitting)}")
    if kind == "cpu" and len(found) > 1 and not settings.device_memory_mb:
        ways.append("fewer devices")
    if settings.precision == "full":
        ways.append("--precision auto")
    if settings.kv_cache_mb and kind == "cuda":
        ways.append("a smaller --kv-cache-mb")
    spills = "" if _is_spreadable(checkpoint, found, settings) else " (slow: the rest goes to host memory or disk)"
    ways += [f"--parallel accelerate{spills}", "a smaller --model"]
    free = ", ".join(dict.fromkeys(f"{device.name} has {_amount(device.free)}" for device in found))
    return InputError(f"{checkpoint.name} needs {_amount(need)} on each device, and {free}. Try {_either(ways)}.")


def _either(ways: Sequence[str]) -> str:
    return " or ".join(filter(None, (", ".join(ways[:-1]), ways[-1])))


def _amount(size: int) -> str:
    return f"{size / 2**30:.1f} GB" if size >= 2**30 else f"{size / 2**20:.0f} MB"
