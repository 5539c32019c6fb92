"""The decoder's peers on the forced work, each with the settings that suit it best."""

from concurrent.futures import ThreadPoolExecutor
from itertools import product, takewhile
from pathlib import Path

import httpx

from benchmarks.support import baselines, harness, llama_cpp
from benchmarks.support.forced import PENALTY, work_for
from benchmarks.support.harness import measure
from inference.core.cores import cpu_threads
from inference.core.settings import Settings
from inference.engines.checkpoint import find_checkpoint
from inference.engines.codec import Codec


def run_generate(model, rows, beams, by_length):
    folder, prompts, lengths = work_for(model, rows)
    return baselines.Generator(folder).run(
        prompts, by_length=by_length, lengths=lengths, num_beams=beams, repetition_penalty=PENALTY
    )


def convert(model, folder):
    import ctranslate2

    ctranslate2.converters.TransformersConverter(str(work_for(model, [])[0])).convert(folder, quantization="int8")


def ctranslate2_choices():
    """How many batches run side by side, and the sentences in each. The first is the best that is known."""
    if harness.device() == "cuda":
        return [(1, 256), (1, 64)]
    return list(product(sorted({1, cpu_threads(Settings())}, reverse=True), (8, 16, 32, 64)))


def run_ctranslate2(model, rows, converted, workers, batch_size):
    """Batches of similar length, longest first, behind an instruction that is computed once."""
    import ctranslate2

    _, prompts, lengths = work_for(model, rows)
    spell = Codec(find_checkpoint(model, Settings())).tokenizer.convert_ids_to_tokens
    shared_columns = takewhile(lambda tokens: len(set(tokens)) == 1, zip(*prompts, strict=False))
    instruction, threads = [tokens[0] for tokens in shared_columns], cpu_threads(Settings()) // workers
    generator = ctranslate2.Generator(converted, harness.device(), inter_threads=workers, intra_threads=threads)

    def run(batch):
        longest = max(lengths[index] for index in batch)
        left = [lengths[index] for index in batch]

        def has_ended(step):
            left[step.batch_id] -= 1
            return not left[step.batch_id]

        results = generator.generate_batch(
            [spell(prompts[index][len(instruction) :]) for index in batch],
            static_prompt=spell(instruction),
            min_length=longest,
            max_length=longest,
            repetition_penalty=PENALTY,
            include_prompt_in_result=False,
            callback=has_ended,
        )
        return [result.sequences_ids[0] for result in results]

    order = sorted(range(len(prompts)), key=lambda index: -len(prompts[index]))
    batches = [order[start : start + batch_size] for start in range(0, len(order), batch_size)]
    with ThreadPoolExecutor(workers) as callers:
        list(callers.map(run, [order[-1:]] * workers))
        return measure(lambda: [output for outputs in callers.map(run, batches) for output in outputs], len(order))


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
