"""A graph of three models beside a thread pool, one node beside the direct call, and memory as the table grows."""

import csv
import json
import tempfile
import warnings
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from statistics import fmean

from benchmarks.support import catalogue, harness
from benchmarks.support.harness import in_own_process, measure, sample
from duiyi import FlaggedWarning, translate_file
from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.core.memory import collect_less_often
from inference.core.settings import load_settings
from inference.jobs.runtime import Runtime
from inference.jobs.uploads import Upload
from inference.pipelines.context import Context
from inference.pipelines.graph.catalogue import Catalogue
from inference.pipelines.graph.permits import Permits
from inference.pipelines.graph.reading import read_graph
from inference.pipelines.node import Row
from inference.pipelines.plan import PipelinePlan
from inference.service.workspace import Workspace
from inference.translation.models.failover import Failover
from inference.translation.profile import Profile
from inference.translation.translator import ModelTranslator

T5 = "google-t5/t5-small"
GERMAN = {"id": "german", "type": "translate", "column": "en", "from": "en", "to": "de"}
THREE = [
    GERMAN,
    GERMAN | {"id": "french", "to": "fr"},
    {"id": "agree", "type": "embed", "column": "en_de", "against": "en_fr"},
]
LONG = [
    {"id": "tidy", "type": "clean", "column": "title"},
    {"id": "language", "type": "detect", "column": "title_clean"},
    {"id": "some", "type": "route", "column": "sku", "pattern": "0$"},
    {"id": "german", "type": "translate", "column": "title_clean", "to": "de"},
]
LONG_EDGES = [("tidy", "language", None), ("language", "some", None), ("some", "german", "yes")]


def text_of(nodes, edges=None):
    listed = {"edges": [dict(zip(("from", "to", "when"), edge, strict=True)) for edge in edges]} if edges else {}
    return json.dumps({"version": 1, "nodes": nodes, **listed})


def settings_in(folder, **options):
    collect_less_often()
    return load_settings({"home": folder, "model": T5, "quality": "fast", "cache": False, **options})


def write_rows(folder, texts):
    with Path(folder, "in.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([["en"], *([text] for text in texts)])
    return Path(folder, "in.csv")


def read_columns(path, *names):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return [tuple(row[name] for name in names) for row in csv.DictReader(file)]


def run_graph(text, path, settings, translator=None):
    """As `duiyi run` does, from the file to its output."""
    out = path.with_name("out.csv")
    plan = PipelinePlan.new(settings, text, path.with_name("pipeline.yaml"), str(out))
    runtime = Runtime(translator=translator and Failover(translator, settings))
    with Workspace(settings, runtime) as workspace, workspace.submitted(plan, [Upload(path)], keep=False) as job:
        job.run()
    return out


def pool_of(settings):
    """The same nodes, to which each thread takes its row in turn. Nothing is stored."""
    steps = list(read_graph(text_of(THREE), Catalogue(settings), Permits(settings, Path())).steps.values())
    for step in steps:
        step.node.load(Context(settings))

    def through(text):
        values = {"en": text}
        for step in steps:
            deque(step.node.run([row := Row(0, "", values, (), step.id)]) or (), maxlen=0)
            values |= row.changes
        return values["en_de"], values["en_fr"], str(values.get("similarity", ""))

    def run(threads, texts):
        with ThreadPoolExecutor(threads) as pool:
            return measure(lambda: list(pool.map(through, texts)), len(texts))

    run(2, ["Good morning."])
    return run


def unbatched(folder, texts):
    """Each call of a model has one row, as in a script that has no batcher."""
    run = pool_of(settings_in(folder, max_batch=1))
    return {threads: run(threads, texts).rate for threads in (1, 2, 4, 8)}


def three_stages(folder, texts, sizes, **options):
    """The pipeline's rate, each pool's, and the share of rows that are the same. They take turns."""
    settings, path = settings_in(folder, **options), write_rows(folder, texts)
    run, rates, pools = pool_of(settings), [], {}
    for threads in sizes:
        pools[threads] = run(threads, texts)
        rates.append(measure(lambda: run_graph(text_of(THREE), path, settings), len(texts)).rate)
    ours = read_columns(path.with_name("out.csv"), "en_de", "en_fr", "similarity")
    same = min(fmean(map(is_same, ours, pool.outputs)) for pool in pools.values())
    return fmean(rates), {threads: pool.rate for threads, pool in pools.items()}, same


def sameness(folder, texts):
    """In fp32, since int8 rounds a row a little differently beside other rows."""
    return three_stages(folder, texts, [2], precision="full")[2]


def is_same(one, other):
    """A cosine may fall either side of its last digit."""
    unguarded = [cell.removeprefix("'") for cell in one[:2]]
    return unguarded == [cell.removeprefix("'") for cell in other[:2]] and abs(float(one[2]) - float(other[2])) < 0.0015


def one_node(folder, texts, rounds):
    settings, path = settings_in(folder), write_rows(folder, texts)
    options = {name: getattr(settings, name) for name in ("home", "model", "quality", "cache")}
    columns = [
        lambda: translate_file(path, Path(folder, "direct.csv"), to="de", source="en", columns=["en"], **options),
        lambda: run_graph(text_of([GERMAN]), path, settings),
    ]
    warnings.simplefilter("ignore", FlaggedWarning)
    columns[0]()
    seconds = [0, 0]
    for at in (0, 1, 1, 0) * rounds:
        seconds[at] += 1 / measure(columns[at], 1).rate
    return [2 * rounds * len(texts) / taken for taken in seconds]


def long_table(folder, rows):
    path, codes = Path(folder, "long.csv"), tuple(all_languages())
    catalogue.write_table(path, rows)
    translator = ModelTranslator(catalogue.InstantEngine(), Profile("instant", "0", FAMILIES["hy-mt3"], codes, codes))
    measured = measure(lambda: run_graph(text_of(LONG, LONG_EDGES), path, settings_in(folder), translator), rows)
    with measured.outputs.open("rb") as output:
        assert sum(1 for _ in output) == rows + 1
    translator.close()
    return measured


def show(name, rate, baseline):
    print(f"{name:48} {rate:9.2f}/s {rate / baseline:6.2f}x", flush=True)


def main():
    arguments = harness.options(__doc__)
    everything, targets = harness.ntrex(arguments.data), harness.Targets()

    def texts(count):
        return [row["en"] for row in sample(everything, len(everything) if arguments.full else count)]

    with tempfile.TemporaryDirectory() as folder:
        print("t5-small into German, into French, and MiniLM's cosine of the two")
        alone = in_own_process(unbatched, folder, texts(64))
        ours, shared, same = in_own_process(three_stages, folder, texts(512), (32, 128, 512))
        for name, rates in (("a row to each call", alone), ("in front of Duiyi's batcher", shared)):
            for threads, rate in rates.items():
                show(f"{threads} threads, {name}", rate, max(alone.values()))
            targets.at_least(f"times the best pool, {name}", 1.37, ours / max(rates.values()))
        show("the pipeline", ours, max(alone.values()))
        print(f"In int8, {same:.0%} of the rows have the very words that the pools gave.")
        targets.at_least(
            "share of rows with the pool's output, in fp32", 1, in_own_process(sameness, folder, texts(40))
        )

        direct, node = in_own_process(one_node, folder, texts(512), 3)
        show("translate_file", direct, direct)
        show("a graph of one node", node, direct)
        targets.at_most("one node's overhead, %", 5, 100 * (direct / node - 1))

        short, long = (in_own_process(long_table, folder, rows) for rows in (100_000, 1_000_000))
        harness.show("100,000 rows through four nodes", short)
        harness.show("1,000,000 rows", long, short)
        targets.at_most(
            "peak memory at 1,000,000 rows, times that at 100,000", 1.15, long.peak_bytes / short.peak_bytes
        )
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
