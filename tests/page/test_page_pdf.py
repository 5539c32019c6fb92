"""Reviewing a PDF page by page."""

from playwright.sync_api import expect

from tests.formats.test_pdf import MANUAL, text_of
from tests.support.browser import action
from tests.support.servers import finished, german, scripted_server, submit


def test_a_flagged_block_is_outlined_and_corrected_by_a_click(visit, tmp_path):
    with scripted_server(tmp_path, lambda text, _: "Inhalt 13" if text == "Volume" else german(text)) as server:
        job = finished(server.http, submit(server.http, "a.pdf", MANUAL, source="en", target="de"))["id"]
        page = visit(f"{server.url}/#job={job}")
        side = page.locator(".pages .translation-side")
        block = side.get_by_label("page 1, paragraph 5", exact=True)
        expect(block).to_contain_class("doubtful")
        before = side.locator("img").get_attribute("src")
        block.click()
        expect(page.locator(".review textarea")).to_have_count(1)
        expect(page.locator(".review textarea")).to_have_value("Inhalt 13")
        expect(page.locator(".review textarea")).to_be_focused()
        page.keyboard.press("Control+A")
        page.keyboard.type("Fassungsvermögen")
        page.keyboard.press("Control+Enter")
        expect(block).not_to_contain_class("doubtful")
        after = side.locator("img").get_attribute("src")
        pictures = [server.http.get(address).content for address in (after, after.partition("?")[0])]
        assert after != before and pictures[0] != pictures[1] and pictures[0].startswith(b"\x89PNG")
        assert "Fassungsvermögen" in text_of(server.http.get(f"/api/v1/jobs/{job}/download").content)
        action(page.locator(".pages"), "Next page ›").click()
        expect(page.locator(".pages summary")).to_contain_text("Page 2 of 2")
        assert server.http.get(f"/page/jobs/{job}/pages/1/3").status_code == 404
