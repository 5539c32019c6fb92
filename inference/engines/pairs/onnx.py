"""A pair classifier converted for ONNX Runtime, once, and kept under `home`."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import onnxruntime
import torch

from inference.core.storage import whole_folder
from inference.engines.checkpoint import revision_of
from inference.engines.pairs.engine import Inputs, Runtime

logger = logging.getLogger(__name__)

_FORMAT = "v1"
_CPU = "CPUExecutionProvider"
Provider = tuple[str, dict[str, Any]]


def providers(device: torch.device) -> list[Provider]:
    """Fastest first. The CPU is always the last."""
    on_card = ("TensorrtExecutionProvider", "CUDAExecutionProvider") if device.type == "cuda" else ()
    present = [name for name in on_card if name in onnxruntime.get_available_providers()]
    return [*((name, {"device_id": device.index or 0}) for name in present), (_CPU, {})]


@contextmanager
def _silently() -> Iterator[None]:
    """The exporter and the quantiser give advice that only their own developers can act on."""
    previous = logging.root.manager.disable
    logging.disable(logging.WARNING)
    handlers = logging.root.handlers[:]
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(previous)
        logging.root.handlers[:] = handlers


def converted(source: Path, model: Any, example: Inputs, precision: str, home: Path) -> Path:
    folder = home / "converted" / f"{_FORMAT}-pairs-{revision_of(source)}-{precision}"
    if not folder.is_dir():
        logger.info("Converting the model for ONNX Runtime; this is done once")
        with whole_folder(folder) as draft, _silently():
            _export(model, example, precision, draft / "model.onnx")
    return folder / "model.onnx"


def _export(model: Any, example: Inputs, precision: str, path: Path) -> None:
    tensors = {name: torch.from_numpy(values) for name, values in example.items()}
    shapes = {name: {0: "rows", 1: "tokens"} for name in tensors}
    program = torch.onnx.export(model, kwargs=tensors, dynamic_shapes=shapes, dynamo=True, verbose=False)
    assert program
    if precision == "fp32":
        program.save(path)
    else:
        from onnxruntime.quantization import quantize_dynamic

        graph = program.model_proto
        del graph.graph.value_info[:]  # the quantiser transposes weights, and trips over their recorded shapes
        # Seven bits, because a CPU without VNNI saturates on eight.
        quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True)


def runtime(path: Path, wanted: list[Provider], threads: int) -> tuple[Runtime, str]:
    """A runtime for an exported model, and the kind of device that it runs on."""
    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads, options.log_severity_level = threads, 3
    session = onnxruntime.InferenceSession(path, options, wanted)
    names = [declared.name for declared in session.get_inputs()]

    def run(inputs: Inputs) -> Any:
        return session.run(None, {name: inputs[name] for name in names})[0]

    return run, "cpu" if session.get_providers()[0] == _CPU else "cuda"
