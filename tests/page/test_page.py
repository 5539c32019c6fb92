"""The page, in Chromium."""

import json
import os
import re
import urllib.request
import zipfile

import openpyxl
import pytest
from playwright.sync_api import expect

from inference.core.settings import load_settings
from inference.service.workspace import Workspace
from tests.conftest import ROOT, T5
from tests.support.browser import action, choose, download, run, serving, upload
from tests.support.gpus import RTX_3090, write_nvidia_smi
from tests.support.hub import serve_hub

HOUSE, HAUS = "The house is small.", "Das Haus ist klein."


@pytest.fixture(scope="module")
def fallback(t5, tmp_path_factory):
    """A server whose hub refuses the default model."""
    with serve_hub({}) as (hub, _), serving(tmp_path_factory.mktemp("server"), "--hf-endpoint", hub) as server:
        if "t5-small" not in urllib.request.urlopen(f"{server.url}/health").read().decode():
            pytest.skip("the default model is already on this disk")
        yield server.url


@pytest.fixture(scope="module")
def launched(small_hunyuan, tmp_path_factory):
    """As a user starts it."""
    folder = tmp_path_factory.mktemp("server")
    environment = os.environ | {"DUIYI_HOME": str(folder), "DUIYI_DEVICES": "cpu"}
    with serving(folder, "--model", small_hunyuan, command=[ROOT / "launch.sh"], environment=environment) as server:
        yield server.url


def test_the_fallback_is_shown_and_offers_only_its_languages(visit, fallback):
    page = visit(fallback)
    expect(page.locator("#warnings")).to_contain_text(re.compile(r"Cannot download tencent/Hy-MT3.*403.*t5-small"))
    page.locator("#paste-to input").click()
    expect(page.get_by_role("option")).to_have_text([re.compile(name) for name in ("German", "French", "Romanian")])


def test_paste_copy_download_and_cache_hits(visit, fallback):
    page = visit(fallback)
    page.locator("#paste-text textarea").fill(f"{HOUSE}\n\nSKU-1\n这款背包<img src=x onerror=alert(1)>${{1+1}}")
    run(page, "paste")
    expected = f"{HAUS}\n\nSKU-1\n这款背包<img src=x onerror=alert(1)>${{1+1}}"
    expect(page.locator("#paste-output textarea")).to_have_value(expected)
    expect(page.locator("#paste-results .flagged tbody tr")).to_have_text(
        re.compile(r"line 4.*<img.*\$\{1\+1\}.*Chinese")
    )
    expect(page.locator("#paste-results img")).to_have_count(0)
    page.locator("#paste-output").get_by_role("button", name=re.compile("copy", re.I)).click()
    assert page.evaluate("navigator.clipboard.readText()") == expected
    assert download(page, page.locator("#paste-download")).read_text("utf-8") == expected + "\n"
    page.locator("#paste-text textarea").press("Shift+Enter")
    expect(page.locator("#paste-status")).to_contain_text(re.compile(r"1\s+cache hits"))


def test_lines_fill_in_and_stop_keeps_them(visit, fallback):
    page = visit(fallback)
    lines = [
        f"Room {number} has a large window, a small table and a view of the old harbour." for number in range(4000)
    ]
    page.evaluate("text => navigator.clipboard.writeText(text)", "\n".join(lines))
    page.locator("#paste-text textarea").press("ControlOrMeta+v")
    page.locator("#paste-start").click()
    expect(page.locator("#paste-output textarea")).to_have_value(re.compile("Fenster"), timeout=60_000)
    expect(page.locator("#paste-status")).to_contain_text(re.compile(r"\d+ (s|min).*left"))
    page.locator("#paste-stop").click()
    expect(page.locator("#paste-status")).to_contain_text("Stopped")
    shown = page.locator("#paste-output textarea").input_value().split("\n")
    assert len(shown) == len(lines)
    assert 0 < sum(map(bool, shown)) < len(lines)
    expect(page.locator("#paste-start")).to_be_enabled()


def test_several_files_columns_and_languages(visit, fallback, tmp_path):
    (tmp_path / "a.csv").write_bytes(f"商品货号;name\n007;{HOUSE}\n".encode("gbk"))
    (tmp_path / "broken.xlsx").write_bytes(b"not a workbook")
    book = openpyxl.Workbook()
    for row in (["Name"], [HOUSE]):
        book.active.append(row)
    book.save(tmp_path / "b.xlsx")
    page = visit(fallback)
    upload(page, *sorted(tmp_path.iterdir()))
    expect(page.locator("#file-preview")).to_contain_text(re.compile(r"broken\.xlsx: The file is damaged.*货号", re.S))
    choose(page, "file-columns", "name")
    choose(page, "file-to", "French")
    page.locator("#file-start").click()
    expect(page.locator("#jobs [data-state=failed] .badge")).to_contain_text("1 file failed")
    assert json.loads(download(page, action(page.locator("#jobs"), "Report")).read_text("utf-8"))["segments"] == 4
    with zipfile.ZipFile(download(page, action(page.locator("#jobs"), "Download"))) as archive:
        assert (
            archive.read("a.de+fr.csv")
            .decode("utf-8-sig")
            .startswith(f"商品货号;name;name_de;name_fr\n007;{HOUSE};{HAUS};")
        )
        assert openpyxl.load_workbook(archive.open("b.de+fr.xlsx")).active["B2"].value == HAUS


def test_chinese_labels_follow_the_browser_and_the_switch_and_fit_a_phone(visit, fallback, tmp_path):
    page = visit(fallback, locale="zh-CN", viewport={"width": 375, "height": 740})
    expect(page.locator("#paste-start")).to_have_text("翻译")
    page.locator("#paste-start").click()
    expect(page.get_by_text("请先粘贴文字。")).to_be_visible()
    page.locator("#paste-text textarea").fill(f"{HOUSE}\n这款背包可以装下电脑")
    run(page, "paste")
    expect(page.get_by_text("这段文字像是中文")).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    (tmp_path / "wide.csv").write_text(",".join([HOUSE] * 9))
    upload(page, tmp_path / "wide.csv")
    assert page.evaluate("document.documentElement.scrollWidth") <= 375
    expect(page.locator("#file-start")).to_have_text("翻译")
    page.locator("#page-language").get_by_text("English").click()
    expect(page.locator("#file-start")).to_have_text("Translate")
    page.get_by_role("tab", name="Paste").click()
    expect(page.get_by_text("This looks like Chinese")).to_be_visible()


def test_swap_detects_the_source(visit, launched):
    page = visit(launched)
    page.locator("#paste-text textarea").fill("这款背包可以装下电脑")
    page.locator("#swap").click()
    expect(page.locator("#paste-from input")).to_have_value("English")
    expect(page.locator("#paste-to input")).to_have_value("Chinese")


def test_a_spreadsheet_of_unseen_chinese_downloads_in_right_english(visit, launched, unseen, tmp_path):
    book = openpyxl.Workbook()
    for row in (["货号", "描述"], *enumerate(unseen)):
        book.active.append(row)
    book.save(tmp_path / "商品.xlsx")
    page = visit(launched)
    expect(page.get_by_text(re.compile(r"decoder \(int8"))).to_be_visible()
    upload(page, tmp_path / "商品.xlsx")
    choose(page, "file-columns", "描述")
    run(page, "file", seconds=180)
    report = json.loads(download(page, action(page.locator("#jobs"), "Report")).read_text("utf-8"))
    with download(page, action(page.locator("#jobs"), "Download")).open("rb") as file:
        _, *rows = openpyxl.load_workbook(file).active.values
    assert [row[:2] for row in rows] == list(enumerate(unseen))
    assert sum(english == unseen[chinese] for _, chinese, english in rows) >= 0.95 * len(unseen)
    assert "decoder (int8" in report["engine"] and len(report["flagged"]) <= 0.05 * len(unseen)


def test_an_unused_gpu_is_explained_at_the_start_and_on_the_page(visit, t5, tmp_path):
    write_nvidia_smi(tmp_path, "470.256.02", [RTX_3090])
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
    with serving(tmp_path, "--model", T5, environment=environment) as server:
        expect(visit(server.url).locator("#warnings")).to_contain_text(re.compile("RTX 3090.*Update the driver"))
        expect(visit(server.url, locale="zh-CN").locator("#warnings")).to_contain_text("请把驱动升级")
    assert "Update the driver" in (tmp_path / "log").read_text()


def test_stopping_the_server_ends_running_work_cleanly(visit, tiny_hunyuan, tmp_path):
    (tmp_path / "long.txt").write_text("".join(f"第{number}号仓库今天发货。\n" for number in range(20_000)), "utf-8")
    with serving(tmp_path, "--model", tiny_hunyuan, "--home", tmp_path) as server:
        page = visit(server.url)
        upload(page, tmp_path / "long.txt")
        page.locator("#file-start").click()
        expect(page.locator("#jobs .job[data-state=running]")).to_be_visible()
    expect(page.get_by_text("The server does not answer")).to_be_visible()
    with Workspace(load_settings({"home": tmp_path})) as workspace:
        assert [job.state for job in workspace.repository.newest()] == ["interrupted"]
