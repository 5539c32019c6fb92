"""The decoder engine against OpenVINO GenAI, CTranslate2, llama.cpp and `generate`, on two shapes of model."""

import argparse
import hashlib
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean, median

from benchmarks import limits
from benchmarks.support import decoder_peers as peers
from benchmarks.support import harness, openvino, smollm2
from benchmarks.support.forced import force_lengths, load_unchecked, work_for
from benchmarks.support.harness import KEPT, every_turn, in_own_process, measure, middle, sample, show
from benchmarks.support.random_models import save_hunyuan, save_smollm2_shape
from inference.core.settings import Settings
from inference.core.storage import whole_folder
from inference.engines.checkpoint import find_checkpoint
from inference.jobs.translate.lines import LinesJob
from inference.translation.checks.meaning.check import meaning_check

HOME = KEPT / "home"
LONE_SENTENCES = 3
# Random weights lose their masks. With this little memory, the first load does not go on to try them in fp32.
_START = f"""
from inference.core.settings import Settings
from inference.translation.models.loading import load_translator
import logging, os, sys
logging.disable()
load_translator(Settings(model=sys.argv[1], home={str(HOME)!r}, quality="fast", device_memory_mb=8000))
os._exit(0)
"""


def kept_model(shape, everything):
    """Made once. Its tokenizer is trained on the sentences."""
    folder = KEPT / f"{shape}-{hashlib.sha256(''.join(row['en'] for row in everything).encode()).hexdigest()[:8]}"
    if not folder.exists():
        with whole_folder(folder) as draft:
            if shape == "small":
                in_own_process(save_smollm2_shape, draft, everything)
            else:
                in_own_process(save_hunyuan, draft, shape, shape, everything)
    return str(folder)


def seconds_to_start(model):
    """From starting Python to a model that has answered."""
    start = time.perf_counter()
    subprocess.run([sys.executable, "-c", _START, model], check=True)
    return time.perf_counter() - start


def run_duiyi(model, batches, quality, meaning_model="auto"):
    """Each batch of rows in turn, as a job. The rate is that of the last."""
    settings = Settings(model=model, home=str(HOME), quality=quality, cache=False, meaning_model=meaning_model)
    translator = load_unchecked(settings, in_process=True, probed=False)  # so that its memory is this process's
    if quality != "fast" and (check := meaning_check(settings)):
        translator.meaning = check
        if failure := check.load():
            print(failure)
    generated, times = force_lengths(translator, [row for rows in batches for row in rows]), []
    for rows in batches:
        generated.clear()
        measured = measure(
            LinesJob(translator, settings, [row["en"] for row in rows], "en", "de").run_to_end, len(rows)
        )
        times.append(len(rows) / measured.rate)
    translator.close()
    stored = sum(path.stat().st_size for path in find_checkpoint(model, settings).folder.glob("*.safetensors"))
    sizes = {"weight_bytes": stored // (2 if translator.engine.precision == "int8" else 1)}
    sizes["cache_bytes"] = translator.engine._runner.cache.nbytes
    return replace(measured, outputs=generated, extra={"engine": translator.engine_label, "times": times, **sizes})


def batches_for(everything, count, lone=0):
    """A short sentence to warm up on, some of middling length one at a time, and then the bulk work."""
    rows = sample(everything, count)
    others = sorted((row for row in everything if row not in rows), key=lambda row: len(row["en"]))
    return [others[:1], *([row] for row in others[len(others) // 2 :][:lone]), rows]


def mean_length(measured):
    return f"{fmean(map(len, measured.outputs)):.1f} tokens out"


def beside_openvino(model, batches, recipe, full):
    """Every round of Duiyi's and of the peer's."""
    run_peer, best = partial(openvino.run_openvino, model), openvino.GROUP_SIZES[0]
    if full:
        best = max(openvino.GROUP_SIZES, key=lambda size: run_peer([batches[0], batches[-1][::2]], size).rate)
    run_own = partial(in_own_process, run_duiyi, model, batches, "fast")
    own, peer = every_turn(4 if full else 2, run_own, partial(run_peer, batches, best))
    for name, rounds in (("OpenVINO GenAI int8, greedy", peer), ("Duiyi fast, greedy", own)):
        show(name, middle(rounds), recipe, "rounds: " + ", ".join(f"{measured.rate:.2f}" for measured in rounds))
    return own, peer


def show_balanced(model, batches, recipe):
    balanced = in_own_process(run_duiyi, model, batches, "balanced")
    show("Duiyi balanced", balanced, recipe, f"{len(balanced.outputs) / len(batches[-1]) - 1:.0%} again, with beams")
    return balanced


def show_share(name, model, rows, fast, limit, targets):
    share = fast.rate * limits.operations_a_row(*work_for(model, rows)) / limit
    print(f"{fast.extra['engine']}: {share:.0%} of the {limit / 1e9:,.0f} G operations a second of one large product")
    targets.at_least(f"{name}, % of the matrix-product limit", 75, 100 * share)


def on_smollm2_shape(model, everything, scratch, limit, targets, full):
    batches = batches_for(everything, 256)
    rows, name = batches[-1], "SmolLM2's shape"
    _, prompts, lengths = work_for(model, rows)
    print(f"{name}: prompts of {fmean(map(len, prompts)):.0f} tokens, outputs of {fmean(lengths):.1f}")
    recipe = in_own_process(peers.run_generate, model, sample(rows, 128 if full else 16), 4, False)
    show("recipe, 4 beams in fp32", recipe, recipe)
    greedy = in_own_process(peers.run_generate, model, rows if full else sample(rows, 48), 1, True)
    show("sorted, greedy in fp32", greedy, recipe)

    in_own_process(peers.convert, model, converted := str(scratch / "converted"))
    run_bare = partial(in_own_process, peers.run_ctranslate2, model, rows, converted)
    choices = peers.ctranslate2_choices()
    best = max(choices, key=lambda choice: run_bare(*choice).rate) if full else choices[0]
    bare = run_bare(*best)
    show("CTranslate2 int8, greedy", bare, recipe, f"{mean_length(bare)}, {best[0]} batches of {best[1]} at once")
    if harness.device() == "cuda":
        show("Duiyi fast, greedy", fast := in_own_process(run_duiyi, model, batches, "fast"), recipe)
    else:
        fast, peer = map(middle, beside_openvino(model, batches, recipe, full))
        targets.at_least(f"{name}, times OpenVINO GenAI", 1, fast.rate / peer.rate)
    show_share(name, model, rows, fast, limit, targets)
    show_balanced(model, batches, recipe)
    show("Duiyi best, 4 beams", in_own_process(run_duiyi, model, batches_for(everything, 64), "best"), recipe)
    targets.at_least("fast, times the recipe", 15, fast.rate / recipe.rate)
    targets.at_least("fast, times tuned CTranslate2", 1, fast.rate / bare.rate)
    targets.memory(name, fast)
    if shutil.which("llama-server"):
        served = in_own_process(peers.run_llama_cpp, model, rows if full else sample(rows, 128), scratch)
        show("llama.cpp Q8_0, greedy", served, recipe, f"{mean_length(served)}; the memory is its client's")
        targets.at_least("fast, times llama.cpp", 1, fast.rate / served.rate)
    else:
        print("llama-server is not on the PATH, so llama.cpp is left out.")


def compare_perplexity(rows, targets):
    if missing := smollm2.why_missing():
        print(f"{missing} int8's perplexity needs those weights, and is left out.")
        return
    full, int8 = (in_own_process(smollm2.perplexity, rows, precision) for precision in ("full", "int8"))
    print(f"SmolLM2's perplexity on {len(rows)} sentences: {full:.2f} in fp32, {int8:.2f} in int8", flush=True)
    targets.at_most("int8 perplexity rise, %", 3, 100 * (int8 / full - 1))


def compare_on_a_cpu(name, model, batches, recipe, bandwidth, targets, full):
    own, peer = beside_openvino(model, batches, recipe, full)
    targets.at_least(f"{name}, times OpenVINO GenAI", 1.3, middle(own).rate / middle(peer).rate)
    alone = [median(fmean(measured.extra["times"][1:-1]) for measured in rounds) for rounds in (own, peer)]
    folder, _, lengths = work_for(model, [rows[0] for rows in batches[1:-1]])
    share = fmean(lengths) * limits.bytes_a_step(folder) / alone[0] / bandwidth
    print(f"One sentence alone: {alone[0]:.2f} s, {share:.0%} of {bandwidth / 1e9:.1f} GB/s; OpenVINO {alone[1]:.2f} s")
    targets.at_least(f"{name}, one sentence, times OpenVINO GenAI", 1, alone[1] / alone[0])
    targets.at_least(f"{name}, one sentence, % of the memory's bandwidth", 75, 100 * share)
    start, peers_start = seconds_to_start(model), median(measured.extra["loading"] for measured in peer)
    print(f"A second start: {start:.1f} s with imports; OpenVINO {peers_start:.1f} s without", flush=True)
    targets.at_most(f"{name}, seconds to start again", 10, start)
    return middle(own)


def on_hunyuan_shape(shape, model, everything, limit, bandwidth, targets, full):
    name, on_gpu, recipe = f"{shape} shape", harness.device() == "cuda", None
    print(f"Hunyuan's {name}", flush=True)
    if full or on_gpu:
        recipe = in_own_process(peers.run_generate, model, sample(everything, 64 if on_gpu else 16), 4, False)
        show("recipe, 4 beams in fp32", recipe, recipe)
        greedy = in_own_process(peers.run_generate, model, sample(everything, 256 if on_gpu else 32), 1, True)
        show("sorted, greedy in fp32", greedy, recipe)
    batches = batches_for(everything, 1000 if on_gpu else 128 if full else 64, LONE_SENTENCES)
    if on_gpu:
        show("Duiyi fast, greedy", fast := in_own_process(run_duiyi, model, batches, "fast"), recipe)
    else:
        fast = compare_on_a_cpu(name, model, batches, recipe, bandwidth, targets, full)
    show_share(name, model, batches[-1], fast, limit, targets)
    bulk = [batches[0], batches[-1]]
    unchecked = in_own_process(run_duiyi, model, bulk, "balanced", "none")
    show("balanced, meaning not checked", unchecked, recipe, f"{len(unchecked.outputs) / len(bulk[-1]) - 1:.0%} again")
    balanced = show_balanced(model, bulk, recipe)
    targets.at_most(f"{name}, the check of meaning: % more time", 10, 100 * (unchecked.rate / balanced.rate - 1))
    targets.at_most(
        f"{name}, the check of meaning: GB more", 0.7, (balanced.peak_bytes - unchecked.peak_bytes) / harness.GB
    )
    targets.memory(name, fast)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", choices=("smollm2", "perplexity", "1.8B", "7B"), help="one part of it")
    arguments, on_gpu = harness.options(__doc__, parser=parser), harness.device() == "cuda"
    parts = [arguments.only] if arguments.only else ["smollm2", "perplexity", "1.8B", *["7B"] * on_gpu]
    everything, targets = harness.ntrex(arguments.data), harness.Targets()
    models = {shape: kept_model(shape, everything) for shape in ("small", "1.8B", *(["7B"] if "7B" in parts else []))}
    for model in () if on_gpu else models.values():
        openvino.exported(model)
        seconds_to_start(model)
    began = time.perf_counter()
    if on_gpu:
        limit, bandwidth = in_own_process(limits.float_rate), None
    else:
        limit, bandwidth = in_own_process(limits.cpu_limits, Settings(model=models["1.8B"], home=str(HOME)))
    with tempfile.TemporaryDirectory() as scratch:
        for part in parts:
            if part == "smollm2":
                on_smollm2_shape(models["small"], everything, Path(scratch), limit, targets, arguments.full)
            elif part == "perplexity":
                compare_perplexity(everything if arguments.full else sample(everything, 256), targets)
            else:
                on_hunyuan_shape(part, models[part], everything, limit, bandwidth, targets, arguments.full)
    print(f"{(time.perf_counter() - began) / 60:.1f} minutes, after what is made once and kept in {KEPT}")
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
