"""Where the time goes, from a csv that is handed in to the translated file: two decoders and t5-small."""

import csv
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path
from unittest.mock import patch

import torch

from benchmarks.support import harness
from benchmarks.support.forced import force_lengths, load_unchecked
from benchmarks.support.harness import in_own_process, sample
from benchmarks.support.random_models import save_hunyuan, save_smollm2_shape
from inference.core.catalogue import FALLBACK_MODEL as T5
from inference.core.settings import load_settings
from inference.engines.decoder import attention, int8
from inference.jobs.runtime import Runtime
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.translation.models.failover import Failover

PARTS = {
    "the weights' products": (torch.ops.quantized, "linear_with_input_q_dq_qweight_dq_output_fp32"),
    "the rotation's products": (int8, "_turn"),
    "attention": (attention.Joined, "attend"),
}


def covered(spans):
    """Seconds within any of the spans, since an engine's lanes overlap."""
    total = reached = 0
    for start, end in sorted(spans):
        total, reached = total + max(end - max(start, reached), 0), max(end, reached)
    return total


def timing(holder, name, spans):
    function = getattr(holder, name)

    def timed(*arguments):
        start = time.perf_counter()
        result = function(*arguments)
        spans.append((start, time.perf_counter()))
        return result

    return patch.object(holder, name, timed)


def break_down(model, rows, home):
    settings = load_settings({"model": model, "quality": "fast", "cache": False, "devices": "cpu", "home": home})
    translator, spans, path = load_unchecked(settings), defaultdict(list), Path(home, "news.csv")
    if model != T5:
        force_lengths(translator, rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *([row["en"]] for row in rows)])
    plan = TranslationPlan.new(settings, "en", "de", ["text"]).delivered_to(f"{home}/out/")
    with ExitStack() as stack:
        for part, (holder, name) in {**PARTS, "steps": (translator.engine, "step")}.items():
            stack.enter_context(timing(holder, name, spans[part]))
        start = time.perf_counter()
        runtime = Runtime(translator=Failover(translator, settings))
        with Workspace(settings, runtime) as workspace, workspace.submitted(plan, [Upload(path)]) as job:
            job.run()
        whole = time.perf_counter() - start
    translator.close()
    seconds, steps = {part: covered(spans[part]) for part in PARTS if spans[part]}, covered(spans["steps"])
    rest = {"the rest of a step" if seconds else "the engine": steps - sum(seconds.values())}
    return whole, {**seconds, **rest, "outside the engine": whole - steps}


def main():
    arguments = harness.options(__doc__)
    everything = harness.ntrex(arguments.data)
    with tempfile.TemporaryDirectory() as home:
        large = str(in_own_process(save_hunyuan, Path(home, "1.8B"), "1.8B", "1.8B", everything))
        small = str(in_own_process(save_smollm2_shape, Path(home, "small"), everything))
        for name, model, count in (("SmolLM2's shape", small, 256), ("1.8B shape", large, 128), ("t5-small", T5, 384)):
            whole, parts = in_own_process(break_down, model, sample(everything, count), home)
            shares = ", ".join(f"{part} {seconds / whole:.1%}" for part, seconds in parts.items())
            print(f"{name}, {count} rows in {whole:.1f} s: {shares}", flush=True)
    harness.Targets().finish(arguments.json)


if __name__ == "__main__":
    main()
