"""How well a model translates NTREX: by the recipe, by Tencent's sampling, and by Duiyi in each quality and precision.

A model whose folder has an unseen.tsv, as the small Hunyuan's does, is measured on those sentences too.
"""

import argparse
import csv
import re
import tempfile
from concurrent.futures import BrokenExecutor
from contextlib import closing
from typing import NamedTuple

import sacrebleu
import torch

from benchmarks.support import baselines, harness
from benchmarks.support.harness import in_own_process, measure, sample
from inference.core.catalogue import DEFAULT_MODEL
from inference.core.errors import DuiyiError, first_line
from inference.core.languages import all_languages
from inference.core.settings import QUALITIES, load_settings
from inference.engines.checkpoint import find_checkpoint
from inference.engines.codec import Codec
from inference.engines.placement import size_of
from inference.engines.protocol import Decoding
from inference.engines.weights import quietly
from inference.jobs.translate.lines import LinesJob
from inference.jobs.translate.models import load_model
from inference.translation.checks.judging import check_finished
from inference.translation.profile import describe
from inference.translation.text.masking import MASK_STYLES, Masker

RECIPE, SAMPLING = "recipe, 4 beams", "Tencent's sampling"
_PLACEHOLDER = "{1}"
# A whole number that stands alone.
_FIGURE = re.compile(r"(?<![0-9A-Za-z.,:$£])[0-9]+(?![0-9A-Za-z%]|[.,:][0-9])")
# The small Hunyuan knows placeholders only where its grammar has them, which is never in place of a number.
_SHOP_PLACEHOLDER = re.compile(r"%\(user\)s|%\d\$s")
# On two cores, a run takes under ten minutes with so many sentences for so many parameters.
_ROWS_TIMES_PARAMETERS = 12 * 10**9


class Task(NamedTuple):
    name: str
    source: str
    target: str
    texts: list[str]
    references: list[str]
    # Other sentences, each with a placeholder put in.
    masked_texts: list[str]


class Outcome(NamedTuple):
    translations: list[str]
    rate: float
    flagged: int
    lost_masks: int


def task_of(name, rows, source, target, count, replaced=_FIGURE):
    fitting = [row for row in rows if replaced.search(row[source]) and "{" not in row[source]]
    masked = [replaced.sub(_PLACEHOLDER, row[source], 1) for row in sample(fitting, max(count // 4, 8))]
    rows = sample(rows, count)
    texts, references = ([row[code] for row in rows] for code in (source, target))
    return Task(f"{name} {source}-{target}", source, target, texts, references, masked)


def tasks_for(checkpoint, ntrex, count):
    """Chinese and English both ways where the model can, and otherwise what it has of NTREX's other languages."""
    profile = describe(checkpoint, Codec(checkpoint).reserved_tokens)

    def served(pairs):
        return [(source, target) for source, target in pairs if source in profile.sources and target in profile.targets]

    others = [pair for code in ("de", "fr", "ug", "bo") for pair in (("en", code), (code, "en"))]
    directions = served([("zh", "en"), ("en", "zh")]) or served(others)[:1]
    tasks = [task_of("NTREX", ntrex, *direction, count) for direction in directions]
    if (path := checkpoint.folder / "unseen.tsv").exists():
        with path.open(encoding="utf-8", newline="") as file:
            unseen = list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))
        tasks += [task_of("unseen", unseen, *direction, len(unseen), _SHOP_PLACEHOLDER) for direction in directions]
    return tasks


def run_baselines(settings, tasks):
    """transformers' `generate` on Duiyi's prompt, with no masks, splitting or retries. Duiyi's checks judge it."""
    checkpoint, languages = find_checkpoint(settings.model, settings), all_languages()
    with quietly():
        codec = Codec(checkpoint)
        generator = baselines.Generator(checkpoint.folder, codec.stop_ids)
    profile, masker = describe(checkpoint, codec.reserved_tokens), Masker(MASK_STYLES["braces"])
    penalty = {"repetition_penalty": checkpoint.family.repetition_penalty}
    is_mixture = checkpoint.config.get("model_type") == "hy_v3"
    cut_offs = {"top_p": 1.0, "top_k": 0} if is_mixture else {"top_p": 0.6, "top_k": 20}
    decodings = {RECIPE: {"num_beams": 4}, SAMPLING: {"do_sample": True, "temperature": 0.7, "num_beams": 1} | cut_offs}

    def translate(texts, source, target, decoding):
        torch.manual_seed(0)
        requests = [codec.encode(profile.prompt(text, source, target), Decoding(1)) for text in texts]
        first = {} if requests[0].first_output is None else {"forced_bos_token_id": requests[0].first_output}
        with quietly():
            measured = generator.run([request.tokens for request in requests], **decoding, **penalty, **first)
        return [codec.decode(tokens).text.strip() for tokens in measured.outputs], measured.rate

    outcomes = {}
    for task in tasks:
        pair = languages[task.source], languages[task.target]
        for name, decoding in decodings.items():
            translations, rate = translate(task.texts, *pair, decoding)
            flags = [check_finished(*both, masker, *pair) for both in zip(task.texts, translations, strict=True)]
            lost = sum(text.count(_PLACEHOLDER) != 1 for text in translate(task.masked_texts, *pair, decoding)[0])
            outcomes[task.name, name] = Outcome(translations, rate, sum(map(bool, flags)), lost)
    return outcomes


def run_duiyi(settings, tasks, label):
    outcomes = {}
    with closing(load_model(settings)) as translator:
        print(f"{label} runs on {translator.engine_label}.", flush=True)
        for task in tasks:
            for quality in QUALITIES:
                chosen = settings.changed(quality=quality)
                job, masked = (
                    LinesJob(translator, chosen, texts, task.source, task.target)
                    for texts in (task.texts, task.masked_texts)
                )
                rate = measure(job.run_to_end, len(task.texts)).rate
                masked.run_to_end()
                lost = sum(row.code == "placeholder" for row in masked.report.flagged)
                outcome = Outcome(job.translations, rate, len(job.report.flagged), lost)
                outcomes[task.name, f"Duiyi {quality}, {label}"] = outcome
    return outcomes


def attempted(name, function, *arguments):
    """A large model may fit the memory in some precisions only."""
    try:
        return in_own_process(function, *arguments)
    except (DuiyiError, BrokenExecutor, torch.OutOfMemoryError) as error:
        print(f"{name} did not run: {first_line(error)}", flush=True)
        return {}


def report(task, outcomes, fast_precision, targets):
    print(f"\n{task.name}: {len(task.texts)} sentences, and {len(task.masked_texts)} with a placeholder")
    print(f"{'':24} {'chrF':>6} {'exact':>7} {'a second':>9} {'x recipe':>9} {'flagged':>8} {'lost masks':>11}")
    chrf, exact, flagged = {}, {}, {}
    for name, outcome in outcomes.items():
        chrf[name] = sacrebleu.corpus_chrf(outcome.translations, [task.references]).score
        exact[name] = 100 * sum(map(str.__eq__, outcome.translations, task.references)) / len(task.texts)
        flagged[name] = 100 * outcome.flagged / len(task.texts)
        times = f"{outcome.rate / outcomes[RECIPE].rate:.1f}" if RECIPE in outcomes else ""
        print(
            f"{name:24} {chrf[name]:6.2f} {exact[name]:6.1f}% {outcome.rate:9.2f} {times:>9} {flagged[name]:7.1f}% "
            f"{outcome.lost_masks / len(task.masked_texts):11.1%}"
        )
    fast, balanced, full = (
        f"Duiyi {name}" for name in (f"fast, {fast_precision}", f"balanced, {fast_precision}", "fast, full")
    )
    if {fast, full} <= chrf.keys():
        targets.at_most(f"{task.name}: {fast_precision}, chrF below full precision", 1, chrf[full] - chrf[fast])
    if {RECIPE, balanced} <= chrf.keys():
        targets.at_most(f"{task.name}: balanced, chrF below the recipe", 1, chrf[RECIPE] - chrf[balanced])
    if task.name == "unseen zh-en" and {fast, full} <= chrf.keys():
        targets.at_least(f"{task.name}: fast, % exactly right", 95, exact[fast])
        targets.at_most(f"{task.name}: fast, % flagged", 5, flagged[fast])
        targets.at_most(f"{task.name}: {fast_precision}, points below full precision", 1, exact[full] - exact[fast])


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default=DEFAULT_MODEL, help="a hub id or a folder")
    parser.add_argument("--rows", type=int, help="sentences in each direction (default: by the model's size)")
    arguments = harness.options(__doc__, parser=parser)
    everything, targets, on_gpu = harness.ntrex(arguments.data), harness.Targets(), harness.device() == "cuda"
    with tempfile.TemporaryDirectory() as home:
        # A home of its own keeps the user's glossary and corrections out of the figures.
        settings = load_settings({"model": arguments.model, "cache": False}).changed(home=home)
        try:
            checkpoint = find_checkpoint(arguments.model, settings)
        except DuiyiError as error:
            parser.error(str(error))
        count = min(max(_ROWS_TIMES_PARAMETERS // size_of(checkpoint, 1).whole, 8), 192)
        rows = everything if arguments.full else harness.kept_apart(everything)
        tasks = tasks_for(checkpoint, rows, arguments.rows or (len(rows) if arguments.full or on_gpu else count))
        if not tasks:
            parser.error(f"{arguments.model} translates none of NTREX's pairs of languages here.")
        if len(tasks[0].texts) < 100:
            print(f"With {len(tasks[0].texts)} sentences, chrF is only rough. Ask for more with --rows, or --full.")
        fast_precision = "half" if on_gpu else "int8"
        outcomes = attempted("transformers", run_baselines, settings, tasks)
        for label, precision in ((fast_precision, "auto"), ("full", "full")):
            outcomes |= attempted(label, run_duiyi, settings.changed(precision=precision), tasks, label)
    if not outcomes:
        raise SystemExit(1)
    for task in tasks:
        of_task = {name: outcome for (task_name, name), outcome in outcomes.items() if task_name == task.name}
        report(task, of_task, fast_precision, targets)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
