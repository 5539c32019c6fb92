"""What an endpoint sends back is not always a translation, nor always from the model that was asked for."""

import itertools
import json
from pathlib import Path

import pytest

from inference.core.errors import ModelError
from inference.core.settings import load_settings
from inference.jobs.translate.lines import LinesJob
from inference.translation.models.failover import Failover
from tests.support.addresses import duiyi, read, write
from tests.support.endpoints import asked, completion
from tests.support.scripted import codes, run_lines
from tests.support.servers import german

WORDS = ("red", "small", "heavy", "round", "plain", "glazed", "dented", "spare", "clean", "folding")
THINGS = ("cup", "kettle", "basket", "mirror", "pillow", "ladle", "bucket", "candle", "drawer", "carpet")
LINES = [f"the {word} {thing} and its cover" for word, thing in itertools.product(WORDS, THINGS)]
# No list of phrases would know it.
NOTICE = "Wir machen gerade eine kleine Pause."


def notice_for(first, last=10**6):
    """For the requests from the `first` to the `last`, whatever they ask."""
    count = itertools.count(1)
    return lambda *_: (200, completion(NOTICE)) if first <= next(count) <= last else None


def passed(job):
    return [result.text for result in job.results if result and not result.flag]


@pytest.mark.parametrize("ending", ["abort", "content_filter", "error", None, "tool_calls"])
def test_only_a_normal_stop_is_an_answer(endpoint, connect, ending):
    translator, lines = connect(), ["Do not give this medicine to children", "red cup"]
    half = completion("Geben Sie dieses Medikament Kindern", ending)
    endpoint.fault = lambda text, _: (200, half) if "medicine" in text else None
    job = run_lines(translator, lines, "en", "de")
    assert (codes(job), job.translations) == (["model"], [lines[0], "rote Tasse"])
    endpoint.fault = lambda *_: None
    assert run_lines(translator, lines, "en", "de").translations == list(map(german, lines))


@pytest.mark.parametrize(
    ("reply", "code"),
    [
        ("<think>Die rote Tasse", "instruction"),
        ("Translation: die rote Tasse", "instruction"),
        ("Sure, here you go: die rote Tasse", "instruction"),
        ("Ich kann dabei leider nicht helfen.", "refusal"),
    ],
)
def test_chatter_is_retried_and_then_flagged(endpoint, connect, reply, code):
    translator = connect()
    endpoint.fault = lambda *_: (200, completion(reply))
    job = run_lines(translator, ["the red cup is on the shelf"], "en", "de")
    assert (codes(job), job.translations) == ([code], ["the red cup is on the shelf"])
    endpoint.fault = lambda _, body: None if body["temperature"] else (200, completion(reply))
    assert passed(run_lines(translator, ["the red cup"], "en", "de")) == ["die rote Tasse"]


@pytest.mark.parametrize("reply", ["<think>hm</think>\nrote Tasse", "It is a cup.</think> rote Tasse"])
def test_a_finished_thought_is_dropped(endpoint, connect, reply):
    translator = connect()
    endpoint.fault = lambda *_: (200, completion(reply))
    assert passed(run_lines(translator, ["red cup"], "en", "de")) == ["rote Tasse"]


@pytest.mark.parametrize("first", [1, 11, 60, 98, 100])
def test_one_answer_to_everything_stops_the_run_wherever_it_starts(endpoint, connect, first):
    translator = connect()
    endpoint.fault = notice_for(first)
    job = LinesJob(translator, load_settings(), LINES, "en", "de")
    with pytest.raises(ModelError, match="kleine Pause"):
        job.run_to_end()
    assert NOTICE not in passed(job)
    endpoint.fault = lambda *_: None
    assert passed(run_lines(translator, LINES, "en", "de")) == list(map(german, LINES))


@pytest.mark.parametrize(
    "fault",
    [
        notice_for(20, 22),
        lambda text, _: (200, completion(NOTICE)) if text in LINES[10:] else None,
    ],
    ids=["it passes", "only for the job's texts"],
)
def test_such_an_answer_does_not_pass_where_the_control_is_answered_well(endpoint, connect, fault):
    translator = connect()
    endpoint.fault = fault
    job = run_lines(translator, LINES, "en", "de")
    assert NOTICE not in job.translations and set(codes(job)) <= {"repeated"}
    assert job.progress.flagged == len(codes(job)) and job.progress.done == len(LINES)
    endpoint.fault = lambda *_: None
    assert passed(run_lines(translator, LINES, "en", "de")) == list(map(german, LINES))


def test_callers_with_one_text_each_are_protected_too(endpoint, connect):
    translator = connect()
    endpoint.fault = notice_for(1)
    run_lines(translator, LINES[:1], "en", "de")
    with pytest.raises(ModelError):
        run_lines(translator, LINES[1:2], "en", "de")
    endpoint.fault = lambda *_: None
    assert run_lines(translator, LINES[:1], "en", "de").translations == [german(LINES[0])]


@pytest.mark.parametrize(
    ("answer", "texts"),
    [
        ("Sofa", "sofa|couch|settee|divan|davenport|chesterfield|lounge|loveseat|daybed|futon"),
        (
            "Vielen Dank für Ihren Einkauf.",
            "Thank you for your purchase.|Thanks for buying from us.|Many thanks for your order.|Thanks for shopping."
            "|We appreciate your purchase.|Thank you for shopping here.|Thanks a lot for buying.|Cheers for the order.",
        ),
    ],
)
def test_synonyms_are_no_fault(endpoint, connect, answer, texts):
    translator, texts = connect(), texts.split("|")
    endpoint.fault = lambda text, _: (200, completion(answer)) if text in texts else None
    assert passed(run_lines(translator, texts, "en", "de")) == [answer] * len(texts)
    assert run_lines(translator, texts, "en", "de").report.cached == len(texts)


def test_a_fallback_takes_the_rows_over(endpoint, connect, scripted):
    failover = Failover(connect(), load_settings(), scripted(german, name="spare"))
    endpoint.fault = notice_for(30)
    job = run_lines(failover, LINES, "en", "de")
    failover.close()
    assert NOTICE not in job.translations and job.report.models["spare"] > 30


def test_a_stopped_job_resumes_to_a_clean_file(endpoint, own_home, tmp_path):
    (source := tmp_path / "a.txt").write_text("\n".join(LINES))
    command = "translate", source, "--from", "en", "--to", "de", "--endpoint", endpoint.url, "--strict"
    endpoint.fault = notice_for(40)
    assert duiyi(*command) == 1 and not (tmp_path / "a.de.txt").exists()
    endpoint.fault = lambda *_: None
    assert duiyi(*command) == 0
    assert (tmp_path / "a.de.txt").read_text().splitlines() == list(map(german, LINES))


def test_a_pipeline_keeps_no_such_row(endpoint, own_home, tmp_path):
    Path("p.yaml").write_text("version: 1\nnodes:\n  - {id: de, type: translate, column: title, from: en, to: de}")
    source = write(tmp_path / "a.csv", [("title",), *((line,) for line in LINES)])
    command = "run", "p.yaml", source, "-o", tmp_path / "out.csv", "--endpoint", endpoint.url
    endpoint.fault = notice_for(40)
    assert duiyi(*command) == 1
    endpoint.fault = lambda *_: None
    assert duiyi(*command) == 0
    assert [row["title_de"] for row in read(tmp_path / "out.csv")] == list(map(german, LINES))


def test_the_cache_and_the_report_follow_the_model_that_answers(endpoint, own_home, tmp_path):
    (source := tmp_path / "a.txt").write_text("\n".join(LINES[:6]))

    def translate():
        options = "--from", "en", "--to", "de", "--endpoint", endpoint.url, "--report", tmp_path / "r.json"
        assert duiyi("translate", source, *options) == 0
        report = json.loads((tmp_path / "r.json").read_text())
        return report["model"], report["models"], report["cached"], (tmp_path / "a.de.txt").read_text()[:3]

    def serve(name, spell):
        endpoint.fault = lambda text, _: (200, completion(spell(german(text)), model=name))

    serve("old", str)
    assert translate() == ("old", {"old": 6}, 0, "die")
    serve("new", str.capitalize)
    assert translate() == ("new", {"new": 6}, 0, "Die")
    assert translate() == ("new", {"new": 6}, 6, "Die")


def test_a_change_of_model_within_a_job_is_reported(endpoint, connect):
    translator, count = connect(), itertools.count()
    endpoint.fault = lambda text, _: (200, completion(german(text), model="old" if next(count) < 10 else "new"))
    report = run_lines(translator, LINES, "en", "de").report
    assert (report.model, report.models) == ("new", {"old": 10, "new": 90}) and report.notes[0].source == "old"
    endpoint.bodies.clear()
    assert run_lines(translator, LINES, "en", "de").report.models == {"new": 100}
    assert len(asked(endpoint, "its cover")) == 10


def test_a_pipeline_starts_again_if_such_rows_have_left_their_node(endpoint, own_home, tmp_path, monkeypatch):
    monkeypatch.setattr("inference.pipelines.nodes.revisions._AT_AN_ENDPOINT", 0)
    test_a_pipeline_keeps_no_such_row(endpoint, own_home, tmp_path)
