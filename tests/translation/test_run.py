"""Duplicates, the cache, retries and cancellation, on the way through a translator."""

import gc
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from inference.core.errors import Cancelled, InputError, ModelError
from inference.core.settings import Settings
from inference.engines.protocol import RequestError
from inference.jobs.translate.lines import LinesJob
from tests.support.scripted import codes, run_lines


def cups(text, _):
    return text.replace("cup", "Tasse").replace("red", "rote")


def test_duplicates_and_masked_twins_are_translated_once(scripted):
    translator = scripted(cups)
    job = run_lines(translator, ["red cup {a}", "red cup %s", "42", "red cup {a}"], "en", "de")
    assert job.translations == ["rote Tasse {a}", "rote Tasse %s", "42", "rote Tasse {a}"]
    assert len(translator.engine.asked) == 1
    assert (job.report.segments, job.report.translated, job.report.cached, job.report.skipped) == (4, 1, 2, 1)


def test_the_cache_is_keyed_by_language_and_quality_and_can_be_turned_off(scripted):
    translator = scripted(cups)

    def hits(target="de", **settings):
        return run_lines(translator, ["red cup"], "en", target, **settings).report.cached

    assert [hits(cache=False), hits(), hits(), hits("nl"), hits(quality="best"), hits(cache=False)] == [
        0,
        0,
        1,
        0,
        0,
        0,
    ]


def test_the_cache_is_bounded_and_a_job_still_pays_once(scripted):
    translator = scripted(cups, cache_size=10)
    lines = [f"red cup {number}" for number in range(3000)] * 2
    assert run_lines(translator, lines, "en", "de").translations == [cups(line, None) for line in lines]
    assert (len(translator.cache), len(translator.engine.asked)) == (10, 3000)


def test_concurrent_callers_share_the_work(scripted):
    translator = scripted(cups)
    lines = [f"red cup {number}" for number in range(200)]
    submitted, submit = threading.Barrier(4), translator.batcher.submit

    def submit_together(tickets, priority):
        submit(tickets, priority)
        submitted.wait(10)

    translator.batcher.submit = submit_together
    with ThreadPoolExecutor(4) as pool:
        jobs = list(pool.map(lambda _: run_lines(translator, lines, "en", "de", cache=False), range(4)))
    assert all(job.translations == [cups(line, None) for line in lines] for job in jobs)
    assert len(translator.engine.asked) == 200


@pytest.mark.parametrize(("quality", "beams"), [("fast", [1, 2]), ("balanced", [1, 4]), ("best", [4, 1])])
def test_one_retry_with_other_decoding_can_clear_a_fault(scripted, quality, beams):
    translator = scripted(lambda _, decoding: "15 Tassen" if decoding.beams == beams[1] else "51 Tassen")
    job = run_lines(translator, ["15 cups"], "en", "de", quality=quality)
    assert (job.translations, codes(job)) == (["15 Tassen"], [])
    assert [decoding.beams for _, decoding in translator.engine.asked] == beams


def test_a_flagged_attempt_is_kept_but_never_cached(scripted):
    translator = scripted(lambda _, decoding: "51 Tassen" if decoding.beams == 1 else "")
    job = run_lines(translator, ["15 cups"], "en", "de")
    assert (job.translations, codes(job), len(translator.cache)) == (["51 Tassen"], ["number"], 0)


@pytest.mark.parametrize(("quality", "calls"), [("fast", 1), ("balanced", 2)])
def test_only_balanced_decodes_a_short_output_again(scripted, quality, calls):
    translator = scripted(lambda *_: "Bitte spülen Sie den Filter aus.")
    job = run_lines(translator, ["Please rinse the filter well before you use it."], "en", "de", quality=quality)
    assert (len(translator.engine.asked), codes(job)) == (calls, [])


@pytest.mark.parametrize(
    ("answer", "flags"), [("Eine {1}rote{2} Tasse{3}", []), ("Eine {2}rote{1} Tasse{3}", ["formatting"])]
)
def test_html_within_a_text_must_still_nest(scripted, answer, flags):
    assert codes(run_lines(scripted(lambda *_: answer), ["A <b>red</b> cup<br>"], "en", "de")) == flags


def test_lines_inside_one_text_stay_lines(scripted):
    assert run_lines(scripted(cups), ["red cup\r\n\r\n  red cup 2\t7"], "en", "de").translations == [
        "rote Tasse\r\n\r\n  rote Tasse 2\t7"
    ]


def test_text_in_the_target_language_is_left_alone(scripted):
    translator = scripted(cups)
    line = "Der Wasserkocher schaltet sich ab, sobald das Wasser darin kocht, und kann dann ausgegossen werden."
    assert run_lines(translator, [line], "auto", "de").translations == [line]
    assert not translator.engine.asked


def test_stopping_cancels_the_rest(scripted):
    def answer(text, decoding):
        job.stop.set()
        released.wait(10)
        return cups(text, decoding)

    released, translator = threading.Event(), scripted(answer)
    job = LinesJob(translator, Settings(), [f"red cup {number}" for number in range(900)], "en", "de")
    with pytest.raises(Cancelled):
        job.run_to_end()
    released.set()
    assert run_lines(translator, ["red cup"], "en", "de").translations == ["rote Tasse"]
    assert len(translator.engine.asked) <= translator.engine.max_rows + 1


def test_a_crash_fails_the_job_and_not_the_translator(scripted):
    translator = scripted(lambda text, _: "rote Tasse" if text == "red cup" else 1 / 0)
    with pytest.raises(ModelError, match="ZeroDivisionError"):
        run_lines(translator, ["boom"], "en", "de")
    assert run_lines(translator, ["red cup"], "en", "de").translations == ["rote Tasse"]


def test_a_text_that_the_model_cannot_take_is_flagged(scripted):
    def refuse(*_):
        raise RequestError("Too long.")

    translator = scripted(cups)
    translator.engine.prepare = refuse
    job = run_lines(translator, ["red cup"], "en", "de")
    assert (job.translations, codes(job)) == (["red cup"], ["model"])


def test_a_language_that_the_model_cannot_read(t5):
    job = run_lines(t5, ["The house is small.", "这款背包可以装下电脑"], "auto", "de")
    assert job.translations == ["Das Haus ist klein.", "这款背包可以装下电脑"]
    assert codes(job) == ["unsupported_language"]
    with pytest.raises(InputError, match=r"Chinese.*only from: en"):
        run_lines(t5, ["这款背包可以装下电脑"], "auto", "de")


def test_a_long_text_is_translated_to_its_end(t5):
    text = " ".join(f"Room {number} has a large window and a small table." for number in range(100, 160))
    translation = run_lines(t5, [text], "en", "de", quality="fast").translations[0]
    assert all(str(number) in translation for number in range(100, 160))
    assert "window" not in translation


def test_a_run_leaves_nothing_for_the_garbage_collector(scripted):
    translator = scripted(lambda text, _: text.replace("red cup", "rote Tasse").replace("13", "31"))
    run_lines(translator, ["red cup"], "en", "de")
    gc.collect()
    for number in range(50):
        run_lines(translator, [f"red cup {number}", "red cup 13", "red cup"], "en", "de")
    assert gc.collect() < 50
