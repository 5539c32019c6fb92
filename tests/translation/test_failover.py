"""The circuit breaker and the canary."""

import contextlib
import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from inference.core.errors import ModelError, WrongState
from inference.core.settings import load_settings
from inference.engines.protocol import RequestError
from inference.serving.breaker import Breaker
from inference.translation.models.failover import Failover
from tests.support.scripted import ScriptedEngine, codes, run_file, run_lines, text_of, translator_on
from tests.support.servers import Held, client, eventually, finished, german, metric, scripted_server, submit

LINES = [f"{number} red cups" for number in range(4000, 7000) if "13" not in str(number)]


def mugs(text, _=None):
    return german(text).replace("Tassen", "Becher")


class Failing(ScriptedEngine):
    def __init__(self):
        super().__init__(german)
        self.fails_on, self.is_dead = lambda _: False, lambda: False

    def step(self, requests):
        if self.is_dead():
            raise RuntimeError("the device has gone")
        return [
            (request, RequestError("no") if self.fails_on(text_of(request)) else output)
            for request, output in super().step(requests)
        ]


@pytest.fixture
def lined_up():
    with contextlib.ExitStack() as stack:

        def make(fallback=None, canary=None, **given):
            others = (answer and translator_on(ScriptedEngine(answer), name="other") for answer in (fallback, canary))
            settings = load_settings({"probe_seconds": 0.1, "canary_share": 1, **given})
            return stack.enter_context(contextlib.closing(Failover(translator_on(Failing()), settings, *others)))

        yield make


@pytest.mark.parametrize(
    ("history", "is_open"),
    [
        ([(0, 990, 0), *[(1, 1, 1)] * 10], False),
        ([(0, 970, 0), *[(1, 1, 1)] * 10], True),
        ([(0, 10, 2)], False),
        ([(0, 10, 2), (299, 0, 1)], True),
        ([(0, 10, 2), (301, 0, 1)], False),
        ([(0, 10_000, 0), (301, 10, 3)], True),
        ([(0, 10_000, 7)], False),
        ([(0, 10_000, 8)], True),
    ],
)
def test_the_breaker_opens_above_its_rate_or_on_total_failure(history, is_open):
    now = 0
    breaker = Breaker(0.01, 300, lambda: now)
    for now, good, bad in history:  # noqa: B007
        for has_failed in [False] * good + [True] * bad:
            breaker.record(has_failed)
    assert bool(breaker.cause) == is_open


def test_a_job_goes_on_with_the_fallback_and_each_row_names_its_model(lined_up, tmp_path, own_home):
    failover = lined_up(mugs)
    engine = failover.primary.engine
    engine.is_dead = lambda: len(engine.asked) > 2200
    (tmp_path / "in.txt").write_text("\n\n".join(LINES))
    job = run_file(failover, tmp_path / "in.txt", "de", source="en")
    written = job.written[0].read_text().split("\n\n")
    assert [line.replace("Becher", "Tassen") for line in written] == list(map(german, LINES))
    made = {"scripted": sum("Tassen" in line for line in written), "other": sum("Becher" in line for line in written)}
    assert (job.report.models, codes(job)) == (made, [])
    assert [job.report.model, *(note.source for note in job.report.notes)] == sorted(made, key=made.get, reverse=True)

    engine.is_dead = lambda: False
    eventually(lambda: not failover.breaker.cause)
    again = run_lines(failover, LINES, "en", "de")
    assert (again.translations, again.report.cached) == (list(map(german, LINES)), made["scripted"])


def test_rows_that_fail_below_the_rate_are_done_by_the_fallback(lined_up):
    failover = lined_up(mugs, probe_seconds=100)
    failover.primary.engine.fails_on = lambda text: text.startswith(("4500", "5500", "6500"))
    job = run_lines(failover, LINES, "en", "de")
    assert (job.report.models["other"], codes(job), failover.breaker.cause) == (3, [], "")
    failover.primary.engine.fails_on = lambda text: "5 " in text
    job = run_lines(failover, [f"the {line}" for line in LINES], "en", "de")
    assert "texts failed" in failover.breaker.cause
    assert not codes(job) and job.report.model == "other"


def test_a_model_that_answers_junk_fails_its_probe(lined_up):
    failover = lined_up(mugs)
    engine = failover.primary.engine
    engine.answer = lambda *_: "Hallo"
    assert run_lines(failover, LINES[:20], "en", "de").translations == list(map(mugs, LINES[:20]))
    asked = len(engine.steps)
    eventually(lambda: len(engine.steps) > asked + 2)
    assert failover.breaker.cause


def test_without_a_fallback_that_can_serve_the_error_reaches_the_caller(lined_up):
    failover = lined_up(mugs)
    failover.fallback.profile = replace(failover.fallback.profile, targets=("de",))
    failover.primary.engine.is_dead = lambda: True
    with pytest.raises(ModelError, match="device has gone"):
        run_lines(failover, LINES[:2], "en", "fr")
    failover.fallback.engine.answer = lambda *_: 1 / 0
    with pytest.raises(ModelError, match="ZeroDivision"):
        run_lines(failover, LINES[:2], "en", "de")


def test_a_stuck_canary_delays_nobody_and_holds_a_bounded_queue(lined_up):
    held = Held()
    failover = lined_up(canary=held)
    run_lines(failover, ["slow red cups"], "en", "de")
    assert held.entered.wait(10)
    assert run_lines(failover, LINES, "en", "de").translations == list(map(german, LINES))
    assert failover.canary.comparison().counts["dropped"] >= len(LINES) - 512
    held.let_go.set()


def test_a_share_is_mirrored_and_a_failing_candidate_is_counted(lined_up):
    failover = lined_up(canary=lambda *_: 1 / 0, canary_share=0.2)
    failover.canary.shares_hardware = False
    assert not codes(run_lines(failover, LINES[:1000], "en", "de"))
    eventually(lambda: not failover.canary._waiting)
    counts = failover.canary.comparison().counts
    assert 120 < counts["failed"] == counts.total() < 280


def test_a_candidate_that_lacks_a_language_in_use_is_not_promoted(lined_up):
    failover = lined_up(canary=mugs)
    failover.canary.candidate.profile = replace(failover.canary.candidate.profile, targets=("de",))
    run_lines(failover, LINES[:1], "en", "fr")
    with pytest.raises(WrongState, match="en → fr"):
        failover.promote()
    failover.dismiss()
    assert list(failover.members) == ["primary"]


def translate(http, *texts):
    answer = http.post("/api/v1/translate", json={"texts": texts, "source": "en", "target": "de"})
    assert answer.status_code == 200, answer.text
    return [(result["text"], result["model"]) for result in answer.json()["translations"]]


def test_the_api_names_the_model_while_the_breaker_is_open(own_home):
    with scripted_server(own_home, lambda *_: 1 / 0, fallback=mugs, probe_seconds=100) as server:
        http = server.http
        assert translate(http, "2 red cups", "SKU-1") == [("2 rote Becher", "fallback"), ("SKU-1", None)]
        job = finished(http, submit(http, "a.txt", b"13 red cups", target="de", source="en"))
        assert job["models"] == {"fallback": 1}
        assert http.get(f"/api/v1/jobs/{job['id']}/flagged").json()["rows"][0]["model"] == "fallback"
        state = http.get("/api/v1/models").json()
        assert [model["serving"] for model in state["models"]] == [False, True]
        assert "ZeroDivision" in state["breaker"]
        eventually(lambda: metric(http, "duiyi_on_fallback"))


def test_a_canary_is_compared_and_promoted_under_load_with_no_failed_request(own_home):
    (own_home / "users.toml").write_text("[ann]\nkey = 'a'")
    held, options = Held(), {"canary_share": 1, "users": own_home / "users.toml", "api_key": "owner"}
    with scripted_server(own_home, held, canary=mugs, **options) as server, client(server.url, "a") as ann:
        http, old = server.http, server.failover.primary

        def status(who, action="refresh"):
            return str(who.post("/page/status", json={"action": action}, headers={"X-Duiyi-Page": "1"}).json())

        translate(ann, "<b 13 red cups", "the kettle")
        eventually(lambda: server.failover.canary.comparison().compared == 2)
        mirrored = http.get("/api/v1/models").json()["canary"]
        assert (mirrored["same"], mirrored["different"], mirrored["candidate"]["flags"]) == (1, 1, {"number": 1})
        assert mirrored["current"]["median_seconds"] > 0 < mirrored["candidate"]["p95_seconds"]
        assert "&lt;b 31 rote Becher" in status(ann) and "Becher" not in status(http)
        assert "Promote" not in status(ann, "promote") and "Promote" in status(http)
        assert ann.post("/api/v1/models/canary/promote").status_code == 403

        done, makers = threading.Event(), set()

        def call(lines):
            for line in lines:
                makers.add((answer := translate(http, line)[0])[1])
                assert answer in ((german(line), "scripted"), (mugs(line), "canary"))
                if done.is_set():
                    return

        with ThreadPoolExecutor(5) as threads:
            calls = [threads.submit(call, LINES[at::4]) for at in range(4)]
            eventually(lambda: makers)
            calls.append(threads.submit(call, ["slow red cups"]))
            assert held.entered.wait(10)
            assert [model["name"] for model in http.post("/api/v1/models/canary/promote").json()["models"]] == [
                "canary"
            ]
            assert translate(http, "2 red cups") == [("2 rote Becher", "canary")]
            held.let_go.set()
            done.set()
            for future in calls:
                future.result()
        eventually(lambda: old.batcher._closed)
        assert (makers >= {"scripted"}, http.get("/health").json()["model"]) == (True, "canary")
        assert http.post("/api/v1/models/canary/promote").status_code == 409
