"""The review workbench on a job of 100,000 rows: how long the server takes to answer with a page of them."""

import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks import files
from benchmarks.support import catalogue, harness
from inference.core.settings import load_settings
from inference.service.workspace import Workspace
from webui.page.panels.jobs import JobsPanel
from webui.page.panels.parts import Asked

ROWS, ROUNDS, TARGET_SECONDS = 100_000, 5, 0.5
ASKED = {
    "the first page": {},
    "the last page": {"start": ROWS - 50},
    "still to check": {"state": "open"},
    "one file": {"file": 1},
    "a search that finds nothing": {"search": "Größe 電腦"},
    "a search that finds most rows": {"search": "E"},
    "its last page": {"search": "E", "start": ROWS // 2},
    "saving a row": {"action": "save", "row": "7:de", "target": "Glasvase"},
}


def seconds(panel, **asked):
    start = time.perf_counter()
    answer = panel.answer(Asked(**{"action": "show", **asked}))
    assert answer.regions["rows"] and not answer.problem, answer.problem
    return time.perf_counter() - start


def main():
    arguments, targets = harness.options(__doc__, needs=None), harness.Targets()
    with tempfile.TemporaryDirectory() as home:
        catalogue.write_table(path := Path(home, "catalogue.csv"), ROWS)
        files.job(path, ROWS, home, columns=["title"])
        with Workspace(load_settings({"home": home})) as workspace:
            panel, job = JobsPanel(workspace, ""), workspace.summaries()[0].id
            for name, asked in ASKED.items():
                times = [seconds(panel, job=job, on=job, **asked) for _ in range(ROUNDS)]
                print(f"{name:32} median {median(times):.3f} s, slowest {max(times):.3f} s", flush=True)
                targets.at_most(f"{name}: seconds", TARGET_SECONDS, median(times))
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
