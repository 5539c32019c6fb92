"""Workers that are killed, frozen or crashed by an input."""

import contextlib
import csv
import signal
import subprocess
import sys
from collections import Counter

import psutil
import pytest

from inference.core.errors import ModelError
from inference.core.languages import all_languages
from inference.core.settings import load_settings
from inference.translation.brief import Brief, Item
from inference.translation.models.failover import Failover
from tests.conftest import ROOT
from tests.support.scripted import ScriptedEngine, codes, run_file, run_lines, translator_on
from tests.support.servers import eventually, german
from tests.support.workers import pool_in

LINES = [f"{number} red cups" for number in range(2000, 3200)]
BRIEF = Brief(all_languages()["en"], all_languages()["de"], "fast", cache=False)


@pytest.fixture
def start(tmp_path):
    with contextlib.ExitStack() as stack:
        yield lambda **options: stack.enter_context(contextlib.closing(translator_on(pool_in(tmp_path, **options))))


def computed(folder):
    """By each process that there has been."""
    return [path.read_text().splitlines()[1:] for path in folder.glob("*.log")]


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGSTOP])
def test_a_worker_lost_mid_job_loses_and_repeats_no_row(start, workers, how):
    translator, results = start(workers=workers), []
    victim = psutil.Process(translator.workers[0].pids[0])
    for batch in translator.translate([Item(*numbered) for numbered in enumerate(LINES)], BRIEF):
        if len(results) < 100 <= len(results) + len(batch):
            victim.send_signal(how)
        results += batch
    assert sorted((result.number, result.text, result.flag) for result in results) == [
        (number, line.replace("red cups", "rote Tassen"), None) for number, line in enumerate(LINES)
    ]
    eventually(lambda: [worker.state for worker in translator.workers] == ["up"] * workers)
    assert translator.workers[0].restarts == 1
    assert not victim.is_running()


def test_work_goes_to_the_least_loaded(start, tmp_path):
    translator = start(heartbeat=5)
    run_lines(translator, LINES[:30], "en", "de")
    assert sorted(map(len, computed(tmp_path))) in ([15, 15], [14, 16])
    run_lines(translator, LINES[30:], "en", "de")
    assert min(map(len, computed(tmp_path))) > 400
    assert Counter(line for lines in computed(tmp_path) for line in lines) == Counter(LINES)


@pytest.mark.parametrize("poison", ["segfault", "exception", "deadlock"])
def test_an_input_that_keeps_crashing_workers_is_isolated_and_flagged(start, tmp_path, own_home, poison):
    translator, lines = start(), LINES[:150]
    lines[40] = lines[41] = f"1 {poison} red cups"
    lines[90] = f"2 {poison} red cups"
    (tmp_path / "in.csv").write_text("\n".join(["name", *lines]))
    job = run_file(translator, tmp_path / "in.csv", "de", ["name"], "en")
    assert [(row.place, row.code) for row in job.report.flagged] == [(f"A{at + 2}", "model") for at in (40, 41, 90)]
    assert [row[1] for row in csv.reader(job.written[0].read_text("utf-8-sig").splitlines())][1:] == [
        line if poison in line else line.replace("red cups", "rote Tassen") for line in lines
    ]
    eventually(lambda: all(worker.state == "up" for worker in translator.workers))
    before = translator.workers
    assert codes(run_lines(translator, lines[39:41], "en", "de")) == ["model"]
    assert [worker.pids for worker in translator.workers] == [worker.pids for worker in before]


def test_a_long_step_and_a_want_of_memory_restart_nothing(start):
    translator = start(workers=1)
    assert not codes(
        run_lines(translator, ["laborious red cups", *(f"large {line}" for line in LINES[:20])], "en", "de")
    )
    assert translator.workers[0].restarts == 0


def test_a_model_that_crashes_on_everything_is_an_error_until_it_is_mended(start, tmp_path):
    translator = start()
    (tmp_path / "broken").touch()
    with pytest.raises(ModelError, match=r"No worker can run the model.*Segmentation"):
        run_lines(translator, LINES[:50], "en", "de")
    with pytest.raises(ModelError, match="Segmentation"):
        start()
    (tmp_path / "broken").unlink()
    eventually(lambda: translator.batcher.is_up)
    assert not codes(run_lines(translator, LINES[:50], "en", "de"))


def test_the_fallback_serves_while_no_worker_is_up(start, tmp_path):
    spare = translator_on(ScriptedEngine(german), name="spare")
    with contextlib.closing(Failover(start(workers=1), load_settings({"probe_seconds": 0.1}), spare)) as failover:
        (tmp_path / "broken").touch()
        assert run_lines(failover, LINES[:9], "en", "de").report.models == {"spare": 9}
        (tmp_path / "broken").unlink()
        eventually(lambda: not failover.breaker.cause)
        assert run_lines(failover, LINES[:9], "en", "de").report.models == {"scripted": 9}


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere a frozen worker outlives a killed parent")
def test_no_worker_outlives_a_killed_parent(tmp_path):
    script = (
        "from tests.support.workers import *; "
        f"pool = pool_in(Path('{tmp_path}'), 2, 60); print(flush=True); time.sleep(60)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=ROOT, stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        frozen, idle = psutil.Process(parent.pid).children()
        frozen.suspend()
        parent.kill()

    def has_ended(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    eventually(lambda: has_ended(frozen) and has_ended(idle))
