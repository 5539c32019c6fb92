"""The int8 kernels, their weights on disk, and drafts."""

import os
import random
import subprocess
import sys

import numba
import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from benchmarks.support.smollm2 import perplexity
from benchmarks.support.tokenizer import train_tokenizer
from inference.engines.decoder import loading
from inference.engines.decoder.attention import Chunk
from inference.engines.decoder.int8 import runner as int8_runner
from inference.engines.protocol import Decoding, run_alone
from tests.conftest import ROOT
from tests.support.engines import TASKS, load_engine, prompts_for, run_tasks


def saved(folder, architecture="llama", *, outlier=1, **sizes):
    """A model whose norms and biases all count. One of its channels may be many times larger than the rest."""
    torch.manual_seed(0)
    tokenizer = train_tokenizer("ChatML")
    usual = {"hidden_size": 96, "intermediate_size": 200, "num_attention_heads": 6, "num_key_value_heads": 2}
    options = usual | {"head_dim": 16, "num_hidden_layers": 2, "initializer_range": 0.08, "sliding_window": None}
    model = AutoModelForCausalLM.from_config(
        AutoConfig.for_model(architecture, vocab_size=len(tokenizer), **options | sizes)
    )
    for name, parameter in model.requires_grad_(False).named_parameters():
        if parameter.ndim == 1:
            parameter.uniform_(*(0.5, 1.5) if "norm" in name else (-0.3, 0.3))
    model.get_input_embeddings().weight[:, 5] *= outlier
    model.save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return model.eval()


def logits_of(runner, sequences):
    chunks = [Chunk(tokens, runner.cache.take(len(tokens)), scored=len(tokens)) for tokens in sequences]
    return runner.run(chunks).split([len(tokens) for tokens in sequences])


def sequences(*lengths):
    chance = random.Random(0)
    return [chance.choices(range(100, 900), k=length) for length in lengths]


def worst_error(model, found, tokens):
    expected = model(torch.tensor([tokens])).logits[0]
    return float(((found - expected).norm(dim=1) / expected.norm(dim=1)).max())


@pytest.mark.parametrize(
    ("architecture", "sizes"),
    [
        ("llama", {"attention_bias": True, "mlp_bias": True}),
        ("llama", {"outlier": 60, "tie_word_embeddings": False}),
        ("llama", {"rope_parameters": {"rope_type": "yarn", "factor": 4.0, "rope_theta": 1e4}}),
        ("qwen2", {"num_key_value_heads": 1, "tie_word_embeddings": True}),
        ("qwen3", {"head_dim": 48, "num_key_value_heads": 6}),
        ("mistral", {"head_dim": 80, "hidden_size": 192}),
        ("hunyuan_v1_dense", {"head_dim": 32}),
    ],
)
def test_every_token_has_the_logits_of_the_models_own_pass(tmp_path, architecture, sizes):
    model, texts = saved(tmp_path, architecture, **sizes), sequences(1, 2, 17, 70)
    for found, tokens in zip(logits_of(load_engine(tmp_path)._runner, texts), texts, strict=True):
        assert worst_error(model, found, tokens) < 0.1


def test_a_rows_logits_depend_neither_on_its_batch_nor_on_the_threads(tmp_path):
    saved(tmp_path)
    texts, one, many = sequences(*range(1, 30)), *(load_engine(tmp_path, threads=count)._runner for count in (1, 5))
    torch.set_num_threads(1)
    for together, tokens in zip(logits_of(many, texts * 12), texts, strict=False):
        assert torch.equal(together, logits_of(one, [tokens])[0])


def test_a_long_prompt_is_read_by_torchs_attention_to_the_same_end(tmp_path, monkeypatch):
    model, (tokens,) = saved(tmp_path), sequences(600)
    runner = load_engine(tmp_path)._runner
    assert worst_error(model, logits_of(runner, [tokens])[0], tokens) < 0.1
    monkeypatch.setattr(int8_runner, "_LONG_PROMPT", 10**6)
    assert worst_error(model, logits_of(runner, [tokens])[0], tokens) < 0.1


_EXACT_SUMS = """
import numba, numpy as np
from inference.engines.decoder.int8.kernels.instructions import INSTRUCTIONS
from inference.engines.decoder.int8.kernels.tiles import TILE_ROWS, multiply_tile

multiply = numba.njit(lambda arrays, rows, width: multiply_tile(arrays, rows, width))
chance, width = np.random.default_rng(0), 192
inputs, weights = chance.integers(-127, 128, (TILE_ROWS, width)), chance.integers(-64, 65, (32, width))
inputs[0], weights[0], weights[1], weights[2] = 127, 64, -64, [127, 1] * (width // 2)
tile = (inputs + INSTRUCTIONS.zero).astype(np.uint8).reshape(TILE_ROWS, -1, 64).swapaxes(0, 1).ravel()
panels = weights.astype(np.int8).reshape(2, 16, -1, 4).swapaxes(1, 2).ravel()
for rows in range(1, TILE_ROWS + 1):
    sums = np.zeros((TILE_ROWS, 32), np.float32)
    multiply((tile, panels, panels, weights.sum(1, dtype=np.int32), sums), rows, width)
    assert (sums[:rows] == inputs[:rows] @ weights.T).all()
print(INSTRUCTIONS.name)
"""


@pytest.mark.parametrize(
    ("features", "name"),
    [
        ("", "portable"),
        ("+avx2,+fma", "AVX2"),
        ("+avx2,+avxvnni", "AVX-VNNI"),
        ("+avx512f,+avx512bw", "AVX-512"),
        ("+avx512f,+avx512bw,+avx512vnni", "AVX-512 VNNI"),
        ("+neon,+dotprod", "ARM dot product"),
    ],
)
def test_each_kind_of_cpu_gives_exact_sums(features, name):
    if not set(filter(None, features.split(","))) <= set(numba.core.codegen.get_host_cpu_features().split(",")):
        pytest.skip(f"this CPU lacks {name}")
    environment = os.environ | {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    done = subprocess.run(
        [sys.executable, "-c", _EXACT_SUMS], env=environment, cwd=ROOT, capture_output=True, text=True
    )
    assert done.stdout.strip() == name, done.stderr


def test_a_second_start_maps_the_weights_and_damaged_ones_are_made_again(tmp_path, own_home, monkeypatch):
    saved(tmp_path)
    loads, load_weights = [], loading.load_weights
    monkeypatch.setattr(loading, "load_weights", lambda *given: loads.append(given) or load_weights(*given))

    def start():
        return logits_of(load_engine(tmp_path)._runner, sequences(9))[0]

    first = start()
    assert torch.equal(start(), first) and len(loads) == 1
    for count, name in enumerate(("levels.bin", "embedding.bin", "rest.npz"), 2):
        (path,) = own_home.glob(f"converted/v1-int8-*/{name}")
        os.truncate(path, path.stat().st_size // 2)
        assert torch.equal(start(), first) and len(loads) == count


def test_drafts_save_steps_and_change_no_token(small_hunyuan, unseen):
    engine, steps = load_engine(small_hunyuan), []
    prompts, run = prompts_for(small_hunyuan, list(unseen)[:60]), engine._runner.run
    engine._runner.run = lambda *chunks: steps.append(1) or run(*chunks)

    def one_by_one():
        steps.clear()
        return [run_alone(engine, [prompt], Decoding(60, 1, 1.05))[0].tokens for prompt in prompts], len(steps)

    drafted, fewer = one_by_one()
    engine._runner.free_tokens = 1
    plain, more = one_by_one()
    assert drafted == plain and fewer < more
    assert len(engine._runner.cache.take(engine.capacity)) == engine.capacity, "every slot is free or can be freed"


def test_drafts_beside_other_requests_and_at_the_limit_of_length(tiny_hunyuan, monkeypatch):
    engine = load_engine(tiny_hunyuan)
    expected = run_tasks(engine, TASKS)
    known = {
        tuple(engine.prepare(*task).tokens) + task[1]: output for task, output in zip(TASKS, expected, strict=True)
    }

    def nearly_right(search, most):
        rest = known[tuple(search.request.tokens) + search.request.decoding].tokens[search.generated : -1]
        return [token if token % 5 else 7 for token in rest[:most]]

    monkeypatch.setattr("inference.engines.decoder.engine.draft", nearly_right)
    engine.max_rows, engine._runner.free_tokens = 4, 12
    assert run_tasks(engine, TASKS) == expected


def test_int8_raises_perplexity_by_under_3_percent(ntrex, smollm2):
    assert perplexity(ntrex[::20], "int8") < 1.03 * perplexity(ntrex[::20], "full")
