"""The decoder engine against `generate`, CTranslate2 and llama.cpp, on the shapes of SmolLM2 and Hunyuan."""

import argparse
import shutil
import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean

from benchmarks import limits
from benchmarks.support import decoder_peers as peers
from benchmarks.support import harness, smollm2
from benchmarks.support.forced import force_lengths, load_unchecked, work_for
from benchmarks.support.harness import in_own_process, in_turns, measure, sample, show
from benchmarks.support.random_models import save_hunyuan, save_smollm2_shape
from inference.core.settings import Settings
from inference.engines.checkpoint import find_checkpoint
from inference.jobs.translate.lines import LinesJob
from inference.translation.checks.meaning.check import meaning_check


def run_duiyi(model, rows, quality, meaning_model="auto"):
    settings = Settings(model=model, quality=quality, cache=False, meaning_model=meaning_model)
    translator = load_unchecked(settings, in_process=True)  # so that its memory is this process's
    if quality != "fast" and (check := meaning_check(settings)):
        translator.meaning = check
        if failure := check.load():
            print(failure)
    generated = force_lengths(translator, rows)
    job = LinesJob(translator, settings, [row["en"] for row in rows], "en", "de")
    measured = measure(job.run_to_end, len(rows))
    translator.close()
    cache, checkpoint = translator.engine._runner.cache, find_checkpoint(model, settings)
    stored = sum(path.stat().st_size for path in checkpoint.folder.glob("*.safetensors"))
    # int8 halves the stored 16-bit weights, and keeps the embedding table as it is besides.
    weights = stored // 2 + 2 * checkpoint.config["vocab_size"] * checkpoint.config["hidden_size"]
    measured.outputs = generated
    measured.extra = {"engine": translator.engine_label, "weight_bytes": weights, "cache_bytes": cache.nbytes}
    return measured


def mean_length(measured):
    return f"{fmean(map(len, measured.outputs)):.1f} tokens out"


def show_fast(model, rows, fast, recipe):
    limit = in_own_process(limits.float_rate if harness.device() == "cuda" else limits.int8_rate)
    share = fast.rate * limits.operations_a_row(*work_for(model, rows)) / limit
    remark = f"{mean_length(fast)}, {fast.extra['engine']}, {share:.0%} of the matrix-product limit"
    show("Duiyi fast, greedy", fast, recipe, remark)


def show_balanced(model, rows, recipe):
    balanced = in_own_process(run_duiyi, model, rows, "balanced")
    show("Duiyi balanced", balanced, recipe, f"{len(balanced.outputs) / len(rows) - 1:.0%} again, with 4 beams")
    return balanced


def on_smollm2_shape(everything, scratch, targets, full):
    model, rows = str(in_own_process(save_smollm2_shape, scratch / "small", everything)), sample(everything, 256)
    _, prompts, lengths = work_for(model, rows)
    print(f"SmolLM2's shape: prompts of {fmean(map(len, prompts)):.0f} tokens, outputs of {fmean(lengths):.1f}")
    recipe = in_own_process(peers.run_generate, model, sample(rows, 128 if full else 32), 4, False)
    show("recipe, 4 beams in fp32", recipe, recipe)
    greedy = in_own_process(peers.run_generate, model, rows if full else sample(rows, 80), 1, True)
    show("sorted, greedy in fp32", greedy, recipe)

    in_own_process(peers.convert, model, converted := str(scratch / "converted"))
    run_bare = partial(in_own_process, peers.run_ctranslate2, model, rows, converted)
    choices = peers.ctranslate2_choices()
    best = max(choices, key=lambda choice: run_bare(*choice).rate) if full else choices[0]
    run_fast = partial(in_own_process, run_duiyi, model, rows, "fast")
    bare, fast = in_turns(3 if full else 1, partial(run_bare, *best), run_fast)
    show("CTranslate2 int8, greedy", bare, recipe, f"{mean_length(bare)}, {best[0]} batches of {best[1]} at once")
    show_fast(model, rows, fast, recipe)
    show_balanced(model, rows, recipe)
    show("Duiyi best, 4 beams", in_own_process(run_duiyi, model, sample(rows, 128 if full else 32), "best"), recipe)
    targets.at_least("fast, times the recipe", 15, fast.rate / recipe.rate)
    targets.at_least("fast, times tuned CTranslate2", 1, fast.rate / bare.rate)
    targets.memory("SmolLM2's shape", fast)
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


def on_hunyuan_shape(shape, everything, scratch, targets, full):
    model = str(in_own_process(save_hunyuan, scratch / shape, shape, shape, everything))
    on_gpu, recipe = harness.device() == "cuda", None
    print(f"Hunyuan's {shape} shape", flush=True)
    if full or on_gpu:
        recipe = in_own_process(peers.run_generate, model, sample(everything, 64 if on_gpu else 16), 4, False)
        show("recipe, 4 beams in fp32", recipe, recipe)
        greedy = in_own_process(peers.run_generate, model, sample(everything, 256 if on_gpu else 32), 1, True)
        show("sorted, greedy in fp32", greedy, recipe)
    rows = everything if on_gpu else sample(everything, 128 if full else 32)
    fast = in_own_process(run_duiyi, model, rows, "fast")
    show_fast(model, rows, fast, recipe)
    unchecked = in_own_process(run_duiyi, model, rows, "balanced", "none")
    show("balanced, meaning not checked", unchecked, recipe, f"{len(unchecked.outputs) / len(rows) - 1:.0%} again")
    balanced = show_balanced(model, rows, recipe)
    targets.at_most(f"{shape} shape, the check of meaning: % more time", 10, 100 * (unchecked.rate / balanced.rate - 1))
    more_memory = (balanced.peak_bytes - unchecked.peak_bytes) / harness.GB
    targets.at_most(f"{shape} shape, the check of meaning: GB more", 0.7, more_memory)
    targets.memory(f"{shape} shape", fast)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--only", choices=("smollm2", "perplexity", "1.8B", "7B"), help="one part of it")
    arguments = harness.options(__doc__, parser=parser)
    every_part = ["smollm2", "perplexity", "1.8B", *["7B"] * (harness.device() == "cuda")]
    everything, targets = harness.ntrex(arguments.data), harness.Targets()
    with tempfile.TemporaryDirectory() as scratch:
        for part in [arguments.only] if arguments.only else every_part:
            if part == "smollm2":
                on_smollm2_shape(everything, Path(scratch), targets, arguments.full)
            elif part == "perplexity":
                compare_perplexity(everything if arguments.full else sample(everything, 256), targets)
            else:
                on_hunyuan_shape(part, everything, Path(scratch), targets, arguments.full)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
