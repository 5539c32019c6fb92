"""The Jobs and Glossary tabs, in Chromium."""

import io
import re
import time
import urllib.error
import urllib.request
from pathlib import Path
from urllib.parse import unquote

import openpyxl
import pytest
from playwright.sync_api import expect

from inference.core.settings import load_settings
from inference.jobs.progress import Progress
from inference.service.workspace import Workspace
from tests.conftest import T5, share_models
from tests.support.browser import action, choose, download, run, serving, upload
from tests.support.office import shown_text
from tests.support.samples import PARAGRAPHS, sample, texts, unzipped, zipped

UNREADABLE = "这款背包可以装下电脑"


@pytest.fixture(scope="module")
def options(t5, home, tmp_path_factory):
    """Each server gets a home of its own, with the converted model already in it."""

    def make():
        folder = tmp_path_factory.mktemp("home")
        share_models(home, folder)
        return folder, "--model", T5, "--home", folder

    return make


@pytest.fixture(scope="module")
def url(options):
    with serving(*options()) as server:
        yield server.url


def test_a_zip_survives_a_closed_tab_and_kill_9_and_comes_back_corrected(visit, options, tmp_path):
    rooms = [f"Room {number} has a large window and a small table." for number in range(100, 600)]
    documents = {
        f"docs/a.{kind}": sample(kind, [*PARAGRAPHS, [(UNREADABLE, "")]])
        for kind in ("docx", "pptx", "odt", "srt", "md", "json")
    }
    tree = documents | {"rooms.txt": "\n".join(rooms).encode(), "photo.png": b"\x89PNG"}
    (tmp_path / "shop.zip").write_bytes(zipped(tree))
    arguments = options()
    with serving(*arguments) as server, Workspace(load_settings({"home": arguments[0]})) as workspace:
        page = visit(server.url)
        upload(page, tmp_path / "shop.zip")
        page.locator("#file-start").click()
        expect(page.locator("#jobs .job[data-state=running]")).to_be_visible()
        address = page.url
        page.close()
        deadline = time.monotonic() + 120
        while (before := Progress.of(workspace.repository.newest()[0].progress)).share < 0.3:
            assert time.monotonic() < deadline
            time.sleep(0.05)
        server.process.kill()
        server.process.wait()
        assert before.share < 0.9 and workspace.repository.newest()[0].state == "interrupted"

    with serving(*arguments) as server:
        page = visit(f"{server.url}/#{address.partition('#')[2]}")
        jobs = page.locator("#jobs")
        expect(jobs.locator(".job[data-state=done]")).to_be_visible(timeout=120_000)
        expect(jobs.locator(".tiles")).to_contain_text("524 / 524")
        row = jobs.locator("tr.flagged").filter(has_text="docs/a.docx: paragraph 4")
        expect(row).to_contain_text(re.compile(f"{UNREADABLE}.*looks like Chinese", re.S))
        row.locator("textarea").fill("Der Rucksack fasst einen <Laptop> & mehr")
        action(row, "Save").click()
        expect(jobs.locator("tr.checked")).to_have_count(len(documents))
        output = unzipped(download(page, action(jobs, "Download")).read_bytes())

    assert output.keys() == tree.keys() and output["photo.png"] == tree["photo.png"]
    assert [re.findall(r"\d+", line) for line in output["rooms.txt"].decode().split("\n")] == [
        re.findall(r"\d+", line) for line in rooms
    ]
    assert b"window" not in output["rooms.txt"]
    for name in documents:
        found = texts(name, output[name])
        assert (len(found), found[0]) == (4, "Das Haus ist klein.") and "Der Rucksack fasst einen" in found[3]
    for name in list(documents)[:3]:
        (path := tmp_path / name.replace("/", "-")).write_bytes(output[name])
        assert re.search("Das Haus ist klein.*einen <Laptop> & mehr", shown_text(path))


def test_reviewing_a_job(visit, url, tmp_path):
    name = '"><img src=x onerror=alert(1)>.txt'
    (tmp_path / name).write_text(
        f"The house is small.\n{UNREADABLE}{{name}}</textarea>\n明天上午一定发货\n后天下午可以送到\n", "utf-8"
    )
    page = visit(url)
    page.get_by_role("tab", name="Files").click()
    page.locator("#file-upload input[type=file]").set_input_files(tmp_path / name)
    expect(page.locator("#file-preview")).to_contain_text("The house is small.")
    uploaded = Path(unquote(page.locator("#file-upload .download a").get_attribute("href").partition("file=")[2]))
    run(page, "file")
    jobs = page.locator("#jobs")
    rows = jobs.locator(".review tbody tr")
    expect(rows).to_have_text([re.compile(f"line {number}") for number in (2, 3, 4, 1)])
    expect(jobs.locator("img")).to_have_count(0)

    rows.nth(0).locator("textarea").fill("Ein Rucksack")
    action(rows.nth(0), "Save").click()
    expect(rows.nth(0)).to_contain_text("The translation lacks {name}")
    rows.nth(1).locator("textarea").fill("Versand morgen")
    rows.nth(1).locator("textarea").press("Control+Enter")
    expect(rows.nth(1)).to_contain_text("Saved")
    expect(rows.nth(0).locator("textarea")).to_have_value("Ein Rucksack")  # an unsaved edit outlives another's saving

    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept()))
    book = openpyxl.load_workbook(io.BytesIO(download(page, action(jobs, "Review sheet")).read_bytes()))
    assert questions == ["Some edits are not saved, so the file will not have them. Download it anyway?"]
    book.active["D3"] = "Lieferung übermorgen"
    book.save(tmp_path / "sheet.xlsx")
    jobs.locator("input[type=file]").set_input_files(tmp_path / "sheet.xlsx")
    expect(jobs).to_contain_text("Rows corrected: 1.")
    action(jobs, "Retry flagged rows").click()
    expect(jobs.locator(".job[data-state=done] .tiles")).to_contain_text(re.compile(r"1\s+to check"))
    lines = download(page, action(jobs, "Download")).read_text("utf-8").splitlines()
    assert lines[2:] == ["Versand morgen", "Lieferung übermorgen"]

    jobs.locator("input[type=search]").fill("haus")
    jobs.locator("input[type=search]").press("Enter")
    expect(rows).to_have_text([re.compile("line 1")])
    action(jobs, "‹ All jobs").click()
    expect(jobs.locator(".job-list tbody tr")).to_have_text([re.compile("German.*Done.*1 to check")])
    assert uploaded.exists()
    action(jobs, "Delete").click()
    expect(jobs).to_contain_text("No jobs yet")
    assert not uploaded.exists()


def test_cancel_and_resume(visit, url, tmp_path):
    (tmp_path / "a.txt").write_text(
        "".join(f"Shelf {number} is full of books and old maps.\n" for number in range(5000))
    )
    page = visit(url)
    upload(page, tmp_path / "a.txt")
    page.locator("#file-start").click()
    jobs = page.locator("#jobs")
    page.on("dialog", lambda dialog: dialog.accept())
    for step, state in (("Cancel", "cancelled"), ("Resume", "running"), ("Cancel", "cancelled")):
        action(jobs, step).click()
        expect(jobs.locator(f".job[data-state={state}]")).to_be_visible()
    action(jobs, "Delete").click()
    expect(jobs.locator(".job")).to_have_count(0)


def test_many_pasted_lines_are_a_job_that_outlives_the_tab(visit, url):
    page = visit(url)
    page.evaluate(
        "text => navigator.clipboard.writeText(text)", "\n\n".join(f"Box {n} is very heavy." for n in range(20, 620))
    )
    page.locator("#paste-text textarea").press("ControlOrMeta+v")
    page.locator("#paste-start").click()
    expect(page.locator("#paste-status")).to_contain_text("This is a job")
    page = visit(url)
    page.get_by_role("tab", name="Jobs").click()
    job = page.locator("#jobs tbody tr").filter(has_text="pasted.txt")
    expect(job).to_contain_text("Done", timeout=90_000)
    lines = download(page, action(job, "Download")).read_text("utf-8").split("\n")
    assert len(lines) == 1199 and all("schwer" in line for line in lines[::2])


def test_terms_are_edited_on_the_page_and_used(visit, url, tmp_path):
    page = visit(url, viewport={"width": 420, "height": 800})
    page.get_by_role("tab", name="Glossary").click()
    terms = page.locator("#terms")
    terms.locator("input[name=source]").fill("garden")
    terms.locator("input[name=target]").fill("Hof")
    action(terms, "Add").click()
    row = terms.locator(".terms tbody tr")
    row.locator("[name=target]").fill("Innenhof")
    action(row, "Save").click()
    expect(terms.locator("tr.edited")).to_have_count(0)
    (tmp_path / "terms.csv").write_bytes("英语,德语\nkettle,Kocher\n".encode("gbk"))
    terms.locator("input[type=file]").set_input_files(tmp_path / "terms.csv")
    action(terms, "Import").click()
    expect(row).to_have_count(3)
    action(row.first, "Delete").click()
    expect(row).to_have_count(2)
    assert download(page, action(terms, "Export csv")).read_text("utf-8-sig").splitlines()[1:] == [
        ",de,garden,Innenhof",
        "en,de,kettle,Kocher",
    ]
    assert page.evaluate("document.documentElement.scrollWidth") <= 420
    page.get_by_role("tab", name="Paste").click()
    page.locator("#paste-text textarea").fill("The garden is large.")
    run(page, "paste")
    expect(page.locator("#paste-output textarea")).to_have_value(re.compile("Innenhof ist"))


@pytest.mark.parametrize(
    ("path", "body", "headers", "status"),
    [
        ("jobs", b'{"action": "delete"}', {}, 422),
        ("jobs", b'{"start": -1}', {"X-Duiyi-Page": "1"}, 422),
        ("jobs/00000000/files", None, {}, 404),
        ("jobs/..%2Fduiyi/report", None, {}, 404),
    ],
)
def test_the_pages_routes_refuse_what_the_page_never_sends(url, path, body, headers, status):
    with pytest.raises(urllib.error.HTTPError) as caught:
        urllib.request.urlopen(urllib.request.Request(f"{url}/page/{path}", body, headers))
    assert caught.value.code == status


def test_checking_a_table_puts_the_riskiest_rows_first_and_marks_their_words(visit, url, tmp_path):
    rows = ["source,German", "A red cup,Eine rote Tasse", "It is 8 mm <b>thick</b>,Es ist 8 cm <b>dick</b>", "A table,"]
    (tmp_path / "agency.csv").write_text("\n".join(rows), "utf-8")
    page = visit(url)
    upload(page, tmp_path / "agency.csv")
    choose(page, "file-columns", "source")
    choose(page, "file-translated", "German")
    page.locator("#file-check").click()
    shown = page.locator("#jobs .review tbody tr")
    expect(shown.locator(".risk")).to_contain_text(["1.00", "0.80"])
    expect(shown.nth(1).locator("mark")).to_have_text(["8 mm", "8 cm"])
    expect(shown.nth(1)).to_contain_text("<b>thick</b>")
    assert ",0.8,unit," in download(page, action(page.locator("#jobs"), "Download")).read_text("utf-8")
