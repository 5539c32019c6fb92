"""Long backgrounds: exact reuse, blend, and the speed, memory and agreement of sparse attention. All in fp32."""

import logging
import tempfile
import time
from statistics import fmean, median

import torch

from benchmarks import harness
from benchmarks.harness import in_own_process, measure, sample
from benchmarks.random_models import SMOL, save_hunyuan
from inference.core.memory import collect_less_often
from inference.core.settings import load_settings
from inference.engines.attention import make_method
from inference.engines.builds import Builder
from inference.engines.checkpoint import find_checkpoint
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


def shared_context(rows, reuses):
    """The background is computed within the time."""
    engine = load(SMOL, kv_reuse=reuses)
    chunks, used = chunks_of(engine, rows, 4000)
    prompts = prompts_behind(chunks, sample(used, 64))[:: 1 if reuses else 16]
    return measure(lambda: [own.tokens for own in run_alone(engine, prompts, OUTPUT)], len(prompts))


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


def new_order(rows):
    """Seconds to the first token, and the log-probabilities of later ones, for dense and for blend."""
    results = []
    for name in ("dense", "blend"):
        engine = load(SMOL, attention=name)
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
    states = [own.state for own in engine._running.values() if own.state.is_sparse]
    views = [choice.view for state in states for choice in state.layers.values()]
    views += [own.result().view for own in getattr(engine.method, "_ahead", {}).values()]
    return bytes_in([views, [(own.background.grid.means, own.background.grid.summaries) for own in states[:1]]])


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


def sparse(model, rows, tokens, batch):
    """For each method: the rate alone and in a batch, megabytes alone, top tokens and KL."""
    engine = load(model)
    chunks, used = chunks_of(engine, rows, tokens)
    prompts, names = prompts_behind(chunks, sample(used, batch)), ("dense", *SPARSE)
    dense_rate, dense, _ = decode(engine, "dense", prompts)
    together = {name: decode(engine, name, prompts, dense) for name in SPARSE} | {"dense": (dense_rate, dense, 0)}
    rounds = [{name: decode(engine, name, [prompt]) for name in names} for prompt in prompts[:3]]
    cache = engine.method.runner.cache
    background = cache.nbytes // cache.size * tokens
    return {
        name: (
            median(own[name][0] for own in rounds),
            together[name][0],
            (background + rounds[0][name][2]) / MB,
            # The first token comes from the prompt, which is always read whole.
            *agreement(dense[1:], together[name][1][1:]),
        )
        for name in names
    }


def short_prompts(rows):
    """Rates with nothing shared, as it is by default, and with a method that has nothing to do. They take turns."""
    engines = [load(SMOL, precision="auto", **own) for own in ({"kv_reuse": False}, {}, {"attention": "esa"})]
    prompts, rates = [Prompt(INSTRUCTION, row["en"]) for row in rows], [[], [], []]
    for at in (0, 1, 2, 2, 1, 0):
        rates[at].append(measure(lambda at=at: run_alone(engines[at], prompts, OUTPUT), len(prompts)).rate)
    return list(map(fmean, rates))


def show_sparse(title, results, batch):
    print(f"\n{title:34}     alone, tokens/s     {batch} at once      MB  top token      KL")
    for name, (alone, together, megabytes, same, divergence) in results.items():
        rates = (
            f"{alone:8.1f} {alone / results['dense'][0]:5.2f}x {together:8.1f} {together / results['dense'][1]:5.2f}x"
        )
        print(f"{name:38} {rates} {megabytes:7.0f} {same:10.1%} {divergence:7.4f}", flush=True)


def main():
    arguments = harness.options(__doc__)
    rows, targets = harness.ntrex(arguments.data), harness.Targets()

    apart, shared = (in_own_process(shared_context, rows, reuses) for reuses in (False, True))
    harness.show("4 segments, 4,000 tokens, no reuse", apart)
    harness.show("64 segments, exact reuse", shared, apart)
    targets.at_least("exact reuse, times no reuse", 20, shared.rate / apart.rate)
    same = fmean(one == other for one, other in zip(apart.outputs, shared.outputs[::16], strict=True))
    targets.at_least("share of segments with the same tokens", 1, same)

    dense, blend, same, divergence = in_own_process(new_order, rows)
    print(f"\nEight chunks in a new order: first token after {dense:.1f} s, or {blend:.1f} s with blend.")
    print(f"Top token {same:.1%}, KL {divergence:.4f}")
    targets.at_least("blend, times sooner", 2.2, dense / blend)

    batch = 64 if arguments.full else 16
    for tokens in (2000, 8000):
        smol = in_own_process(sparse, SMOL, rows, tokens, batch)
        show_sparse(f"SmolLM2, {tokens:,} tokens", smol, batch)
    with tempfile.TemporaryDirectory() as folder:
        long = in_own_process(sparse, in_own_process(save_hunyuan, folder, "long"), rows, 32_000, batch)
    show_sparse("Random Hunyuan, 32,000 tokens", long, batch)
    best = max(SPARSE, key=lambda name: long[name][0])
    targets.at_least(f"{best} at 32,000 tokens, times dense", 1.5, long[best][0] / long["dense"][0])
    targets.at_least(f"{best} at 8,000 tokens, share of top tokens", 0.95, smol[best][3])

    unshared, usual, idle = in_own_process(short_prompts, sample(rows, 48))
    print(f"\nShort prompts a second: {unshared:.1f} with nothing shared, {usual:.1f} by default, {idle:.1f} with esa")
    targets.at_least("short prompts by default, times those with nothing shared", 1, usual / unshared)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
