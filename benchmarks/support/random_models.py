"""True architectures and chat frames with random weights: for speed, and for comparing one engine with another."""

import torch
from transformers import AutoModelForCausalLM, LlamaConfig

from benchmarks.support.shapes import hunyuan_config, shape
from benchmarks.support.tokenizer import FRAMES, train_tokenizer
from inference.core import prompts

SHAPES = {
    "tiny": shape(2, 128, 8, 2, 192, head_dim=32),
    # The true layouts of heads. Their layers outweigh their embedding, as the real models' do.
    "16/4": shape(4, 128, 16, 4, 8192, head_dim=16),
    "32/8": shape(4, 128, 32, 8, 8192, head_dim=16),
    # Four of the 1.8B's layers.
    "long": shape(4, 2048, 16, 4, 6144, 49152),
    "1.8B": shape(32, 2048, 16, 4, 6144, 120818),
    "7B": shape(32, 4096, 32, 8, 14336, 128167),
}
_SMOLLM2 = shape(30, 576, 9, 3, 1536, 49152, head_dim=64)
# With so many tokens, NTREX's English takes about as many a sentence as it does in SmolLM2's own tokenizer.
_NEWS_TOKENS = 7300


def _tokenizer(frame, rows):
    """For the English of `rows`, so that a benchmark's prompts are of a true length. With none, for shop sentences."""
    if not rows:
        return train_tokenizer(frame)
    instructions = [prompts.MT2.plain.format(target="German"), FRAMES[frame].template] * 20
    return train_tokenizer(frame, [*instructions, *(row["en"] for row in rows)], _NEWS_TOKENS)


def save_hunyuan(folder, shape="tiny", frame="1.8B", rows=()):
    tokenizer = _tokenizer(frame, rows)
    # Large enough that the output depends on the whole context, and not only on the last token.
    return _save(folder, hunyuan_config(SHAPES[shape], tokenizer), tokenizer, gain=3)


def save_smollm2_shape(folder, rows=()):
    """A Llama of SmolLM2-135M's size, which CTranslate2 can run too."""
    tokenizer = _tokenizer("ChatML", rows)
    # CTranslate2 and llama.cpp want a token for each row of the embedding.
    tokenizer.add_tokens([f"<unused{number}>" for number in range(_SMOLLM2["vocab_size"] - len(tokenizer))])
    config = LlamaConfig(
        **_SMOLLM2,
        tie_word_embeddings=True,
        rms_norm_eps=1e-5,
        max_position_embeddings=8192,
        rope_parameters={"rope_type": "default", "rope_theta": 100_000.0},
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
    )
    # Its queries and keys have no norm, so 30 layers of larger weights would blow up int8's rounding.
    return _save(folder, config, tokenizer, gain=1)


def _save(folder, config, tokenizer, gain):
    with torch.device("meta"):
        model = AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16)
    model.to_empty(device="cpu").tie_weights()
    generator = torch.Generator().manual_seed(0)
    for name, parameter in model.named_parameters():
        if "norm" in name:
            # Unequal gains make attention depend on absolute position, as it may in the real model.
            parameter.data.uniform_(0.5, 1.5, generator=generator)
        else:
            bound = gain * parameter.shape[1] ** -0.5
            parameter.data.uniform_(-bound, bound, generator=generator)
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return folder
