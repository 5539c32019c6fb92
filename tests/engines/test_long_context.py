"""Long backgrounds in the decoder engine: exact reuse and its store, and the approximate methods."""

import logging
import os
import subprocess
import sys
from collections import Counter

import pytest
import torch
from transformers import AutoModelForCausalLM

from inference.core.errors import InputError
from inference.core.settings import load_settings
from inference.engines.decoder import partial
from inference.engines.decoder.approximate.blend import shifted
from inference.engines.decoder.approximate.hashing import count_bits
from inference.engines.decoder.approximate.method import State
from inference.engines.decoder.attention import Shared
from inference.engines.decoder.engine import DecoderEngine
from inference.engines.decoder.spill import DiskBlocks, Spill
from inference.engines.protocol import Decoding, Prompt, Request, run_alone
from inference.store.erasures import ErasureWatch, announce_erasure
from tests.support.engines import INSTRUCTION, TEXTS, load_engine, require_same_tokens, run_tasks

SPARSE = ("esa", "gsa", "hash")
SMALL_BLOCKS = {"attention_min_tokens": 128, "attention_block": 8}
CHUNKS = [
    "".join(f"Step {7 * chunk + line}: {TEXTS[(chunk + line) % len(TEXTS)]}\n" for line in range(7))
    for chunk in range(8)
]


def behind(order, text=TEXTS[0], **others):
    return Prompt(INSTRUCTION, text, background=("[Background]\n", *(CHUNKS[at] for at in order)), **others)


@pytest.fixture(scope="module")
def loaded(tiny_hunyuan, small_hunyuan):
    models = {"random": tiny_hunyuan, "trained": small_hunyuan}
    return {name: load_engine(model, precision="full") for name, model in models.items()}


def afresh(loaded, spill=None, slots=0, **options):
    """Another engine on the same weights, with an empty cache."""
    runner = loaded._runner
    runner.cache._free = list(range(slots or runner.cache.size))[::-1]
    return DecoderEngine(runner, loaded.codec, loaded.precision, load_settings(SMALL_BLOCKS | options), spill)


def logits_of(engine, prompt, steps=5):
    """At each step, and the output."""
    seen, advance = [], engine._advance
    engine._advance = lambda searches, logits: seen.append(logits[0].clone()) or advance(searches, logits)
    (output,) = run_alone(engine, [prompt], Decoding(steps, min_tokens=steps))
    del engine._advance
    return torch.stack(seen), output


def test_reuse_gives_the_tokens_of_generate_and_computes_each_background_once(tiny_hunyuan, loaded):
    engine = afresh(loaded["random"])
    engine.step_tokens = 200
    prompts = [behind(order, text) for order in ([0, 1, 2], [0, 1, 3]) for text in TEXTS[:3]]
    prompts += [behind([0, 1, 2], preface="Tasse translates to cup\n"), Prompt(INSTRUCTION, TEXTS[1])]
    tasks = [(prompt, decoding) for prompt in prompts for decoding in (Decoding(10), Decoding(8, 3, 1.05))]
    outputs = require_same_tokens(engine, tiny_hunyuan, tasks)
    distinct = engine.prepare(behind([0, 1, 2, 3]), Decoding(1)).background
    assert sum(output.trace.found.get("computed", 0) for output in outputs if output.trace) == distinct
    assert len(engine._runner.cache.take(engine.capacity)) == engine.capacity


def test_a_batch_reads_its_shared_background_once_and_holds_it_once(loaded, monkeypatch):
    engine, reads = afresh(loaded["random"], slots=2000), []
    tasks = [(behind(range(6), f"Cup {number}"), Decoding(4, min_tokens=4)) for number in range(16)]
    assert engine.prepare(*tasks[0]).background > 700
    run_tasks(engine, tasks[:1])
    read = Shared.read
    monkeypatch.setattr(Shared, "read", lambda shared, layer: reads.append(1) or read(shared, layer))
    run_tasks(engine, tasks)
    assert len(reads) == 4 * 2 * 2, "keys and values, in two layers and four steps"


def test_without_reuse_nothing_is_shared_and_the_tokens_are_the_same(tiny_hunyuan, loaded):
    tasks = [(behind([0, 1], text), Decoding(8)) for text in TEXTS[:3]]
    apart = run_tasks(load_engine(tiny_hunyuan, precision="full", kv_reuse=False), tasks)
    assert [output.tokens for output in apart] == [
        output.tokens for output in run_tasks(afresh(loaded["random"]), tasks)
    ]
    assert all(list(output.trace.found) == ["computed"] for output in apart)


def test_blocks_from_before_an_erasure_never_reach_the_disk(loaded, tmp_path):
    spill = Spill(0, DiskBlocks(tmp_path / "kv", 10**7), ErasureWatch(tmp_path))
    engine = afresh(loaded["random"], spill, slots=700)

    def files_after(order):
        run_alone(engine, [behind(order)], Decoding(1))
        spill.disk.flush()
        return list((tmp_path / "kv").glob("*"))

    assert not files_after([0, 1, 2])
    announce_erasure(tmp_path)
    assert not files_after([3, 4, 5]) and files_after([0, 1, 2])


def test_blocks_spill_to_the_host_and_the_disk_within_their_bounds(loaded, tmp_path):
    def engine_with(host_bytes):
        return afresh(loaded["random"], Spill(host_bytes, DiskBlocks(tmp_path, 1_000_000)), slots=700)

    def after_others(engine, *others):
        for order in others:
            run_alone(engine, [behind(order)], Decoding(1))
        engine.blocks.spill.disk.flush()
        logits, output = logits_of(engine, behind([0, 1, 2]))
        torch.testing.assert_close(logits, expected)
        return output.trace.found

    expected, _ = logits_of(engine := engine_with(2_000_000), behind([0, 1, 2]))
    assert after_others(engine, [3, 4, 5]).keys() == {"cache", "host"} and not list(tmp_path.iterdir())
    assert after_others(engine_with(0), [0, 1, 2], [3, 4, 5]).keys() == {"cache", "disk"}
    assert after_others(engine_with(0))["disk"], "a new process finds them"
    for path in tmp_path.iterdir():
        path.write_bytes(bytes(100) + path.read_bytes()[100:])
    engine = engine_with(0)
    assert after_others(engine).keys() == {"computed"}
    after_others(engine, *([at, 1, 2] for at in range(8)))
    assert 500_000 < sum(path.stat().st_size for path in tmp_path.iterdir()) <= 1_000_000


def test_a_background_past_the_cache_loses_chunks_and_never_the_text(loaded):
    engine = afresh(loaded["random"], slots=600)
    assert engine.prepare(behind(range(8)), Decoding(5)).tokens == engine.prepare(behind([5, 6, 7]), Decoding(5)).tokens


@pytest.mark.parametrize("model", ["random", "trained"])
def test_a_ratio_of_1_gives_the_dense_logits(loaded, model):
    dense, _ = logits_of(afresh(loaded[model]), behind([1, 0]), 7)
    for name in (*SPARSE, "blend"):
        engine = afresh(loaded[model], attention=name, attention_ratio=1)
        if name == "blend":
            run_alone(engine, [behind([0, 1])], Decoding(1))
        logits, output = logits_of(engine, behind([1, 0]), 7)
        assert not output.trace.reason and output.trace.chosen == output.trace.total > 0
        torch.testing.assert_close(logits, dense, atol=2e-3, rtol=0)


@pytest.mark.parametrize("name", SPARSE)
def test_a_sparse_method_keeps_the_sink_and_local_blocks_and_finds_a_planted_one(loaded, name):
    engine = afresh(loaded["random"], attention=name)
    cache, generator = engine._runner.cache, torch.Generator().manual_seed(0)
    slots = torch.randperm(1000, generator=generator)[:805]
    keys, direction = torch.randn(805, 2, 32, generator=generator), torch.randn(2, 32, generator=generator)
    keys[:8] = keys[-21:] = -direction
    keys[400:408] += 3 * direction
    cache.keys[0][slots], cache.values[0][slots] = keys, torch.arange(805.0)[:, None, None]
    request = Request([], Decoding(1), 0, cuts=[805])
    engine.method.request_begins(state := State(engine.method, request, [], Shared(slots.tolist()), Counter()))
    view = engine.method.attention_begins(state, 0, direction.repeat_interleave(4, 0)[None])
    for values, bias in zip(view.values, view.bias, strict=True):
        read = set(values[bias == 0, 0].tolist())
        assert read >= {*range(8), *range(400, 408), *range(784, 805)}
        assert len(read) == 8 + 21 + 8 * int(0.3 * 97)
    assert view.keys.shape[1] < 805 / 2


@pytest.mark.parametrize("name", SPARSE)
def test_a_sparse_result_does_not_depend_on_the_batch_or_on_the_room(loaded, name):
    engine = afresh(loaded["random"], attention=name)
    tasks = [(behind([0, 1, at], TEXTS[at]), Decoding(11, beams, min_tokens=11)) for at in (2, 3) for beams in (1, 3)]
    alone = [run_tasks(engine, [task])[0] for task in tasks]
    room, engine.method._room = engine.method._room, 0
    assert [output.tokens for output in run_tasks(engine, tasks)] == [output.tokens for output in alone]
    trace = alone[0].trace
    assert room == engine._runner.cache.size // 2 and 0.3 < trace.chosen / trace.total < 0.4
    assert [(layer[0], layer[-1], 0 in layer) for layer in trace.picture] == [(255, 255, True)] * 2
    assert bool(trace.wanted) == (name == "gsa")


def test_hunyuans_keys_need_their_gains_to_be_moved(tiny_hunyuan):
    model = AutoModelForCausalLM.from_pretrained(tiny_hunyuan, dtype=torch.float32).model
    tokens, places = torch.arange(100, 120)[None], torch.arange(20)[None]
    with torch.no_grad():
        here, there = (model(tokens, position_ids=places + at).past_key_values.layers[0].keys for at in (0, 100))
        gains, frequencies = model.layers[0].self_attn.key_layernorm.weight, model.rotary_emb.inv_freq
        torch.testing.assert_close(shifted(here, 100, frequencies, gains), there, atol=1e-4, rtol=0)
        assert (shifted(here, 100, frequencies, None) - there).abs().max() > 0.3


def test_blend_reuses_chunks_in_a_new_order_beside_new_ones(loaded):
    engine, order = afresh(loaded["trained"], attention="blend"), [1, 2, 0]
    first = run_alone(engine, [behind([0, 1])], Decoding(1))[0].trace
    logits, output = logits_of(engine, behind(order), 1)
    assert (first.reason, logits_of(engine, behind(order), 1)[1].trace.reason) == ("nothing_cached", "exact")
    trace = output.trace
    sizes = [len(engine.codec.tokenizer.encode(chunk, add_special_tokens=False)) for chunk in CHUNKS]
    assert (trace.found["blended"], trace.found["computed"]) == (sizes[0] + sizes[1], sizes[2])
    assert 0.05 < trace.chosen / trace.total < 0.15
    dense, _ = logits_of(afresh(loaded["trained"]), behind(order), 1)
    assert 0 < torch.nn.functional.kl_div(logits.log_softmax(-1), dense.softmax(-1), reduction="sum") < 0.1


def test_a_method_says_why_it_did_not_act(loaded, caplog):
    caplog.set_level(logging.INFO, "inference")
    dense = run_tasks(
        afresh(loaded["random"]), tasks := [(prompt, Decoding(6)) for prompt in (Prompt("", "Cup"), behind([0, 1]))]
    )
    for options, reason in (({"attention_min_tokens": 500}, "short"), ({"attention_block": 64}, "few_blocks")):
        outputs = run_tasks(afresh(loaded["random"], attention="esa", **options), tasks)
        assert [(output.tokens, output.trace.reason) for output in outputs] == [
            (dense[0].tokens, "no_background"),
            (dense[1].tokens, reason),
        ]
    assert {record.name for record in caplog.records if "did not act" in record.message} == {"inference.attention.esa"}
    assert afresh(loaded["random"], attention="esa", approximate=False).method.tuning.name == "dense"
    run_tasks(afresh(loaded["random"], attention="esa", attention_profile=True), tasks[1:])
    assert "ms choosing" in caplog.records[-1].message


@pytest.mark.parametrize(
    ("given", "said"),
    [
        ({"attention": "kvstar"}, "one of dense, esa, gsa, hash, blend"),
        ({"attention_ratio": 0}, "from 0.01 to 1"),
        ({"attention_ratio": 1.5}, "from 0.01 to 1"),
        ({"context": "page"}, "from 0 to 20, or document"),
    ],
)
def test_a_wrong_name_or_ratio_is_refused_with_the_choices(given, said):
    with pytest.raises(InputError, match=said):
        load_settings(given)


def test_hashes_are_the_same_in_another_process(capsys):
    code = (
        "import torch; from inference.engines.decoder.approximate.hashing import codes_of\n"
        "from inference.engines.decoder.blocks import digest\n"
        "print(digest(range(300), b'a').hex(), codes_of(torch.arange(192.0).sin().view(3, 64)).tolist())"
    )
    exec(code)
    other = subprocess.check_output([sys.executable, "-c", code], text=True, env=os.environ | {"PYTHONHASHSEED": "7"})
    assert other == capsys.readouterr().out


def test_what_only_a_gpu_runs_agrees_with_what_the_cpu_does(monkeypatch):
    words = torch.tensor([0, -1, 2**63 - 1, -(2**63), 0x0123456789ABCDEF, -77])
    assert count_bits(words).tolist() == [(word % 2**64).bit_count() for word in words.tolist()]
    monkeypatch.setattr(partial, "_SCORES", 500)
    query, keys, values = (torch.randn(2, 3, length, 16) for length in (11, 40, 40))
    for mask in (None, torch.randn(2, 1, 11, 40), torch.randn(1, 3, 1, 40)):
        torch.testing.assert_close(
            *(way(query, keys, values, mask, 0.3) for way in (partial.attend_part, partial.attend_in_slices))
        )


@pytest.mark.gpu
@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
@pytest.mark.parametrize("name", ["dense", *SPARSE, "blend"])
def test_on_a_gpu_a_ratio_of_1_gives_the_tokens_of_generate(tiny_hunyuan, name):
    options = {"attention": name, "attention_ratio": 1, **SMALL_BLOCKS}
    engine = load_engine(tiny_hunyuan, devices="cuda:0", precision="full", **options)
    for order in ([0, 1, 2], [2, 0, 1]):
        require_same_tokens(engine, tiny_hunyuan, [(behind(order, text), Decoding(10)) for text in TEXTS])
