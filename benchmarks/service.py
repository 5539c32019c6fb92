"""The HTTP service under load, beside a plain FastAPI server that runs the same models one text a call."""

import itertools
import json
import random
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from statistics import median

import httpx
import psutil

from benchmarks.matching import table
from benchmarks.support import catalogue, harness
from benchmarks.support.load import Calls, call, running
from inference.core.catalogue import DEFAULT_EMBEDDING_MODEL
from inference.core.catalogue import FALLBACK_MODEL as T5

USERS, TITLES, CLIENTS = 1000, 10, 32
MB = 2**20


def translations(texts, **options):
    return (("/api/v1/translate", {"texts": [text], "source": "en", "target": "de", **options}) for text in texts)


def embeddings(texts, path="/v1/embeddings"):
    return ((path, {"input": text}) for text in texts)


def matches(pairs, path="/match"):
    return ((path, {"address1": a, "address2": b}) for a, b in pairs)


def titles():
    """Without end, and no two alike."""
    return (catalogue.title(397 * number, "en") for number in itertools.count())


def serial_embeddings(plain, duiyi, fresh, targets):
    texts = list(itertools.islice(fresh, 1000))
    for server in (plain, duiyi):
        call(server, embeddings(texts[:5]))
    call(plain, embeddings(texts[:200])).show("plain")
    call(plain, embeddings(texts[:200], "/v1/embeddings?clean_up=true")).show("plain, cleaning up every tenth call")
    ours = call(duiyi, embeddings(texts)).show("Duiyi")
    targets.at_most("serial embeddings: P99 over the median", 2, ours.ms(99) / ours.ms(50))
    targets.at_most("serial embeddings: slowest, ms", 200, ours.ms(100))
    return ours.failures


def _locust(server, texts, seconds):
    """And how long each call that was still unanswered at the end had waited."""
    with tempfile.TemporaryDirectory() as folder:
        plan = Path(folder, "plan.json")
        plan.write_text(json.dumps([texts[start : start + TITLES] for start in range(0, len(texts), TITLES)]))
        subprocess.run(
            [sys.executable, "-m", "benchmarks.support.shoppers", server.url, plan, str(seconds)], check=True
        )
        result = json.loads(plan.read_text())
    waits = result.pop("waits")
    return Calls(**result), waits


def shoppers(plain, duiyi, fresh, targets, full):
    distinct, chance = list(itertools.islice(fresh, USERS * TITLES * 2 // 3)), random.Random(0)
    texts = distinct + chance.choices(distinct, k=USERS * TITLES - len(distinct))
    chance.shuffle(texts)
    ours, _ = _locust(duiyi, texts, 3600)
    ours.show("Duiyi, a third repeats")
    unique, _ = _locust(duiyi, list(itertools.islice(fresh, USERS * TITLES)), 3600 if full else 40)
    unique.show("Duiyi, no repeats" + ", sampled" * (not full))
    # It would take an hour. A call that is unanswered at the end counts with its wait so far, so this P95 is a floor.
    call(plain, translations(distinct[:1]))
    baseline, waits = _locust(plain, texts, max(3.2 * ours.ms(95) / 1000, 30) * (3 if full else 1))
    baseline.show("plain, sampled: the answered calls")
    floor = Calls(baseline.seconds + waits).ms(95)
    print(f"With the {len(waits)} unanswered calls, its P95 is at least {floor:,.0f} ms")
    print(f"No repeats: {unique.rate / baseline.rate:.1f} times the rate, P95 {1 - unique.ms(95) / floor:.0%} lower")
    targets.at_least("Locust: times the throughput", 17.5, ours.rate / baseline.rate)
    targets.at_least("Locust: P95 lower by at least, %", 65, 100 * (1 - ours.ms(95) / floor))
    return ours.failures + unique.failures + USERS * TITLES - len(ours.seconds) - ours.failures


def built_in_matcher(plain, duiyi, pairs, targets):
    for server in (plain, duiyi):
        call(server, matches(pairs[-50:]))
    # They take turns, each time on pairs that neither has seen.
    rounds = [
        (
            call(plain, matches(pairs[start::3]), CLIENTS, 4).show("plain"),
            call(duiyi, matches(pairs[start::3]), CLIENTS, 4).show("Duiyi"),
        )
        for start in range(3)
    ]
    targets.at_least("built-in /match: times the rate", 1.5, median(ours.rate / theirs.rate for theirs, ours in rounds))
    targets.at_most(
        "built-in /match: times the P99", 1 / 3, median(ours.ms(99) / theirs.ms(99) for theirs, ours in rounds)
    )
    return sum(ours.failures for _, ours in rounds)


def pair_model(plain, duiyi, pairs, targets):
    call(plain, matches(pairs[-2:], "/match/model"))
    baseline = call(plain, matches(pairs, "/match/model"), CLIENTS, 10).show("plain")
    ours = call(duiyi, matches(pairs), CLIENTS, 15).show("Duiyi")
    targets.at_least("/match with a pair model: times the throughput", 3, ours.rate / baseline.rate)
    return ours.failures


def paste_during_a_job(plain, duiyi, sentences, targets, full):
    pasted, chance = [row["en"] for row in harness.sample(sentences, 100 if full else 30)], random.Random(0)

    def paste(server, texts):
        # At uneven times, so as to meet every phase of the job's batches.
        return call(server, translations(texts, cache=False), pause=lambda: chance.uniform(0.01, 0.15))

    rows, stop = [row["en"] for row in sentences] * 20, threading.Event()
    paste(plain, pasted[::10]).show("plain, idle")
    unsent = translations(itertools.takewhile(lambda _: not stop.is_set(), rows))
    bulk = threading.Thread(target=call, args=(plain, unsent, 4))
    bulk.start()
    paste(plain, pasted[::10]).show("plain, beside four bulk callers")
    stop.set()
    bulk.join()

    idle = paste(duiyi, pasted).show("Duiyi, idle")
    upload = {"file": ("news.txt", "\n".join(f"{number}: {row}" for number, row in enumerate(rows)))}
    with httpx.Client(base_url=f"{duiyi.url}/api/v1/jobs", timeout=60, trust_env=False) as jobs:
        job = jobs.post(f"{duiyi.url}/api/v1/jobs", files=upload, data={"source": "en", "target": "de"}).json()["id"]
        while not (before := jobs.get(job).json()["counts"]["translated"]):
            time.sleep(0.2)
        busy = paste(duiyi, pasted).show("Duiyi, beside a job")
        after = jobs.get(job).json()
        assert after["state"] == "running" and after["counts"]["translated"] > before, "the job has to be running"
        print(f"The job meanwhile did {(after['counts']['translated'] - before) / busy.elapsed:.1f} rows a second")
        jobs.delete(job).raise_for_status()
    targets.at_most("a pasted sentence beside a job: P95 over its idle P95", 3, busy.ms(95) / idle.ms(95))
    return idle.failures + busy.failures


def flat_memory(duiyi, pairs, fresh, targets):
    """Of each hundred calls, 60 match a new pair, 38 hit the cache, one translates and one embeds a new title."""
    known, numbers = list(itertools.islice(fresh, 38)), itertools.count()

    def hundred():
        yield from matches(
            (f"{a}{number}室", b) for number in itertools.islice(numbers, 60) for a, b in [pairs[number % len(pairs)]]
        )
        yield from translations([*known, next(fresh)])
        yield from embeddings([next(fresh)])

    failures, sizes = 0, []
    for _ in range(10):
        failures += call(duiyi, itertools.chain.from_iterable(hundred() for _ in range(50)), CLIENTS).failures
        sizes.append(psutil.Process(duiyi.pid).memory_info().rss / MB)
    print("Resident MB after each 5,000 calls:", " ".join(f"{size:.0f}" for size in sizes))
    targets.at_most("memory: growth from call 10,000 to call 50,000, %", 2, 100 * (sizes[-1] / sizes[1] - 1))
    return failures


def _save_pair_model(folder, characters):
    import torch
    from transformers import BertConfig, BertForSequenceClassification

    torch.manual_seed(0)
    labels = dict(enumerate(("different", "partial", "exact")))
    BertForSequenceClassification(BertConfig(vocab_size=21_128, id2label=labels)).save_pretrained(folder)
    pieces = [*characters, *(f"##{char}" for char in characters if char.isascii())]
    (folder / "vocab.txt").write_text("\n".join(["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *pieces]), "utf-8")


def main():
    arguments = harness.options(__doc__, needs="address/pairs_dev.tsv")
    sentences, full = harness.ntrex(arguments.data), arguments.full
    rows = [row for part in ("dev", "train") for row in table(arguments.data / f"address/pairs_{part}.tsv")]
    pairs = list({(row["a"], row["b"]): None for row in rows})
    random.Random(0).shuffle(pairs)
    targets, fresh, failures = harness.Targets(), titles(), 0
    with tempfile.TemporaryDirectory() as folder:
        model = Path(folder, "pairs")
        harness.in_own_process(_save_pair_model, model, sorted(set("".join(map("".join, pairs)).lower()) - {" "}))
        models = ("--translation", T5, "--embedding", DEFAULT_EMBEDDING_MODEL, "--pairs", model)
        with running("benchmarks.support.plain_server", *models) as plain:
            with running("webui.cli", "serve", "--port", 0, "--model", T5, "--preload-embeddings") as duiyi:
                print("1,000 serial embedding calls")
                failures += serial_embeddings(plain, duiyi, fresh, targets)
                print(f"\nPOST /match, built-in matcher, {CLIENTS} clients")
                failures += built_in_matcher(plain, duiyi, pairs, targets)
                print("\nOne pasted sentence")
                failures += paste_during_a_job(plain, duiyi, sentences, targets, full)
                print(f"\nLocust: {USERS:,} users with {TITLES} titles each")
                failures += shoppers(plain, duiyi, fresh, targets, full)
                print("\n50,000 mixed calls")
                failures += flat_memory(duiyi, pairs, fresh, targets)
            options = ("--no-translation", "--match-model", model, "--rerank", "all", "--no-cache")
            with running("webui.cli", "serve", "--port", 0, *options) as duiyi:
                print(f"\nPOST /match, a BERT-base-sized model on every pair, {CLIENTS} clients")
                failures += pair_model(plain, duiyi, pairs, targets)
    targets.at_most("failed calls, 429 included", 0, failures)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
