"""The Match tab in Chromium, on a server that has no translation model."""

import openpyxl
import pytest
from playwright.sync_api import expect

from benchmarks.support import respelling
from tests.support.addresses import read, sources, write
from tests.support.browser import action, download, serving

FLAT = "杭州市西湖区青禾苑3栋2单元501室"


@pytest.fixture(scope="module")
def url(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    with serving(folder, "--no-translation", "--home", folder / "home") as server:
        yield server.url


def start_table(page, task, column, *paths):
    page.get_by_role("tab", name="A table").click()
    page.get_by_label(task, exact=True).click()
    for name, path in zip(("table", "reference"), paths, strict=False):
        page.locator(f"#match-{name} input[type=file]").set_input_files(path)
        expect(page.locator(f"#match-{name}-columns")).to_contain_text(column)
    page.locator("#match-file-start").click()


def test_two_addresses_side_by_side_and_an_alias(visit, url):
    page = visit(url)
    page.locator("#match-a input").fill(f"{FLAT}<img src=x>")
    page.locator("#match-b input").fill("杭州西湖区青禾路7号3-2-502")
    page.get_by_role("tab", name="Aliases").click()
    page.locator("#aliases [name=source]").fill("青禾苑")
    page.locator("#aliases [name=target]").fill("青禾路7号3栋")
    action(page.locator("#aliases"), "Add").click()
    expect(page.locator("#aliases .entry .problem")).to_contain_text("not buildings or rooms")
    page.locator("#aliases [name=target]").fill("青禾路7号")
    action(page.locator("#aliases"), "Add").click()
    expect(page.locator("#aliases tbody")).to_contain_text("青禾路7号")
    page.get_by_role("tab", name="Two addresses").click()
    page.locator("#match-compare").click()
    expect(page.locator(".comparison")).to_have_attribute("data-verdict", "partial")
    expect(page.locator(".comparison tr.differs mark")).to_have_text(["1", "2"])
    expect(page.locator(".comparison img")).to_have_count(0)
    page.get_by_label("The same building or place").click()
    expect(page.locator(".comparison")).to_have_attribute("data-verdict", "exact")
    page.get_by_label("中文").click(force=True)
    expect(page.locator(".comparison").get_by_text("房间", exact=True)).to_be_visible()
    page.get_by_role("tab", name="别名").click()
    page.locator("#aliases [data-action=delete]").click()
    expect(page.locator("#aliases tbody tr")).to_have_count(0)


def test_pasted_pairs_and_the_threshold(visit, url):
    page, panel = (page := visit(url)), page.locator("#match")
    page.get_by_role("tab", name="Pasted pairs").click()
    page.locator("#match-pasted textarea").fill("青禾路1号")
    page.locator("#match-pasted-start").click()
    expect(page.locator("#match-pasted-status")).to_contain_text("Line 1 needs two addresses")
    page.locator("#match-pasted textarea").fill(f"{FLAT}\t{FLAT.replace('2单元', '')}\n\n<b>青禾路1号</b> | 青禾路2号")
    page.locator("#match-pasted-start").click()
    expect(panel.locator("tbody .badge .en")).to_have_text(["Partial", "Different"])
    expect(panel.locator("tbody b")).to_have_count(0)
    panel.locator("[type=range]").fill("0.7")
    expect(panel.locator("tbody .badge .en")).to_have_text(["Exact", "Different"])
    assert [row["verdict"] for row in read(download(page, action(panel, "Download")))] == ["exact", "different"]


def test_dedupe_review_and_the_rebuilt_workbook(visit, url, tmp_path):
    book = openpyxl.Workbook()
    texts = [
        "南京市翠竹苑1栋101",
        "南京翠竹苑1-101",
        "南京市翠竹大厦1栋101",
        "",
        "鼓楼区紫云路8号",
        "南京市鼓楼区紫云路8号",
        "福州市紫云路8号",
    ]
    for row in [("单号", "收货地址"), *((f"00{number}", text) for number, text in enumerate(texts))]:
        book.active.append(row)
    book.save(tmp_path / "订单.xlsx")
    page, panel = (page := visit(url)), page.locator("#match")
    start_table(page, "De-duplicate", "收货地址", tmp_path / "订单.xlsx")
    expect(panel.locator("tr.flagged")).to_have_count(3)

    def groups():
        with download(page, action(panel, "Download")).open("rb") as file:
            rows = list(openpyxl.load_workbook(file).active.values)[1:]
        assert [(row[0], row[1] or "") for row in rows] == [(f"00{at}", text) for at, text in enumerate(texts)]
        return [[row[2] for row in rows].index(row[2]) for row in rows]

    assert groups() == [0, 0, 2, 3, 4, 5, 6]
    action(panel.locator("tr", has_text="大厦"), "Accept").click()
    expect(panel.locator("tr.flagged")).to_have_count(2)
    action(panel.locator("tr", has=page.locator(".address", has_text="福州市")), "Reject").click()
    expect(panel.locator("tr.flagged")).to_have_count(0)
    assert groups() == [0, 0, 0, 3, 4, 4, 6]
    page, panel = (page := visit(page.url)), page.locator("#match")
    action(panel.locator("tr", has_text="大厦"), "Undo").click()
    expect(panel.locator("tr.flagged")).to_have_count(1)
    assert groups() == [0, 0, 2, 3, 4, 4, 6]
    page.get_by_role("tab", name="Aliases").click()
    expect(page.locator("#aliases table")).not_to_contain_text("翠竹")
    page.get_by_role("tab", name="Jobs").click()
    expect(page.locator("#jobs tr", has_text="订单.xlsx")).to_contain_text("1 to check")


def test_a_link_goes_on_after_the_server_is_killed(visit, tmp_path):
    texts, doors = respelling.orders(sources(), 9_000)
    texts = list(dict(zip(doors, texts, strict=True)).values())
    paths = [write(tmp_path / name, [("n", "address"), *enumerate(texts)]) for name in ("a.csv", "master.csv")]
    options = (tmp_path, "--no-translation", "--home", tmp_path / "home")
    with serving(*options) as server:
        page = visit(server.url)
        start_table(page, "Link", "address", *paths)
        expect(page.locator("#match .job[data-state=running]")).to_be_visible()
        server.process.kill()
        fragment = page.url.partition("#")[2]
    with serving(*options) as server:
        page = visit(f"{server.url}#{fragment}")
        expect(page.locator("#match [data-state=done]")).to_be_visible(timeout=90_000)
        rows = read(download(page, action(page.locator("#match"), "Download")))
    assert len(rows) == len(texts) and sum(row["verdict"] == "exact" for row in rows) > 0.99 * len(texts)


def test_all_columns_are_offered_and_a_tie_is_one_choice(visit, url, tmp_path):
    header = ("编号", "省", "市", "区", "详细地址")
    place = ("江苏省", "苏州市", "姑苏区", "丹枫路9号")
    orders, shops = write(tmp_path / "a.csv", [header, ("1", *place)]), tmp_path / "shops.csv"
    write(shops, [header, ("007", *place), ("008", *place)])
    page, panel = (page := visit(url)), page.locator("#match")
    page.get_by_role("tab", name="A table").click()
    page.locator("#match-table input[type=file]").set_input_files(orders)
    chosen = page.locator("#match-table-columns .token")
    expect(chosen).to_have_text(list(header[1:]))
    chosen.first.locator(".token-remove").click()
    expect(page.locator("#match-table-caution")).to_contain_text("not chosen: 省")
    page.get_by_label("Link", exact=True).click()
    page.locator("#match-reference input[type=file]").set_input_files(shops)
    page.locator("#match-keep input").click()
    page.get_by_role("option", name="编号").click()
    page.keyboard.press("Escape")
    expect(chosen).to_have_text(list(header[2:]))
    page.locator("#match-file-start").click()
    expect(panel.locator("tr.choice")).to_have_count(1)
    expect(panel).to_contain_text("Address columns: 市, 区, 详细地址")
    action(panel.locator("tr.option", has_text="008"), "This one").click()
    expect(panel.locator("tr.option", has_text="007")).to_contain_text("Not chosen")
    assert read(download(page, action(panel, "Download")))[0]["编号_2"] == "008"
