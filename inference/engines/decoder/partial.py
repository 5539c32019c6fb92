"""Attention over a part of the context, in a form that can be merged with that over the rest."""

from typing import NamedTuple

import torch

# Bounds the scores that are held at once, where no fused kernel gives their sum.
_SCORES = 2**26


class Partial(NamedTuple):
    output: torch.Tensor
    # The logarithm of the softmax's denominator. It has the output's shape, without the width.
    weight: torch.Tensor

    def merged(self, other: "Partial") -> torch.Tensor:
        share = torch.sigmoid(other.weight - self.weight)[..., None].to(self.output.dtype)
        return torch.lerp(self.output, other.output, share)


def attend_part(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor | None, scale: float
) -> Partial:
    """Attention over a part of the keys.

    All tensors are [rows, key heads, tokens, width]. The heads that share a key head stand among its queries.
    """
    if query.device.type != "cpu":
        return attend_in_slices(query, keys, values, mask, scale)
    kernel = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu
    return Partial(*kernel(query, keys, values, attn_mask=mask, scale=scale))


def attend_in_slices(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, mask: torch.Tensor | None, scale: float
) -> Partial:
    size, parts = max(_SCORES // keys[..., 0].numel(), 1), []
    turned = keys.float().mT  # scores in half precision are too coarse
    for start in range(0, query.shape[2], size):
        scores = (query[:, :, start : start + size].float() * scale) @ turned
        if mask is not None:
            scores += mask if mask.shape[2] == 1 else mask[:, :, start : start + size]
        weight = scores.logsumexp(-1)
        parts.append((scores.sub_(weight[..., None]).exp_().to(values.dtype) @ values, weight))
    return Partial(*(torch.cat(tensors, 2) for tensors in zip(*parts, strict=True)))


def attend_all(
    query: torch.Tensor, keys: torch.Tensor, values: torch.Tensor, scale: float, bias: torch.Tensor | None = None
) -> Partial:
    """Queries [tokens, heads, width] to keys [key heads, context, width], with a bias that is the same for each."""
    count, heads = len(query), len(keys)
    folded = query.unflatten(1, (heads, -1)).transpose(0, 1).flatten(1, 2)
    part = attend_part(folded[None], keys[None], values[None], None if bias is None else bias[None, :, None], scale)
    return Partial(*(tensor[0].unflatten(1, (count, -1)).transpose(0, 1).flatten(1, 2) for tensor in part))
