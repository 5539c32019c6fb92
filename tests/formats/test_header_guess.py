"""Which row names a table's columns."""

from pathlib import Path

import pytest

from inference.formats.tables.header_guess import guess_header
from webui.cli import main


@pytest.mark.parametrize(
    ("lines", "header"),
    [
        (["货号,品名", "A100,花瓶", "A101,衣架"], 0),
        (["供应商：甲厂,日期：2026-03-01", "货号,品名", "A100,花瓶", "A101,衣架"], 1),
        (["春季报价单", "Customer: Acme,Date: May", "SKU,Name,Price", "1001,Vase,9.5"], 2),
        (["春季商品清单", "商品名称", "花瓶", "衣架"], 1),
        (["花瓶", "衣架", "挂钩"], 0),
        (["1001,玻璃花瓶,9.50", "1002,木质衣架,12", "1003,金属挂钩,3"], None),
        (["Region,2025,2026", "North,12,14", "South,9,11"], 0),
    ],
)
def test_the_guess(lines, header):
    assert guess_header([dict(enumerate(line.split(","))) for line in lines]) == header


@pytest.mark.parametrize(
    ("row", "column", "ends"),
    [("2", "text", ["", "text_de", "rote Tasse"]), ("0", "B", ["Kessel", "txet", "rote Tasse"])],
)
def test_the_row_can_be_named(default_model, own_home, tmp_path, monkeypatch, row, column, ends):
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_text("cups,kettle\nid,text\n1,red cup\n")
    assert main(["translate", "a.csv", "--from", "en", "--to", "de", "--column", column, "--header-row", row]) == 0
    assert [[*line.split(","), ""][2] for line in Path("a.de.csv").read_text("utf-8-sig").splitlines()] == ends
