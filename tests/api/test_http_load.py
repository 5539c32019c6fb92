"""Many callers, slow work, callers who leave, and a model that fails."""

import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import deepl
import httpx
import pytest

from tests.support.servers import Held, eventually, finished, german, metric, scripted_server, submit
from webui.api.patience import SILENCE_SECONDS

PAIR = {"address1": "青禾路9号", "address2": "青禾路9号"}


def asking(*texts, **options):
    return {"texts": texts, "source": "en", "target": "de", **options}


def test_hundreds_of_callers_share_batches_and_repeats(tmp_path):
    held = Held()
    texts = [f"{200 + number % 20 * 2} red cups" for number in range(300)]

    async def crowd(url):
        async with httpx.AsyncClient(base_url=url, limits=httpx.Limits(), timeout=60, trust_env=False) as http:
            return await asyncio.gather(*(http.post("/api/v1/translate", json=asking(text)) for text in texts))

    with scripted_server(tmp_path, held, min_batch=64) as server, ThreadPoolExecutor(2) as threads:
        assert server.http.post("/api/v1/translate", json=asking("kettle")).status_code == 200
        threads.submit(server.http.post, "/api/v1/translate", json=asking("slow"))
        assert held.entered.wait(10)
        answers = threads.submit(asyncio.run, crowd(server.url))
        eventually(lambda: metric(server.http, "duiyi_requests_in_flight") == 301)
        # What needs no model does not queue behind them.
        assert server.http.post("/api/v1/translate", json=asking("kettle")).status_code == 200
        held.let_go.set()
        assert [reply.json()["translations"][0]["text"] for reply in answers.result()] == list(map(german, texts))
        assert sorted(server.engine.steps[2]) == sorted(set(texts)) and len(server.engine.steps) == 3


@pytest.mark.parametrize("limit", [{"max_queue": 2}, {"max_requests": 1}])
def test_past_the_bound_every_dialect_gets_429_at_once(tmp_path, limit):
    held = Held()
    with scripted_server(tmp_path, held, **limit) as server, ThreadPoolExecutor(1) as thread:
        http = server.http
        first = thread.submit(http.post, "/api/v1/translate", json=asking("slow cup", "red cup", "the cup"))
        assert held.entered.wait(10)
        for path, body, key in (
            ("/api/v1/translate", asking("cup", stream=True), "error"),
            ("/match", PAIR, "error"),
            ("/translate", {"q": "cup", "source": "en", "target": "de"}, "error"),
            ("/v2/translate", {"text": ["cup"], "target_lang": "DE"}, "message"),
            ("/v1/embeddings", {"input": "cup"}, "error"),
        ):
            answer = http.post(path, json=body)
            assert (answer.status_code, list(answer.json())) == (429, [key]) and int(answer.headers["retry-after"]) > 0
        assert http.get("/health").status_code == http.get("/ready").status_code == 200
        held.let_go.set()
        assert first.result().status_code == 200
        eventually(lambda: http.post("/match", json=PAIR).status_code == 200)


def test_large_bodies_share_a_budget(tmp_path, monkeypatch):
    monkeypatch.setattr("webui.access.gate._FILES_AT_ONCE", 0.002)  # about 0.4 MB
    held, padded = Held(), json.dumps(asking("slow cup")) + " " * 300_000
    with scripted_server(tmp_path, held) as server, ThreadPoolExecutor(1) as thread:
        first = thread.submit(server.http.post, "/api/v1/translate", content=padded)
        assert held.entered.wait(10)
        assert server.http.post("/api/v1/translate", content=padded).status_code == 429
        assert server.http.post("/match", json=PAIR).status_code == 200
        held.let_go.set()
        assert first.result().status_code == 200
        eventually(lambda: server.http.post("/api/v1/translate", content=padded).status_code == 200)


def test_rates_and_unfinished_jobs_are_bounded(tmp_path):
    with scripted_server(tmp_path / "a", max_rate=5) as server:
        answers = [server.http.get("/v2/usage") for _ in range(100)]
        assert [answer.status_code for answer in answers[:5]] == [200] * 5
        assert "5 requests a second" in next(answer for answer in answers if answer.status_code == 429).text
    held = Held()
    with scripted_server(tmp_path / "b", held, max_jobs=1) as server:
        http, job = server.http, submit(server.http, "a.txt", "slow cup", target="de", source="en")
        assert held.entered.wait(10)
        assert http.post("/api/v1/jobs", files={"file": ("b.txt", "cup")}, data={"target": "de"}).status_code == 429
        assert http.get(f"/api/v1/jobs/{job}/download?partial=true").text == "slow cup"
        assert http.post(f"/api/v1/jobs/{job}/cancel").json()["state"] == "cancelled"
        other = submit(http, "b.txt", "slow red cup", target="de", source="en")
        on_page = http.post("/page/jobs", json={"action": "resume", "on": job}, headers={"X-Duiyi-Page": "1"})
        assert "1 unfinished jobs" in on_page.text and http.post(f"/api/v1/jobs/{job}/resume").status_code == 429
        http.post(f"/api/v1/jobs/{other}/cancel")
        assert http.post(f"/api/v1/jobs/{job}/resume").status_code == 200
        held.let_go.set()
        assert finished(http, job)["state"] == "done"


def test_a_stream_gives_what_is_ready_and_the_work_of_a_caller_who_leaves_is_dropped(tmp_path):
    held = Held()
    with scripted_server(tmp_path, held) as server:
        http = server.http
        with http.stream("POST", "/api/v1/translate", json=asking("slow cup", "SKU-1", stream=True)) as stream:
            assert json.loads(next(lines := stream.iter_lines()))["index"] == 1 and held.entered.wait(10)
            with pytest.raises(httpx.ReadTimeout):
                http.post("/api/v1/translate", json=asking("red cup"), timeout=0.3)
            with http.stream("POST", "/api/v1/translate", json=asking("the cup", stream=True)):
                pass
            eventually(lambda: metric(http, "duiyi_requests_in_flight") == 1)
            held.let_go.set()
            assert json.loads(next(lines))["text"] == "wols Tasse"
        http.post("/api/v1/translate", json=asking("kettle"))
        assert server.engine.steps == [["slow cup"], ["kettle"]]
        assert server.service._admission.load == 0


def test_deepls_client_is_kept_waiting_and_its_work_outlives_it(tmp_path, monkeypatch):
    monkeypatch.setitem(SILENCE_SECONDS, "deepl", 0.1)
    monkeypatch.setattr(deepl.http_client, "min_connection_timeout", 1)
    monkeypatch.setattr(deepl.http_client, "max_network_retries", 0)
    held = Held()
    with scripted_server(tmp_path, held) as server, ThreadPoolExecutor(1) as thread:
        translator = deepl.DeepLClient("any", server_url=server.url)
        waiting = thread.submit(translator.translate_text, "slow cup", source_lang="EN", target_lang="DE")
        assert held.entered.wait(10)
        with server.http.stream("POST", "/v2/translate", json={"text": ["red cup"], "target_lang": "DE"}):
            pass
        with pytest.raises(TimeoutError):
            waiting.result(2)
        held.let_go.set()
        assert waiting.result().text == "wols Tasse"
        eventually(lambda: ["red cup"] in server.engine.steps)


def test_a_failing_model_gives_errors_and_never_a_short_answer(tmp_path, monkeypatch):
    held = Held()

    def failing(text, decoding):
        if "broken" in held(text, decoding)[::-1]:
            raise RuntimeError("no luck")
        return german(text)

    with scripted_server(tmp_path, failing) as server:
        answer = server.http.post("/api/v1/translate", json=asking("broken cup"))
        assert (answer.status_code, answer.json()["error"]["code"]) == (500, "failed")
        monkeypatch.setitem(SILENCE_SECONDS, "deepl", 0.05)
        slow = {"text": ["slow broken cup"], "source_lang": "EN", "target_lang": "DE"}
        with (
            server.http.stream("POST", "/v2/translate", json=slow) as blanks,
            server.http.stream("POST", "/api/v1/translate", json=asking(*slow["text"], stream=True)) as stream,
        ):
            held.let_go.set()
            assert json.loads(stream.read())["error"]["code"] == "failed"
            with pytest.raises(httpx.RemoteProtocolError):
                blanks.read()
        assert server.http.post("/api/v1/translate", json=asking("red cup")).status_code == 200


def test_a_users_job_goes_on_after_a_restart(tmp_path):
    (tmp_path / "users").write_text("[ann]\nkey = 'a'")
    held, ann = Held(), {"Authorization": "Bearer a"}
    with scripted_server(tmp_path, held, users=tmp_path / "users") as server:
        server.http.headers.update(ann)
        job = submit(server.http, "a.txt", "slow cup", target="de", source="en")
        assert held.entered.wait(10)
        server.server.should_exit = True
        eventually(lambda: not server.service.workspace("ann").runner.is_busy)
    with scripted_server(tmp_path, users=tmp_path / "users") as server:
        eventually(lambda: server.engine.steps)
        server.http.headers.update(ann)
        assert finished(server.http, job)["state"] == "done"


def test_a_request_that_outlasts_the_shutdown_is_told_to_come_again(tmp_path):
    held = Held()
    with scripted_server(tmp_path, held, drain_seconds=0) as server, ThreadPoolExecutor(1) as thread:
        slow = thread.submit(server.http.post, "/api/v1/translate", json=asking("slow cup"))
        assert held.entered.wait(10)
        server.server.should_exit = True
        assert (slow.result().status_code, slow.result().json()["error"]["code"]) == (503, "unavailable")
