"""int8 matrix products on the CPU, with no calibration data.

A few activation channels are hundreds of times larger than the rest, and plain rounding erases the rest. So inputs
and weights are both turned by a Hadamard matrix, 64 channels at a time, which leaves their product as it was and
spreads each outlier. Then each token and each output channel gets its own scale.
"""

import warnings
from collections import Counter
from collections.abc import Sequence
from typing import Any

import torch
from torch import nn

from inference.engines.devices import discard

# Projections that read the same input, and so run as one product.
_SIBLINGS = (("q_proj", "k_proj", "v_proj"), ("gate_proj", "up_proj"))
_ROWS_AT_ONCE = 512


def _hadamard(width: int) -> torch.Tensor:
    """The orthogonal Hadamard matrix of the largest size, up to 64, that divides `width`."""
    matrix = torch.ones(1, 1)
    while len(matrix) < 64 and width % (2 * len(matrix)) == 0:
        matrix = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), matrix)
    return matrix / len(matrix) ** 0.5


def _turn(rows: torch.Tensor, rotation: torch.Tensor) -> torch.Tensor:
    return (rows.reshape(-1, len(rotation)) @ rotation).view(-1, rows.shape[-1])


def _pack(linears: Sequence[nn.Linear], rotation: torch.Tensor) -> Any:
    levels = torch.empty(sum(linear.out_features for linear in linears), linears[0].in_features, dtype=torch.int8)
    scales = torch.empty(len(levels))
    start = 0
    for rows in (rows for linear in linears for rows in linear.weight.split(_ROWS_AT_ONCE)):
        turned = _turn(rows.float(), rotation)
        # Without VNNI, the CPU adds two neighbouring products in 16 bits and saturates. Keeping each pair of weights
        # within 128 rules that out, and loses less than the usual cure of 7-bit activations.
        pairs = turned[:, 0::2] + turned[:, 1::2]
        scale = torch.maximum(turned.abs().amax(1), pairs.abs().amax(1)).clamp_min(1e-12) / 127
        levels[start : start + len(rows)] = turned.div_(scale[:, None]).round_()
        scales[start : start + len(rows)] = scale
        start += len(rows)
    with warnings.catch_warnings(action="ignore"):  # torch has deprecated these kernels, and has no others as fast
        zeros = torch.zeros(len(scales), dtype=torch.long)
        weight = torch._make_per_channel_quantized_tensor(levels, scales.double(), zeros, 0)
        return torch.ops.quantized.linear_prepack(weight, None)


class _Product:
    """The projections of one input. The first to be asked for computes them all."""

    def __init__(self, linears: Sequence[nn.Linear]) -> None:
        self._rotation = _hadamard(linears[0].in_features)
        self._weights = _pack(linears, self._rotation)
        self._widths = [linear.out_features for linear in linears]
        self._input: torch.Tensor | None = None
        self._parts: dict[int, torch.Tensor] = {}
        self._is_fbgemm = torch.backends.quantized.engine != "qnnpack"

    def part(self, index: int, inputs: torch.Tensor) -> torch.Tensor:
        if inputs is not self._input or index not in self._parts:
            self._parts = dict(enumerate(self._multiply(inputs).split(self._widths, -1)))
        part = self._parts.pop(index)
        self._input = inputs if self._parts else None
        return part

    def _multiply(self, inputs: torch.Tensor) -> torch.Tensor:
        turned = _turn(inputs, self._rotation)
        peak = turned.abs().amax(1, keepdim=True).clamp_min_(1e-12)
        # The kernels take one scale for all tokens, so each token is brought to -1..1 and scaled back after.
        turned.div_(peak)
        if self._is_fbgemm:
            kernel = torch.ops.quantized.linear_with_input_q_dq_qweight_dq_output_fp32
            outputs: torch.Tensor = kernel(turned, 1 / 127, 128, self._weights)
        else:
            outputs = torch.ops.quantized.linear_dynamic(turned, self._weights)
        return outputs.mul_(peak).view(*inputs.shape[:-1], -1)


class _Int8Linear(nn.Module):
    def __init__(self, product: _Product, index: int, bias: torch.Tensor | None) -> None:
        super().__init__()
        self._product, self._index = product, index
        self._bias = None if bias is None else bias.to(torch.float32, copy=True)

    def forward(self, inputs: torch.Tensor) -> torch.Tensor:
        outputs = self._product.part(self._index, inputs)
        return outputs if self._bias is None else outputs + self._bias


def quantise(model: nn.Module) -> None:
    """Replace every linear layer of `model`, destroying its weights. The result takes and gives fp32."""
    kernels = torch.backends.quantized
    if "fbgemm" not in kernels.supported_engines:
        kernels.engine = "qnnpack"
    # An output layer often shares its weights with the embedding.
    uses = Counter(weight.data_ptr() for _, weight in model.named_parameters(remove_duplicate=False))
    # The output layer needs most working memory, so it goes last, when the other layers have freed theirs.
    for parent in reversed([module for module in model.modules() if not isinstance(module, nn.Linear)]):
        names = [name for name, child in parent.named_children() if isinstance(child, nn.Linear)]
        groups: list[tuple[str, ...]] = [group for group in _SIBLINGS if set(group) <= set(names)]
        groups += [(name,) for name in names if not any(name in group for group in groups)]
        for group in groups:
            linears = [getattr(parent, name) for name in group]
            product = _Product(linears)
            for index, (name, linear) in enumerate(zip(group, linears, strict=True)):
                setattr(parent, name, _Int8Linear(product, index, linear.bias))
                if uses[linear.weight.data_ptr()] == 1:
                    discard(linear.weight)
    # What is left may be a view of the mapped weights file, and would keep all of that file resident.
    for parameter in model.parameters():
        parameter.data = parameter.data.clone()
