"""Chinese to English through the int8 decoder, on a small Hunyuan that has learnt shop sentences."""

import contextlib
import json
import subprocess
import sys

import docx
import pytest

from inference.core.settings import QUALITIES, load_settings
from inference.engines.protocol import Output
from inference.translation.models.loading import load_translator
from tests.support.scripted import codes, run_file, run_lines

BACKPACK, ENGLISH = "这款红色竹制背包重900克。", "This red bamboo backpack weighs 900 g."


def percent_right(translations, expected):
    return 100 * sum(got == wanted for got, wanted in zip(translations, expected, strict=True)) / len(translations)


def to_english(translator, lines, **settings):
    return run_lines(translator, lines, "auto", "en", cache=False, **settings)


def loaded(model, **settings):
    return contextlib.closing(load_translator(load_settings({"model": model, "devices": "cpu", **settings})))


def test_unseen_sentences_come_back_right_and_int8_is_as_good_as_full_precision(small_hunyuan, unseen, tmp_path):
    options = "--to", "en", "--model", small_hunyuan, "--quality", "fast", "--devices", "cpu", "--no-cache"
    command = [sys.executable, "-m", "webui.cli", "translate", "-", *options, "--report", tmp_path / "report.json"]
    done = subprocess.run(command, input="\n".join(unseen), capture_output=True, encoding="utf-8", timeout=300)
    report = json.loads((tmp_path / "report.json").read_text("utf-8"))
    int8 = percent_right(done.stdout.splitlines(), unseen.values())
    assert len(unseen) >= 500 and "decoder (int8" in report["engine"]
    assert int8 >= 95 and len(report["flagged"]) <= 0.05 * len(unseen)

    with loaded(small_hunyuan, precision="full") as translator:
        full = to_english(translator, list(unseen), quality="fast")
    assert "fp32" in full.report.engine
    assert percent_right(full.translations, unseen.values()) - int8 <= 1


def test_the_first_load_keeps_the_fastest_engine_and_has_nothing_to_warn_of(small_hunyuan, own_home):
    with loaded(small_hunyuan) as translator:
        assert (translator.engine.name, translator.engine.precision, translator.warnings) == ("decoder", "int8", [])


@pytest.mark.parametrize("quality", QUALITIES)
def test_every_quality_translates_both_ways(hunyuan, unseen, quality):
    chinese, english = list(unseen)[:60], list(unseen.values())[:60]
    forth = to_english(hunyuan, chinese, quality=quality)
    back = run_lines(hunyuan, english, "en", "zh", cache=False, quality=quality)
    assert percent_right(forth.translations, english) >= 95 and len(forth.report.flagged) <= 3
    assert percent_right(back.translations, chinese) >= 95 and len(back.report.flagged) <= 3


def test_numbers_placeholders_and_tags_follow_the_english_word_order(hunyuan):
    expected = {
        "我们已于{date}把雨伞寄给%(user)s。": "We posted the umbrella to %(user)s on {date}.",
        "5月3日之前<b>蓝色</b>茶壶打8折。": "The <b>blue</b> teapot is 20% off until 3 May.",
        "毛巾已售出12万件。": "We have sold 120,000 towels.",
    }
    job = to_english(hunyuan, list(expected))
    assert (job.translations, codes(job)) == (list(expected.values()), [])


def test_formatting_in_a_document_moves_with_its_words(hunyuan, tmp_path, own_home):
    document = docx.Document()
    paragraph = document.add_paragraph("我们将于周五从杭州发出")
    paragraph.add_run("绿色").bold = True
    paragraph.add_run("花瓶。")
    document.save(tmp_path / "a.docx")
    job = run_file(hunyuan, tmp_path / "a.docx", "en")
    (translated,) = docx.Document(job.written[0]).paragraphs
    assert translated.text == "We will send the green vase from Hangzhou on Friday."
    assert [run.text for run in translated.runs if run.bold] == ["green"]


@pytest.mark.parametrize("quality", QUALITIES)
@pytest.mark.parametrize(
    "spoilt",
    [
        Output(ENGLISH.replace("900", "90")),
        Output(BACKPACK),
        Output("This red " + "bamboo " * 20, cut_off=True),
        Output(f"Translate the following text into English: {ENGLISH}"),
    ],
    ids=["number", "echo", "loop", "instruction"],
)
def test_the_retry_mends_a_first_attempt_that_went_wrong(hunyuan, monkeypatch, quality, spoilt):
    step, endings = hunyuan.engine.step, []

    def spoil_the_first(requests):
        ended = step(requests)
        endings.extend(request.decoding for request, _ in ended)
        return [(request, spoilt if len(endings) == 1 else output) for request, output in ended]

    monkeypatch.setattr(hunyuan.engine, "step", spoil_the_first)
    job = to_english(hunyuan, [BACKPACK], quality=quality)
    assert (job.translations, codes(job)) == ([ENGLISH], [])
    assert len(set(endings)) == 2


def test_a_glossary_reaches_the_model_and_no_missed_term_passes(hunyuan, unseen, tmp_path):
    terms = {"背包": ("backpack", "rucksack"), "雨伞": ("umbrella", "parasol"), "枕头": ("pillow", "cushion")}
    (tmp_path / "terms.csv").write_text(
        "zh,en\n" + "".join(f"{zh},{ours}\n" for zh, (_, ours) in terms.items()), "utf-8"
    )
    expected = {chinese: english for chinese, english in unseen.items() if any(term in chinese for term in terms)}
    for usual, ours in terms.values():
        expected = {chinese: english.replace(usual, ours) for chinese, english in expected.items()}
    job = to_english(hunyuan, list(expected), glossary=tmp_path / "terms.csv")
    assert len(expected) >= 30 and percent_right(job.translations, expected.values()) >= 75
    for chinese, result in zip(expected, job.results, strict=True):
        assert result.flag or all(ours in result.text for term, (_, ours) in terms.items() if term in chinese)


@pytest.mark.parametrize(
    ("settings", "word"),
    [
        ({}, "notebook"),
        ({"context": 1}, "laptop"),
        ({"context": "document"}, "laptop"),
        ({"background_text": "黑色充电器"}, "laptop"),
        ({"background_text": "黑色毛毯"}, "notebook"),
    ],
)
def test_context_decides_an_ambiguous_word(hunyuan, settings, word):
    job = to_english(hunyuan, ["这款键盘售价89元。", "这款灰色笔记本重980克。"], **settings)
    assert (job.translations[1], codes(job)) == (f"This grey {word} weighs 980 g.", [])


@pytest.mark.parametrize("mode", ["replicas", "accelerate", "deepspeed"])
def test_every_way_of_sharing_the_work_translates(small_hunyuan, unseen, mode):
    with loaded(small_hunyuan, devices="cpu,cpu", parallel=mode) as translator:
        job = to_english(translator, list(unseen)[:80])
        assert not translator.warnings
    assert mode in job.report.engine and "decoder" in job.report.engine
    assert percent_right(job.translations, list(unseen.values())[:80]) >= 95 and len(job.report.flagged) <= 4
