"""The decoder engine against `generate`, CTranslate2 and llama.cpp, on SmolLM2 and on Hunyuan's true shapes."""

import math
import shutil
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import fmean

import httpx
import torch

from benchmarks import baselines, harness, limits, llama_cpp
from benchmarks.harness import in_own_process, measure, sample, show
from benchmarks.random_models import SMOL, save_hunyuan
from inference.core.cores import cpu_threads, on_passing_thread
from inference.core.languages import all_languages
from inference.core.settings import Settings
from inference.engines.builds import Builder
from inference.engines.checkpoint import find_checkpoint
from inference.engines.codec import Codec
from inference.engines.decoder.attention import Chunk
from inference.engines.parallel.cluster import Cluster
from inference.engines.parallel.placement import Placement, place
from inference.engines.protocol import Decoding
from inference.jobs.lines import LinesJob
from inference.serving.crews import PoolBuilder, survey
from inference.translation.layout import Piece, lay_out
from inference.translation.profile import describe
from inference.translation.self_check import probes
from inference.translation.translator import Translator

PENALTY = 1.05


def forced_length(codec, text):
    return len(codec.tokenizer.encode(text, add_special_tokens=False)) + 3


def work_for(model, rows):
    """The model's folder, and the prompt tokens and output length of each row: the same for every column."""
    checkpoint = find_checkpoint(model, Settings())
    codec, languages = Codec(checkpoint), all_languages()
    profile = describe(checkpoint, ())
    prompts = [profile.prompt(row["en"], languages["en"], languages["de"]) for row in rows]
    tokens = [codec.encode(prompt, Decoding(1)).tokens for prompt in prompts]
    return checkpoint.folder, tokens, [forced_length(codec, row["en"]) for row in rows]


def run_generate(model, rows, beams, by_length):
    folder, prompts, lengths = work_for(model, rows)
    return baselines.generate(
        folder, prompts, beams=beams, by_length=by_length, lengths=lengths, repetition_penalty=PENALTY
    )


def convert(model, folder):
    import ctranslate2

    ctranslate2.converters.TransformersConverter(str(work_for(model, [])[0])).convert(folder, quantization="int8")


def run_ctranslate2(model, rows, converted):
    import ctranslate2

    _, prompts, lengths = work_for(model, rows)
    spell = Codec(find_checkpoint(model, Settings())).tokenizer.convert_ids_to_tokens
    generator = ctranslate2.Generator(converted, harness.device(), intra_threads=cpu_threads(Settings()))

    def run(batch):
        longest = max(lengths[index] for index in batch)
        left = [lengths[index] for index in batch]

        def has_ended(step):
            left[step.batch_id] -= 1
            return not left[step.batch_id]

        results = generator.generate_batch(
            [spell(prompts[index]) for index in batch],
            min_length=longest,
            max_length=longest,
            repetition_penalty=PENALTY,
            include_prompt_in_result=False,
            callback=has_ended,
        )
        return [result.sequences_ids[0] for result in results]

    order = sorted(range(len(prompts)), key=lambda index: len(prompts[index]))
    run(order[:1])
    return measure(lambda: [out for at in range(0, len(order), 32) for out in run(order[at : at + 32])], len(order))


def run_llama_cpp(model, rows, scratch, slots=32):
    """Its batched server at Q8_0, with every slot kept busy and the instruction cached in each."""
    folder, prompts, lengths = work_for(model, rows)
    weights, threads = llama_cpp.write_gguf(folder, Path(scratch, "q8_0.gguf")), cpu_threads(Settings())
    with (
        llama_cpp.llama_server("llama-server", weights, slots, "--threads", threads, "--cache-ram", 0) as url,
        httpx.Client(base_url=url, timeout=600, trust_env=False) as http,
        ThreadPoolExecutor(slots) as callers,
    ):
        greedy = {"samplers": ["penalties", "top_k"], "top_k": 1, "repeat_penalty": PENALTY, "ignore_eos": True}

        def complete(prompt, length):
            answer = http.post(
                "/completion", json={"prompt": prompt, "n_predict": length, "return_tokens": True, **greedy}
            )
            return answer.raise_for_status().json()["tokens"]

        list(callers.map(complete, prompts[:1] * slots, [2] * slots))
        return measure(lambda: list(callers.map(complete, prompts, lengths)), len(prompts))


def share_of_limit(model, rows, measured):
    limit = in_own_process(limits.float_rate if harness.device() == "cuda" else limits.int8_rate)
    return f"{measured.rate * limits.operations_a_row(*work_for(model, rows)) / limit:.0%} of the matrix-product limit"


def force_lengths(translator, rows):
    """Make the engine do the agreed work, then hand the checks the human translation in place of what it wrote.

    These models cannot translate. Checking their own text would retry every row, and the work would not be equal.
    """
    engine, answers, generated = translator.engine, {}, []
    style = translator.masker.style
    for row in rows:
        for piece in lay_out(row["en"], translator.masker, each_sentence=False):
            if isinstance(piece, Piece):
                answers[piece.masked] = style.number(translator.masker.hide(row["de"])[0])
    prepare, texts, codec = engine.prepare, {}, Codec(find_checkpoint(translator.profile.name, Settings()))

    def forced_prepare(prompt, decoding):
        length = forced_length(codec, prompt.text)
        request = prepare(prompt, decoding._replace(min_tokens=length, max_tokens=length))
        texts[request] = answers[prompt.text]
        return request

    def answering_step(step, requests):
        ended = step(requests)
        generated.extend(output.tokens for _, output in ended)
        return [(request, output._replace(text=texts[request], cut_off=False)) for request, output in ended]

    engine.prepare = forced_prepare
    for part in getattr(engine, "parts", [engine]):
        part.step = partial(answering_step, part.step)
    return generated


def load_unchecked(settings, *, in_process=False):
    """The first-load check spends minutes learning that random weights lose masks, so only logits are compared."""

    def load():
        checkpoint, cluster = find_checkpoint(settings.model, settings), Cluster(settings) if settings.cluster else None
        placement = (
            Placement("replicas", [cluster.device]) if cluster else place(checkpoint, survey(settings), settings)
        )
        if in_process or placement.mode == "single":
            builder = Builder(checkpoint, settings)
        else:
            builder = PoolBuilder(checkpoint, settings, placement, cluster)
        profile = describe(builder.checkpoint, builder.codec.reserved_tokens)
        return Translator(builder.load(builder.builds()[0], probes(profile, "braces")), profile)

    return on_passing_thread(load)


def run_duiyi(model, rows):
    settings = Settings(model=model, quality="fast", cache=False)
    translator = load_unchecked(settings, in_process=True)  # so that its memory is this process's
    generated = force_lengths(translator, rows)
    job = LinesJob(translator, settings, [row["en"] for row in rows], "en", "de")
    measured = measure(job.run_to_end, len(rows))
    translator.close()
    cache = translator.engine._runner.cache
    config = find_checkpoint(model, settings).config
    stored = sum(path.stat().st_size for path in find_checkpoint(model, settings).folder.glob("*.safetensors"))
    # int8 halves the stored 16-bit weights, and keeps the embedding table as it is besides.
    weights = stored // 2 + 2 * config["vocab_size"] * config["hidden_size"]
    measured.outputs = generated
    measured.extra = {"engine": translator.engine_label, "weight_bytes": weights, "cache_bytes": cache.nbytes}
    return measured


def perplexity(rows, precision):
    settings = Settings(precision=precision, devices="cpu")
    builder = Builder(find_checkpoint(SMOL, settings), settings)
    runner = builder.load(builder.builds()[0])._runner
    losses = []
    for start in range(0, len(rows), 16):
        sentences = [builder.codec.tokenizer.encode(row["en"]) for row in rows[start : start + 16]]
        slots = [runner.cache.take(len(tokens)) for tokens in sentences]
        places = [
            (tokens, own, at) for tokens, own in zip(sentences, slots, strict=True) for at in range(1, len(tokens))
        ]
        logits = runner.run([Chunk(tokens[at - 1 : at], own[:at]) for tokens, own, at in places])
        wanted = torch.tensor([tokens[at] for tokens, _, at in places])
        losses += torch.nn.functional.cross_entropy(logits, wanted, reduction="none").tolist()
        for own in slots:
            runner.cache.give_back(own)
    return math.exp(sum(losses) / len(losses))


def mean_length(measured):
    return f"{fmean(map(len, measured.outputs)):.1f} tokens out"


def main():
    arguments = harness.options(__doc__)
    everything, targets = harness.ntrex(arguments.data), harness.Targets()
    rows = sample(everything, 256)
    with tempfile.TemporaryDirectory() as scratch:
        _, prompts, lengths = work_for(SMOL, rows)
        print(f"SmolLM2-135M: prompts of {fmean(map(len, prompts)):.0f} tokens, outputs of {fmean(lengths):.1f}")
        few = partial(sample, rows)
        recipe = in_own_process(run_generate, SMOL, few(128 if arguments.full else 32), 4, False)
        show("recipe", recipe, recipe)
        show("sorted, greedy", in_own_process(run_generate, SMOL, rows if arguments.full else few(80), 1, True), recipe)
        in_own_process(convert, SMOL, f"{scratch}/converted")
        bare = in_own_process(run_ctranslate2, SMOL, rows, f"{scratch}/converted")
        show("bare CTranslate2 int8, greedy", bare, recipe, mean_length(bare))
        fast = in_own_process(run_duiyi, SMOL, rows)
        show(
            "Duiyi fast",
            fast,
            recipe,
            f"{mean_length(fast)}, {fast.extra['engine']}, {share_of_limit(SMOL, rows, fast)}",
        )
        targets.at_least("fast, times the recipe", 15, fast.rate / recipe.rate)
        if shutil.which("llama-server"):
            served = in_own_process(run_llama_cpp, SMOL, rows if arguments.full else few(128), scratch)
            show("llama.cpp Q8_0, greedy", served, recipe, f"{mean_length(served)}; the memory is its client's")
            targets.at_least("fast, times llama.cpp", 1, fast.rate / served.rate)
        else:
            print("llama-server is not on the PATH, so llama.cpp is left out.")
        targets.at_least("fast, times bare CTranslate2", 1.25, fast.rate / bare.rate)
        targets.memory("SmolLM2", fast)

        scored = everything if arguments.full else rows
        full, int8 = (in_own_process(perplexity, scored, precision) for precision in ("full", "int8"))
        print(f"perplexity on {len(scored)} sentences: {full:.2f} in fp32, {int8:.2f} in int8", flush=True)
        targets.at_most("int8 perplexity rise, %", 3, 100 * (int8 / full - 1))

        on_gpu = harness.device() == "cuda"
        for shape in ("1.8B", "7B") if on_gpu else ("1.8B",):
            model = str(in_own_process(save_hunyuan, Path(scratch, shape), shape, shape))
            print(f"Hunyuan {shape} shape, random weights", flush=True)
            recipe = None
            if arguments.full or on_gpu:
                recipe = in_own_process(run_generate, model, few(64 if on_gpu else 16), 4, False)
                show("recipe", recipe, recipe)
            own = everything if on_gpu else few(128 if arguments.full else 32)
            fast = in_own_process(run_duiyi, model, own)
            show(
                "Duiyi fast",
                fast,
                recipe,
                f"{mean_length(fast)}, {fast.extra['engine']}, {share_of_limit(model, own, fast)}",
            )
            targets.memory(f"{shape} shape", fast)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
