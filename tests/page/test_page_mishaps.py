"""Double clicks, changes of mind and a model that goes away, in Chromium. None may lose work or go unsaid."""

import re
import time

import pytest
from playwright.sync_api import expect

from tests.support.browser import action, answering, choose, delay, download, run, upload
from tests.support.servers import Held, eventually, german, scripted_server, submit


@pytest.fixture
def server(tmp_path):
    with scripted_server(tmp_path / "home", held := Held()) as started:
        started.held = held
        yield started


def paste(page, text):
    page.evaluate("text => navigator.clipboard.writeText(text)", text)
    page.locator("#paste-text textarea").press("ControlOrMeta+v")
    choose(page, "paste-to", "German")


def test_a_pastes_source_can_always_be_brought_back(visit, server):
    page = visit(server.url)
    paste(page, "The red cup\nThe slow kettle")
    page.locator("#paste-start").click()
    expect(page.locator("#swap")).to_be_disabled()
    server.held.let_go.set()
    expect(page.locator("#paste-status [data-state=ended]")).to_be_visible()
    page.locator("#swap").click()
    text = page.locator("#paste-text textarea")
    expect(text).to_have_value(re.compile("rote Tasse"))
    run(page, "paste")
    page.locator("#paste-back").click()
    expect(text).to_have_value("The red cup\nThe slow kettle")
    page.reload()
    expect(text).to_have_value("The red cup\nThe slow kettle")
    expect(page.locator("#paste-output textarea")).to_have_value(re.compile("rote Tasse"))


def test_cells_from_a_spreadsheet_paste_back(visit, server):
    page = visit(server.url)
    paste(page, 'The red cup\r\n"The kettle\nThe cups"\r\n"The cup" and the kettle\r\n')
    run(page, "paste")
    expected = 'die rote Tasse\n"die Kessel\ndie Tassen"\n"die Tasse" und die Kessel\n'
    expect(page.locator("#paste-output textarea")).to_have_value(expected)


def test_a_paste_keeps_its_lines_when_the_server_goes(visit, tmp_path):
    with scripted_server(tmp_path) as server:
        page = visit(server.url)
        paste(page, "The red cup")
        run(page, "paste")
    page.locator("#paste-start").click()
    expect(page.locator("#outage .when-offline")).to_be_visible()
    expect(page.locator("#paste-text textarea")).to_have_value("The red cup")
    expect(page.locator("#paste-output textarea")).to_have_value("die rote Tasse")
    expect(page.locator("#paste-start")).to_be_enabled()


def test_an_upload_after_a_cleared_one_and_a_header_to_pick(visit, server, tmp_path):
    (tmp_path / "a.csv").write_text("id,name\n1,The red cup\n")
    (tmp_path / "b.csv").write_text("The red cup,The kettle\nThe cups,The red kettle\n")
    page = visit(server.url)
    upload(page, tmp_path / "a.csv")
    choose(page, "file-columns", "name")
    page.locator("#file-upload").get_by_role("button", name="Clear").click()
    upload(page, tmp_path / "b.csv")
    choose(page, "file-header", "None 没有表头")
    choose(page, "file-columns", "A")
    choose(page, "file-to", "German")
    run(page, "file")
    result = download(page, action(page.locator("#jobs"), "Download")).read_text("utf-8-sig")
    assert [line.split(",")[1] for line in result.splitlines()] == ["die rote Tasse", "die Tassen"]


def test_the_preview_names_every_damaged_file(visit, server, tmp_path):
    paths = [tmp_path / f"{number}.docx" for number in range(12)]
    for path in paths:
        path.write_bytes(b"not a document")
    page = visit(server.url)
    upload(page, *paths)
    expect(page.locator("#file-preview .error")).to_have_count(12)


@pytest.mark.parametrize("ms", [0, 500])
def test_a_double_click_cancels_once(visit, server, ms):
    job = submit(server.http, "a.txt", "The slow kettle", target="de")
    page = visit(f"{server.url}/#job={job}")
    delay(page, ms)
    action(page.locator("#jobs"), "Cancel").dblclick(delay=900)  # across redraws
    expect(page.locator("#jobs .job[data-state=cancelled]")).to_be_visible()
    expect(page.locator("#jobs .busy")).to_have_count(0)
    assert server.http.get(f"/api/v1/jobs/{job}").json()["state"] == "cancelled"


def test_terms_are_deleted_one_at_a_time_and_never_replaced_unasked(visit, server, tmp_path):
    (tmp_path / "terms.csv").write_text(
        "玻璃花瓶,Glasvase\n木质衣架,Kleiderbügel aus Holz\n金属挂钩,Haken für die Wand\n"
    )
    page = visit(f"{server.url}/#tab=terms")
    terms, rows = page.locator("#terms"), page.locator("#terms .terms tbody tr")
    terms.locator("input[type=file]").set_input_files(tmp_path / "terms.csv")
    terms.locator(".importing [name=target_language]").select_option("de")
    expect(terms.locator(".counts")).to_contain_text(re.compile("German.*3.*New: 3"))
    action(terms, "Import").click()
    expect(rows).to_have_text([re.compile("→ de")] * 3)

    action(rows.first, "Delete").dblclick(delay=150)
    expect(rows).to_have_count(2)
    action(terms, "Undo").click()
    expect(rows).to_have_count(3)

    questions = answering(page, yes=False)
    rows.first.locator("[name=source]").fill(rows.last.locator("[name=source]").input_value())
    action(rows.first, "Save").click()
    expect(terms.locator(".busy")).to_have_count(0)
    assert "is there already" in questions[0] and server.service.owner.lists["glossary"].search("", 0, 9)[0] == 3


def test_a_pipelines_draft_is_kept_and_never_replaced_unasked(visit, server, tmp_path):
    (tmp_path / "orders.csv").write_text("省,市,详细地址\n浙江省,杭州市,西湖区文三路90号\n")
    page = visit(f"{server.url}/#tab=pipelines")
    editor = page.locator("#pipelines")
    editor.locator("[data-picks=file][type=file]").set_input_files(tmp_path / "orders.csv")
    editor.locator("select.add").select_option("dedupe")
    for column in ("省", "市", "详细地址"):
        editor.locator(f'[data-option=column] [value="{column}"]').check()
    editor.locator("select.add").select_option("parse_address")
    expect(editor.locator(".form-of h2")).to_contain_text("Parse")
    expect(editor.locator("[data-option=column] :checked")).to_have_count(3)
    action(editor, "Run").click()
    result = download(page, action(page.locator("#run"), "Download")).read_text("utf-8-sig")
    assert ",西湖区," in result

    page.locator('#run [data-action="show"]').click()
    questions = answering(page, yes=False)
    action(editor, "Open…").click()
    assert questions == ["Replace the pipeline that is shown?"]
    editor.locator("[data-picks=open][type=file]").set_input_files(tmp_path / "orders.csv")
    expect(editor).to_contain_text("orders.csv is not a pipeline")
    eventually(lambda: "parse" in server.service.owner.drafts("pipeline").get("graph", ""))
    expect(visit(f"{server.url}/#tab=pipelines").locator("#pipelines textarea")).to_have_value(
        re.compile("type: parse")
    )


def test_everything_says_that_the_model_does_not_answer_and_recovers(visit, endpoint, tmp_path):
    with scripted_server(tmp_path, answer=None, endpoint=endpoint.url) as server:
        eventually(lambda: server.http.get("/ready").status_code == 200)
        page = visit(server.url)
        paste(page, "The red cup")
        endpoint.fault = lambda *_: "hang up"
        job = submit(server.http, "a.txt", "The red kettle", target="de")
        page.locator("#paste-start").click()
        failed = time.monotonic()
        eventually(lambda: server.http.get("/ready").status_code == 503, seconds=failed + 10 - time.monotonic())
        expect(page.locator("#outage")).to_contain_text("The model does not answer")
        expect(page.locator("#paste-status")).to_contain_text("the model does not answer")
        for tab in ("Jobs", "Status"):
            page.get_by_role("tab", name=tab).click()
            expect(page.locator(f"#{tab.lower()}")).to_contain_text(re.compile("does not answer"))

        endpoint.fault = lambda *_: None
        expect(page.locator("#outage .notice:visible")).to_have_count(0)
        assert server.http.get("/ready").status_code == 200
        eventually(lambda: server.http.get(f"/api/v1/jobs/{job}").json()["state"] == "done", seconds=60)
        page.get_by_role("tab", name="Paste").click()
        expect(page.locator("#paste-output textarea")).to_have_value(german("The red cup"))
