"""Where the time goes, from a csv that is handed in to the translated file: two decoders and t5-small."""

import csv
import tempfile
import time
from collections import defaultdict
from pathlib import Path
from unittest.mock import patch

from benchmarks.decoder import kept_model
from benchmarks.support import harness
from benchmarks.support.forced import force_lengths, load_unchecked
from benchmarks.support.harness import in_own_process, sample
from inference.core.catalogue import FALLBACK_MODEL as T5
from inference.core.settings import load_settings
from inference.engines.decoder.int8.kernels import forward
from inference.engines.decoder.int8.team import Team
from inference.jobs.runtime import Runtime
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.translation.models.failover import Failover

PARTS = {
    forward.MULTIPLY: "the weights' products",
    forward.ROUND: "norms, rotation and rounding",
    forward.PLACE: "attention",
    forward.ATTEND: "attention",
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


def stage_by_stage(spans):
    """Each stage then takes a call of its own, which costs the small model a tenth more."""
    run = Team.run

    def timed(team, tokens, work, first, end):
        for stage in range(first, end):
            start = time.perf_counter()
            run(team, tokens, work, stage, stage + 1)
            spans[PARTS[forward.STAGES[stage % len(forward.STAGES)][0]]].append((start, time.perf_counter()))

    return patch.object(Team, "run", timed)


def break_down(model, rows, home):
    settings = load_settings({"model": model, "quality": "fast", "cache": False, "devices": "cpu", "home": home})
    translator, spans, path = load_unchecked(settings, probed=False), defaultdict(list), Path(home, "news.csv")
    if model != T5:
        force_lengths(translator, rows)
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["text"], *([row["en"]] for row in rows)])
    plan = TranslationPlan.new(settings, "en", "de", ["text"]).delivered_to(f"{home}/out/")
    with stage_by_stage(spans), timing(translator.engine, "step", spans["steps"]):
        start = time.perf_counter()
        runtime = Runtime(translator=Failover(translator, settings))
        with Workspace(settings, runtime) as workspace, workspace.submitted(plan, [Upload(path)]) as job:
            job.run()
        whole = time.perf_counter() - start
    translator.close()
    seconds, steps = {part: covered(spans[part]) for part in PARTS.values() if spans[part]}, covered(spans["steps"])
    rest = {"the rest of a step" if seconds else "the engine": steps - sum(seconds.values())}
    return whole, {**seconds, **rest, "outside the engine": whole - steps}


def main():
    arguments = harness.options(__doc__)
    everything = harness.ntrex(arguments.data)
    with tempfile.TemporaryDirectory() as home:
        small, large = (kept_model(shape, everything) for shape in ("small", "1.8B"))
        for name, model, count in (("SmolLM2's shape", small, 256), ("1.8B shape", large, 128), ("t5-small", T5, 384)):
            whole, parts = in_own_process(break_down, model, sample(everything, count), home)
            shares = ", ".join(f"{part} {seconds / whole:.1%}" for part, seconds in parts.items())
            print(f"{name}, {count} rows in {whole:.1f} s: {shares}", flush=True)
    harness.Targets().finish(arguments.json)


if __name__ == "__main__":
    main()
