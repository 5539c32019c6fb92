"""Replicas against independent processes, Ray against replicas, and on a GPU the true shapes against transformers."""

import contextlib
import multiprocessing
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import fmean

import torch

from benchmarks import limits
from benchmarks.support import baselines, harness
from benchmarks.support.decoder_peers import run_generate
from benchmarks.support.forced import force_lengths, load_unchecked, work_for
from benchmarks.support.harness import in_own_process, measure, sample
from benchmarks.support.local_cluster import LocalCluster
from benchmarks.support.random_models import save_hunyuan, save_smollm2_shape
from inference.core.settings import Settings
from inference.jobs.translate.lines import LinesJob

ROUNDS = 4
ROWS_A_CORE = 192
_loaded = {}


def _load(options, rows):
    settings = Settings(quality="fast", cache=False, **options)
    translator = load_unchecked(settings)
    _loaded.update(settings=settings, translator=translator, rows=rows, generated=force_lengths(translator, rows))
    return translator.engine_label


def _run():
    translator, lines = _loaded["translator"], [row["en"] for row in _loaded["rows"]]
    _loaded["generated"].clear()
    rate = measure(LinesJob(translator, _loaded["settings"], lines, "en", "de").run_to_end, len(lines)).rate
    assert len(_loaded["generated"]) >= 0.95 * len(lines) and not any(worker.restarts for worker in translator.workers)
    return rate


def _close():
    if _loaded:
        _loaded["translator"].close()


class Duiyi(ProcessPoolExecutor):
    """A process that stays loaded, so that columns can take turns and meet the same noise."""

    def __init__(self, options, rows):
        super().__init__(1, multiprocessing.get_context("spawn"))
        self.engine = self.submit(_load, options, rows).result()

    def __exit__(self, *details):
        self.submit(_close).result()
        return super().__exit__(*details)


def rate_of(*processes):
    """Each runs its rows, all at once. Their own rates are added, so none pays for waiting for another."""
    return sum(run.result() for run in [process.submit(_run) for process in processes])


def run_generate_batch(model, rows):
    return baselines.generate_batch(*work_for(model, rows))


def show(name, rate, baseline, remark=""):
    print(f"{name:36} {rate:9.2f}/s {rate / baseline:6.2f}x  {remark}", flush=True)
    return rate


def duiyi(name, options, rows, baseline, rounds=2):
    with Duiyi(options, rows) as process:
        return show(name, fmean(rate_of(process) for _ in range(rounds)), baseline, process.engine)


def on_cores(model, everything, targets):
    rows = sample(everything, 2 * ROWS_A_CORE)
    by_length, one_core = sorted(rows, key=lambda row: len(row["en"])), {"model": model, "threads": 1, "devices": "cpu"}
    print(f"SmolLM2's shape, one core for each process, the mean of {ROUNDS} rounds", flush=True)
    with (
        Duiyi(one_core, by_length[::2]) as first,
        Duiyi(one_core, by_length[1::2]) as second,
        Duiyi(one_core | {"devices": "cpu,cpu"}, rows) as pool,
    ):
        turns = [(rate_of(first), rate_of(first, second), rate_of(pool)) for _ in range(ROUNDS)]
    one, independent, replicas = map(fmean, zip(*turns, strict=True))
    show("one process", one, one, first.engine)
    show("two independent processes", independent, one)
    show("two replicas", replicas, one, f"by round: {', '.join(f'{turn[2] / turn[1]:.0%}' for turn in turns)} of those")
    # Afterwards, since an idle cluster would slow the other columns too.
    with contextlib.closing(LocalCluster()) as cluster:
        ray = duiyi("two Ray nodes", one_core | {"cluster": cluster.address}, rows, one, ROUNDS)
    targets.at_least("two replicas, share of two independent processes", 0.95, replicas / independent)
    targets.at_most("Ray's cost over local replicas, %", 15, 100 * (replicas / ray - 1))


def on_shape(shape, everything, targets):
    """Without a GPU it only shows that this code runs."""
    cards = torch.cuda.device_count()
    rows = everything if cards else sample(everything, 32)
    with tempfile.TemporaryDirectory() as scratch:
        model = str(in_own_process(save_hunyuan, Path(scratch, "Hy-MT3"), shape, "1.8B", everything))
        print(f"Hunyuan {shape} shape, random weights", flush=True)
        recipe = in_own_process(run_generate, model, sample(rows, 64), 4, False).rate
        show("recipe", recipe, recipe)
        theirs = show("generate_batch", in_own_process(run_generate_batch, model, rows).rate, recipe)
        ours = duiyi("Duiyi fast", {"model": model, "devices": "cuda:0" if cards else "cpu"}, rows, recipe)
        share = ours * limits.operations_a_row(*work_for(model, rows)) / in_own_process(limits.float_rate)
        print(f"That is {share:.0%} of the device's rate on one large matrix product.", flush=True)
        if cards:
            targets.at_least(f"{shape}: times the recipe", 17.5, ours / recipe)
            targets.at_least(f"{shape}: times generate_batch", 1, ours / theirs)
        if cards > 1:
            both = duiyi("Duiyi fast, two GPUs", {"model": model, "devices": "0,1"}, rows, recipe)
            targets.at_least(f"{shape}: two GPUs, times one", 1.72, both / ours)


def main():
    arguments = harness.options(__doc__)
    everything, targets = harness.ntrex(arguments.data), harness.Targets()
    on_gpu = harness.device() == "cuda"
    if not on_gpu or arguments.full:
        with tempfile.TemporaryDirectory() as folder:
            on_cores(in_own_process(save_smollm2_shape, folder, everything), everything, targets)
    for shape in ("1.8B", "7B") if on_gpu else ("16/4",):
        on_shape(shape, everything, targets)
    if not on_gpu:
        print("There is no GPU, so the 1.8B and 7B shapes were not run.")
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
