"""t5-small, English to German, through the whole product, against `generate` and bare CTranslate2."""

import tempfile
from pathlib import Path

import sacrebleu
from transformers import AutoTokenizer

from benchmarks import baselines, harness
from benchmarks.harness import in_own_process, measure, sample, show
from inference.core.catalogue import FALLBACK_MODEL as T5
from inference.core.cores import cpu_threads
from inference.core.settings import Settings
from inference.engines.checkpoint import find_checkpoint
from inference.jobs.lines import LinesJob
from inference.translation.loading import load_translator


def tokenised(rows):
    folder = find_checkpoint(T5, Settings()).folder
    tokenizer = AutoTokenizer.from_pretrained(folder)
    return folder, tokenizer, [tokenizer.encode("translate English to German: " + row["en"]) for row in rows]


def run_generate(rows, beams, by_length):
    folder, tokenizer, prompts = tokenised(rows)
    measured = baselines.generate(folder, prompts, beams=beams, by_length=by_length)
    measured.outputs = tokenizer.batch_decode(measured.outputs, skip_special_tokens=True)
    return measured


def converted(home):
    return next(Path(home, "converted").glob("v*"))


def run_ctranslate2(rows, home):
    import ctranslate2

    _, tokenizer, prompts = tokenised(rows)
    threads = cpu_threads(Settings())
    translator = ctranslate2.Translator(str(converted(home)), harness.device(), intra_threads=threads)
    spelled = [tokenizer.convert_ids_to_tokens(prompt) for prompt in prompts]
    translator.translate_batch(spelled[:1], beam_size=1)
    measured = measure(lambda: translator.translate_batch(spelled, beam_size=1, max_batch_size=64), len(rows))
    tokens = [tokenizer.convert_tokens_to_ids(result.hypotheses[0]) for result in measured.outputs]
    measured.outputs = tokenizer.batch_decode(tokens, skip_special_tokens=True)
    return measured


def first_load(home):
    load_translator(Settings(model=T5, home=home)).close()


def run_duiyi(rows, quality, home):
    settings = Settings(model=T5, quality=quality, cache=False, home=home)
    translator = load_translator(settings)
    job = LinesJob(translator, settings, [row["en"] for row in rows], "en", "de")
    measured = measure(job.run_to_end, len(rows))
    translator.close()
    measured.outputs = job.translations
    measured.extra = {"weight_bytes": (converted(home) / "model.bin").stat().st_size}
    return measured


def main():
    arguments = harness.options(__doc__)
    everything, targets = harness.ntrex(arguments.data), harness.Targets()
    rows = everything if arguments.full else sample(everything, 384)
    print(f"t5-small, {len(rows)} sentences")

    def column(name, measured):
        measured.extra["chrF"] = sacrebleu.corpus_chrf(measured.outputs, [[row["de"] for row in rows]]).score
        show(name, measured, recipe, f"chrF {measured.extra['chrF']:.2f}")
        return measured

    with tempfile.TemporaryDirectory() as home:
        recipe = in_own_process(run_generate, rows, 4, False)
        column("recipe", recipe)
        column("sorted, greedy", in_own_process(run_generate, rows, 1, True))
        in_own_process(first_load, home)
        bare = column("bare CTranslate2 int8, greedy", in_own_process(run_ctranslate2, rows, home))
        fast = column("Duiyi fast", in_own_process(run_duiyi, rows, "fast", home))
        balanced = column("Duiyi balanced", in_own_process(run_duiyi, rows, "balanced", home))
        if arguments.full:
            column("Duiyi best", in_own_process(run_duiyi, rows, "best", home))
    targets.at_least("fast, times the recipe", 15, fast.rate / recipe.rate)
    targets.at_least("fast, times bare CTranslate2", 1, fast.rate / bare.rate)
    targets.at_most("fast, chrF below bare CTranslate2", 0.3, bare.extra["chrF"] - fast.extra["chrF"])
    targets.at_least("balanced, times the recipe", 12, balanced.rate / recipe.rate)
    targets.at_most("balanced, chrF below the recipe", 0.5, recipe.extra["chrF"] - balanced.extra["chrF"])
    targets.memory("balanced", balanced)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
