"""What each of the decoder's optimisations gains: an engine of SmolLM2's shape, with one of them off at a time."""

import tempfile
from contextlib import nullcontext
from operator import truediv
from statistics import median
from unittest.mock import patch

from benchmarks.long_context import OUTPUT, load
from benchmarks.support import harness
from benchmarks.support.harness import in_own_process, measure, sample
from benchmarks.support.random_models import save_smollm2_shape
from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.engines.decoder.int8 import runner
from inference.engines.protocol import run_alone
from inference.translation.profile import Profile

WITHOUT = {
    "nothing": ({}, nullcontext),
    "int8 and its kernels": ({"precision": "full"}, nullcontext),
    "the shared instruction": ({"kv_reuse": False}, nullcontext),
    "the kernels' attention": ({}, lambda: patch.object(runner, "_reads_in_torch", lambda _: True)),
}


def main():
    arguments, languages = harness.options(__doc__), all_languages()
    everything = harness.ntrex(arguments.data)
    rows, profile = sample(everything, 64), Profile("shape", "", FAMILIES["chat"], ("en",), ("de",))
    prompts = [profile.prompt(row["en"], languages["en"], languages["de"]) for row in rows]
    engines, rates = {}, {name: [] for name in WITHOUT}
    with tempfile.TemporaryDirectory() as folder:
        model = in_own_process(save_smollm2_shape, folder, everything)
        for name, (options, change) in WITHOUT.items():
            with change():
                engines[name] = load(model, **{"precision": "auto", "devices": "cpu"} | options)
    # They take turns, there and back, so that the machine's drift falls on all alike.
    for name in [*WITHOUT, *reversed(WITHOUT)] * (6 if arguments.full else 2):
        with WITHOUT[name][1]():
            rates[name].append(measure(lambda name=name: run_alone(engines[name], prompts, OUTPUT), len(rows)).rate)
    for name, measured_rates in rates.items():
        gain = median(map(truediv, rates["nothing"], measured_rates))
        print(f"without {name:24} {median(measured_rates):6.2f}/s  it gains {gain:.2f}x")
    harness.Targets().finish(arguments.json)


if __name__ == "__main__":
    main()
