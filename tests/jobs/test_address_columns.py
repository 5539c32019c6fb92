"""An address that is spread over columns."""

import openpyxl
import pytest

from inference.jobs.addresses.spread import companions
from tests.support.addresses import duiyi, read, write
from tests.support.office import converted

pytestmark = pytest.mark.usefixtures("own_home")


@pytest.mark.parametrize(
    ("chosen", "others", "unrelated"),
    [
        ("详细地址", "省,市,区", "订单号,商品名称,超市,邮箱地址"),
        ("收货地址", "收货人省份,所在城市,区/县,街道", "发货地址,发货城市,收货人"),
        ("发货地址", "发货城市", "省,收货城市,收货地址"),
        ("小区", "楼栋,单元,房号", "业主,面积"),
        ("Shipping Address1", "Shipping Address2,Shipping City,Shipping Zip", "Billing City,Email,Unit Price"),
        ("address", "", "state,email address,IP address"),
    ],
)
def test_the_other_columns_of_an_address(chosen, others, unrelated):
    others = others.split(",") if others else []
    assert companions([chosen], [*unrelated.split(","), *others, chosen]) == others


def test_columns_that_are_left_out_are_named_before_the_work(tmp_path, capsys):
    rows = [("省", "市", "详细地址"), ("江苏省", "南京市", "人民路1号"), ("福建省", "福州市", "人民路1号")]
    source = write(tmp_path / "a.csv", rows)
    assert duiyi("dedupe", source, "--column", "详细地址") == 0
    assert capsys.readouterr().err.startswith("a.csv also has address columns that were not chosen: 省, 市.")
    assert duiyi("dedupe", source, *(f"--column={name}" for name in rows[0])) == 0
    assert "not chosen" not in capsys.readouterr().err


def test_a_columns_name_is_the_unit_of_its_number(tmp_path):
    rows = [
        ("房号", "单元", "楼栋", "小区"),
        ("501", "", "3", "青禾苑"),
        ("501", "3", "", "青禾苑"),
        ("", "", "", "青禾苑3栋501"),
    ]
    assert duiyi("dedupe", write(tmp_path / "a.csv", rows), *(f"--column={name}" for name in rows[0])) == 0
    groups = [row["group"] for row in read(tmp_path / "a.deduped.csv")]
    assert groups[0] == groups[2] != groups[1]


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls"])
def test_a_merged_cell_holds_for_all_its_rows(tmp_path, kind):
    book = openpyxl.Workbook()
    for row in (
        ("市", "地址"),
        ("南京市", "青禾路1号"),
        (None, "青禾路2号"),
        ("福州市", "青禾路1号"),
        (None, "青禾路2号"),
        (None, "青禾路3号"),
    ):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    book.save(source := tmp_path / "a.xlsx")
    source = source if kind == "xlsx" else converted(source, kind)
    assert duiyi("parse", source, "--column=市", "--column=地址", "-o", f"{tmp_path}/out/") == 0
    (out,) = (tmp_path / "out").iterdir()
    cities = [row[3] or None for row in openpyxl.load_workbook(converted(out, "xlsx")).active.values]
    assert cities == ["city", "南京市", "南京市", "福州市", "福州市", None]


def test_a_column_to_keep_has_to_be_there(tmp_path, capsys):
    source = write(tmp_path / "a.csv", [("address", "code"), ("青禾路1号", "1")])
    assert duiyi("link", source, source, "--column=address", "--keep=cod") == 2
    assert "Did you mean 'code'" in capsys.readouterr().err
