"""Reviewing rows in Chromium, on a fast link and on a slow one."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import action, answering, delay, log_in
from tests.support.servers import client, eventually, finished, scripted_server, submit

# The model gets the number 13 wrong, so each of these is flagged.
SHELVES = [f"Put 13 cups on shelf {number}" for number in range(100, 160)]
on_both_links = pytest.mark.parametrize("ms", [0, 500])


@pytest.fixture
def server(tmp_path):
    with scripted_server(tmp_path) as started:
        yield started


def job_of(http, lines, name="a.txt", target="de"):
    return finished(http, submit(http, name, "\n".join(lines), source="en", target=target))["id"]


def lines_of(http, job):
    return http.get(f"/api/v1/jobs/{job}/download").text.splitlines()


def rows_of(page):
    return page.locator("#jobs .review tr[data-row]")


def opened(visit, server, job, ms=0, **options):
    page = visit(f"{server.url}/#job={job}", **options)
    expect(rows_of(page).first).to_be_visible()
    delay(page, ms)
    return page, rows_of(page), rows_of(page).locator("textarea")


@on_both_links
def test_the_keyboard_saves_skips_accepts_and_undoes_without_losing_a_letter(visit, server, ms):
    job = job_of(server.http, SHELVES)
    before = lines_of(server.http, job)
    page, rows, boxes = opened(visit, server, job, ms)
    boxes.first.focus()
    typed = [f"Stelle 13 Tassen auf Brett {number}" for number in (100, 101, 102)]
    for text in typed:
        page.keyboard.press("Control+a")
        page.keyboard.type(text, delay=25)
        page.keyboard.press("Control+Enter")
    for keys in ("Alt+ArrowDown", "Control+Enter"):
        page.keyboard.press(keys)
    expect(page.locator("#jobs tr.checked")).to_have_count(4)
    expect(boxes.nth(5)).to_be_focused()
    assert lines_of(server.http, job) == typed + before[3:]

    for _ in range(2):
        page.keyboard.press("Alt+z")
        expect(page.locator("#jobs .busy")).to_have_count(0)
    expect(boxes.nth(2)).to_have_value(before[2])
    expect(page.locator("#jobs tr.checked")).to_have_count(2)
    expect(rows.nth(2)).to_contain_text("13")
    assert finished(server.http, job)["flagged"] == len(SHELVES) - 2
    assert lines_of(server.http, job_of(server.http, SHELVES[:3], "later.txt")) == [*typed[:2], before[2]]


@on_both_links
def test_the_last_row_of_a_page_leads_to_the_next_one_still_to_check(visit, server, ms):
    page, rows, boxes = opened(visit, server, job_of(server.http, SHELVES), ms)
    page.locator("#jobs [data-filter=state]").select_option("open")
    expect(page).to_have_url(re.compile("state=open"))
    boxes.last.focus()
    page.keyboard.press("Control+Enter")
    expect(rows).to_have_count(10)
    expect(boxes.first).to_be_focused()
    expect(rows.first.locator(".source")).to_have_text(SHELVES[50])


@on_both_links
def test_a_draft_belongs_to_its_job_and_outlives_the_tab(visit, server, ms):
    first, second = job_of(server.http, SHELVES[:3]), job_of(server.http, SHELVES[3:6], "b.txt")
    page, rows, boxes = opened(visit, server, first, ms)
    for at in range(3):
        boxes.nth(at).fill(f"Entwurf {at}")
    page.evaluate("job => location.hash = `job=${job}`", second)
    expect(rows.first.locator(".source")).to_have_text(SHELVES[3])
    expect(page.locator("#jobs tr.edited")).to_have_count(0)
    action(rows.first, "It is right").click()
    expect(rows.first).to_contain_text("Saved")
    assert "Entwurf" not in "".join(lines_of(server.http, first) + lines_of(server.http, second))
    page.go_back()
    expect(boxes.nth(2)).to_have_value("Entwurf 2")

    eventually(lambda: len(server.service.owner.drafts(first)) == 3)
    page, rows, boxes = opened(visit, server, first)
    expect(boxes.nth(1)).to_have_value("Entwurf 1")
    boxes.first.fill("Der letzte Gedanke")
    page.reload()
    expect(boxes.first).to_have_value("Der letzte Gedanke")
    action(rows.nth(1), "Discard").click()
    eventually(lambda: len(server.service.owner.drafts(first)) == 2)


def test_filters_and_the_place_survive_a_reload(visit, server):
    job = job_of(server.http, [*SHELVES, "The red kettle"], target="de,fr")
    page, rows, boxes = opened(visit, server, job)
    page.locator("#jobs [data-filter=language]").select_option("fr")
    page.locator("#jobs [data-filter=code]").select_option("number")
    page.locator("#jobs [type=search]").fill("SHELF 12")
    page.keyboard.press("Enter")
    expect(rows).to_have_count(10)
    boxes.nth(7).focus()
    page.reload()
    expect(boxes.nth(7)).to_be_focused()
    expect(rows).to_have_count(10)
    expect(page.locator("#jobs [data-filter=language]")).to_have_value("fr")
    expect(rows.nth(7).locator(".neighbour").first).to_have_text(SHELVES[26])
    expect(rows.nth(7).locator("mark")).to_have_text(["13", "31"])


def test_one_correction_mends_the_others_and_becomes_a_term(visit, server):
    job = job_of(server.http, ["The red kettle", "The cup and the kettle", "A kettle and 13 cups", "The red cup"])
    page, rows, _ = opened(visit, server, job)
    row = page.locator('#jobs .review [data-row="1:de"]')
    row.locator("textarea").fill("die rote Kocher")
    action(row, "Save").click()
    offer = page.locator("#jobs .offer")
    offer.locator("summary").click()
    expect(offer.locator("ins")).to_have_text(["Kocher"] * 2)
    action(offer, "Keep as a term").click()
    expect(rows.locator(".term")).to_have_text(["kettle → Kocher"] * 3)
    action(offer, "Mend the ticked rows").click()
    expect(page.locator("#jobs .dock")).to_contain_text("Rows mended: 2")
    assert "Kessel" not in "".join(lines_of(server.http, job))
    assert finished(server.http, job)["flagged"] == 1
    action(page.locator("#jobs .dock"), "Undo").click()
    eventually(lambda: "".join(lines_of(server.http, job)).count("Kessel") == 2)


def test_deleting_a_correction_offers_to_change_back_the_rows_that_used_it(visit, server):
    first = job_of(server.http, SHELVES[:2])
    before = lines_of(server.http, first)
    server.http.post(f"/api/v1/jobs/{first}/corrections", json={"corrections": [{"row": "1:de", "translation": "Ja"}]})
    later = job_of(server.http, SHELVES[:2], "later.txt")
    page, rows, _ = opened(visit, server, later)
    expect(rows.last).to_contain_text("From an earlier correction")
    page.get_by_role("tab", name="Glossary").click()
    for name in ("Corrections", "Delete", "Give them the model's text"):
        action(page.locator("#terms"), name).click()
    expect(page.locator("#terms")).to_contain_text("go back to the model's text: 2")
    for job in (first, later):
        assert finished(server.http, job)["flagged"] == 2 and lines_of(server.http, job) == before


def test_a_delete_question_names_its_job_and_buttons_suit_a_finger(visit, server):
    job = job_of(server.http, SHELVES, "spring.txt")
    page, *_ = opened(visit, server, job, viewport={"width": 375, "height": 740}, has_touch=True, is_mobile=True)
    questions = answering(page, yes=False)
    action(page.locator("#jobs"), "Delete").click()
    assert "spring.txt" in questions[0]
    assert min(button.bounding_box()["height"] for button in page.locator("#jobs .act:visible").all()[:12]) >= 44
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_an_ended_login_clears_the_rows_and_comes_back_to_them(visit, tmp_path):
    (tmp_path / "users").write_text('[ann]\npassword = "first"\nkey = "key-a"\n[bo]\npassword = "second"\n')
    with scripted_server(tmp_path, users=tmp_path / "users") as server, client(server.url, "key-a") as http:
        page = visit(f"{server.url}/#job={job_of(http, SHELVES)}", first="form")
        log_in(page, "ann", "first")
        box = rows_of(page).nth(20).locator("textarea")
        box.fill("Ein geheimer Entwurf")

        other = page.context.new_page()
        other.goto(server.url)
        other.get_by_role("button", name="Log out").click()
        log_in(other, "bo", "second")
        expect(other.locator("#account")).to_contain_text("bo")
        expect(page.get_by_label("Password or key")).to_be_visible()
        assert "shelf" not in page.content() and "geheimer" not in other.content()
        other.close()

        log_in(page, "ann", "first")
        expect(box).to_have_value("Ein geheimer Entwurf")
        expect(box).to_be_focused()
