"""Jobs that outlive their process, and the cache on disk."""

import json
import os
import subprocess
import sys
import time
from contextlib import closing
from pathlib import Path

import pytest

import duiyi
from inference.core.errors import ModelError, StorageError
from inference.core.settings import load_settings
from inference.jobs.runtime import SERVER, Runtime
from inference.jobs.translate import job_model
from inference.jobs.translate.job import TranslationJob
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import Upload
from inference.service import runner
from inference.service.workspace import Workspace
from inference.store.database import Database
from inference.store.phrases import DiskPhrases
from tests.conftest import ROOT
from tests.support.scripted import ScriptedEngine, run_file, run_lines, workspace_on
from webui.cli import main

ROWS = 3000
EXPECTED = "".join(f"rote Tasse {number}\n" for number in range(ROWS))
COMMAND = ("translate", "a.txt", "--from", "en", "--to", "de", "--no-cache", "--report", "report.json")
# A step that has ended may not be saved yet, and the next one is under way.
IN_FLIGHT = 2 * ScriptedEngine.max_rows


def cups(text, _):
    return text.replace("cup", "Tasse").replace("red", "rote")


@pytest.fixture(autouse=True)
def folder(own_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("".join(f"red cup {number}\n" for number in range(ROWS)))
    Path("asked").touch()


@pytest.fixture
def workspace():
    with Workspace(load_settings()) as opened:
        yield opened


def start(*arguments, **variables):
    environment = os.environ | {"PYTHONPATH": str(ROOT), "ASKED": "asked"} | variables
    return subprocess.Popen(
        [sys.executable, "-m", "tests.support.slow_command", *arguments],
        env=environment,
        stderr=subprocess.PIPE,
        text=True,
    )


def finish(process):
    errors = process.communicate(timeout=120)[1]
    assert "Traceback" not in errors, errors
    return process.returncode, errors


def asked():
    return len(Path("asked").read_text().splitlines())


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_after_kill_9_the_same_command_goes_on(workspace):
    for reached in (ROWS // 4, ROWS // 2):
        process = start(*COMMAND, PAUSE="0.002")
        wait_for(lambda reached=reached: asked() > reached)
        assert [job.state for job in workspace.repository.newest()] == ["running"]
        process.kill()
        finish(process)
        assert [job.state for job in workspace.repository.newest()] == ["interrupted"] and not Path("a.de.txt").exists()
    assert finish(start(*COMMAND))[0] == 0
    assert Path("a.de.txt").read_text() == EXPECTED and ROWS <= asked() <= ROWS + 2 * IN_FLIGHT
    report = json.loads(Path("report.json").read_text())
    assert (report["segments"], report["translated"], [job.state for job in workspace.repository.newest()]) == (
        ROWS,
        ROWS,
        ["done"],
    )


def test_after_a_full_disk_the_same_command_goes_on(workspace):
    status, errors = finish(start(*COMMAND, PAUSE="0.001", MAX_FILE_BYTES="500000"))
    assert status == 1 and "Cannot write" in errors and "same command again" in errors
    assert 0 < asked() < ROWS and not Path("a.de.txt").exists()
    assert finish(start(*COMMAND))[0] == 0
    assert Path("a.de.txt").read_text() == EXPECTED and asked() <= ROWS + 2 * IN_FLIGHT


def test_a_changed_input_is_a_new_job_and_a_running_one_is_not_started_twice(workspace):
    process = start(*COMMAND, PAUSE="0.005")
    wait_for(asked)
    status, errors = finish(start(*COMMAND))
    assert (status, "running elsewhere" in errors) == (1, True)
    process.kill()
    finish(process)
    Path("a.txt").write_text("red cup\n")
    assert finish(start(*COMMAND))[0] == 0
    assert (Path("a.de.txt").read_text(), [job.state for job in workspace.repository.newest()]) == (
        "rote Tasse\n",
        ["done", "interrupted"],
    )


def test_list_cancel_download_resume_and_delete(workspace, own_home, capsys):
    process = start(*COMMAND, PAUSE="0.003")
    wait_for(lambda: asked() > 300)
    job = workspace.repository.newest()[0].id
    assert main(["jobs", "cancel", job]) == 0 and finish(process)[0] == 1
    assert main(["jobs", "list"]) == 0 and capsys.readouterr().out.splitlines()[1].split()[:2] == [job, "cancelled"]
    assert main(["jobs", "download", job]) == 0
    lines = Path("unfinished-a.de.txt").read_text().splitlines()
    assert len(lines) == ROWS and {line.split()[0] for line in lines} == {"red", "rote"}

    Path("a.txt").unlink()  # the job has its own copy
    assert finish(start("jobs", "resume", job))[0] == main(["jobs", "download", job, "-o", "again.txt"]) == 0
    assert Path("a.de.txt").read_text() == Path("again.txt").read_text() == EXPECTED
    assert [
        main(["jobs", *command]) for command in (["cancel", job], ["delete", job], ["resume", job], ["delete", "../x"])
    ] == [2, 0, 2, 2]
    assert not list((own_home / "jobs").iterdir()) and Path("a.de.txt").exists()


def test_the_server_takes_up_its_own_jobs_when_it_starts(scripted, workspace):
    def answer(text, decoding):
        time.sleep(0.0005)
        return cups(text, decoding)

    translator, plan = scripted(answer), TranslationPlan.new(workspace.settings.changed(cache=False), "en", "de")
    uploads = [Upload(Path("a.txt"))]
    with workspace_on(translator, origin=SERVER) as ending:
        ending.runner.close()
        job, cancelled = (ending.submit(plan, uploads) for _ in range(2))
    foreign = workspace.submit(plan, uploads)
    workspace.cancel(cancelled)
    for goal in (lambda: len(translator.engine.asked) > 500, lambda: workspace.summary(job).state == "done"):
        assert workspace.summary(job).state in ("queued", "interrupted")
        with workspace_on(translator, origin=SERVER) as server:
            server.runner.start()
            wait_for(goal)
    assert main(["jobs", "download", job]) == 0 and Path("a.de.txt").read_text() == EXPECTED
    assert [workspace.repository.get(other).state for other in (cancelled, foreign)] == ["cancelled", "queued"]


def test_a_job_that_is_resumed_while_it_is_still_stopping_goes_on(scripted, workspace, monkeypatch):
    monkeypatch.setattr(runner, "_AT_ONCE", 1)  # so that the old run ends before the new one starts
    close = TranslationJob.__exit__
    monkeypatch.setattr(TranslationJob, "__exit__", lambda job, *_: time.sleep(0.3) or close(job))
    translator = scripted(lambda *asked: time.sleep(0.001) or cups(*asked))
    with workspace_on(translator, origin=SERVER) as server:
        job = server.submit(TranslationPlan.new(workspace.settings, "en", "de"), [Upload(Path("a.txt"))])
        wait_for(lambda: translator.engine.asked)
        workspace.cancel(job)
        server.resume(job)
        wait_for(lambda: not workspace.repository.get(job).is_active)
        assert workspace.repository.get(job).state == "done"


def test_junk_is_not_stored_for_the_next_run(scripted, workspace):
    Path("b.txt").write_text(
        "".join(f"red {word} cup\n" for word in ("tea", "egg", "tin", "big", "old", "new", "hot", "wet", "toy"))
    )
    broken = scripted(lambda *_: "ply }}")
    broken.engine.max_rows = 1
    with pytest.raises(ModelError, match="set-up"):
        run_file(broken, Path("b.txt"), "de", source="en")
    assert workspace.repository.newest()[0].state == "failed"
    assert "ply" not in run_file(scripted(cups), Path("b.txt"), "de", source="en").written[0].read_text()


def test_retention(scripted, workspace, monkeypatch):
    Path("b.txt").write_text("red cup\n")
    done = run_file(scripted(cups), Path("b.txt"), "de").id
    unfinished = workspace.submit(TranslationPlan.new(workspace.settings, "en", "de"), [Upload(Path("a.txt"))])
    later = time.time() + 31 * 86_400
    monkeypatch.setattr(time, "time", lambda: later)
    for days, origin, kept in ((0, "command", 2), (40, "command", 2), (30, "page", 2), (30, "command", 1)):
        with Workspace(load_settings({"keep_days": days}), Runtime(origin)) as other:
            other.expire()
        assert len(workspace.repository.newest()) == kept
    assert workspace.repository.newest()[0].id == unfinished and not workspace.repository.path_of(done).exists()


def test_without_a_writable_home_a_file_is_still_translated(scripted, monkeypatch):
    monkeypatch.setattr(job_model, "translator_for", lambda _: scripted(cups))
    assert duiyi.translate_file("a.txt", "b.txt", to="de", source="en", home="a.txt/home").segments == ROWS
    assert Path("b.txt").read_text() == EXPECTED


def test_a_database_is_migrated_and_one_of_an_unknown_format_is_left_alone():
    first, second = ["CREATE TABLE a (x)", "INSERT INTO a VALUES (1)"], ["ALTER TABLE a ADD y DEFAULT 2"]
    Database(Path("d"), {1: first}).close()
    with pytest.raises(StorageError):
        Database(Path("d"), {1: first, 2: [*second, "not SQL"]})
    with Database(Path("d"), {1: first, 2: second}) as database:
        assert database.rows("SELECT * FROM a") == [(1, 2)]
    with pytest.raises(StorageError, match="newer Duiyi"):
        Database(Path("d"), {1: first})
    with pytest.raises(StorageError, match="no release"):
        Database(Path("d"), {3: first})


def test_a_catalogue_with_one_row_in_a_hundred_changed_costs_that_much(scripted):
    def model_calls():
        translator = scripted(cups, cache_tier=DiskPhrases(Path("cache"), 10))
        run_file(translator, Path("a.txt"), "de", source="en")
        return len(translator.engine.asked)

    assert model_calls() == ROWS
    Path("a.txt").write_text(Path("a.txt").read_text().replace("07\n", "07 cm\n").replace(" 7\n", " 7 cm\n"))
    assert model_calls() == ROWS // 100


def test_the_cache_on_disk_is_bounded_and_keeps_what_is_in_use():
    with closing(DiskPhrases(Path("cache"), 1)) as cache:
        used, unused = os.urandom(16), os.urandom(16)
        cache.put({used: "in use", unused: "forgotten"})
        for _ in range(200):
            cache.put({os.urandom(16): "x" * 300 for _ in range(100)})
            assert cache.get([used, used[:6] + bytes(10)]) == {used: "in use"}
        assert cache.get([unused]) == {}
    assert Path("cache").stat().st_size < 1.1 * 2**20


def test_a_damaged_cache_does_not_stop_the_work(scripted):
    Path("cache").write_bytes(b"not a database" * 100)
    for hits in (0, 1):
        with closing(scripted(cups, cache_tier=DiskPhrases(Path("cache"), 10))) as translator:
            job = run_lines(translator, ["red cup"], "en", "de")
        assert (job.translations, job.report.cached) == (["rote Tasse"], hits)
