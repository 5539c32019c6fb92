"""Hy-MT3 as the default, Hy-MT2 in its place, and jobs that go on with the model they began with."""

import json
from contextlib import closing, contextmanager
from pathlib import Path

import huggingface_hub.constants
import pytest

import duiyi as library
from inference.core.errors import TooLarge
from inference.core.settings import load_settings
from inference.engines.checkpoint import find_checkpoint
from inference.engines.protocol import Decoding, Prompt, RequestError
from inference.jobs.tracker import Tracker
from inference.jobs.translate import models
from inference.service.service import Service
from inference.service.workspace import Workspace
from inference.translation.models.failover import Failover
from inference.translation.models.loading import load_translator
from inference.translation.text.windows import estimated_tokens
from tests.conftest import share_models
from tests.support.addresses import duiyi
from tests.support.engines import builder_for
from tests.support.hub import serve_hub
from tests.support.pipelines import graph, table
from tests.support.scripted import run_lines
from tests.support.servers import eventually, german

OLDER, NEWER = "tencent/Hy-MT2-1.8B", "tencent/Hy-MT3-1.8B"
TRANSLATE = ("translate", "a.txt", "--to", "en", "--report", "report.json")


@pytest.fixture
def hub(small_hunyuan, own_home, tmp_path, tmp_path_factory, monkeypatch):
    """Hy-MT2 is on the disk. The hub has neither model, until `release` adds Hy-MT3."""
    files = {path.name: path.read_bytes() for path in small_hunyuan.iterdir()}
    repositories = {OLDER: files}
    share_models(tmp_path_factory.getbasetemp(), own_home)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path / "huggingface"))
    monkeypatch.setattr(models, "_loaded", {})
    monkeypatch.setenv("DUIYI_DEVICES", "cpu")

    class Hub:
        def release(self):
            repositories[NEWER] = files
            self.restart()

        def restart(self):
            while models._loaded:
                models._loaded.popitem()[1].close()

    with serve_hub(repositories) as (url, _):
        monkeypatch.setenv("DUIYI_HF_ENDPOINT", url)
        find_checkpoint(OLDER, load_settings())
        repositories.clear()
        yield Hub()
        Hub().restart()


@pytest.fixture
def sentences(hub, unseen):
    Path("a.txt").write_text("\n".join(unseen), "utf-8")


@contextmanager
def interrupted(monkeypatch):
    """A job gets Ctrl-C once it has saved some rows."""
    tick = Tracker.tick

    def interrupt(tracker):
        tick(tracker)
        if tracker.progress.done > tracker.progress.counts["skipped"]:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(Tracker, "tick", interrupt)
        yield


def newest_job():
    with Workspace(load_settings()) as workspace:
        return workspace.repository.newest()[0]


def makers():
    """The models that made the newest job's rows."""
    with Workspace(load_settings()) as workspace, workspace.open(newest_job().id) as job:
        return {model for _, _, _, model, _, _ in job.data.rows.finished() if model}


def test_without_the_hub_hy_mt2_runs_and_the_user_is_told(hub, capsys):
    Path("a.txt").write_text("竹制砧板", "utf-8")
    assert duiyi(*TRANSLATE) == 0
    report = json.loads(Path("report.json").read_text("utf-8"))
    assert (Path("a.en.txt").read_text("utf-8"), report["model"]) == ("Bamboo cutting board", OLDER)
    assert f"Running {OLDER} instead" in capsys.readouterr().err
    with closing(load_translator(load_settings(), may_fall_back=True)) as served:
        assert (served.profile.name, served.profile.family.name) == (OLDER, "hy-mt2")
        assert f"--model {OLDER}" in served.warnings[0]
    assert duiyi("doctor") == 0 and f"{OLDER} runs" in capsys.readouterr().out

    hub.release()
    Path("a.en.txt").unlink()
    assert duiyi(*TRANSLATE) == 0 and makers() == {NEWER}


@pytest.mark.parametrize("way", ["the same command", "jobs resume", "python", "server", "another model"])
def test_an_interrupted_job_goes_on_with_its_model(hub, sentences, monkeypatch, way):
    with interrupted(monkeypatch):
        if way == "python":
            with pytest.raises(KeyboardInterrupt):
                library.translate_file("a.txt", "b.txt", to="en")
        else:
            assert duiyi(*TRANSLATE) == 130
    job = newest_job()
    assert job.state != "done" and makers() == {OLDER}

    hub.release()
    if way == "the same command":
        assert duiyi(*TRANSLATE) == 0
    elif way == "jobs resume":
        assert duiyi("jobs", "resume", job.id) == 0
    elif way == "another model":
        assert duiyi("jobs", "resume", job.id, "--model", NEWER) == 0
    elif way == "python":
        with interrupted(monkeypatch), pytest.raises(KeyboardInterrupt):
            library.translate_file("a.txt", "b.txt", to="en")
    else:
        settings = load_settings()
        with closing(Service(settings, Failover(models.translator_for(settings), settings))) as service:
            service.owner.resume(job.id)
            eventually(lambda: newest_job().state == "done", 60)
    assert newest_job().id == job.id
    assert makers() == ({OLDER, NEWER} if way == "another model" else {OLDER})


def test_an_interrupted_pipeline_goes_on_with_its_model(hub, unseen, monkeypatch):
    Path("p.json").write_text(graph(("en", "translate", {"column": "text", "to": "en", "batch": 50})))
    Path("a.csv").write_bytes(table(unseen))
    with interrupted(monkeypatch):
        assert duiyi("run", "p.json", "a.csv", "-o", "out.csv") == 130
    hub.release()
    assert duiyi("jobs", "resume", newest_job().id) == 0
    assert [translator.profile.name for translator in models._loaded.values()] == [OLDER]


@pytest.mark.parametrize(("family", "fits"), [("hy-mt2", True), ("hy-mt3", False)])
def test_hy_mt3_reads_8192_tokens_whatever_its_config_says(tiny_hunyuan, family, fits):
    builder = builder_for(tiny_hunyuan, family=family)
    prompt = Prompt("Say: ", "hi", background=("1 " * 5000,))
    assert builder.checkpoint.config["max_position_embeddings"] > 100_000
    if fits:
        assert len(builder.codec.encode(prompt, Decoding(5)).tokens) > 8192
    else:
        with pytest.raises(RequestError):
            builder.codec.encode(prompt, Decoding(5))


def test_backgrounds_are_cut_to_that_context_or_refused(scripted):
    lines = [f"The red kettle number {number} stands on the shelf." for number in range(20, 2000)]
    translator = scripted(german)
    run_lines(translator, lines, "en", "de", context="document", context_tokens=30_000)
    assert 4000 < max(estimated_tokens("".join(prompt.background)) for prompt in translator.engine.prompts) < 7000
    with pytest.raises(TooLarge, match="reads 8,192 tokens"):
        run_lines(translator, ["red cup"], "en", "de", background_text="\n".join(lines), context_tokens=60_000)
