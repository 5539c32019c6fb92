"""A model's weights in int8: made once, with no calibration data, and then mapped from disk.

A few activation channels are hundreds of times larger than the rest, and plain rounding erases the rest. So inputs
and weights are both turned by a Hadamard matrix, 64 channels at a time, which leaves their product as it was and
spreads each outlier. Then each token and each output channel gets its own scale.
"""

import shutil
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, NamedTuple
from zipfile import BadZipFile

import numpy as np
import torch
from filelock import FileLock
from torch import nn
from torch.nn import functional

from inference.core.privacy import make_private_folder
from inference.core.stage import STAGE
from inference.core.storage import whole_folder
from inference.engines.checkpoint import Checkpoint
from inference.engines.decoder.int8.kernels import arrays
from inference.engines.decoder.int8.kernels.arrays import BLOCK, GROUP, PANEL, Array, Model
from inference.engines.devices import discard
from inference.engines.protocol import Mismatch

_ROWS_AT_ONCE = 512
_LEVELS, _EMBEDDING, _REST = "levels.bin", "embedding.bin", "rest.npz"


class Weights(NamedTuple):
    model: Model
    # As the checkpoint stores it. Only the rows that are used are ever read.
    embedding: torch.Tensor
    key_heads: int
    # RoPE's, and what its sines and cosines are multiplied by.
    frequencies: Array
    turn_scale: float


def converted_weights(checkpoint: Checkpoint, converted: Path, load: Callable[[], Any]) -> Weights:
    """Those on disk. If there are none, or they are cut short, they are made from the model that `load` gives."""
    folder = converted / f"v1-int8-{checkpoint.revision}"
    make_private_folder(converted)
    # Replicas start together, and one conversion does for all.
    with FileLock(folder.with_suffix(".lock")):
        with suppress(FileNotFoundError, ValueError, EOFError, BadZipFile):
            return _open(folder)
        STAGE.announce(
            f"Converting {checkpoint.name} to int8 (once)", f"正在将 {checkpoint.name} 转换为 int8（仅一次）"
        )
        shutil.rmtree(folder, ignore_errors=True)
        _save(load(), folder)
        return _open(folder)


def _open(folder: Path) -> Weights:
    with (folder / _REST).open("rb") as file:
        rest = {name: array if array.ndim else array.item() for name, array in np.load(file).items()}
    last = rest["matrices"][-1]
    size = last[arrays.LEVELS_AT] + last[arrays.INPUTS] * last[arrays.OUTPUTS]
    levels = np.asarray(np.memmap(folder / _LEVELS, np.int8, "r", shape=size))
    dtype, shape = getattr(torch, rest["embedding_type"]), (rest["vocabulary"], rest["hidden_size"])
    table = np.memmap(folder / _EMBEDDING, np.uint8, "c", shape=(shape[0], shape[1] * dtype.itemsize))
    model = Model(levels=levels, **{name: rest[name] for name in Model._fields if name != "levels"})
    return Weights(
        model, torch.from_numpy(table).view(dtype), rest["key_heads"], rest["frequencies"], rest["turn_scale"]
    )


def _save(model: Any, folder: Path) -> None:
    """Convert a transformers model, whose own weights are of no use afterwards."""
    layers, embedding, rotary = model.model.layers, model.get_input_embeddings().weight, model.model.rotary_emb
    attention = layers[0].self_attn
    if (
        model.config.hidden_act != "silu"
        or attention.head_dim % PANEL
        or 2 * len(rotary.inv_freq) != attention.head_dim
    ):
        raise Mismatch("its kernels are not made for this model's gates or heads")
    head_norm, head_gains = _head_norms([layer.self_attn for layer in layers])
    with whole_folder(folder) as draft:
        with (draft / _EMBEDDING).open("wb") as file:
            file.write(embedding.contiguous().view(torch.uint8).numpy().data)
        with (draft / _LEVELS).open("wb") as file:
            channels = _write_matrices(model, file)
        np.savez(
            draft / _REST,
            **channels,
            head_gains=head_gains,
            head_norm=head_norm,
            hidden_size=embedding.shape[1],
            heads=model.config.num_attention_heads,
            epsilon=model.model.norm.variance_epsilon,
            attention_scale=attention.scaling,
            vocabulary=len(embedding),
            embedding_type=str(embedding.dtype).removeprefix("torch."),
            key_heads=model.config.num_key_value_heads,
            frequencies=rotary.inv_freq.float().numpy(),
            turn_scale=rotary.attention_scaling,
        )


def _head_norms(attentions: Sequence[Any]) -> tuple[int, Array]:
    for when, names in ((arrays.AFTER, ("query_layernorm", "key_layernorm")), (arrays.BEFORE, ("q_norm", "k_norm"))):
        if hasattr(attentions[0], names[0]):
            return when, np.array([[getattr(one, name).weight.float().numpy() for name in names] for one in attentions])
    return arrays.NEVER, np.ones((len(attentions), 2, attentions[0].head_dim), np.float32)


def _padded(tensor: torch.Tensor) -> torch.Tensor:
    return functional.pad(tensor, [side for size in reversed(tensor.shape) for side in (0, -size % BLOCK)])


def _matrices(model: Any) -> Iterator[tuple[Any, Sequence[nn.Linear], bool]]:
    """The norm in front of each matrix, its projections, and whether those are gates and what they gate."""
    for layer in model.model.layers:
        attention, mlp = layer.self_attn, layer.mlp
        yield layer.input_layernorm, (attention.q_proj, attention.k_proj, attention.v_proj), False
        yield None, (attention.o_proj,), False
        yield layer.post_attention_layernorm, (mlp.gate_proj, mlp.up_proj), True
        yield None, (mlp.down_proj,), False
    yield model.model.norm, (model.lm_head,), False


def _stacked(parts: Sequence[torch.Tensor], is_gated: bool) -> torch.Tensor:
    if is_gated:
        return torch.stack([_padded(part).unflatten(0, (-1, PANEL)) for part in parts], 1).flatten(0, 2)
    return torch.cat(list(parts)) if len(parts) > 1 else parts[0]


def _write_matrices(model: Any, file: IO[bytes]) -> dict[str, Any]:
    found: dict[str, list[torch.Tensor]] = {"scales": [], "biases": [], "level_sums": [], "gains": []}
    table = []
    for norm, linears, is_gated in _matrices(model):
        starts = file.tell(), sum(map(len, found["biases"])), sum(map(len, found["gains"]))
        biases = [torch.zeros(one.out_features) if one.bias is None else one.bias.float() for one in linears]
        found["biases"].append(_padded(_stacked(biases, is_gated)))
        found["gains"].append(_padded(norm.weight.float() if norm else torch.ones(linears[0].in_features)))
        table.append((*starts, len(found["gains"][-1]), len(found["biases"][-1])))
        for rows in _stacked([linear.weight for linear in linears], is_gated).split(_ROWS_AT_ONCE):
            levels, scales = _rounded(_padded(rows.float()))
            panels = levels.view(len(levels) // PANEL, PANEL, -1, GROUP).transpose(1, 2)
            file.write(panels.contiguous().numpy().data)
            found["scales"].append(scales)
            found["level_sums"].append(levels.sum(1, dtype=torch.int32))
        for linear in linears:
            discard(linear.weight)
    return {"matrices": np.array(table, np.int64), **{name: torch.cat(parts).numpy() for name, parts in found.items()}}


def _rounded(rows: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    rotation = torch.ones(1, 1)
    while len(rotation) < BLOCK:
        rotation = torch.kron(torch.tensor([[1.0, 1.0], [1.0, -1.0]]), rotation)
    turned = (rows.reshape(-1, BLOCK) @ (rotation / BLOCK**0.5)).view(rows.shape)
    # Without VNNI, the CPU adds two neighbouring products in 16 bits and saturates. Keeping each pair of weights
    # within 128 rules that out, and loses less than the usual cure of 7-bit activations.
    pairs = turned[:, 0::2] + turned[:, 1::2]
    scales = torch.maximum(turned.abs().amax(1), pairs.abs().amax(1)).clamp_min(1e-12) / 127
    return turned.div_(scales[:, None]).round_().to(torch.int8), scales
