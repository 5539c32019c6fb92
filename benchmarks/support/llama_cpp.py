"""llama.cpp's server on loopback, with a model converted for it."""

import contextlib
import json
import socket
import subprocess
import time

import gguf
import httpx
from safetensors.torch import load_file


def write_gguf(folder, path, *, quantised=True):
    """Q8_0 or fp32, for a Llama or a dense Hunyuan with a tokenizer from `benchmarks.support.tokenizer`."""
    config, tokenizer = (json.loads((folder / f"{name}.json").read_text()) for name in ("config", "tokenizer"))
    is_llama, layers, width = config["model_type"] == "llama", config["num_hidden_layers"], config["head_dim"]
    architecture = gguf.MODEL_ARCH.LLAMA if is_llama else gguf.MODEL_ARCH.HUNYUAN_DENSE
    writer, rope = gguf.GGUFWriter(path, gguf.MODEL_ARCH_NAMES[architecture]), config["rope_parameters"]
    heads = {"q_proj": config["num_attention_heads"], "k_proj": config["num_key_value_heads"]}
    writer.add_block_count(layers)
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_head_count(heads["q_proj"])
    writer.add_head_count_kv(heads["k_proj"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_key_length(width)
    writer.add_value_length(width)
    writer.add_rope_freq_base(rope["rope_theta"] * rope.get("alpha", 1) ** (width / (width - 2)))
    writer.add_file_type(gguf.LlamaFileType.MOSTLY_Q8_0 if quantised else gguf.LlamaFileType.ALL_F32)

    special = {token["content"]: token["id"] for token in tokenizer["added_tokens"]}
    vocabulary = tokenizer["model"]["vocab"] | special
    tokens = sorted(vocabulary, key=vocabulary.get)
    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre("smollm")  # its name for single digits and then GPT-2's words
    writer.add_token_list(tokens)
    writer.add_token_types([gguf.TokenType.CONTROL if token in special else gguf.TokenType.NORMAL for token in tokens])
    writer.add_token_merges(
        [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]
    )
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)
    writer.add_chat_template((folder / "chat_template.jinja").read_text())

    names, kind = gguf.get_tensor_name_map(architecture, layers), gguf.GGMLQuantizationType.Q8_0
    for name, weight in load_file(folder / "model.safetensors").items():
        if is_llama and (count := heads.get(name.split(".")[-2])):
            # llama.cpp's Llama rotates neighbouring channels, where transformers pairs the two halves of a head.
            weight = weight.unflatten(0, (count, 2, -1)).transpose(1, 2).flatten(0, 2)
        gguf_name, values = names.get_name(name, try_suffixes=[".weight"]), weight.float().numpy()
        if values.ndim == 1 or not quantised:
            writer.add_tensor(gguf_name, values)
        else:
            writer.add_tensor(gguf_name, gguf.quantize(values, kind), raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


@contextlib.contextmanager
def llama_server(program, model, slots, *options):
    """Its URL."""
    with socket.create_server(("127.0.0.1", 0)) as spare:
        port = spare.getsockname()[1]
    command = [program, "-m", model, "--host", "127.0.0.1", "--port", port, "--offline", "--jinja", "--no-webui"]
    command += ["--parallel", slots, "--ctx-size", 512 * slots, *options]
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as process:
        try:
            while process.poll() is None:
                with contextlib.suppress(httpx.TransportError):
                    if httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).is_success:
                        break
                time.sleep(0.1)
            else:
                raise RuntimeError(f"llama-server ended with status {process.returncode}")
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()
