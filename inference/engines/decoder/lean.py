"""The model's norms and gates in fewer operations. They round differently, so full precision on a CPU goes without."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import nn


def replace_norms(model: nn.Module, normalise: Callable[[Any, torch.Tensor], torch.Tensor]) -> None:
    for module in model.modules():
        if type(module).__name__.endswith("RMSNorm"):
            module.forward = partial(normalise, module)


def _normalise(norm: Any, hidden: torch.Tensor) -> torch.Tensor:
    """Apply a norm layer. On a CPU, torch's own rms_norm is no faster than the model's."""
    squares: torch.Tensor = torch.linalg.vector_norm(hidden, dim=-1, keepdim=True).square_()
    return (hidden * squares.div_(hidden.shape[-1]).add_(norm.variance_epsilon).rsqrt_()).mul_(norm.weight)


def _gate(mlp: Any, hidden: torch.Tensor) -> Any:
    return mlp.down_proj(mlp.act_fn(mlp.gate_proj(hidden)).mul_(mlp.up_proj(hidden)))


def make_lean(model: Any) -> None:
    """Replace a model's slower layers with leaner ones. It has to compute in fp32 on the CPU."""
    replace_norms(model, _normalise)
    for layer in model.model.layers:
        layer.mlp.forward = partial(_gate, layer.mlp)
