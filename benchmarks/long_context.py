"""Long backgrounds: exact reuse, blend, and the speed, memory and agreement of sparse attention."""

import logging
import tempfile
import time
from collections import Counter
from statistics import fmean, median

import torch

from benchmarks.support import harness, smollm2
from benchmarks.support.harness import in_own_process, measure, sample
from benchmarks.support.random_models import save_hunyuan, save_smollm2_shape
from inference.core.memory import collect_less_often
from inference.core.settings import load_settings
from inference.engines.builds import Builder
from inference.engines.checkpoint import find_checkpoint
from inference.engines.decoder.approximate.choosing import make_method
from inference.engines.protocol import Decoding, Prompt, run_alone

SPARSE = ("esa", "gsa", "hash")
HEADING = "[Background]\n"
INSTRUCTION = "\nWith the text above in mind, translate the following into German. Give only the translation:\n\n"
OUTPUT = Decoding(30, min_tokens=30)
MB = 2**20


def load(model, **options):
    collect_less_often()
    logging.disable(logging.INFO)
    given = {"model": str(model), "devices": harness.device(), "precision": "full", "kv_disk_mb": 0}
    settings = load_settings(given | options)
    builder = Builder(find_checkpoint(str(model), settings), settings)
    engine = builder.load(builder.builds()[0])
    run_alone(engine, [Prompt(INSTRUCTION, "Good morning.")], Decoding(2))
    return engine


def chunks_of(engine, rows, tokens, count=8):
    """So many tokens of running text, and the rows that went into it."""
    chunks, used, total = [""] * count, [], 0
    for row in rows:
        size = len(engine.codec.tokenizer.encode(row["en"] + "\n", add_special_tokens=False))
        if total + size > tokens:
            return chunks, used
        chunks[total * count // tokens] += row["en"] + "\n"
        used.append(row)
        total += size
    return chunks_of(engine, rows * 2, tokens, count)


def prompts_behind(chunks, rows):
    return [Prompt(INSTRUCTION, row["en"], background=(HEADING, *chunks)) for row in rows]


def shared_context(model, rows, reuses):
    """The background is computed within the time."""
    engine = load(model, kv_reuse=reuses)
    chunks, used = chunks_of(engine, rows, 4000)
    prompts = prompts_behind(chunks, sample(used, 64))[:: 1 if reuses else 16]
    return measure(lambda: [output.tokens for output in run_alone(engine, prompts, OUTPUT)], len(prompts))


def watched(engine, forced=None):
    """A list that takes each step's log-probabilities. With `forced`, every step goes on from that run's token."""
    seen, advance = [], type(engine)._advance

    def watch(searches, logits):
        seen.append(logits.log_softmax(-1))
        return advance(engine, searches, forced[len(seen) - 1].clone() if forced else logits)

    engine._advance = watch
    return seen


def agreement(dense, other):
    """The share of top tokens that are the same, and the mean KL divergence in nats."""
    dense, other = torch.cat(dense), torch.cat(other)
    same = (dense.argmax(-1) == other.argmax(-1)).float().mean()
    return float(same), float((dense.exp() * (dense - other)).sum(-1).mean())


def new_order(model, rows):
    """Seconds to the first token, and the log-probabilities of later ones, for dense and for blend."""
    results = []
    for name in ("dense", "blend"):
        engine = load(model, attention=name)
        chunks, used = chunks_of(engine, rows, 4000)
        if name == "blend":
            run_alone(engine, prompts_behind(chunks, used[:1]), Decoding(1))
        prompts = prompts_behind([chunks[at] for at in (5, 2, 7, 0, 3, 6, 1, 4)], sample(used, 16))
        start = time.perf_counter()
        run_alone(engine, prompts[:1], Decoding(1))
        seconds, seen = time.perf_counter() - start, watched(engine, results[0][1] if results else None)
        run_alone(engine, prompts, OUTPUT)
        results.append((seconds, seen))
    return results[0][0], results[1][0], *agreement(results[0][1], results[1][1])


def bytes_in(thing):
    if isinstance(thing, torch.Tensor):
        return thing.nbytes
    return sum(map(bytes_in, thing.values() if isinstance(thing, dict) else thing or ()))


def bytes_besides(engine):
    """What a sparse method holds for the running requests, besides the KV cache."""
    states = [running.state for running in engine._running.values() if running.state.is_sparse]
    views = [choice.view for state in states for choice in state.layers.values()]
    views += [future.result().view for future in getattr(engine.method, "_ahead", {}).values()]
    return bytes_in(
        [views, [(grid.means, grid.summaries) for grid in map(getattr(engine.method, "grid_of", None), states[:1])]]
    )


def decode(engine, name, prompts, forced=None):
    """Tokens a second after the first, their log-probabilities, and the method's bytes."""
    # The sparse methods compute a background as dense attention does, so they can take turns on one cache.
    engine.method = make_method(load_settings({"attention": name}), engine.method.runner, engine.blocks)
    requests, seen = [engine.prepare(prompt, OUTPUT) for prompt in prompts], watched(engine, forced)
    for request in requests:
        engine.add(request)
    while not seen:
        engine.step(requests)
    start = time.perf_counter()
    for _ in range(OUTPUT.max_tokens - 2):
        engine.step(requests)
    held = bytes_besides(engine)
    engine.step(requests)
    return len(prompts) * (OUTPUT.max_tokens - 1) / (time.perf_counter() - start), seen, held


def on_smol(model, rows, tokens, batch):
    """Each method alone; then dense attention on a batch, and each method after the tokens that it chose."""
    engine = load(model)
    chunks, used = chunks_of(engine, rows, tokens)
    prompts = prompts_behind(chunks, sample(used, batch))
    rate, dense, _ = decode(engine, "dense", prompts)
    notes = {"dense": f"{rate:5.1f}/s for {batch} at once"}
    agreements = {}
    for name in SPARSE:
        rate, seen, _ = decode(engine, name, prompts, dense)
        # The first token comes from the prompt, which is always read whole.
        agreements[name], divergence = agreement(dense[1:], seen[1:])
        notes[name] = f"{rate:5.1f}/s for {batch} at once"
        if model == smollm2.SMOL:
            notes[name] += f", top token {agreements[name]:.1%}, KL {divergence:.4f}"
    show_alone(f"SmolLM2, {tokens:,} tokens", engine, prompts[:1], notes)
    return agreements


def on_hunyuan(model, rows):
    """Decoding takes as long whatever the keys are, so random ones stand in for minutes of reading."""
    engine = load(model, precision="auto", kv_cache_mb=1000)
    chunks, used = chunks_of(engine, rows, 32_000)
    prompts, cache = prompts_behind(chunks, sample(used, 5)), engine.method.runner.cache
    for layer in (*cache.keys, *cache.values):
        layer.normal_()
    for block in engine.blocks.acquire(engine.prepare(prompts[0], OUTPUT), Counter()):
        block.computed = block.is_background
    return show_alone("Four layers of Hunyuan 1.8B, 32,000 tokens", engine, prompts, {})


def show_alone(title, engine, prompts, notes):
    """The methods take turns on each prompt. Gives how many times as fast as dense attention each is."""
    names, cache = ("dense", *SPARSE), engine.method.runner.cache
    rounds = [{name: decode(engine, name, [prompt]) for name in names} for prompt in prompts]
    rates = {name: median(one_round[name][0] for one_round in rounds) for name in names}
    background = cache.nbytes // cache.size * engine.prepare(prompts[0], OUTPUT).background
    print(f"\n{title}: tokens a second for one text, and MB of keys and values")
    for name, rate in rates.items():
        megabytes = (background + rounds[0][name][2]) / MB
        print(
            f"{name:6} {rate:6.1f}/s {rate / rates['dense']:5.2f}x {megabytes:5.0f} MB  {notes.get(name, '')}",
            flush=True,
        )
    return {name: rates[name] / rates["dense"] for name in SPARSE}


def short_prompts(model, rows):
    """Rates with nothing shared, as it is by default, and with a method that has nothing to do. They take turns."""
    engines = [load(model, precision="auto", **options) for options in ({"kv_reuse": False}, {}, {"attention": "esa"})]
    prompts, rates = [Prompt(INSTRUCTION, row["en"]) for row in rows], [[], [], []]
    for at in (0, 1, 2, 2, 1, 0):
        rates[at].append(measure(lambda at=at: run_alone(engines[at], prompts, OUTPUT), len(prompts)).rate)
    return list(map(fmean, rates))


def compare(model, rows, targets, full):
    is_trained = model == smollm2.SMOL
    apart, shared = (in_own_process(shared_context, model, rows, reuses) for reuses in (False, True))
    harness.show("4 segments, 4,000 tokens, no reuse", apart)
    harness.show("64 segments, exact reuse", shared, apart)
    targets.at_least("exact reuse, times no reuse", 20, shared.rate / apart.rate)
    same = fmean(one == other for one, other in zip(apart.outputs, shared.outputs[::16], strict=True))
    targets.at_least("share of segments with the same tokens", 1, same)

    dense, blend, same, divergence = in_own_process(new_order, model, rows)
    print(f"\nEight chunks in a new order: first token after {dense:.1f} s, or {blend:.1f} s with blend.")
    if is_trained:
        print(f"Top token {same:.1%}, KL {divergence:.4f}")
    targets.at_least("blend, times sooner", 2.2, dense / blend)

    in_own_process(on_smol, model, rows, 2000, 64 if full else 8)
    agreements = in_own_process(on_smol, model, rows, 8000, 64 if full else 16)
    with tempfile.TemporaryDirectory() as folder:
        gains = in_own_process(on_hunyuan, in_own_process(save_hunyuan, folder, "long", "1.8B", rows), rows)
    best = max(SPARSE, key=lambda name: (gains[name] >= 1.5, agreements[name] if is_trained else gains[name]))
    targets.at_least(f"{best} at 32,000 tokens, times dense", 1.5, gains[best])
    if is_trained:
        targets.at_least(f"{best} at 8,000 tokens, share of top tokens", 0.95, agreements[best])

    unshared, usual, idle = in_own_process(short_prompts, model, sample(rows, 48))
    print(f"\nShort prompts a second: {unshared:.1f} with nothing shared, {usual:.1f} by default, {idle:.1f} with esa")
    targets.at_least("short prompts by default, times those with nothing shared", 1, usual / unshared)


def main():
    arguments = harness.options(__doc__)
    rows, targets = harness.ntrex(arguments.data), harness.Targets()
    with tempfile.TemporaryDirectory() as folder:
        model = smollm2.SMOL
        if missing := smollm2.why_missing():
            print(f"{missing} Its shape runs with random weights, so agreement with dense attention is left out.")
            model = in_own_process(save_smollm2_shape, folder, rows)
        compare(model, rows, targets, arguments.full)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
