"""What a new user meets: the page while the model loads, the examples, and `duiyi doctor`."""

import re
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from inference.core.errors import DownloadError, ModelError
from inference.core.stage import STAGE
from inference.service import doctor as checkup
from inference.service import loading
from tests.conftest import T5
from tests.support.addresses import duiyi
from tests.support.browser import action, browsing
from tests.support.servers import german, scripted_server


@pytest.fixture
def slow_load(monkeypatch):
    """Loading ends when this is set, with its `outcome`: a translator or an error."""
    finish = threading.Event()

    def load(settings, is_server):
        STAGE.announce("Downloading a model", "正在下载模型")
        assert finish.wait(120)
        if isinstance(finish.outcome, Exception):
            raise finish.outcome
        return finish.outcome, None, None

    monkeypatch.setattr(loading, "load_members", load)
    yield finish
    finish.set()


def test_the_page_and_addresses_work_while_the_model_loads_and_other_callers_wait(own_home, slow_load, t5):
    with scripted_server(own_home, None) as server, browsing() as open_page, ThreadPoolExecutor() as threads:
        http = server.http
        early = threads.submit(http.post, "/api/v1/translate", json={"texts": ["The house is red."], "target": "de"})
        health = threads.submit(http.get, "/health")
        assert http.get("/ready").status_code == 503
        assert http.post("/match", json={"address1": "西湖区青禾路18号", "address2": "西湖区青禾路十八号"}).is_success
        page = open_page(server.url)
        expect(page.locator("#warnings")).to_contain_text("Downloading a model")
        expect(page.locator("#paste-start")).to_be_disabled()
        page.locator("#paste-text textarea").fill("The house is red.")
        assert not early.done() and not health.done()

        slow_load.outcome = t5
        slow_load.set()
        assert early.result().json()["translations"][0]["text"] == "Das Haus ist rot."
        assert health.result().json()["model"] == T5
        expect(page.locator("#warnings")).to_be_hidden()
        expect(page.locator("#paste-to input")).to_have_value("German")
        page.locator("#paste-start").click()
        expect(page.locator("#paste-output textarea")).to_have_value("Das Haus ist rot.")
        later = http.get("/config").text
        assert T5 in later and "notice loading" not in later and "Japanese" not in later
        server.failover.primary = None  # it is the session's, and stays open


def test_a_load_that_fails_is_shown_and_ends_the_server(own_home, slow_load):
    with scripted_server(own_home, None) as server, browsing() as open_page, ThreadPoolExecutor() as threads:
        early = threads.submit(server.http.get, "/languages")
        page = open_page(server.url)
        slow_load.outcome = ModelError("The weights are damaged.")
        slow_load.set()
        expect(page.locator("#warnings")).to_contain_text("The weights are damaged.")
        assert early.result().status_code == 503


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 0), (signal.SIGINT, 130)])
def test_a_server_that_is_stopped_while_it_loads_ends_at_once(own_home, sent, status):
    code = (
        "import signal, time, concurrent.futures as threads, webui.cli, inference.service.loading as own\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"  # tests run in the background inherit SIG_IGN
        "pool = threads.ThreadPoolExecutor()\n"
        "own.load_members = lambda *_, **__: print(flush=True) or pool.submit(time.sleep, 600).result()\n"
        "webui.cli.main(['serve', '--port', '0'])"
    )
    command = [sys.executable, "-c", code]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert "The page is open at" in server.stdout.readline()
            server.stdout.readline()
            server.send_signal(sent)
            assert server.wait(30) == status
        finally:
            server.kill()


def test_every_tab_has_an_example(own_home):
    with (
        scripted_server(own_home, lambda text, _: german(re.sub("[一-鿿]+", " red cup ", text).strip())) as server,
        browsing() as open_page,
    ):
        page = open_page(server.url)

        def tab(name):
            page.get_by_role("tab", name=name, exact=True).click()

        page.locator("#paste-example").click()
        expect(page.locator("#paste-results .pairs tbody tr")).to_have_count(5)
        expect(page.locator("#paste-example")).to_be_hidden()
        tab("Jobs")
        action(page.locator("#jobs"), "Try an example").click()
        expect(page.locator("#jobs [data-state=done]")).to_be_visible()
        tab("Files")
        page.locator("#file-example").click()
        expect(page.locator("#jobs")).to_contain_text("example.csv")
        tab("Match")
        page.locator("#match-compare-example").click()
        expect(page.locator("#match-comparison")).to_contain_text("望京")
        expect(page.locator("#match-compare-example")).to_be_hidden()
        for way, name, shown in (("Pasted pairs", "pasted", "成都"), ("A table", "file", "example-orders.csv")):
            tab(way)
            page.locator(f"#match-{name}-start-example").click()
            expect(page.locator("#match")).to_contain_text(shown)
        # A job opens even if the address is written over before the page hears of it.
        pairs = server.http.get("/api/v1/jobs").json()["jobs"][1]["id"]
        page.evaluate("job => { location.hash = `match=${job}`; history.replaceState(null, '', '#tab=match') }", pairs)
        expect(page.locator("#match")).to_contain_text("成都")
        expect(page).to_have_url(re.compile(f"#match={pairs}"))
        tab("Glossary")
        action(page.locator("#terms"), "Try an example").click()
        expect(page.locator("#terms tbody tr")).to_have_count(2)
        tab("Status")
        with page.expect_response(lambda answer: '"example"' in (answer.request.post_data or "")):
            action(page.locator("#status"), "Try an example").click()
        assert len(server.http.get("/api/v1/jobs").json()["jobs"]) == 5


def test_doctor_names_the_model_its_engine_and_why(t5, capsys):
    assert duiyi("doctor", "--model", T5, "--devices", "cpu") == 0
    said = capsys.readouterr().out
    assert f"{T5} is here: 0.24 GB" in said and "engine ctranslate2 (int8) on cpu" in said
    duiyi("doctor", "--devices", "cpu")
    assert "tencent/Hy-MT3-1.8B, the default, since tencent/Hy-MT3-7B needs a GPU" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("options", "advice"),
    [
        (["--model", "nobody/nothing", "--offline"], "without --offline"),
        (["--model", T5, "--device-memory-mb", 5], "a smaller --model"),
        (["--devices", "cuda:99"], "Choose one of"),
        (["--no-translation", "--home", __file__], "Name another with --home"),
        (["--no-translation", "--cluster", "127.0.0.1:9"], "./launch.sh setup ray"),
    ],
)
def test_doctor_says_what_to_do_about_a_problem(t5, capsys, monkeypatch, options, advice):
    monkeypatch.setattr(checkup, "find_spec", lambda name: name != "ray")
    assert duiyi("doctor", *options) == 1
    assert re.search(f"PROBLEM: .*\n?.*{re.escape(advice)}", capsys.readouterr().out)


@pytest.mark.parametrize("name", ["MGeo", "iic/another", "damo/another"])
def test_doctor_looks_for_alibabas_models_where_they_are_kept(monkeypatch, tmp_path, capsys, name):
    def locate(name, settings, layout=None):
        if settings.hub != "modelscope":
            raise DownloadError("not here")
        return tmp_path

    monkeypatch.setattr(checkup, "locate_model", locate)
    duiyi("doctor", "--no-translation", "--match-model", name)
    assert re.search(f"(iic|damo)/\\S+ is here: .* in {tmp_path}", capsys.readouterr().out)
