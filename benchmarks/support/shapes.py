"""The sizes and the configuration of Hunyuan's dense models."""

from transformers import HunYuanDenseV1Config


def shape(layers, hidden, heads, key_heads, intermediate, vocabulary=None, head_dim=128):
    """With no `vocabulary`, it is as large as the tokenizer's."""
    return {
        "num_hidden_layers": layers,
        "hidden_size": hidden,
        "num_attention_heads": heads,
        "num_key_value_heads": key_heads,
        "intermediate_size": intermediate,
        "vocab_size": vocabulary,
        "head_dim": head_dim,
    }


def hunyuan_config(sizes, tokenizer):
    return HunYuanDenseV1Config(
        **sizes | {"vocab_size": sizes["vocab_size"] or len(tokenizer)},
        tie_word_embeddings=True,
        rms_norm_eps=1e-5,
        max_position_embeddings=262144,
        rope_parameters={"rope_type": "dynamic", "alpha": 1000.0, "factor": 1.0, "rope_theta": 10000.0},
        bos_token_id=tokenizer.bos_token_id,
        eos_token_id=tokenizer.eos_token_id,
        pad_token_id=tokenizer.pad_token_id,
    )
