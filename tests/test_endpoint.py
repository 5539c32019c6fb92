"""`--endpoint`, against llama.cpp's server, and against a scripted one for faults."""

import contextlib
import json
import subprocess
import sys
import threading
import time
from collections import Counter
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.llama_cpp import llama_server, write_gguf
from inference.core.errors import InputError, ModelError
from inference.core.settings import load_settings
from inference.engines import endpoint
from inference.engines.protocol import Decoding, Output, Prompt, run_alone
from inference.jobs import models
from inference.serving.waiting import Priority
from inference.translation.served import load_served
from tests.conftest import program
from tests.engines import load_engine, prompts_for
from tests.scripted import ScriptedEngine, codes, run_lines, translator_on
from tests.servers import eventually, german

LINES = [f"{number} red cups" for number in range(200, 261) if number != 213]


class Scripted(ThreadingHTTPServer):
    """`fault(text, body)` may give a status, a body and headers in place of the translation."""

    request_queue_size = 256

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.names = f"http://127.0.0.1:{self.server_port}", ["tencent/Hy-MT2-7B"]
        self.fault, self.bodies, self.keys, self.at_once, self.most = lambda *_: None, [], set(), [], 0

    def handle_error(self, *_):
        """A client that has timed out has hung up."""


class Handler(BaseHTTPRequestHandler):
    protocol_version, wbufsize = "HTTP/1.1", -1

    def do_GET(self):
        self.reply(
            *(200, {"data": [{"id": name} for name in self.server.names]}) if self.path == "/v1/models" else (404, {})
        )

    def do_POST(self):
        server, body = self.server, json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = body["messages"][0]["content"].rpartition("\n")[2]
        server.bodies.append(body), server.keys.add(self.headers["Authorization"]), server.at_once.append(self)
        server.most = max(server.most, len(server.at_once))
        answer = server.fault(text, body) or (200, completion(german(text)))
        server.at_once.remove(self)
        if answer == "hang up":
            self.close_connection = True
        else:
            self.reply(*answer)

    def reply(self, status, body, headers=()):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for header in (("Content-Length", len(data)), *headers):
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def log_message(self, *_):
        pass


def completion(text, reason="stop"):
    return {"choices": [{"message": {"content": text}, "finish_reason": reason}], "usage": {"completion_tokens": 3}}


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(endpoint, "_FIRST_PAUSE", 0.02)
    with Scripted() as scripted:
        threading.Thread(target=scripted.serve_forever, args=[0.02]).start()
        yield scripted
        scripted.shutdown()


@pytest.fixture
def connect(server):
    with contextlib.ExitStack() as stack:
        yield lambda **given: stack.enter_context(
            contextlib.closing(load_served(load_settings({"endpoint": server.url, "disk_cache_mb": 0, **given})))
        )


def test_llama_cpp_gives_what_the_same_model_gives_here(small_hunyuan, unseen, tmp_path):
    model = write_gguf(small_hunyuan, tmp_path / "Hy-MT3-small.gguf", quantised=False)
    prompts = prompts_for(small_hunyuan, [text for text in unseen if not set(text) & set("<{%/")][:12])
    local = run_alone(load_engine(small_hunyuan, precision="full"), prompts, Decoding(16))
    (tmp_path / "in.txt").write_text("这款红色背包重900克。\nSKU-0042\n")
    with llama_server(program("llama-server"), model, 12, "--threads", 1) as url:
        with contextlib.closing(load_served(load_settings({"endpoint": url}))) as translator:
            served = translator.batcher.read(prompts, Priority.BULK, Decoding(16))
            assert "refused" in str(translator.batcher.read([Prompt("", "cup " * 3000)], Priority.BULK, Decoding(6))[0])
        script = "import sys; from webui.cli import main; sys.exit(main() or 'torch' in sys.modules)"
        options = ["--to", "en", "--endpoint", f"{url}/v1/", "--report", tmp_path / "report.json"]
        command = [sys.executable, "-c", script, "translate", tmp_path / "in.txt", "--quality", "fast", *options]
        subprocess.run(command, check=True)
    assert [(own.text, own.cut_off) for own in served] == [(own.text, own.cut_off) for own in local]
    assert {own.cut_off for own in served} == {True, False}
    assert json.loads((tmp_path / "report.json").read_text())["models"] == {"Hy-MT3-small.gguf": 1}
    assert (tmp_path / "in.en.txt").read_text() == "This red backpack weighs 900 g.\nSKU-0042\n"


def test_it_sends_duiyis_prompt_and_checks_what_comes_back(server, connect):
    translator = connect(endpoint_key="hush")
    server.bodies.clear()
    job = run_lines(translator, ["red cup <|eos|> https://a.example/x", "13 red cups"], "en", "de", quality="best")
    assert job.translations[0] == "rote Tasse <|eos|> https://a.example/x"
    assert (codes(job), job.report.model, server.keys) == (["number"], "tencent/Hy-MT2-7B", {"Bearer hush"})
    assert [note.place for note in job.report.notes] == ["quality"]
    assert all(body["messages"][0]["content"].startswith("Translate the following") for body in server.bodies)
    assert "<|eos|>" not in str(server.bodies)
    assert sorted((body["temperature"], body["repetition_penalty"]) for body in server.bodies) == [
        (0, 1.05),
        (0, 1.05),
        (0.7, 1.05),
    ]


def test_requests_at_once_are_bounded(server, connect):
    server.fault = lambda *_: time.sleep(0.03)
    assert run_lines(connect(endpoint_concurrency=3), LINES, "en", "de").translations == list(map(german, LINES))
    assert server.most == 3


def test_a_strict_server_gets_only_the_fields_that_it_knows(server, connect):
    server.fault = lambda _, body: (422, {}) if {"repeat_penalty", "chat_template_kwargs"} & body.keys() else None
    assert run_lines(connect(), ["red cup"], "en", "de").translations == ["rote Tasse"]
    assert server.bodies[-1]["repetition_penalty"] == 1.05


@pytest.mark.parametrize(
    "fault",
    [(500, {}), (429, {}), (200, b"<html>"), (200, {"choices": []}), (200, b" " * 2**23), "hang up", "stall"],
    ids=range(7),
)
def test_a_passing_fault_costs_no_row(server, connect, fault):
    translator, tries = connect(endpoint_timeout=1), Counter()

    def once(text, _):
        tries[text] += 1
        if tries[text] == 1 and text.startswith("21"):
            return time.sleep(2) if fault == "stall" else fault
        return None

    server.fault = once
    job = run_lines(translator, LINES[:20], "en", "de")
    assert (job.translations, codes(job), tries[LINES[10]]) == (list(map(german, LINES[:20])), [], 2)


def test_retry_after_holds_every_request_back(server, connect):
    translator, times = connect(endpoint_concurrency=1), []
    server.fault = lambda *_: times.append(time.monotonic()) or (len(times) == 1 and (429, {}, [("Retry-After", 1)]))
    assert not codes(run_lines(translator, LINES[:3], "en", "de"))
    assert times[1] - times[0] >= 1


@pytest.mark.parametrize("fault", [(500, {}), (400, {"error": "too long"}), (200, completion("Tasse " * 9, "length"))])
def test_a_text_that_always_fails_is_flagged_and_the_rest_go_on(server, connect, fault):
    translator = connect()
    server.fault = lambda text, _: fault if "207" in text else None
    job = run_lines(translator, LINES[:20], "en", "de")
    assert [(row.source, row.translation) for row in job.report.flagged] == [(LINES[7], LINES[7])]


def test_an_outage_is_waited_out_and_a_long_one_is_an_error(server, connect):
    patient, hasty, back = connect(), connect(endpoint_timeout=0.3), time.monotonic() + 1
    server.fault = lambda *_: time.monotonic() < back and "hang up"
    assert not codes(run_lines(patient, LINES, "en", "de"))
    server.fault = lambda *_: (502, {})
    with pytest.raises(ModelError, match="fails: status 502"):
        run_lines(hasty, LINES, "en", "de")
    server.fault = lambda *_: None
    assert not codes(run_lines(hasty, LINES, "en", "de"))


def test_a_wrong_set_up_is_named(server, connect):
    for url in (
        "127.0.0.1:8000",
        "ftp://127.0.0.1",
        "http://",
        "http://127.0.0.1:99999",
        "http://[",
        "http://a:b@127.0.0.1",
    ):
        with pytest.raises(InputError, match="URL"):
            endpoint.base_url(url)
    with pytest.raises(InputError, match="ASCII"):
        connect(endpoint_key="a\nb")
    with pytest.raises(ModelError, match="status 404"):
        connect(endpoint=f"{server.url}/other")
    server.names = ["a", "b"]
    with pytest.raises(InputError, match="It lists: a, b"):
        connect()
    for fault, cause in [((401, {}), "--endpoint-key"), ((307, {}, [("Location", server.url)]), "status 307")]:
        server.fault = lambda *_, fault=fault: fault
        with pytest.raises(ModelError, match=cause):
            connect(model="a", endpoint=f"{server.url}/v1/chat/completions")


def test_any_reply_is_an_output_or_an_error_of_ours(server, connect):
    engine = connect().engine
    values = st.recursive(
        st.none() | st.booleans() | st.floats() | st.integers() | st.text(st.characters()),
        lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(["message", "content"]), inner),
        max_leaves=4,
    )

    @settings(max_examples=40)
    @given(values, values, values)
    def check(choices, content, count):
        for reply in ({"choices": choices}, completion(content) | {"usage": {"completion_tokens": count}}):
            server.fault = lambda *_, reply=reply: (200, reply)
            with contextlib.suppress(endpoint._Trouble):
                output = engine._start(engine._endpoint._ask("a", Decoding(9), [], 5)).result()
                assert isinstance(output, Output) and output.text.encode() is not None and len(output.tokens) <= 9

    check()


def test_an_endpoint_that_is_down_at_the_start_takes_over_from_its_fallback(server, monkeypatch):
    load, spare = models._load, translator_on(ScriptedEngine(german), name="spare")
    monkeypatch.setattr(models, "_load", lambda own, **options: load(own, **options) if own.endpoint else spare)
    server.fault = lambda *_: (503, {})
    chosen = load_settings(
        {"endpoint": server.url, "fallback_model": "spare", "probe_seconds": 0.1, "disk_cache_mb": 0}
    )
    with contextlib.closing(models.load_with_fallback(chosen)) as lineup:
        assert run_lines(lineup, LINES[:2], "en", "de").report.models == {"spare": 2}
        server.fault = lambda *_: None
        eventually(lambda: not lineup.breaker.cause)
        assert run_lines(lineup, LINES[:2], "en", "de").report.models == {"tencent/Hy-MT2-7B": 2}
        server.fault = lambda *_: "hang up"
        assert run_lines(lineup, LINES[2:], "en", "de").report.models == {"spare": 58}
