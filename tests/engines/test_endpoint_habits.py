"""Servers as they really are: with one slot, a small context, and fields that they ignore."""

import threading
import time

import pytest

from tests.support.endpoints import asked, completion
from tests.support.scripted import codes, run_lines
from tests.support.servers import german

LINES = [f"{number} red cups" for number in range(200, 261) if number != 213]
GUIDE = "\n".join(f"Rule {number}: the kettle is always written with a capital letter." for number in range(150))


def words_in(body):
    return len(body["messages"][0]["content"].split())


def test_waiting_for_a_servers_one_slot_is_not_held_against_a_text(endpoint, connect):
    translator, slot = connect(endpoint_timeout=0.4), threading.Lock()

    def one_at_a_time(*_):
        with slot:
            time.sleep(0.12)

    endpoint.fault, endpoint.most = one_at_a_time, 0
    assert run_lines(translator, LINES[:24], "en", "de").translations == list(map(german, LINES[:24]))
    assert len(asked(endpoint, "red cups")) <= 26 and endpoint.most <= 8


@pytest.mark.parametrize("status", [429, 503])
def test_a_server_that_turns_away_what_it_has_no_slot_for(endpoint, connect, status):
    translator, slot = connect(endpoint_timeout=1), threading.Lock()

    def only_one(*_):
        if not slot.acquire(blocking=False):
            return status, {}
        time.sleep(0.04)
        return slot.release()

    endpoint.fault = only_one
    assert run_lines(translator, LINES, "en", "de").translations == list(map(german, LINES))


def test_a_server_with_many_slots_is_given_many_requests(endpoint, connect):
    translator = connect(endpoint_concurrency=16)
    endpoint.fault = lambda *_: time.sleep(0.3)
    assert not codes(run_lines(translator, LINES, "en", "de")) and endpoint.most == 16


@pytest.mark.parametrize(
    "overflow",
    [
        (400, {"error": {"message": "This model's maximum context length is 512 tokens."}}),
        (500, {"error": {"message": "Context size has been exceeded."}}),
        (200, completion("20", "length")),
    ],
    ids=["vLLM", "llama.cpp", "no room for the answer"],
)
def test_an_overflow_is_tried_again_with_less_background(endpoint, connect, overflow):
    translator = connect()
    endpoint.fault = lambda _, body: overflow if words_in(body) > 500 else None
    job = run_lines(translator, LINES[:5], "en", "de", background_text=GUIDE)
    assert (job.translations, codes(job)) == (list(map(german, LINES[:5])), [])
    assert any(words_in(body) <= 500 for body in asked(endpoint, "Rule 149"))


@pytest.mark.parametrize("kept", [512, 258], ids=["to the context", "to half of it"])
def test_a_prompt_that_is_cut_in_silence_is_too(endpoint, connect, kept):
    def ollama(text, body):
        is_cut = words_in(body) > 512
        answer = german(text) + " ohne Regel" * is_cut
        return 200, completion(answer, read=kept if is_cut else words_in(body))

    endpoint.fault = ollama
    job = run_lines(connect(), LINES[:5], "en", "de", background_text=GUIDE)
    assert (job.translations, codes(job)) == (list(map(german, LINES[:5])), [])


@pytest.mark.parametrize("count", [words_in, lambda _: 900, lambda _: 0], ids=["true", "constant", "none"])
def test_a_prompt_that_fits_keeps_its_background(endpoint, connect, count):
    endpoint.fault = lambda text, body: (200, completion(german(text), read=count(body)))
    run_lines(connect(), LINES[:5], "en", "de", background_text=GUIDE)
    assert len(asked(endpoint, "red cups")) == len(asked(endpoint, "Rule 0:")) == 5


def test_ollama_is_told_not_to_think_and_gets_a_penalty_that_it_knows(endpoint, connect, caplog):
    def ollama(text, body):
        if body.get("reasoning_effort") != "none":
            return 200, completion("", "length", system_fingerprint="fp_ollama")
        loops = "kettle" in text and not body.get("frequency_penalty")
        return 200, completion(german(text) * (20 if loops else 1), system_fingerprint="fp_ollama")

    endpoint.fault = ollama
    caplog.set_level("INFO", "inference")
    job = run_lines(connect(), ["red cup", "the kettle"], "en", "de")
    assert (job.translations, codes(job)) == (["rote Tasse", "die Kessel"], [])
    assert "takes no repetition penalty" in caplog.text


@pytest.mark.parametrize(
    ("name", "expected"), [("tencent/Hy-MT3-7B", (0.7, 0.6, 20, 1.05)), ("hy-mt2:30b-a3b", (0.7, 1.0, -1, 1.0))]
)
def test_a_retry_samples_as_tencent_recommends(endpoint, connect, name, expected):
    run_lines(connect(model=name), ["13 red cups"], "en", "de")
    first, retry = asked(endpoint, "13 red cups")
    assert tuple(retry[field] for field in ("temperature", "top_p", "top_k", "repetition_penalty")) == expected
    assert (first["temperature"], first["repetition_penalty"], "top_k" in first) == (0, expected[3], False)
