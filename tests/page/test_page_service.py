"""Logging in, the Status tab and the API's docs, in Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.conftest import T5, share_models
from tests.support.browser import action, choose, log_in, run, serving, upload
from tests.support.servers import client, submit


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    (folder / "users").write_text('[ann]\npassword = "first"\nkey = "key-a"\n[bo]\npassword = "second"\n')
    with serving(folder, "--model", T5, "--home", folder, "--users", folder / "users") as server:
        yield server


def test_two_people_use_one_server(visit, server, tmp_path):
    (tmp_path / "from-the-page.txt").write_text("The house is red.")
    with client(server.url, "key-a") as http:
        submit(http, "from-the-api.txt", "Good morning", target="de")
        page = visit(server.url, first="form")
        log_in(page, "ann", "second")
        expect(page.get_by_role("alert")).to_contain_text("wrong")
        log_in(page, "ann", "first")
        expect(page.locator("#account")).to_contain_text("ann")
        page.locator("#paste-text textarea").fill("The house is red.")
        run(page, "paste")
        expect(page.locator("#paste-output textarea")).to_have_value("Das Haus ist rot.")
        upload(page, tmp_path / "from-the-page.txt")
        run(page, "file")
        assert [listed["title"] for listed in http.get("/api/v1/jobs").json()["jobs"]] == [
            "from-the-page.txt",
            "from-the-api.txt",
        ]

        page.get_by_role("tab", name="Status").click()
        expect(page.locator("#status figure")).to_have_count(9)
        expect(page.locator("#status figure", has_text="Memory, MB").locator("b").first).to_have_text(
            re.compile(r"[\d,]{3,}")
        )
        tokens = page.locator("#status figure", has_text="Tokens").locator(".top")
        expect(tokens).not_to_have_text("0 – 1")

        page.get_by_role("button", name="Log out").click()
        log_in(page, "bo", "second")
        page.get_by_role("tab", name="Jobs").click()
        expect(page.locator("#jobs .empty")).to_be_visible()


def test_the_docs_work_with_no_other_host(visit, server):
    page = visit(f"{server.url}/docs", first="form")
    log_in(page, "", "key-a")
    route = page.locator(".opblock", has=page.locator('[data-path="/api/v1/translate"]'))
    route.locator(".opblock-summary-control").click()
    route.get_by_role("button", name="Try it out").click()
    route.get_by_role("button", name="Execute").click()
    expect(route.locator(".live-responses-table")).to_contain_text('"text": "SKU-0042"')


def test_a_canary_is_compared_and_promoted_on_the_status_tab(visit, t5, home, tmp_path, tiny_hunyuan):
    share_models(home, tmp_path)
    options = "--model", T5, "--home", tmp_path, "--canary-model", tiny_hunyuan, "--canary-share", "1"
    with serving(tmp_path, *options, "--quality", "fast") as server:
        page = visit(server.url)
        page.locator("#paste-text textarea").fill("The house is red.")
        run(page, "paste")
        page.get_by_role("tab", name="Status").click()
        expect(page.locator("#status .differences")).to_contain_text("Das Haus ist rot.")
        expect(page.locator("#status .workers")).to_contain_text("cpu:0")
        page.once("dialog", lambda dialog: dialog.accept())
        action(page.locator("#status"), "Promote").click()
        expect(page.locator("#status .success")).to_contain_text("now serves")
        page.reload()
        expect(page.locator("#masthead")).to_contain_text(tiny_hunyuan.name)
        page.get_by_role("tab", name="Paste").click()
        page.locator("#paste-text textarea").fill("The house is red.")
        choose(page, "paste-to", "Japanese")
        run(page, "paste")
        expect(page.locator("#paste-status")).to_contain_text("1 / 1")
