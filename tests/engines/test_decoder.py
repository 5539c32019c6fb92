"""The tuned decoder engine against transformers' own `generate`."""

import random

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM

from benchmarks.support.tokenizer import train_tokenizer
from inference.engines.decoder import attention
from inference.engines.protocol import Build, Decoding, Prompt, RequestError
from tests.support.engines import (
    DECODINGS,
    PROMPTS,
    TASKS,
    TEXTS,
    builder_for,
    load_engine,
    prompts_for,
    require_same_tokens,
    run_tasks,
    stop_often,
)


def test_a_trained_model_gives_the_tokens_of_generate(small_hunyuan, unseen):
    engine = load_engine(small_hunyuan, precision="full")
    engine.step_tokens = 60  # so that prompts join a batch that is already writing
    tasks = [(prompt, decoding) for prompt in prompts_for(small_hunyuan, list(unseen)[:8]) for decoding in DECODINGS]
    outputs = require_same_tokens(engine, small_hunyuan, tasks)
    assert {output.cut_off for output in outputs} == {True, False}


@pytest.mark.parametrize("seed", range(2))
def test_hunyuan_gives_the_tokens_of_generate_whatever_else_is_in_the_batch(tiny_hunyuan, seed):
    chance = random.Random(seed)
    engine = load_engine(tiny_hunyuan, precision="full", kv_cache_mb=1)
    engine.step_tokens, engine.max_rows = chance.choice([30, 200]), chance.choice([6, 40])
    stop_often(engine, chance)
    outputs = require_same_tokens(engine, tiny_hunyuan, chance.sample(TASKS, 20))
    assert len({len(output.tokens) for output in outputs}) > 4


def test_the_attention_that_a_gpu_uses_gives_the_same_tokens(tiny_hunyuan, monkeypatch):
    monkeypatch.setattr(attention, "_InPlaceGroup", lambda chunks, keys, _: attention.GatheredGroup(chunks, keys))
    require_same_tokens(load_engine(tiny_hunyuan, precision="full"), tiny_hunyuan, TASKS[::3])


@pytest.mark.parametrize("architecture", ["llama", "qwen2", "qwen3", "mistral"])
def test_other_covered_architectures(tmp_path, architecture):
    torch.manual_seed(0)
    sizes = {"hidden_size": 64, "intermediate_size": 96, "num_attention_heads": 4, "num_key_value_heads": 2}
    tokenizer = train_tokenizer("ChatML")
    config = AutoConfig.for_model(
        architecture,
        vocab_size=len(tokenizer),
        num_hidden_layers=2,
        sliding_window=None,
        initializer_range=0.2,
        **sizes,
    )
    AutoModelForCausalLM.from_config(config).save_pretrained(tmp_path)
    tokenizer.save_pretrained(tmp_path)
    engine = load_engine(tmp_path, precision="full")
    assert engine.name == "decoder"
    require_same_tokens(engine, tmp_path, TASKS[::5])
    assert load_engine(tmp_path, PROMPTS).precision == "int8"


def test_the_plain_engine_gives_the_tokens_of_generate(tiny_hunyuan):
    require_same_tokens(load_engine(tiny_hunyuan, engine="plain"), tiny_hunyuan, TASKS)


def test_the_instruction_is_computed_once_and_nothing_is_padded(tiny_hunyuan):
    engine = load_engine(tiny_hunyuan, precision="full")
    embedded, scored = [], []
    model = engine._runner.model
    model.get_input_embeddings().register_forward_pre_hook(lambda _, inputs: embedded.append(inputs[0].numel()))
    model.lm_head.register_forward_pre_hook(lambda _, inputs: scored.append(inputs[0].shape[1]))
    tasks = [(Prompt(PROMPTS[1].instruction, text), Decoding(1)) for text in TEXTS]
    run_tasks(engine, tasks[:3])
    run_tasks(engine, tasks[3:])
    requests = [engine.prepare(*task) for task in tasks]
    assert requests[0].shared > 10
    assert sum(embedded) == requests[0].shared + sum(len(request.tokens) - request.shared for request in requests)
    assert sum(scored) == len(tasks)


def test_no_slot_leaks_through_many_instructions_and_cancellations(tiny_hunyuan):
    engine = load_engine(tiny_hunyuan, kv_cache_mb=1)
    run_tasks(engine, [(Prompt(f"Instruction {n} is to translate this: ", "cup"), Decoding(4, 2)) for n in range(60)])
    request = engine.prepare(PROMPTS[0], Decoding(9, 4))
    engine.add(request)
    engine.step([request])
    engine.step([request])
    engine.cancel(request)
    assert len(engine._runner.cache.take(engine.capacity)) == engine.capacity, "every slot is free or can be freed"
    with pytest.raises(RequestError, match="--kv-cache-mb"):
        engine.prepare(Prompt("", "好" * 2000), Decoding(4))


def test_half_precision_overflow_fails_the_row(tiny_hunyuan):
    engine = builder_for(tiny_hunyuan).load(Build("decoder", "fp16"), PROMPTS[:2])
    assert len(run_tasks(engine, TASKS[:1])[0].tokens) == 20
    engine._runner.model.model.layers[0].mlp.down_proj.weight.mul_(60_000)
    assert all("overflowed" in str(outcome) for outcome in run_tasks(engine, TASKS[:3]))
