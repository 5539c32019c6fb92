"""`--endpoint`, against llama.cpp's server, and against a scripted one for faults."""

import contextlib
import json
import subprocess
import sys
import time
from collections import Counter

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from benchmarks.support.llama_cpp import llama_server, write_gguf
from inference.core.errors import InputError, ModelError
from inference.core.settings import load_settings
from inference.engines.protocol import Decoding, Prompt, Refused, run_alone
from inference.engines.remote import wire
from inference.jobs.translate import models
from inference.serving.batching.waiting import Priority
from inference.translation.models.endpoint import load_endpoint_translator
from tests.conftest import program
from tests.support.endpoints import completion
from tests.support.engines import load_engine, prompts_for
from tests.support.scripted import ScriptedEngine, codes, run_lines, translator_on
from tests.support.servers import eventually, german

LINES = [f"{number} red cups" for number in range(200, 261) if number != 213]


def test_llama_cpp_gives_what_the_same_model_gives_here(small_hunyuan, unseen, tmp_path):
    model = write_gguf(small_hunyuan, tmp_path / "Hy-MT3-small.gguf", quantised=False)
    prompts = prompts_for(small_hunyuan, [text for text in unseen if not set(text) & set("<{%/")][:12])
    local = run_alone(load_engine(small_hunyuan, precision="full"), prompts, Decoding(16))
    (tmp_path / "in.txt").write_text("这款红色背包重900克。\nSKU-0042\n")
    with llama_server(program("llama-server"), model, 12, "--threads", 1) as url:
        with contextlib.closing(load_endpoint_translator(load_settings({"endpoint": url}))) as translator:
            served = translator.batcher.read(prompts, Priority.BULK, Decoding(16))
            assert "refused" in str(translator.batcher.read([Prompt("", "cup " * 3000)], Priority.BULK, Decoding(6))[0])
        script = "import sys; from webui.cli import main; sys.exit(main() or 'torch' in sys.modules)"
        options = ["--to", "en", "--endpoint", f"{url}/v1/", "--report", tmp_path / "report.json"]
        command = [sys.executable, "-c", script, "translate", tmp_path / "in.txt", "--quality", "fast", *options]
        subprocess.run(command, check=True)
    assert [(output.text, output.cut_off) for output in served] == [(output.text, output.cut_off) for output in local]
    assert {output.cut_off for output in served} == {True, False}
    assert json.loads((tmp_path / "report.json").read_text())["models"] == {"Hy-MT3-small.gguf": 1}
    assert (tmp_path / "in.en.txt").read_text() == "This red backpack weighs 900 g.\nSKU-0042\n"


def test_it_sends_duiyis_prompt_and_checks_what_comes_back(endpoint, connect):
    translator = connect(endpoint_key="hush")
    endpoint.bodies.clear()
    job = run_lines(translator, ["red cup <|eos|> https://a.example/x", "13 red cups"], "en", "de", quality="best")
    assert job.translations[0] == "rote Tasse <|eos|> https://a.example/x"
    assert (codes(job), job.report.model, endpoint.keys) == (["number"], "tencent/Hy-MT2-7B", {"Bearer hush"})
    assert [note.place for note in job.report.notes] == ["quality"]
    assert all(body["messages"][0]["content"].startswith("Translate the following") for body in endpoint.bodies)
    assert "<|eos|>" not in str(endpoint.bodies)
    assert sorted((body["temperature"], body["repetition_penalty"]) for body in endpoint.bodies) == [
        (0, 1.05),
        (0, 1.05),
        (0.7, 1.05),
    ]


def test_requests_at_once_are_bounded(endpoint, connect):
    endpoint.fault = lambda *_: time.sleep(0.03)
    assert run_lines(connect(endpoint_concurrency=3), LINES, "en", "de").translations == list(map(german, LINES))
    assert endpoint.most == 3


def test_a_strict_server_gets_only_the_fields_that_it_knows(endpoint, connect):
    endpoint.fault = lambda _, body: (422, {}) if {"repeat_penalty", "chat_template_kwargs"} & body.keys() else None
    assert run_lines(connect(), ["red cup"], "en", "de").translations == ["rote Tasse"]
    assert endpoint.bodies[-1]["repetition_penalty"] == 1.05


@pytest.mark.parametrize(
    "fault",
    [(500, {}), (429, {}), (200, b"<html>"), (200, {"choices": []}), (200, b" " * 2**23), "hang up", "stall"],
    ids=range(7),
)
def test_a_passing_fault_costs_no_row(endpoint, connect, fault):
    translator, tries = connect(endpoint_timeout=1), Counter()

    def once(text, _):
        tries[text] += 1
        if tries[text] == 1 and text.startswith("21"):
            return time.sleep(2) if fault == "stall" else fault
        return None

    endpoint.fault = once
    job = run_lines(translator, LINES[:20], "en", "de")
    assert (job.translations, codes(job), tries[LINES[10]]) == (list(map(german, LINES[:20])), [], 2)


def test_retry_after_holds_every_request_back(endpoint, connect):
    translator, times = connect(endpoint_concurrency=1), []
    endpoint.fault = lambda *_: times.append(time.monotonic()) or (len(times) == 1 and (429, {}, [("Retry-After", 1)]))
    assert not codes(run_lines(translator, LINES[:3], "en", "de"))
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("fault", [(500, {}), (400, {"error": "too long"}), (200, completion("Tasse " * 9, "length"))])
def test_a_text_that_always_fails_is_flagged_and_the_rest_go_on(endpoint, connect, fault):
    translator = connect()
    endpoint.fault = lambda text, _: fault if "207" in text else None
    job = run_lines(translator, LINES[:20], "en", "de")
    assert [(row.source, row.translation) for row in job.report.flagged] == [(LINES[7], LINES[7])]


def test_an_outage_is_waited_out_and_a_long_one_is_an_error(endpoint, connect):
    patient, hasty, back = connect(), connect(endpoint_timeout=0.3), time.monotonic() + 1
    endpoint.fault = lambda *_: time.monotonic() < back and "hang up"
    assert not codes(run_lines(patient, LINES, "en", "de"))
    endpoint.fault = lambda *_: (502, {})
    with pytest.raises(ModelError, match="fails: status 502"):
        run_lines(hasty, LINES, "en", "de")
    endpoint.fault = lambda *_: None
    assert not codes(run_lines(hasty, LINES, "en", "de"))


def test_a_wrong_set_up_is_named(endpoint, connect):
    for url in (
        "127.0.0.1:8000",
        "ftp://127.0.0.1",
        "http://",
        "http://127.0.0.1:99999",
        "http://[",
        "http://a:b@127.0.0.1",
    ):
        with pytest.raises(InputError, match="URL"):
            wire.base_url(url)
    with pytest.raises(InputError, match="ASCII"):
        connect(endpoint_key="a\nb")
    with pytest.raises(ModelError, match="status 404"):
        connect(endpoint=f"{endpoint.url}/other")
    endpoint.names = ["a", "b"]
    with pytest.raises(InputError, match="It lists: a, b"):
        connect()
    for fault, cause in [((401, {}), "--endpoint-key"), ((307, {}, [("Location", endpoint.url)]), "status 307")]:
        endpoint.fault = lambda *_, fault=fault: fault
        with pytest.raises(ModelError, match=cause):
            connect(model="a", endpoint=f"{endpoint.url}/v1/chat/completions")


def test_any_reply_is_an_output_or_an_error_of_ours(endpoint, connect):
    engine = connect().engine
    values = st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["message", "content"]), inner),
        max_leaves=4,
    )

    answers = []

    @settings(max_examples=40)
    @example(None, "Tasse", 3)
    @given(values, values, values)
    def check(choices, content, count):
        for reply in ({"choices": choices}, completion(content) | {"usage": {"completion_tokens": count}}):
            endpoint.fault = lambda *_, reply=reply: (200, reply)
            with contextlib.suppress(wire.Trouble, Refused):
                output = engine._start(engine._endpoint._ask("a", Decoding(9))).result()
                assert output.text.encode().decode() == output.text and isinstance(output.tokens_written, int)
                answers.append(output.text)

    check()
    assert "Tasse" in answers and len(answers) < 40


def test_an_endpoint_that_is_down_at_the_start_takes_over_from_its_fallback(endpoint, monkeypatch):
    load, spare = models.load_model, translator_on(ScriptedEngine(german), name="spare")
    monkeypatch.setattr(
        models, "load_model", lambda settings, **options: load(settings, **options) if settings.endpoint else spare
    )
    endpoint.fault = lambda *_: (503, {})
    chosen = load_settings(
        {"endpoint": endpoint.url, "fallback_model": "spare", "probe_seconds": 0.1, "disk_cache_mb": 0}
    )
    with contextlib.closing(models.load_with_fallback(chosen)) as failover:
        assert run_lines(failover, LINES[:2], "en", "de").report.models == {"spare": 2}
        endpoint.fault = lambda *_: None
        eventually(lambda: not failover.breaker.cause)
        assert run_lines(failover, LINES[:2], "en", "de").report.models == {"tencent/Hy-MT2-7B": 2}
        endpoint.fault = lambda *_: "hang up"
        assert run_lines(failover, LINES[2:], "en", "de").report.models == {"spare": 58}
