"""What the hardware does on one large matrix product, and how much of that a translation needs."""

import json
from statistics import fmean

import numpy as np
import torch

from benchmarks.support import harness
from benchmarks.support.forced import load_unchecked
from benchmarks.support.harness import measure
from inference.engines.decoder.int8.kernels import arrays
from inference.engines.decoder.int8.kernels.forward import STAGES


def _best_rate(multiply, operations):
    return max(measure(lambda: [multiply() for _ in range(5)][-1].sum().item(), 5 * operations).rate for _ in range(5))


def float_rate():
    """Operations a second, in half precision on a GPU."""
    size, dtype = (8192, torch.bfloat16) if harness.device() == "cuda" else (1024, torch.float32)
    matrix = torch.randn(size, size, device=harness.device(), dtype=dtype)
    return _best_rate(lambda: matrix @ matrix, 2 * size**3)


def cpu_limits(settings):
    """int8 operations a second, and bytes read a second: each the better of torch's kernel and Duiyi's own.

    Duiyi's multiplies 240 rows, or one, with the largest matrix of a model, and does nothing else.
    """
    runner = load_unchecked(settings, in_process=True, probed=False).engine._runner
    width, channels = runner._model.matrices[-1, [arrays.INPUTS, arrays.OUTPUTS]].tolist()
    nothing, stage = np.zeros(0, np.int64), runner._layers * len(STAGES) + 1

    def own_rate(rows, amount):
        work = runner._work(np.zeros((rows, width), np.float32), projection=-1)
        work.scales.fill(1)

        def multiply():
            runner._team.run(runner._placed(nothing, nothing), work, stage, stage + 1)
            return work.scales

        return _best_rate(multiply, amount)

    own = own_rate(240, 2 * 240 * width * channels), own_rate(1, width * channels)
    rows, size = 1024, 2048
    inputs, weights = (torch.randint(-127, 128, (count, size), dtype=torch.int8) for count in (rows, size))
    large = torch.ones(2**28)
    return (
        max(own[0], _best_rate(lambda: torch._int_mm(inputs, weights.T)[0], 2 * rows * size**2)),
        max(own[1], _best_rate(large.sum, large.nbytes)),
    )


def bytes_a_step(folder):
    """The int8 weights, which a step reads once however few rows it has."""
    return sum(_weights(folder))


def _weights(folder):
    """How many the layers have, and the output layer."""
    config = json.loads((folder / "config.json").read_text())
    hidden, heads = config["hidden_size"], config["num_attention_heads"]
    attention = 2 * config.get("head_dim", hidden // heads) * (heads + config["num_key_value_heads"])
    layers = config["num_hidden_layers"] * hidden * (attention + 3 * config["intermediate_size"])
    return layers, hidden * config["vocab_size"]


def operations_a_row(folder, prompts, lengths):
    """Of the weights' products alone, with the instruction computed once."""
    layers, output_layer = _weights(folder)
    shared = next(at for at, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    tokens = fmean(map(len, prompts)) - shared + fmean(lengths) - 1
    return 2 * (layers * tokens + output_layer * fmean(lengths))
