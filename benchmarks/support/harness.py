"""What every benchmark shares: options, data, one process for each column, and the closing table."""

import argparse
import csv
import json
import multiprocessing
import os
import platform
import re
import resource
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import median

from platformdirs import user_cache_path

GB = 2**30
# Models and environments that take minutes to make. It may be deleted.
KEPT = user_cache_path("duiyi-benchmarks")


@dataclass
class Measured:
    rate: float
    peak_bytes: int
    outputs: list = field(default_factory=list)
    extra: dict = field(default_factory=dict)


def options(description, *, needs="translation/ntrex.tsv", parser=None):
    """A `parser` brings a benchmark's own options."""
    parser = parser or argparse.ArgumentParser()
    parser.description = description
    parser.add_argument("--data", type=Path, default=Path("../shared/data"), help="see docs/performance.md")
    parser.add_argument("--json", action="store_true", help="end with one line of JSON")
    parser.add_argument("--full", action="store_true", help="larger sizes, past ten minutes")
    arguments = parser.parse_args()
    if needs and not (arguments.data / needs).exists():
        parser.error(f"{arguments.data}/{needs} is missing; docs/performance.md says how to make it")
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    return arguments


def ntrex(folder):
    with (folder / "translation/ntrex.tsv").open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def kept_apart(rows):
    """Every second document. Decoding is tuned on the others alone, so that these can measure it."""
    documents = set(list(dict.fromkeys(row["document"] for row in rows))[1::2])
    return [row for row in rows if row["document"] in documents]


def sample(rows, count):
    """`count` rows with the same spread of lengths as `rows`, in their original order."""
    by_length = sorted(range(len(rows)), key=lambda index: len(rows[index]["en"]))
    count = min(count, len(rows))
    return [rows[index] for index in sorted(by_length[int((n + 0.5) * len(rows) / count)] for n in range(count))]


def in_own_process(function, *arguments):
    """So that no column inherits another's memory, threads or allocator settings."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def measure(work, count):
    """Time `work`. The peak memory is that of the whole process, loading included."""
    start = time.perf_counter()
    outputs = work()
    return Measured(count / (time.perf_counter() - start), _peak_memory(), outputs)


def in_turns(rounds, *runs):
    """The median measurement of each. They take turns, there and back, so that the machine's drift falls on all."""
    return [middle(measurements) for measurements in every_turn(rounds, *runs)]


def every_turn(rounds, *runs):
    found = {run: [] for run in runs}
    for number in range(rounds):
        for run in reversed(runs) if number % 2 else runs:
            found[run].append(run())
    return list(found.values())


def middle(measurements):
    return replace(measurements[0], rate=median(measured.rate for measured in measurements))


def _peak_memory():
    # On Linux, getrusage would carry over the parent's peak.
    status = Path("/proc/self/status")
    if status.exists():
        return int(re.search(r"VmHWM:\s*(\d+)", status.read_text())[1]) * 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss


def hardware():
    import torch

    cpuinfo = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", cpuinfo.read_text()) if cpuinfo.exists() else None
    cpu = f"{named[1] if named else platform.processor()}, {os.cpu_count()} cores"
    gpu = f", {torch.cuda.get_device_name()}" if torch.cuda.is_available() else ""
    return f"{cpu}, {torch.backends.cpu.get_cpu_capability()}{gpu}"


def device():
    import torch

    return "cuda" if torch.cuda.is_available() else "cpu"


def show(name, measured, baseline=None, remark=""):
    times = measured.rate / baseline.rate if baseline else 0
    ratio = f"{times:5.{1 if times >= 2 else 2}f}x" if baseline else "      "
    print(f"{name:36} {measured.rate:9.2f}/s {ratio} {measured.peak_bytes / GB:5.2f} GB  {remark}", flush=True)


class Targets:
    def __init__(self):
        self._rows = []

    def at_least(self, name, target, measured):
        self._rows.append({"name": name, "target": target, "measured": round(measured, 3), "met": measured >= target})

    def at_most(self, name, target, measured):
        self._rows.append({"name": name, "target": target, "measured": round(measured, 3), "met": measured <= target})

    def memory(self, name, measured):
        allowed = (measured.extra["weight_bytes"] + measured.extra.get("cache_bytes", 0)) / GB + 1
        self.at_most(f"{name}: peak GB, against weights + KV cache + 1", round(allowed, 2), measured.peak_bytes / GB)

    def finish(self, as_json):
        print(f"\n{hardware()}")
        for row in self._rows:
            print(f"{'met   ' if row['met'] else 'MISSED'} {row['name']}: {row['measured']} (target {row['target']})")
        if as_json:
            print(json.dumps({"hardware": hardware(), "targets": self._rows}))
