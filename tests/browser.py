"""A real server and a real Chromium."""

import contextlib
import subprocess
import sys
import time

from playwright.sync_api import expect

CHROMIUM_FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


@contextlib.contextmanager
def serving(folder, *options):
    ready, log = folder / "url", folder / "log"
    command = [sys.executable, "-m", "webui.cli", "serve", "--port", "0", "--ready-file", ready, *options]
    with log.open("w") as output, subprocess.Popen(command, stdout=output, stderr=output) as server:
        try:
            deadline = time.monotonic() + 240
            while not ready.exists():
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield ready.read_text().strip()
        finally:
            server.terminate()
    assert "Traceback" not in log.read_text(), log.read_text()


def choose(page, picker, option):
    page.locator(f"#{picker} input").click()
    page.get_by_role("option", name=option, exact=True).click()
    page.keyboard.press("Escape")
    page.locator(f"#{picker} input").blur()


def upload(page, *paths):
    page.get_by_role("tab").nth(1).click()
    page.locator("#file-upload input[type=file]").set_input_files(paths)
    expect(page.locator("#file-preview")).to_contain_text(paths[0].name)


def run(page, tab, seconds=60):
    page.locator(f"#{tab}-start").click()
    expect(page.locator(f"#{tab}-status [data-state=ended]")).to_be_visible(timeout=seconds * 1000)


def download(page, locator):
    with page.expect_download() as started:
        locator.click()
    return started.value.path()
