"""Pipelines on the server: the API, and the tab in Chromium."""

import pytest
import yaml
from playwright.sync_api import expect

from tests.support.browser import action, browsing, download
from tests.support.pipelines import graph, table
from tests.support.servers import Held, client, eventually, finished, scripted_server

GERMAN = graph(("de", "translate", {"column": "text", "from": "en", "to": "de", "batch": 1}))


def post(http, text, data, **files):
    return http.post("/api/v1/jobs", files={"file": ("in.csv", data), "pipeline": ("p.json", text), **files})


def test_a_job_from_the_api_belongs_to_its_user(tmp_path):
    (tmp_path / "users").write_text("[ann]\nkey = 'a'\n[bo]\nkey = 'b'")
    with (
        scripted_server(tmp_path, users=tmp_path / "users") as server,
        client(server.url, "a") as http,
        client(server.url, "b") as other,
    ):
        job = finished(http, post(http, GERMAN, table(["red cup", "13 cups"])).json()["id"])
        assert (job["kind"], job["state"], job["flagged"], job["nodes"]["de"]["rows"]) == ("pipeline", "done", 1, 2)
        url = f"/api/v1/jobs/{job['id']}"
        assert "red cup,rote Tasse," in http.get(f"{url}/download").text
        assert [(flag["place"], flag["node"], flag["code"]) for flag in http.get(f"{url}/flagged").json()["rows"]] == [
            ("3", "de", "number")
        ]
        assert http.post(f"{url}/corrections", json={"corrections": [{"row": "1", "same": True}]}).status_code == 422
        assert {other.get(path).status_code for path in (f"{url}/download", f"/page/jobs/{job['id']}/pipeline")} == {
            404
        }


@pytest.mark.parametrize(
    ("node", "said"),
    [
        (("n", "translate", {"column": "text", "to": "de", "model": "/tmp"}), "does not allow '/tmp'"),
        (("n", "embed", {"column": "text", "endpoint": "http://127.0.0.1:9"}), "does not allow"),
        (("n", "clean", {"column": "txet"}), "Line 7: There is no column 'txet'. Did you mean 'text'?"),
        (("n", "tests.support.plugins.trials.Append", {}), "no type of node"),
    ],
)
def test_a_wrong_upload_is_refused_and_leaves_no_job(tmp_path, node, said):
    with scripted_server(tmp_path) as server:
        answer = post(server.http, graph(node), table(["a"]))
        assert (answer.status_code, said in answer.json()["error"]["message"]) == (422, True)
        assert not server.http.get("/api/v1/jobs").json()["total"]
        checked = server.http.post("/api/v1/pipelines/check", json={"pipeline": graph(node), "columns": ["text"]})
        assert checked.json()["problems"]


def test_a_job_goes_on_after_a_restart_without_doing_a_row_again(tmp_path):
    with scripted_server(tmp_path, held := Held(), cache=False) as server:
        job = post(server.http, GERMAN, table(["red cup"] * 20 + ["slow kettle"])).json()["id"]
        eventually(lambda: server.http.get(f"/api/v1/jobs/{job}").json()["counts"]["done"] >= 19)
        assert held.entered.wait(20)
        server.service.stop_jobs()
    with scripted_server(tmp_path, cache=False) as server:
        assert finished(server.http, job)["nodes"]["de"]["rows"] == 21
        assert len(server.engine.asked) <= 2
        assert server.http.get(f"/api/v1/jobs/{job}/download").text.count("rote Tasse") == 20


def test_a_pipeline_is_built_run_and_downloaded_on_the_page(tmp_path):
    hostile = '<img src=x onerror="document.title=1">'
    (tmp_path / "in.csv").write_bytes(
        table([("red  cup", 1), ("13 cups", 2), ("a test", 3), ("slow", 4)], hostile, "n")
    )
    with scripted_server(tmp_path, held := Held()) as server, browsing() as open_page:
        page = open_page(server.url)
        page.get_by_role("tab", name="Pipelines").click()
        editor = page.locator("#pipelines")

        def add(kind, **options):
            editor.locator("select.add").select_option(kind)
            expect(editor.locator(f'.form-of[data-node="{kind}"]')).to_be_visible()
            for name, value in options.items():
                field = editor.locator(f'[data-option="{name.rstrip("_")}"]')
                if field.evaluate("field => field.tagName") == "SELECT":
                    field.select_option(value)
                elif field.get_attribute("data-kind") == "boxes":
                    field.get_by_label(value).check()
                else:
                    field.fill(value)
                    field.press("Enter")
                expect(editor.locator("textarea")).to_contain_text(f"{name.rstrip('_')}: ")

        editor.locator("[data-picks=file][type=file]").set_input_files(tmp_path / "in.csv")
        expect(editor.locator(".preview")).to_contain_text("13 cups")
        add("filter", column=hostile)
        expect(editor.locator(".notice.error:visible")).to_contain_text("Give a condition")
        add("clean", column=hostile, output="tidy")
        add("translate", from_="en", to="German")
        editor.locator('.node[data-node="filter"]').click()
        editor.locator('[data-option="keep"]').select_option("others")
        editor.locator('[data-option="words"]').fill("test, 测试")
        # Leaving a field by a click both keeps what was typed and does what was clicked.
        editor.locator('.node[data-node="translate"]').click(delay=200)
        editor.locator('.form-of[data-node="translate"] summary').click()
        editor.locator('[data-option="batch"]').fill("1")
        saved = yaml.safe_load(download(page, action(editor, "Download the pipeline")).read_text())
        assert saved["nodes"][0]["words"] == ["test", "测试"] and len(saved["edges"]) == 2
        expect(editor.locator(".notice.error:visible")).to_have_count(0)

        action(editor, "Run").click()
        shown = page.locator("#run")
        expect(shown.locator('.node[data-node="filter"]')).to_contain_text("1 left out")
        expect(shown.locator(".node.bottleneck")).to_contain_text("translate")
        expect(shown.locator("[data-state=running]").first).to_be_visible()
        held.let_go.set()
        expect(shown.locator(".flagged")).to_contain_text("13 became 31")
        expect(shown.locator(".job[data-state=done]")).to_be_visible()
        assert "red  cup,1,red cup,rote Tasse," in download(page, action(shown, "Download")).read_text("utf-8-sig")
        page.reload()
        action(shown, "‹ Edit the pipeline").click()
        expect(editor.locator(".node")).to_have_count(3)
        assert page.title() != "1"
