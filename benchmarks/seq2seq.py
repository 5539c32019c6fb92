"""t5-small, English to German, through the whole product, against `generate` and tuned CTranslate2."""

import tempfile
from functools import partial
from pathlib import Path

import sacrebleu
from transformers import AutoTokenizer

from benchmarks.support import baselines, harness
from benchmarks.support.harness import in_own_process, in_turns, measure, sample, show
from inference.core.catalogue import FALLBACK_MODEL as T5
from inference.core.cores import cpu_threads
from inference.core.settings import Settings
from inference.engines.checkpoint import find_checkpoint
from inference.jobs.translate.lines import LinesJob
from inference.jobs.translate.models import load_model


def tokenised(rows):
    folder = find_checkpoint(T5, Settings()).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return folder, tokenizer, [tokenizer.encode("translate English to German: " + row["en"]) for row in rows]


def run_generate(rows, beams, by_length):
    folder, tokenizer, prompts = tokenised(rows)
    measured = baselines.Generator(folder).run(prompts, by_length=by_length, num_beams=beams)
    measured.outputs = tokenizer.batch_decode(measured.outputs, skip_special_tokens=True)
    return measured


def converted(home):
    return next(path for path in Path(home, "converted").glob("v*") if not path.name.endswith("layers"))


def run_ctranslate2(rows, home):
    """With the best settings that were found: a worker for each core, and batches of 4,096 tokens."""
    import ctranslate2

    _, tokenizer, prompts = tokenised(rows)
    workers = cpu_threads(Settings()) if harness.device() == "cpu" else 1
    translator = ctranslate2.Translator(str(converted(home)), harness.device(), inter_threads=workers, intra_threads=1)
    spelled = [tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts]
    translator.translate_batch(spelled[:1], beam_size=1)
    translate = partial(translator.translate_batch, spelled, beam_size=1, max_batch_size=4096, batch_type="tokens")
    measured = measure(translate, len(rows))
    tokens = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in measured.outputs]
    measured.outputs = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    return measured


def first_load(home):
    load_model(Settings(model=T5, home=home)).close()


def run_duiyi(rows, quality, home, meaning_model="auto"):
    settings = Settings(model=T5, quality=quality, cache=False, home=home, meaning_model=meaning_model)
    translator = load_model(settings)
    job = LinesJob(translator, settings, [row["en"] for row in rows], "en", "de")
    measured = measure(job.run_to_end, len(rows))
    translator.close()
    measured.outputs = job.translations
    measured.extra = {"weight_bytes": (converted(home) / "model.bin").stat().st_size}
    return measured


def main():
    arguments = harness.options(__doc__)
    everything, targets = harness.kept_apart(harness.ntrex(arguments.data)), harness.Targets()
    rows = everything if arguments.full else sample(everything, 384)
    print(f"t5-small, {len(rows)} sentences")

    def column(name, measured):
        measured.extra["chrF"] = sacrebleu.corpus_chrf(measured.outputs, [[row["de"] for row in rows]]).score
        show(name, measured, recipe, f"chrF {measured.extra['chrF']:.2f}")
        return measured

    with tempfile.TemporaryDirectory() as home:
        recipe = in_own_process(run_generate, rows, 4, False)
        column("recipe, 4 beams in fp32", recipe)
        column("sorted, greedy in fp32", in_own_process(run_generate, rows, 1, True))
        in_own_process(first_load, home)
        run_bare = partial(in_own_process, run_ctranslate2, rows, home)
        run_fast, run_balanced = (
            partial(in_own_process, run_duiyi, rows, quality, home) for quality in ("fast", "balanced")
        )
        run_unchecked = partial(in_own_process, run_duiyi, rows, "balanced", home, "none")
        bare, fast, balanced, unchecked = in_turns(3, run_bare, run_fast, run_balanced, run_unchecked)
        column("CTranslate2 int8, greedy", bare)
        column("Duiyi fast, greedy", fast)
        column("Duiyi balanced, 2 beams", balanced)
        column("the same, meaning not checked", unchecked)
        if arguments.full:
            column("Duiyi best, 4 beams", in_own_process(run_duiyi, rows, "best", home))
    targets.at_least("fast, times the recipe", 15, fast.rate / recipe.rate)
    targets.at_least("fast, times tuned CTranslate2", 1, fast.rate / bare.rate)
    targets.at_most("fast, chrF below CTranslate2", 0.3, bare.extra["chrF"] - fast.extra["chrF"])
    targets.at_least("balanced, times the recipe", 10, balanced.rate / recipe.rate)
    targets.at_most("balanced, chrF below the recipe", 1, recipe.extra["chrF"] - balanced.extra["chrF"])
    targets.memory("balanced", balanced)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
