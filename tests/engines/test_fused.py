"""The GPU's path. Without one, Triton interprets the kernel and the graphs' steps run uncaptured."""

import contextlib
import os
import random
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from inference.core.settings import load_settings
from inference.engines.builds import Builder
from inference.engines.decoder import graphs
from inference.engines.decoder.attention import Chunk, Groups
from inference.engines.protocol import FUSED, Build, Decoding, run_alone
from inference.translation.models.loading import load_translator
from tests.conftest import ROOT
from tests.support.engines import PROMPTS, TASKS, builder_for, prompts_for, require_same_tokens, run_tasks, stop_often
from tests.support.scripted import run_lines

kernel = pytest.importorskip("inference.engines.decoder.kernel", reason="Triton runs on Linux")
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
needs_gpu = pytest.mark.skipif(DEVICE == "cpu", reason="needs a CUDA device")


def fused(model, precision="fp32", probes=()):
    return builder_for(model, devices=DEVICE, kv_cache_mb=64).load(Build(FUSED, precision), probes)


@pytest.mark.parametrize(("heads", "key_heads", "width"), [(16, 4, 128), (32, 8, 16), (9, 3, 64), (2, 2, 24)])
@pytest.mark.parametrize(("longest", "capability"), [(1, 90), (40, 90), (40, 75)])
def test_the_kernel_agrees_with_torch(monkeypatch, heads, key_heads, width, longest, capability):
    monkeypatch.setattr(kernel, "capability_of", lambda _: capability)
    chance = random.Random(heads)
    torch.manual_seed(0)
    free, chunks = chance.sample(range(400), 400), []
    for old in (0, 1, 15, 16, 70):
        new = chance.randint(1, longest)
        chunks.append(Chunk([0] * new, [free.pop() for _ in range(old + new)]))
    chunks.sort(key=lambda chunk: chunk.order)
    keys, values = torch.randn(2, 400, key_heads, width, device=DEVICE)
    keys[free] = values[free] = torch.nan  # as a slot that was never written may be
    query = torch.randn(sum(len(chunk.tokens) for chunk in chunks), heads, width, device=DEVICE)
    expected = Groups(chunks, keys, heads).attend(query, keys, values, 0.2)
    torch.testing.assert_close(
        kernel.Tiles.of(chunks, keys, heads).attend(query, keys, values, 0.2), expected, atol=1e-4, rtol=1e-4
    )


def test_the_kernel_compiles_for_real_cards_and_fits_their_registers(tmp_path):
    script = """
import pathlib, subprocess, torch, triton
from triton.backends.compiler import GPUTarget
from inference.engines.decoder.kernel import attend_tile, constants, prefill_rows
for card, name, dtype in [(75, "fp16", torch.half), (86, "fp32", torch.float), (90, "bf16", torch.bfloat16)]:
    fixed = constants(torch.empty(1, 8, 128, dtype=dtype), 32, prefill_rows(card), card)
    types = ["*" + name] * 4 + ["*i64"] * 2 + ["fp32"] + ["constexpr"] * len(fixed)
    source = triton.compiler.ASTSource(attend_tile, dict(zip(attend_tile.arg_names, types)), fixed)
    compiled = triton.compile(source, GPUTarget("cuda", card, 32), {"num_stages": 2})
    assert compiled.metadata.shared <= 64 * 1024, (card, compiled.metadata.shared)
    pathlib.Path("kernel.cubin").write_bytes(compiled.asm["cubin"])
    usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", "kernel.cubin"], text=True)
    # fp32 is only the last resort.
    assert name == "fp32" or "STACK:0 " in usage, (card, usage)
"""
    environment = os.environ | {"TRITON_INTERPRET": "0", "TRITON_CACHE_DIR": str(tmp_path), "PYTHONPATH": str(ROOT)}
    subprocess.run([sys.executable, "-c", script], env=environment, cwd=tmp_path, check=True)


def test_all_graphs_are_captured_on_one_stream_into_one_pool(monkeypatch):
    captures = []
    cuda = SimpleNamespace(
        device=contextlib.nullcontext,
        stream=contextlib.nullcontext,
        graph_pool_handle=object,
        current_stream=object,
        synchronize=object,
        Stream=lambda _: SimpleNamespace(wait_stream=id),
        CUDAGraph=lambda: SimpleNamespace(replay=object),
        graph=lambda _, pool, stream, **__: contextlib.nullcontext(captures.append((pool, stream))),
    )
    monkeypatch.setattr(graphs, "torch", SimpleNamespace(cuda=cuda))
    assert list(graphs.capture(dict.fromkeys((8, 4, 1), object), None)) == [8, 4, 1]
    assert [(id(pool), id(stream)) for pool, stream in captures] == [tuple(map(id, captures[0]))] * 3


@pytest.fixture
def quick_kernel(monkeypatch):
    """The interpreter takes minutes over whole generations, so on a CPU torch reads the same tiles."""

    def attend(self, query, keys, values, scale):
        output = torch.empty_like(query)
        for first, count, start, length in self._tiles.tolist():
            chunk, span = Chunk([0] * count, self._slots[start : start + length].tolist()), slice(first, first + count)
            output[span] = Groups([chunk], keys, query.shape[1]).attend(query[span], keys, values, scale)
        return output

    if DEVICE == "cpu":
        monkeypatch.setattr(kernel.Tiles, "attend", attend)


def test_the_whole_path_passes_the_start_up_check(tiny_hunyuan):
    require_same_tokens(fused(tiny_hunyuan, probes=PROMPTS[:1]), tiny_hunyuan, [(PROMPTS[0], Decoding(5, 1, 1.3))])


@pytest.mark.parametrize("seed", range(3))
def test_bursts_give_the_tokens_of_generate(tiny_hunyuan, quick_kernel, seed):
    chance, engine = random.Random(seed), fused(tiny_hunyuan)
    engine.step_tokens, engine.max_rows = chance.choice([30, 200]), chance.choice([7, 40])
    stop_often(engine, chance)
    limits = [(prompt, chance.randint(1, 30)) for prompt in PROMPTS * 3]
    greedy = [(prompt, Decoding(most, 1, chance.choice([1, 1.3]), most // 2 * (most % 2))) for prompt, most in limits]
    outputs = require_same_tokens(engine, tiny_hunyuan, list(dict.fromkeys(greedy + chance.sample(TASKS, 4))))
    assert len({len(output.tokens) for output in outputs}) > 6
    assert len(engine._runner.cache.take(engine.capacity)) == engine.capacity, "every slot is free or can be freed"


@pytest.mark.parametrize("precision", ["bf16", "fp16"])
def test_half_precision_translates_in_bursts(small_hunyuan, unseen, quick_kernel, precision):
    texts = [text for text in unseen if not set(text) & set("<{%/")][:20]
    outputs = run_alone(fused(small_hunyuan, precision), prompts_for(small_hunyuan, texts), Decoding(60, 1, 1.05))
    assert sum(output.text == unseen[text] for text, output in zip(texts, outputs, strict=True)) >= 19


class Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.names = set()

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        self.names.add(function.overloadpacket.__name__)
        return function(*arguments, **options or {})


def test_a_burst_neither_reads_from_the_device_nor_sends_to_it(tiny_hunyuan, monkeypatch):
    monkeypatch.setattr(kernel.Tiles, "attend", lambda self, query, *_: query)
    engine, seen, bursts = fused(tiny_hunyuan), Operations(), []
    write = engine._write

    def watched(chooser, steps):
        bursts.append(steps)
        with seen:
            return write(chooser, steps)

    engine._write = watched
    run_alone(engine, PROMPTS, Decoding(20, 1, 1.05, 20))
    assert bursts == [8, 8, 3]
    assert "argmax" in seen.names
    assert not seen.names & {"_local_scalar_dense", "item", "is_nonzero", "nonzero", "equal", "lift_fresh"}


def test_half_precision_overflow_in_a_burst_fails_the_row(tiny_hunyuan, quick_kernel):
    engine = fused(tiny_hunyuan, "fp16")
    request = engine.prepare(PROMPTS[0], Decoding(30))
    engine.add(request)
    assert not engine.step([request])
    engine._runner.model.model.layers[0].mlp.down_proj.weight.mul_(60_000)
    assert "overflowed" in str(engine.step([request])[0][1])


@pytest.mark.skipif(DEVICE == "cuda", reason="there the model runs in a worker, which the patch does not reach")
@pytest.mark.parametrize("fault", [lambda self, query, *_: query, lambda *_: 1 / 0])
def test_a_kernel_that_fails_its_check_gives_way_with_a_warning(tiny_hunyuan, monkeypatch, tmp_path, fault):
    builds = Builder.builds
    monkeypatch.setattr(Builder, "builds", lambda self: [Build(FUSED, "fp32"), *builds(self)])
    monkeypatch.setattr(kernel.Tiles, "attend", fault)
    translator = load_translator(load_settings({"model": tiny_hunyuan, "precision": "full", "home": tmp_path}))
    translator.close()
    assert translator.engine_label == "decoder (fp32, cpu)"
    assert "fused decoder (fp32) engine failed its check" in translator.warnings[0]


@pytest.mark.gpu
@needs_gpu
def test_on_a_gpu_half_precision_passes_the_check_and_never_waits_within_a_burst(small_hunyuan):
    engine = fused(small_hunyuan, "bf16", PROMPTS)
    write = engine._write

    def strictly(*arguments):
        torch.cuda.set_sync_debug_mode("error")
        try:
            return write(*arguments)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    engine._write = strictly
    assert all(output.text for output in run_tasks(engine, TASKS))


@pytest.mark.gpu
@needs_gpu
@pytest.mark.parametrize("mode", ["auto", "accelerate", "deepspeed", "zero3"])
def test_on_every_gpu_each_mode_runs_the_fused_kernel(hunyuan_with_heads, mode):
    if mode in ("deepspeed", "zero3"):
        pytest.importorskip("deepspeed")
    model = hunyuan_with_heads("32/8")
    translator = load_translator(
        load_settings({"model": model, "parallel": mode, "precision": "full", "kv_cache_mb": 64})
    )
    try:
        assert translator.engine.name == FUSED, translator.warnings
        assert run_lines(translator, ["竹制砧板"], "zh", "en").report.translated == 1
        require_same_tokens(translator.engine, model, TASKS, builder_for(model).codec)
    finally:
        translator.close()
