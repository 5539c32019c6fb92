"""A BERT's weights in int8, in CTranslate2's format.

That library's own converter holds the model in fp32 several times over, which is gigabytes for a large vocabulary.
"""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import common_spec, transformer_spec
from safetensors import safe_open

from inference.engines.checkpoint import read_json

_ROWS_AT_ONCE = 20_000


def _rounded(rows: Any) -> tuple[Any, Any]:
    """Each row's levels, and what it was multiplied by."""
    # Without VNNI, the CPU adds two neighbouring products in 16 bits and saturates. Small sums of pairs prevent it.
    pairs = rows[:, 0::2] + rows[:, 1::2]
    scales = 127 / np.maximum(abs(rows).max(1), abs(pairs).max(1)).clip(1e-9)
    return np.rint(rows * scales[:, None]).astype(np.int8), scales


def convert(folder: Path, layers: int, output: Path) -> None:
    config, path = read_json(folder / "config.json"), folder / "model.safetensors"

    def tensor(name: str, rows: slice = slice(None)) -> Any:
        # The file is mapped, and what has been read of it stays in memory until it is closed.
        with safe_open(path, "np") as weights:
            return np.array(weights.get_slice(name)[rows], np.float32)

    def set_rounded(target: Any, parts: Any) -> None:
        target.weight, target.weight_scale = (
            np.concatenate(column) for column in zip(*map(_rounded, parts), strict=True)
        )

    def set_linear(target: Any, *names: str) -> None:
        set_rounded(target, (tensor(f"{name}.weight") for name in names))
        target.bias = np.concatenate([tensor(f"{name}.bias") for name in names])

    def set_norm(target: Any, name: str) -> None:
        target.gamma, target.beta = tensor(f"{name}.LayerNorm.weight"), tensor(f"{name}.LayerNorm.bias")

    encoder = transformer_spec.TransformerEncoderSpec(
        layers,
        config["num_attention_heads"],
        pre_norm=False,
        activation=common_spec.Activation.GELU,
        layernorm_embedding=True,
    )
    encoder.scale_embeddings = False
    words = config["vocab_size"]
    stretches = (slice(start, min(start + _ROWS_AT_ONCE, words)) for start in range(0, words, _ROWS_AT_ONCE))
    set_rounded(encoder.embeddings[0], (tensor("embeddings.word_embeddings.weight", rows) for rows in stretches))
    # Every token is of the first type.
    token_type = tensor("embeddings.token_type_embeddings.weight")[0]
    encoder.position_encodings.encodings = tensor("embeddings.position_embeddings.weight") + token_type
    set_norm(encoder.layernorm_embedding, "embeddings")
    for number, layer in enumerate(encoder.layer):
        name = f"encoder.layer.{number}"
        set_linear(
            layer.self_attention.linear[0], *(f"{name}.attention.self.{part}" for part in ("query", "key", "value"))
        )
        set_linear(layer.self_attention.linear[1], f"{name}.attention.output.dense")
        set_norm(layer.self_attention.layer_norm, f"{name}.attention.output")
        set_linear(layer.ffn.linear_0, f"{name}.intermediate.dense")
        set_linear(layer.ffn.linear_1, f"{name}.output.dense")
        set_norm(layer.ffn.layer_norm, f"{name}.output")
    specification = transformer_spec.TransformerEncoderModelSpec(encoder)
    # It is given ids, so it needs no spellings.
    specification.register_vocabulary([str(number) for number in range(words)])
    specification.config.unk_token, specification.config.layer_norm_epsilon = "0", config["layer_norm_eps"]
    specification.validate()
    specification.save(str(output))
