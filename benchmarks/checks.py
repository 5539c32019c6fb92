"""How many wrong translations `duiyi check` finds and how many right ones it flags, among rows that it has not seen."""

import csv
import io
import tempfile
import zlib
from collections import defaultdict
from contextlib import redirect_stderr
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.support import harness
from benchmarks.support.rated import is_held_out, labelled_rows, read_rows
from inference.translation.checks.meaning.encoders import ENCODERS
from webui.cli import main as duiyi

LANGUAGES = ("de", "fr", "zh", "ug", "bo")
# Of each set: the share of wrong rows to find, the most right ones to flag, and the least AUC.
TARGETS = {"mqm": (33, 5, 0.8), "demetr": (45, 5, 0.8), "shop": (80, 8, None)}


def human_translations(data):
    """Every second document. The others were in view while the scorer was designed."""
    rows = [
        row for row in read_rows(data / "translation" / "ntrex.tsv") if zlib.crc32(row["document"].encode()) % 2 == 0
    ]
    return [
        {"set": f"{first} to {second}", "source": row[first], "translation": row[second], "to": second, "label": "good"}
        for language in LANGUAGES
        for first, second in (("en", language), (language, "en"))
        for row in rows
    ]


def checked(rows, folder, options):
    """The rows with their risk and flag, from a file for each set and language. Sources are detected."""
    files = defaultdict(list)
    for row in rows:
        files[row["set"], row["to"]].append(row)
    for (_, language), some in files.items():
        with (folder / "in.csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [("source", "translation"), *((row["source"], row["translation"]) for row in some)]
            )
        command = ["check", str(folder / "in.csv"), "--columns", "source", "translation", "--to", language]
        with redirect_stderr(io.StringIO()) as said:
            status = duiyi([*command, "-o", str(folder / "out.csv"), "--home", str(folder / "home"), *options])
        if status or ("Meaning was not checked. Cannot" in said.getvalue()):
            raise RuntimeError(said.getvalue())
        with (folder / "out.csv").open(encoding="utf-8-sig", newline="") as file:
            yield from (row | judged for row, judged in zip(some, csv.DictReader(file), strict=True))


def figures(rows):
    """For each set: the percentages of its wrong and its right rows that are flagged, and the AUC of the risk."""
    by_set = defaultdict(list)
    for row in rows:
        by_set[row["set"]].append((row["label"] == "bad", bool(row["flag"]), float(row["risk"])))
    found = {}
    for name, judged in by_set.items():
        wrong, flagged, risks = map(np.array, zip(*judged, strict=True))
        of_wrong = (100 * flagged[wrong].mean(), roc_auc_score(wrong, risks)) if wrong.any() else (None, None)
        found[name] = of_wrong[0], 100 * flagged[~wrong].mean(), of_wrong[1]
    return found


def measure(title, rows, folder, options):
    try:
        found = figures(checked(rows, folder, options))
    except RuntimeError as error:
        print(f"\n{title} did not run: {str(error).strip().splitlines()[0]}")
        return None
    print(f"\n{title:<40}  found  right flagged    AUC")
    for name, (share, false_alarms, auc) in found.items():
        print(f"{name:<40} {f'{share:.1f}%' if auc else '':>6} {false_alarms:13.1f}% {f'{auc:.3f}' if auc else '':>6}")
    return found


def main():
    arguments, targets = harness.options(__doc__, needs="translation/rated.tsv"), harness.Targets()
    rows = [row for row in labelled_rows(arguments.data) if is_held_out(row)] + human_translations(arguments.data)
    with tempfile.TemporaryDirectory() as name:
        measure("Rules alone", rows, Path(name), ["--quality", "fast"])
        by_encoder = [
            measure(encoder.partition("/")[2], rows, Path(name), ["--meaning-model", encoder]) for encoder in ENCODERS
        ]
    # The default is the first that loads.
    for name, (share, false_alarms, auc) in (next(filter(None, by_encoder), None) or {}).items():
        least, most, least_auc = TARGETS.get(name, (None, 5, None))
        targets.at_most(f"{name}: % of right rows flagged", most, false_alarms)
        if least:
            targets.at_least(f"{name}: % of wrong rows found", least, share)
        if least_auc:
            targets.at_least(f"{name}: AUC of the risk", least_auc, auc)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
