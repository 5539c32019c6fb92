"""Each local mode on two CPU ranks, against one process."""

import contextlib
import json
import signal
import threading

import psutil
import pytest
import torch
from accelerate import init_empty_weights
from transformers import HunYuanDenseV1Config, HunYuanDenseV1ForCausalLM

from benchmarks.support.random_models import SHAPES
from inference.core.errors import InputError, ModelError
from inference.core.settings import load_settings
from inference.engines import placement
from inference.engines.checkpoint import find_checkpoint
from inference.engines.devices import Device
from inference.engines.parallel import recipes
from inference.engines.parallel.stages import Turns, spread
from inference.engines.placement import Size, place
from inference.engines.protocol import Build, Mismatch
from inference.serving.workers.launch import PoolBuilder, survey
from inference.translation.models.loading import load_translator
from tests.conftest import ROOT, T5
from tests.support.engines import PROMPTS, TASKS, require_same_tokens
from tests.support.scripted import run_lines

GB = 2**30


@contextlib.contextmanager
def workers_for(model, **given):
    settings = load_settings({"model": model, "devices": "cpu,cpu", "precision": "full", **given})
    checkpoint = find_checkpoint(str(model), settings)
    before = set(psutil.Process().children(recursive=True))
    with contextlib.closing(
        PoolBuilder(checkpoint, settings, place(checkpoint, survey(settings), settings), None)
    ) as builder:
        yield builder
    assert set(psutil.Process().children(recursive=True)) <= before


@pytest.mark.parametrize(
    ("mode", "heads", "options"),
    [
        ("replicas", "16/4", {}),
        ("accelerate", "32/8", {}),
        ("deepspeed", "16/4", {}),
        ("deepspeed", "32/8", {}),
        ("zero3", "16/4", {}),
        ("zero3", "32/8", {"offload": True, "deepspeed_config": ROOT / "deploy/deepspeed/zero3.json"}),
    ],
)
def test_a_mode_gives_the_tokens_of_one_process(hunyuan_with_heads, mode, heads, options):
    model = hunyuan_with_heads(heads)
    with workers_for(model, parallel=mode, **options) as builder:
        pool = builder.load(builder.builds()[0], PROMPTS[:2])
        states = pool.states()
        assert (pool.name, len(pool.parts)) == ("decoder", 2 if mode in ("replicas", "accelerate") else 1)
        assert sum(len(state.pids) for state in states) == (1 if mode == "accelerate" else 2)
        assert all(state.share == 1 if mode == "replicas" else 0.4 < state.share < 0.9 for state in states)
        require_same_tokens(pool, model, TASKS[::3], builder.codec)


class AsShipped(recipes.Translation):
    def __call__(self):
        from inference.engines.parallel import ranks

        ranks.hide_yuan = lambda _: None
        return super().__call__()


def test_deepspeed_as_shipped_is_caught_by_the_check(hunyuan_with_heads, monkeypatch):
    """When this fails, DeepSpeed has mended it, and `hide_yuan` can go."""
    monkeypatch.setattr(recipes, "Translation", AsShipped)
    with workers_for(hunyuan_with_heads("16/4"), parallel="deepspeed") as builder, pytest.raises(Mismatch):
        builder.load(Build("decoder", "fp32"), PROMPTS[:2])


def test_a_frozen_rank_restarts_its_group_and_no_token_changes(hunyuan_with_heads):
    model = hunyuan_with_heads("16/4")
    with workers_for(model, parallel="deepspeed", heartbeat_seconds=0.5) as builder:
        pool = builder.load(builder.builds()[0])
        part, rank = pool.parts[0], psutil.Process(pool.states()[0].pids[1])
        step, steps = part.step, iter(range(10**6))

        def freeze_at_the_fifth(requests):
            if next(steps) == 4:
                rank.send_signal(signal.SIGSTOP)
            return step(requests)

        part.step = freeze_at_the_fifth
        require_same_tokens(pool, model, TASKS[::3], builder.codec)
        assert pool.workers[0].restarts == 1


def test_layers_that_spill_are_warned_of_and_still_right(hunyuan_with_heads):
    model = hunyuan_with_heads("16/4")
    with workers_for(model, parallel="accelerate", device_memory_mb=22, kv_cache_mb=4) as builder:
        pool = builder.load(builder.builds()[0], PROMPTS[:2])
        assert ["read from disk" in warning for warning in pool.warnings] == [True]
        require_same_tokens(pool, model, TASKS[::8], builder.codec)


@pytest.mark.parametrize("mode", ["accelerate", "deepspeed"])
def test_a_real_encoder_decoder_translates_in_each_mode(mode):
    settings = load_settings({"model": T5, "devices": "cpu,cpu", "parallel": mode})
    with contextlib.closing(load_translator(settings)) as translator:
        job = run_lines(translator, ["The house is small.", "Thank you."], "en", "de", cache=False, quality="fast")
    assert job.translations[0] == "Das Haus ist klein."
    assert mode in job.report.engine


def test_two_batches_are_in_different_stages_at_once():
    first, second = torch.nn.Identity(), torch.nn.Identity()
    model = torch.nn.Sequential(first, second)
    Turns(model, [first, second])
    inside, seen, both = [], set(), threading.Barrier(2)
    calls = {first: iter([False, True]), second: iter([True, False])}

    def work(stage, *_):
        inside.append(stage)
        if next(calls[stage]):
            both.wait(10)
            seen.add(frozenset(inside))
            both.wait(10)
        inside.remove(stage)

    for stage in model:
        stage.register_forward_hook(work)
    threads = [threading.Thread(target=model, args=[torch.zeros(1)]) for _ in range(2)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert seen == {frozenset(model)}


@pytest.mark.parametrize(
    ("rooms", "layers"),
    [
        ([20, 20, 50], [16, 16]),
        ([20, 20, 20, 20, 50], [8, 8, 8, 8]),
        ([20, 4, 50], [23, 9]),
        ([6, 20, 50], [12, 20]),
        ([4, 4, 50], [7, 9, 16]),
        ([4, 4, 4], [7, 9, 9, 7]),
    ],
)
def test_the_7b_is_spread_evenly_and_spills_last(rooms, layers):
    with init_empty_weights():
        model = HunYuanDenseV1ForCausalLM(HunYuanDenseV1Config(**SHAPES["7B"], tie_word_embeddings=True))
    model.tie_weights()
    placed = spread(model, torch.bfloat16, [room * GB for room in rooms])
    stages = [placed[f"model.layers.{index}"] for index in range(32)]
    assert [stages.count(stage) for stage in range(max(stages) + 1)] == layers
    assert stages == sorted(stages)
    assert placed["lm_head"] == placed["model.embed_tokens"] == 0


@pytest.fixture
def place_7b(hunyuan_with_heads, monkeypatch):
    monkeypatch.setattr(placement, "size_of", lambda _, each: Size(7_500_000_000 * each, 525_000_000 * each))

    def placed(free, **given):
        settings = load_settings(given)
        cards = [Device(f"cuda:{index}", gigabytes * GB, "bf16", "") for index, gigabytes in enumerate(free)]
        mode, chosen = place(find_checkpoint(str(hunyuan_with_heads("32/8")), settings), cards, settings)
        return mode, [int(card.name[5:]) for card in chosen]

    return placed


@pytest.mark.parametrize(
    ("free", "given", "expected"),
    [
        ([24], {}, ("replicas", [0])),
        ([24, 3, 24], {}, ("replicas", [0, 2])),
        ([12, 12], {}, ("accelerate", [0, 1])),
        ([24, 24], {"precision": "full"}, ("accelerate", [0, 1])),
        ([12, 11, 12], {"parallel": "deepspeed"}, ("deepspeed", [0, 2])),
        ([4], {"parallel": "zero3", "offload": True}, ("zero3", [0])),
    ],
)
def test_a_placement_is_chosen(place_7b, free, given, expected):
    assert place_7b(free, **given) == expected


@pytest.mark.parametrize(
    ("free", "given", "advice"),
    [
        ([8], {}, r"needs 16.4 GB on each device, and cuda:0 has 8.0 GB.*accelerate \(slow"),
        ([24, 3], {"devices": "0,1"}, "Try --devices cuda:0,"),
        ([12, 12], {"parallel": "replicas"}, "Try --parallel accelerate or"),
        ([24] * 3, {"parallel": "deepspeed", "devices": "0,1,2"}, "8 key heads.*Name 1, 2, 4 or 8 devices"),
        ([6, 6], {"parallel": "zero3"}, "on each device"),
        ([24, 24], {"parallel": "deepspeed", "precision": "int8"}, "no int8"),
        ([24], {"offload": True}, "for --parallel zero3"),
    ],
)
def test_what_cannot_fit_is_refused_with_what_would(place_7b, free, given, advice):
    with pytest.raises(InputError, match=advice):
        place_7b(free, **given)


def test_wrong_lists_and_sizes_start_no_process(tiny_hunyuan, hunyuan_with_heads, tmp_path, monkeypatch):
    monkeypatch.setattr(PoolBuilder, "load", lambda *_: pytest.fail("it loaded"))
    (tmp_path / "two.json").write_text(json.dumps({"zero_optimization": {"stage": 2}}))
    larger = hunyuan_with_heads("16/4")
    for given, cause in [
        ({"devices": "cpu,cuda:77"}, "Choose one of: auto, cpu"),
        ({"devices": "cpu;cpu"}, "Choose one of"),
        ({"devices": ","}, "Choose one of"),
        ({"model": larger, "devices": "cpu:0, cpu:1", "device_memory_mb": 1}, "needs 14 MB on each device"),
        ({"devices": "cpu,cpu,cpu", "parallel": "deepspeed"}, "Name 1 or 2 devices"),
        ({"devices": "cpu", "parallel": "zero3", "deepspeed_config": tmp_path / "two.json"}, "stage to 3"),
        ({"devices": "cpu", "parallel": "zero3", "deepspeed_config": tmp_path / "absent"}, "no DeepSpeed config"),
        ({"cluster": "127.0.0.1"}, "HOST:PORT"),
        ({"cluster": "127.0.0.1:1", "parallel": "zero3"}, "runs replicas"),
    ]:
        with pytest.raises((InputError, ModelError), match=cause):
            load_translator(load_settings({"model": tiny_hunyuan, **given}))
