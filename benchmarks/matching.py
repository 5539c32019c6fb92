"""Address matching: quality beside plain baselines, parsing beside cpca, and the speed of pairs and of dedupe."""

import argparse
import csv
import io
import json
import random
import re
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import redirect_stderr
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
from rapidfuzz import fuzz, process

from benchmarks.support import address_parts, respelling
from benchmarks.support.harness import GB, Measured, Targets, in_own_process, in_turns, measure, options, show
from inference.matching.comparing.scores import VERDICTS
from inference.matching.models.training import macro_f1
from inference.matching.parsing.parse import NO_DOOR

EMBEDDER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"


def table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(
            csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
            if path.suffix == ".tsv"
            else csv.DictReader(file)
        )


def write_table(path, rows):
    with path.open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows(rows)


def _command(arguments):
    from webui.cli import main

    def run():
        with redirect_stderr(io.StringIO()) as said:
            status = main(arguments)
        if status:
            raise RuntimeError(said.getvalue())

    return measure(run, 1)


def duiyi(work, *arguments):
    """The command in a process of its own, with a home of its own. Its rate is one over its seconds."""
    return in_own_process(_command, [*map(str, arguments), "--home", str(work / "home")])


def _labels(rows, column="label"):
    return np.array([VERDICTS.index(row[column]) for row in rows])


def _with_best_cuts(similarity, train, dev):
    """Two thresholds on one similarity, chosen on the training pairs."""
    known, asked, truth = similarity(train), similarity(dev), _labels(train)
    cuts = [two for two in product(np.quantile(known, np.linspace(0.05, 0.99, 30)), repeat=2) if two[0] <= two[1]]
    best = max(cuts, key=lambda two: macro_f1(truth, np.digitize(known, two)))
    return macro_f1(_labels(dev), np.digitize(asked, best))


def _tf_idf(train):
    from sklearn.feature_extraction.text import TfidfVectorizer

    vectors = TfidfVectorizer(analyzer="char", ngram_range=(1, 2)).fit(row[side] for row in train for side in "ab")

    def similarity(rows):
        a, b = (vectors.transform(row[side] for row in rows) for side in "ab")
        return np.asarray(a.multiply(b).sum(1)).ravel()

    return similarity


def _embedding_cosine():
    import torch
    from transformers import AutoModel, AutoTokenizer

    model, tokenizer = AutoModel.from_pretrained(EMBEDDER).eval(), AutoTokenizer.from_pretrained(EMBEDDER)

    @torch.inference_mode()
    def similarity(rows):
        texts, vectors = sorted({row[side] for row in rows for side in "ab"}, key=len), {}
        for start in range(0, len(texts), 64):
            inputs = tokenizer(texts[start : start + 64], padding=True, return_tensors="pt")
            pooled = (model(**inputs).last_hidden_state * inputs.attention_mask[..., None]).sum(1)
            vectors.update(zip(texts[start : start + 64], torch.nn.functional.normalize(pooled), strict=True))
        return np.array([float(vectors[row["a"]] @ vectors[row["b"]]) for row in rows])

    return similarity


def quality(folder, work, targets, is_full):
    train, dev = table(folder / "pairs_train.tsv"), table(folder / "pairs_dev.tsv")
    print(f"Macro-F1 on {len(dev):,} pairs, at --level place")
    baselines = {"rapidfuzz": lambda rows: np.array([fuzz.ratio(row["a"], row["b"]) for row in rows])}
    baselines |= {"character TF-IDF": _tf_idf(train)} | ({"MiniLM cosine": _embedding_cosine()} if is_full else {})
    for name, similarity in baselines.items():
        print(f"  {name:24} {_with_best_cuts(similarity, train, dev):.3f}", flush=True)

    def score(name, *more):
        out = work / "matched.tsv"
        rate = len(dev) * duiyi(work, "match", "--pairs", folder / "pairs_dev.tsv", "-o", out, *shared, *more).rate
        value = macro_f1(_labels(dev), _labels(table(out), "verdict"))
        print(f"  {name:24} {value:.3f}  {rate:,.0f} pairs a second", flush=True)
        return value

    shared = ("--columns", "a", "b", "--level", "place")
    targets.at_least("macro-F1, built in", 0.65, score("Duiyi, built in"))
    training = duiyi(work, "train", folder / "pairs_train.tsv", "--label", "label", "-o", work / "model.json", *shared)
    print(f"  training took {1 / training.rate:.0f} s and {training.peak_bytes / GB:.2f} GB")
    targets.at_least("macro-F1, trained", 0.735, score("Duiyi, trained", "--match-model", work / "model.json"))


def doors(folder, work, targets):
    """The labels are of places, so `partial` may well be the same door. `different` is not."""
    out = work / "doors.tsv"
    duiyi(work, "match", "--pairs", folder / "pairs_dev.tsv", "--columns", "a", "b", "-o", out)
    labels = Counter(row["label"] for row in table(out) if row["verdict"] == "exact")
    print(f"\nAt the door level {labels.total()} are exact. Their labels: {dict(labels)}")
    targets.at_most("door-level exact pairs that are labelled different", 0.04, labels["different"] / labels.total())
    targets.at_least("door-level exact pairs", 90, labels.total())
    cases = folder.parents[1] / "cases/address-pairs.tsv"
    if cases.exists():
        duiyi(work, "match", "--pairs", cases, "--columns", "a", "b", "-o", out)
        exact = Counter(row["want"] for row in table(out) if row["verdict"] == "exact")
        targets.at_most("apart pairs called exact", 0, exact["apart"])
        targets.at_least("same pairs found", 6, exact["same"])


def parsing(folder, elements, targets):
    history, parsers = table(folder / "divisions_history.tsv"), (address_parts.by_duiyi, address_parts.by_cpca)
    ours, theirs = (address_parts.f1_of(parser, elements, history) for parser in parsers)
    print(f"\nParsing {len(elements):,} addresses: F1 of Duiyi, and of cpca")
    for part, value in ours.items():
        print(f"  {part:24} {value:.3f}  {f'{theirs[part]:.3f}' if theirs[part] else 'does not read it'}")
        targets.at_least(f"parsing F1, {part}", 0.85 if part in ("road", "number") else 0.95, value)
    for name, (found, total) in address_parts.coverage(table(folder / "divisions.tsv"), history).items():
        print(f"  {name}: {found:,} of {total:,} ({found / total:.1%})")


def pairwise(groups, truth):
    """Precision, recall and F1, over the pairs of rows that are in one group."""

    def pairs(labels):
        return sum(count * (count - 1) // 2 for count in Counter(labels).values())

    right = pairs(zip(groups, truth, strict=True))
    return right / max(pairs(groups), 1), right / pairs(truth), 2 * right / (pairs(groups) + pairs(truth))


def latin(folder, work):
    from scipy.sparse.csgraph import connected_components

    rows = table(folder / "chicago_sites.tsv")
    truth, texts = [row["cluster_id"] for row in rows], [re.sub(r"\W+", " ", row["address"].lower()) for row in rows]
    likeness = process.cdist(texts, texts, scorer=fuzz.token_sort_ratio)
    found = {cut: pairwise(connected_components(likeness >= cut)[1], truth) for cut in range(80, 101)}
    best = max(found, key=lambda cut: found[cut][2])
    found = {f"rapidfuzz, at its best cut ({best})": found[best]}
    for level in ("door", "place"):
        out = work / "sites.tsv"
        duiyi(work, "dedupe", folder / "chicago_sites.tsv", "--column", "address", "--level", level, "-o", out)
        found[f"Duiyi, --level {level}"] = pairwise([row["group"] for row in table(out)], truth)
    print(f"\n{len(rows):,} sites in Chicago, by their address alone: pairwise precision, recall and F1")
    for name, figures in found.items():
        print(f"  {name:34} " + "  ".join(f"{value:.3f}" for value in figures))


def _match_each(pairs):
    import duiyi

    duiyi.match("杭州市西湖区青禾路18号", "杭州西湖區清禾路18號")  # loads the tables
    return measure(lambda: [duiyi.match(a, b).verdict for a, b in pairs], len(pairs))


def _parse_with_cpca(pairs):
    cpca = address_parts.load_cpca()
    return measure(lambda: [len(cpca.transform([text for pair in pairs for text in pair]))], len(pairs))


def pair_speed(sources, work, targets):
    """No text occurs twice, so the cache of parsed addresses is of no use."""
    generator, seen, pairs, latest = random.Random(0), set(), [], list(sources)
    while len(pairs) < 50_000:
        at = generator.randrange(len(latest))
        parts, latest[at] = latest[at], respelling.neighbour(latest[at], generator)
        other = generator.choice((parts, latest[at], generator.choice(latest)))
        pair = respelling.text_of(parts), respelling.respelt(other, generator)
        if len(set(pair) - seen) == 2:
            seen.update(pair)
            pairs.append(pair)
    print(f"\n{len(pairs):,} pairs in which no address occurs twice")
    baseline = in_own_process(_parse_with_cpca, pairs)
    show("cpca, only parsing both", baseline)
    show("duiyi.match, one call a pair", each := in_own_process(_match_each, pairs), baseline)
    write_table(work / "pairs.csv", [("a", "b"), *pairs])
    command = duiyi(work, "match", "--pairs", work / "pairs.csv", "--columns", "a", "b", "-o", work / "pairs.out.csv")
    command.rate *= len(pairs)
    show("duiyi match --pairs, with its start", command, baseline)
    targets.at_least("unseen pairs a second, duiyi.match", 5000, each.rate)
    targets.at_least("unseen pairs a second, duiyi match --pairs", 5000, command.rate)


def dedupe(sources, count, in_one_estate, work, targets):
    texts, doors = respelling.orders(sources, count, in_one_estate=in_one_estate)
    write_table(work / "orders.csv", [("order", "address"), *enumerate(texts)])
    identical = pairwise(texts, doors)
    del texts
    measured = duiyi(work, "dedupe", work / "orders.csv", "--column", "address", "-o", work / "groups.csv")
    with (work / "groups.csv").open(encoding="utf-8-sig", newline="") as file:
        groups = [(row["group"], row["reason"] != NO_DOOR) for row in csv.DictReader(file)]
    precision, recall, _ = pairwise([group for group, _ in groups], doors)
    with_door = [(group, door) for (group, has_door), door in zip(groups, doors, strict=True) if has_door]
    recall_with_door = pairwise(*zip(*with_door, strict=True))[1]
    name, seconds, memory = (
        f"{count:,} addresses" + ", a third in one estate" * bool(in_one_estate),
        1 / measured.rate,
        measured.peak_bytes / GB,
    )
    print(
        f"{name:44} {seconds:5.0f} s {memory:5.2f} GB  merges right {precision:.4f}, duplicates found {recall:.4f} "
        f"({recall_with_door:.4f} of rows with a door; equal text finds {identical[1]:.2f})",
        flush=True,
    )
    targets.at_most(f"{name}: seconds", 60 if count <= 100_000 else 900, seconds)
    targets.at_most(f"{name}: peak GB", 4, memory)
    targets.at_least(f"{name}: merges that are right", 0.99, precision)
    targets.at_least(f"{name}: duplicates found", 0.97, recall)


def _timed(command, work):
    """The seconds and the peak memory of a command."""
    with tempfile.TemporaryDirectory(dir=work) as home:
        start = time.perf_counter()
        # A small parent, since a child's peak counts what it was forked with.
        waiter = "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True); "
        waiter += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        arguments = [*map(str, command), "-o", f"{home}/out.csv", "--home", home]
        done = subprocess.run([sys.executable, "-c", waiter, *arguments], capture_output=True, check=True, cwd=work)
    return Measured(1 / (time.perf_counter() - start), int(done.stdout) * 1024)


def beside(other, sources, work, targets):
    texts, _ = respelling.orders(sources, 100_000)
    write_table(work / "orders.csv", [("order", "address"), *enumerate(texts)])
    commands = {"dedupe": ("dedupe", "orders.csv", "--column", "address")}
    commands["match --pairs"] = ("match", "--pairs", "pairs.csv", "--columns", "a", "b")
    print(f"\nBeside {other}, in turns")
    for name, arguments in commands.items():
        programs = ([other], [sys.executable, "-m", "webui.cli"])
        theirs, ours = in_turns(3, *(partial(_timed, [*program, *arguments], work) for program in programs))
        show(f"{name}, the other", theirs)
        show(name, ours, theirs)
        targets.at_least(f"{name}: speed beside the other", 1, ours.rate / theirs.rate)
        targets.at_most(f"{name}: memory beside the other", 1, ours.peak_bytes / theirs.peak_bytes)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument(
        "--beside", type=Path, help="the duiyi command of another release; in place of the million rows"
    )
    arguments, targets = options(__doc__, needs="address/pairs_dev.tsv", parser=parser), Targets()
    folder = arguments.data / "address"
    elements = table(folder / "elements.tsv")
    sources = [list(map(tuple, json.loads(row["elements"]))) for row in elements if row["source"] == "naacl2019"]
    with tempfile.TemporaryDirectory() as name:
        work = Path(name)
        quality(folder, work, targets, arguments.full)
        doors(folder, work, targets)
        parsing(folder, elements, targets)
        latin(folder, work)
        pair_speed(sources, work, targets)
        print()
        sizes = [
            (100_000, 0),
            (100_000, 1 / 3),
            *[(1_000_000, 1 / 3)] * (not arguments.beside),
            *[(1_000_000, 0)] * arguments.full,
        ]
        for count, in_one_estate in sizes:
            dedupe(sources, count, in_one_estate, work, targets)
        if arguments.beside:
            beside(arguments.beside.absolute(), sources, work, targets)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
