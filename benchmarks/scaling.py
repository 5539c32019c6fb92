"""Replicas against independent processes, Ray against replicas, and on a GPU the true shapes against transformers."""

import contextlib
import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

import torch

from benchmarks import baselines, harness
from benchmarks.decoder import force_lengths, load_unchecked, run_generate, work_for
from benchmarks.harness import in_own_process, measure, sample
from benchmarks.local_cluster import LocalCluster
from benchmarks.random_models import SHAPES, SMOL, save_hunyuan
from inference.core.settings import Settings
from inference.jobs.lines import LinesJob

ROUNDS = 3
# For each core or GPU.
ROWS = 192


def run_duiyi(options, rows, rounds=ROUNDS, together=None):
    """The start and end of each round, and what it ran on."""
    settings = Settings(quality="fast", cache=False, **options)
    with contextlib.closing(load_unchecked(settings)) as translator:
        generated, spans = force_lengths(translator, rows), []
        for _ in range(rounds):
            if together:
                together.wait()
            started = time.time()
            LinesJob(translator, settings, [row["en"] for row in rows], "en", "de").run_to_end()
            spans.append((started, time.time()))
        assert len(generated) >= 0.95 * rounds * len(rows) and not any(own.restarts for own in translator.workers)
        return spans, translator.engine_label


def rate_of(count, spans):
    """Of the best round, since noise only ever slows one."""
    return count / min(end - start for start, end in spans)


def run_independent(options, halves):
    """Two processes that know nothing of each other, each with half of the work. Their own rates are added."""
    context = multiprocessing.get_context("spawn")
    with context.Manager() as manager, ProcessPoolExecutor(2, context) as pool:
        together = manager.Barrier(2)
        runs = [pool.submit(run_duiyi, options, rows, ROUNDS, together) for rows in halves]
        rounds = zip(*(run.result()[0] for run in runs), strict=True)
        return max(sum(rate_of(len(rows), [own]) for rows, own in zip(halves, spans, strict=True)) for spans in rounds)


def run_generate_batch(model, rows):
    return baselines.generate_batch(*work_for(model, rows))


def card_flops():
    """What the device does on one large matrix product."""
    on_gpu = harness.device() == "cuda"
    size, dtype = (8192, torch.bfloat16) if on_gpu else (1024, torch.float32)
    matrix = torch.randn(size, size, device=harness.device(), dtype=dtype)

    def multiply():
        return float([matrix @ matrix for _ in range(20)][-1][0, 0])

    multiply()
    return measure(multiply, 20 * 2 * size**3).rate


def flops_a_row(model, shape, rows):
    """Of the weights' products alone, with the instruction computed once."""
    _, prompts, lengths = work_for(model, rows)
    shared = next(at for at, tokens in enumerate(zip(*prompts, strict=False)) if len(set(tokens)) > 1)
    own = SHAPES[shape]
    heads = 2 * own["head_dim"] * (own["num_attention_heads"] + own["num_key_value_heads"])
    layers = own["num_hidden_layers"] * own["hidden_size"] * (heads + 3 * own["intermediate_size"])
    output = own["hidden_size"] * (own["vocab_size"] or 49_152)
    return 2 * (layers * (fmean(map(len, prompts)) - shared + fmean(lengths) - 1) + output * fmean(lengths))


def show(name, rate, baseline, remark=""):
    print(f"{name:36} {rate:9.2f}/s {rate / baseline:6.2f}x  {remark}", flush=True)
    return rate


def duiyi(name, options, rows, baseline, rounds=ROUNDS):
    spans, engine = in_own_process(run_duiyi, options, rows, rounds)
    rate = rate_of(len(rows), spans)
    return show(name, rate, baseline or rate, engine)


def on_cores(everything, targets):
    rows = sample(everything, 2 * ROWS)
    by_length = sorted(rows, key=lambda row: len(row["en"]))
    halves, one_core = (by_length[::2], by_length[1::2]), {"model": SMOL, "threads": 1, "devices": "cpu"}
    print("SmolLM2-135M, one core for each process")
    one = duiyi("one process", one_core, halves[0], None, rounds=1)
    independent = show("two independent processes", run_independent(one_core, halves), one)
    replicas = duiyi("two replicas", one_core | {"devices": "cpu,cpu"}, rows, one)
    with contextlib.closing(LocalCluster()) as cluster:
        ray = duiyi("two Ray nodes", one_core | {"cluster": cluster.address}, rows, one)
    targets.at_least("two replicas, share of two independent processes", 0.95, replicas / independent)
    targets.at_most("Ray's cost over local replicas, %", 15, 100 * (replicas / ray - 1))


def on_shape(shape, everything, targets):
    """Without a GPU it only shows that this code runs."""
    cards = torch.cuda.device_count()
    rows = everything if cards else sample(everything, 32)
    with tempfile.TemporaryDirectory() as scratch:
        model = str(in_own_process(save_hunyuan, Path(scratch, "Hy-MT2"), shape))
        print(f"Hunyuan {shape} shape, random weights", flush=True)
        recipe = in_own_process(run_generate, model, sample(rows, 64), 4, False).rate
        show("recipe", recipe, recipe)
        theirs = show("generate_batch", in_own_process(run_generate_batch, model, rows).rate, recipe)
        ours = duiyi("Duiyi fast", {"model": model, "devices": "cuda:0" if cards else "cpu"}, rows, recipe, 2)
        share = ours * flops_a_row(model, shape, rows) / in_own_process(card_flops)
        print(f"That is {share:.0%} of the device's rate on one large matrix product.", flush=True)
        if cards:
            targets.at_least(f"{shape}: times the recipe", 17.5, ours / recipe)
            targets.at_least(f"{shape}: times generate_batch", 1, ours / theirs)
        if cards > 1:
            both = duiyi("Duiyi fast, two GPUs", {"model": model, "devices": "0,1"}, rows, recipe, 2)
            targets.at_least(f"{shape}: two GPUs, times one", 1.72, both / ours)


def main():
    arguments = harness.options(__doc__)
    everything, targets = harness.ntrex(arguments.data), harness.Targets()
    on_gpu = harness.device() == "cuda"
    if not on_gpu or arguments.full:
        on_cores(everything, targets)
    for shape in ("1.8B", "7B") if on_gpu else ("16/4",):
        on_shape(shape, everything, targets)
    if not on_gpu:
        print("There is no GPU, so the 1.8B and 7B shapes were not run.")
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
