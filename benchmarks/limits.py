"""What the hardware does on one large matrix product, and how many such operations a translation needs."""

import json
from statistics import fmean

import torch

from benchmarks.support import harness
from benchmarks.support.harness import measure


def _best_rate(multiply, operations):
    return max(measure(lambda: [multiply() for _ in range(5)][-1].sum().item(), 5 * operations).rate for _ in range(5))


def float_rate():
    """Operations a second, in half precision on a GPU."""
    size, dtype = (8192, torch.bfloat16) if harness.device() == "cuda" else (1024, torch.float32)
    matrix = torch.randn(size, size, device=harness.device(), dtype=dtype)
    return _best_rate(lambda: matrix @ matrix, 2 * size**3)


def int8_rate():
    """On the CPU, with the kernel that Duiyi uses."""
    rows, size = 1024, 2048
    weights = torch.ops.quantized.linear_prepack(
        torch.quantize_per_tensor(torch.randn(size, size), 0.1, 0, torch.qint8)
    )
    inputs, kernel = torch.randn(rows, size), torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
    return _best_rate(lambda: kernel(inputs, 0.1, 128, weights), 2 * rows * size**2)


def operations_a_row(folder, prompts, lengths):
    """Of the weights' products alone, with the instruction computed once."""
    config = json.loads((folder / "config.json").read_text())
    shared = next(at for at, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    hidden, heads = config["hidden_size"], config["num_attention_heads"]
    attention = 2 * config.get("head_dim", hidden // heads) * (heads + config["num_key_value_heads"])
    layers = config["num_hidden_layers"] * hidden * (attention + 3 * config["intermediate_size"])
    tokens = fmean(map(len, prompts)) - shared + fmean(lengths) - 1
    return 2 * (layers * tokens + hidden * config["vocab_size"] * fmean(lengths))
