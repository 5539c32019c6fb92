"""A real server and a real Chromium."""

import contextlib
import re
import subprocess
import sys
import time
from types import SimpleNamespace

from playwright.sync_api import expect, sync_playwright

from tests.conftest import program

expect.set_options(timeout=20_000)

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextlib.contextmanager
def serving(folder, *options, command=(sys.executable, "-m", "webui.cli", "serve"), environment=None):
    ready, log = folder / "url", folder / "log"
    command = [*command, "--port", "0", "--ready-file", ready, *options]
    ready.unlink(missing_ok=True)
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output, env=environment) as server:
        try:
            deadline = time.monotonic() + 240
            while not ready.exists():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield SimpleNamespace(url=ready.read_text().strip(), process=server)
        finally:
            server.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()


def choose(page, picker, option):
    page.locator(f"#{picker} input").click()
    page.locator(f"#{picker}").get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    page.locator(f"#{picker} input").blur()


def upload(page, *paths):
    page.get_by_role("tab").nth(1).click()
    page.locator("#file-upload input[type=file]").set_input_files(paths)
    expect(page.locator("#file-preview")).to_contain_text(paths[0].name)


def run(page, tab, seconds=60):
    page.locator(f"#{tab}-start").click()
    ended = "#paste-status [data-state=ended]" if tab == "paste" else "#jobs [data-state=done]"
    expect(page.locator(ended)).to_be_visible(timeout=seconds * 1000)


def action(holder, name):
    """A button or link of a panel, by its English name."""
    return holder.locator(".act:visible").filter(has=holder.page.get_by_text(name, exact=True))


def download(page, locator):
    with page.expect_download() as started:
        locator.click()
    return started.value.path()


@contextlib.contextmanager
def browsing():
    """Gives a function that opens a page in place of the last one. No page may ask another host for anything."""
    with sync_playwright() as playwright:
        chromium = program("chromium", "chromium-browser", "google-chrome")
        browser = playwright.chromium.launch(executable_path=chromium, args=CHROMIUM_FLAGS)
        foreign = []

        def open_page(url, first="[role=tab]", **options):
            for context in browser.contexts:
                context.close()
            page = browser.new_context(permissions=["clipboard-read", "clipboard-write"], **options).new_page()
            page.route(
                re.compile(r"https?://(?!127\.0\.0\.1)"),
                lambda route: (foreign.append(route.request.url), route.abort()),
            )
            page.goto(url)
            expect(page.locator(first).first).to_be_visible()
            return page

        yield open_page
    assert not foreign


def log_in(page, name, password):
    page.get_by_label("Name").fill(name)
    page.get_by_label("Password or key").fill(password)
    page.keyboard.press("Enter")


def delay(page, ms):
    """Make every request of a page take so much longer."""
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": ms, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions)


def answering(page, *, yes):
    """Answer the page's questions, and give the list that they are added to."""
    questions = []
    page.on("dialog", lambda dialog: (questions.append(dialog.message), dialog.accept() if yes else dialog.dismiss()))
    return questions
