"""The check of meaning, on the real light encoder."""

import numpy as np
import pytest

from benchmarks.support.rated import SHOP_SENTENCES, is_held_out, read_rows
from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.core.settings import load_settings
from inference.engines.encoders.encoder import Encoder
from inference.jobs.translate.models import load_model
from inference.store.phrases import DiskPhrases
from inference.translation.checks.meaning.check import meaning_check
from inference.translation.checks.meaning.encoders import ENCODERS, LIGHT_ENCODER
from inference.translation.checks.meaning.scorer import scorer_for
from inference.translation.inspecting import Inspector
from tests.support.meaning import DROPPED, RIGHT, SOURCE, WRONG, light_check
from tests.support.scripted import codes, dictionary, run_lines


def inspected(pairs, source="zh", target="en"):
    return Inspector(all_languages().get(source), all_languages()[target], light_check()).inspect(pairs)


@pytest.fixture
def checked(scripted):
    def make(answer, check=None, **options):
        translator = scripted(answer, **options)
        translator.meaning = check or light_check()
        return translator

    return make


def test_the_int8_encoder_gives_the_models_own_vectors():
    from transformers import AutoModel, AutoTokenizer

    encoder = Encoder(LIGHT_ENCODER, 12, load_settings())
    alone, _ = encoder.read([encoder.tokenise(SOURCE), encoder.tokenise(RIGHT * 3)])
    inputs = AutoTokenizer.from_pretrained(LIGHT_ENCODER)(SOURCE, return_tensors="pt")
    expected = AutoModel.from_pretrained(LIGHT_ENCODER)(**inputs).last_hidden_state[0, 1:-1].detach().numpy()
    assert np.linalg.norm(alone - expected) < 0.06 * np.linalg.norm(expected)


def test_a_wrong_word_and_a_dropped_clause_are_flagged_with_their_words():
    right, wrong, dropped = inspected([(SOURCE, RIGHT), (SOURCE, WRONG), (SOURCE, DROPPED)])
    assert right.flag is None and 0 < right.risk < 0.5 <= min(wrong.risk, dropped.risk)
    assert wrong.flag.code == "meaning" and "bicycle" in wrong.flag.words.translation and "bicycle" in wrong.flag.reason
    assert dropped.flag.code == "meaning" and "阴凉干燥" in dropped.flag.words.source[0]


def test_a_risk_does_not_depend_on_the_other_rows():
    among_others = inspected([(SOURCE * 4, RIGHT * 4), (SOURCE, WRONG), ("杯子", "Cup")])[1]
    assert among_others.risk == pytest.approx(inspected([(SOURCE, WRONG)])[0].risk, abs=0.005)


def test_shop_sentences_that_the_scorer_has_not_seen():
    rows = [row for row in read_rows(SHOP_SENTENCES) if is_held_out(row)]
    flags = [inspected([(row["source"], row["translation"])], "auto", row["to"])[0].flag for row in rows]
    right, wrong = (
        [bool(flag) for flag, row in zip(flags, rows, strict=True) if row["label"] == label]
        for label in ("good", "bad")
    )
    assert np.mean(right) <= 0.08 and np.mean(wrong) >= 0.8


def test_a_flagged_answer_is_tried_again_and_the_less_risky_one_is_kept(checked):
    mended = run_lines(checked(lambda _, decoding: WRONG if decoding.beams == 1 else RIGHT), [SOURCE], "zh", "en")
    assert (mended.translations, codes(mended)) == ([RIGHT], [])
    for first, second in ((DROPPED, WRONG), (WRONG, DROPPED)):
        answers = {1: first, 2: second}
        translator = checked(lambda _, decoding, answers=answers: answers[decoding.beams])
        jobs = [run_lines(translator, [SOURCE], "zh", "en") for _ in range(2)]
        assert [(job.translations, codes(job), job.report.cached) for job in jobs] == [([DROPPED], ["meaning"], 0)] * 2


def test_fast_leaves_it_out(checked):
    job = run_lines(checked(lambda *_: WRONG), [SOURCE], "zh", "en", quality="fast")
    assert (codes(job), job.results[0].risk, job.report.notes) == ([], 0, [])


def test_rows_are_reported_by_risk_and_keep_it_in_the_cache(checked):
    answers = {"红色的杯子": "A red cup", SOURCE: WRONG, "净重5斤": "Net weight: 5 kg", "木头桌子": "A table of wood"}
    translator = checked(dictionary(answers))
    first, second = (run_lines(translator, list(answers), "zh", "en").report for _ in range(2))
    risks = [row.risk for row in first.flagged + first.others]
    assert sorted(row.code for row in first.flagged) == ["meaning", "unit"] and len(risks) == 4
    assert risks == sorted(risks, reverse=True) and (second.cached, second.others) == (2, first.others)


@pytest.mark.parametrize("stored", ["{}", "1\n{}", "2\n{}", "2 another 0.1\n{}"])
def test_what_was_cached_before_a_check_existed_has_to_pass_it(scripted, checked, tmp_path, monkeypatch, stored):
    answers = {SOURCE: WRONG, "红色的杯子": "A red cup"}
    with monkeypatch.context() as earlier:
        earlier.setattr("inference.translation.phrases.to_cache", lambda text, *_: stored.format(text))
        old = scripted(dictionary(answers), cache_tier=DiskPhrases(tmp_path / "cache.sqlite", 10))
        assert codes(run_lines(old, list(answers), "zh", "en")) == []
        old.flush()
    new = checked(lambda *_: RIGHT, cache_tier=DiskPhrases(tmp_path / "cache.sqlite", 10))
    job = run_lines(new, list(answers), "zh", "en")
    assert (job.translations, job.report.cached, len(new.engine.asked)) == ([RIGHT, "A red cup"], 1, 1)
    assert job.results[1].risk > 0 and run_lines(new, list(answers), "zh", "en").report.cached == 2


def test_a_language_that_the_encoder_does_not_know_is_noted_every_time(checked):
    translator = checked(lambda *_: "ཕོར་པ་དམར་པོ།")
    for _ in range(2):
        job = run_lines(translator, ["红色的杯子"], "zh", "bo")
        assert [note.reason for note in job.report.notes] == [
            "Meaning was not checked. The encoder does not know Tibetan."
        ]
    assert job.report.cached == 1


def test_an_encoder_that_cannot_be_loaded_is_noted_and_vouches_for_nothing(checked, endpoint):
    settings = load_settings({"meaning_model": "nobody/no-such-encoder", "offline": True})
    translator = checked(lambda *_: WRONG, meaning_check(settings))
    job = run_lines(translator, [SOURCE], "zh", "en")
    assert codes(job) == [] and job.report.notes[0].reason.startswith("Meaning was not checked. nobody/no-such-encoder")
    translator.meaning = light_check()
    assert codes(run_lines(translator, [SOURCE], "zh", "en")) == ["meaning"]
    loaded = load_model(settings.changed(endpoint=endpoint.url))
    loaded.close()
    assert loaded.warnings[-1] == job.report.notes[0].reason


def test_the_light_encoder_stands_in_where_the_other_is_not_to_be_had(monkeypatch):
    monkeypatch.setattr(
        "inference.translation.checks.meaning.check.ENCODERS",
        {"nobody/none": ENCODERS[LIGHT_ENCODER]._replace(shape=())} | {LIGHT_ENCODER: ENCODERS[LIGHT_ENCODER]},
    )
    light_check().load()
    check = meaning_check(load_settings({"meaning_model": "auto", "offline": True}))
    assert (check.load(), check.version) == ("", scorer_for(LIGHT_ENCODER).version)


def test_an_encoder_without_a_scorer_is_refused(tmp_path):
    for name in ("config.json", "tokenizer.json", "model.safetensors"):
        (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match="LaBSE"):
        meaning_check(load_settings({"meaning_model": tmp_path})).load()


def test_long_texts_are_read_whole_up_to_a_limit():
    many, endless = inspected([(SOURCE * 20, f"{RIGHT} " * 20), (SOURCE * 200, f"{RIGHT} " * 200)])
    assert (many.unchecked, many.meaning_risk > 0) == ("", True)
    assert endless.unchecked == "Meaning was not checked. A text has over 1,500 tokens."


@pytest.mark.parametrize("encoder", ENCODERS)
def test_each_scorer_knows_the_main_languages(encoder):
    assert {"en", "zh", "zh-Hant", "de", "fr", "es", "ja", "ko", "ru"} <= scorer_for(encoder).allowances.keys()


def test_the_small_hunyuans_right_translations_pass(hunyuan, unseen, monkeypatch):
    monkeypatch.setattr(hunyuan, "meaning", light_check())
    job = run_lines(hunyuan, list(unseen)[:200], "auto", "en", cache=False)
    assert len(job.report.flagged) <= 6 and all(result.risk for result in job.results)
