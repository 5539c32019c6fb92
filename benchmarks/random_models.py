"""Hunyuan's true architecture and chat frames, with random weights and SmolLM2's vocabulary."""

import torch
from transformers import AutoTokenizer, HunYuanDenseV1Config, HunYuanDenseV1ForCausalLM

SMOL = "HuggingFaceTB/SmolLM2-135M-Instruct"


def _shape(layers, hidden, heads, key_heads, intermediate, vocabulary=None, head_dim=128):
    return {
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "intermediate_size": intermediate,
        "vocab_size": vocabulary,
        "head_dim": head_dim,
    }


SHAPES = {
    "tiny": _shape(2, 128, 8, 2, 192, head_dim=32),
    # The true layouts of heads. Their layers outweigh their embedding, as the real models' do.
    "16/4": _shape(4, 128, 16, 4, 8192, head_dim=16),
    "32/8": _shape(4, 128, 32, 8, 8192, head_dim=16),
    # Four of the 1.8B's layers.
    "long": _shape(4, 2048, 16, 4, 6144),
    "1.8B": _shape(32, 2048, 16, 4, 6144, 120818),
    "7B": _shape(32, 4096, 32, 8, 14336, 128167),
}
# Beginning, stop, other tokens, template.
FRAMES = {
    "1.8B": (
        "<｜hy_begin▁of▁sentence｜>",
        "<｜hy_place▁holder▁no▁2｜>",
        ["<｜hy_User｜>", "<｜hy_Assistant｜>", "<｜hy_place▁holder▁no▁8｜>"],
        "{{ bos_token }}<｜hy_User｜>{{ messages[0].content }}"
        "{{ '<｜hy_Assistant｜>' if add_generation_prompt else '<｜hy_place▁holder▁no▁8｜>' }}",
    ),
    "7B": ("<|startoftext|>", "<|eos|>", ["<|extra_0|>"], "{{ bos_token }}{{ messages[0].content }}<|extra_0|>"),
    "30B": (
        "<｜hy_begin▁of▁sentence｜>",
        "<｜hy_eos｜>",
        ["<｜hy_User｜>", "<｜hy_Assistant｜>"],
        "{{ bos_token }}<｜hy_User｜>{{ messages[0].content }}<｜hy_Assistant｜>",
    ),
}


def save_tokenizer(folder, frame):
    begin, stop, others, template = FRAMES[frame]
    tokenizer = AutoTokenizer.from_pretrained(SMOL)
    tokenizer.add_special_tokens({"bos_token": begin, "eos_token": stop, "extra_special_tokens": others})
    tokenizer.add_bos_token = True  # so that code which adds a second one is found out
    tokenizer.chat_template = template
    tokenizer.save_pretrained(folder)
    return tokenizer


def save_hunyuan(folder, shape="tiny", frame="1.8B"):
    tokenizer = save_tokenizer(folder, frame)
    config = HunYuanDenseV1Config(
        **SHAPES[shape] | {"vocab_size": SHAPES[shape]["vocab_size"] or len(tokenizer)},
        tie_word_embeddings=True,
        rms_norm_eps=1e-5,
        max_position_embeddings=262144,
        rope_parameters={"rope_type": "dynamic", "alpha": 1000.0, "factor": 1.0, "rope_theta": 10000.0},
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
    with torch.device("meta"):
        model = HunYuanDenseV1ForCausalLM(config).to(torch.bfloat16)
    model.to_empty(device="cpu").tie_weights()
    generator = torch.Generator().manual_seed(0)
    for name, parameter in model.named_parameters():
        if "norm" in name:
            # Unequal gains make attention depend on absolute position, as it may in the real model.
            parameter.data.uniform_(0.5, 1.5, generator=generator)
        else:
            # Large enough that the output depends on the whole context, and not only on the last token.
            bound = 3 * parameter.shape[1] ** -0.5
            parameter.data.uniform_(-bound, bound, generator=generator)
    model.save_pretrained(folder)
    return folder
