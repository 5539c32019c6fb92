"""Faults with tables that users of similar tools report."""

import codecs
import csv
import io
import zipfile

import openpyxl
import pytest
import xlsxwriter
from PIL import Image

from tests.support.office import converted
from tests.support.scripted import dictionary, run_file

GERMAN = dictionary(
    {"不锈钢保温杯": "Große Thermotasse", "竹制砧板": "Bambusbrett", "品名": "Artikel", "合计": "Summe"}
)


def recalculated(path, sheet=1):
    """A sheet's cells as LibreOffice shows them."""
    export = f"csv:Text - txt - csv (StarCalc):44,34,76,1,,0,false,true,false,false,false,{sheet}"
    return list(csv.reader(converted(path, export).read_text("utf-8").splitlines()))


@pytest.mark.parametrize("encoding", ["gbk", "utf-8-sig", "utf-16", "utf-8"])
def test_b1_encodings(scripted, tmp_path, encoding):
    path = tmp_path / "goods.csv"
    path.write_bytes("货号,品名\nA1,不锈钢保温杯".encode(encoding))
    output = run_file(scripted(GERMAN), path, "de", ["品名"]).written[0].read_bytes()
    assert output == codecs.BOM_UTF8 + "货号,品名,品名_de\nA1,不锈钢保温杯,Große Thermotasse".encode()


def test_b2_ids_stay_strings_in_csv(scripted, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("sku,order,price,region,name\n00731,620240519000123457,19.90,NA,竹制砧板", "utf-8")
    output = run_file(scripted(GERMAN), path, "de", ["name"]).written[0].read_text("utf-8-sig")
    assert output.splitlines()[1] == "00731,620240519000123457,19.90,NA,竹制砧板,Bambusbrett"


def test_b2_ids_stay_text_cells_in_xlsx(scripted, tmp_path):
    row = ("00731", "620240519000123457", "19.90", "NA", "竹制砧板")
    book = openpyxl.Workbook()
    book.active.append(["sku", "order", "price", "region", "name"])
    book.active.append(row)
    book.save(tmp_path / "orders.xlsx")
    output = run_file(scripted(GERMAN), tmp_path / "orders.xlsx", "de", ["name"]).written[0]
    assert list(openpyxl.load_workbook(output).active.values)[1] == (*row, "Bambusbrett")


def test_b2_real_model(t5, tmp_path):
    path = tmp_path / "orders.csv"
    path.write_text("sku,order,price,name\n00731,620240519000123457,19.90,The house is small.\n")
    output = run_file(t5, path, "de", ["name"]).written[0].read_text("utf-8-sig")
    assert output.splitlines()[1] == "00731,620240519000123457,19.90,The house is small.,Das Haus ist klein."


@pytest.mark.parametrize("columns", [(), ("品名",)])
def test_b3_every_part_of_a_workbook_is_kept(scripted, tmp_path, columns):
    photo = io.BytesIO()
    Image.new("RGB", (40, 40), "teal").save(photo, "PNG")
    path = tmp_path / "catalogue.xlsx"
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet("目录")
        sheet.merge_range("A1:B1", "合计")
        sheet.write_row("A2", ["品名", "库存"])
        sheet.write_row("A3", ["竹制砧板", 4])
        sheet.insert_image("F2", "photo.png", {"image_data": photo})
        sheet.insert_textbox("F6", "新品")
        chart = book.add_chart({"type": "bar"})
        chart.add_series({"values": "=目录!$B$3:$B$3"})
        sheet.insert_chart("F14", chart)
        sheet.data_validation("B3", {"validate": "list", "source": ["有", "无"]})
    job = run_file(scripted(GERMAN), path, "de", columns)

    before, after = zipfile.ZipFile(path), zipfile.ZipFile(job.written[0])
    assert after.namelist() == before.namelist()
    changed = {name for name in before.namelist() if before.read(name) != after.read(name)}
    assert changed - {"xl/sharedStrings.xml"} == {"xl/worksheets/sheet1.xml"}
    sheet = openpyxl.load_workbook(job.written[0]).active
    assert [str(merged) for merged in sheet.merged_cells.ranges] == ["A1:B1"]
    assert str(sheet.data_validations.dataValidation[0].sqref) == "B3"
    assert sheet["C3" if columns else "A3"].value == "Bambusbrett"


def test_a_translation_too_long_for_its_cell_keeps_the_source(scripted, tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"] = "竹制砧板\n" * 4000
    book.save(tmp_path / "long.xlsx")
    job = run_file(scripted(GERMAN), tmp_path / "long.xlsx", "de")
    assert [row.code for row in job.report.flagged] == ["too_long"]
    assert openpyxl.load_workbook(job.written[0]).active["A1"].value == book.active["A1"].value


def test_b4_formulas_recalculate_across_sheets(scripted, tmp_path):
    book = openpyxl.Workbook()
    book.active.title = "库存"
    for row in (["品名", "数量"], ["竹制砧板", 4], ["不锈钢保温杯", 6]):
        book.active.append(row)
    book.create_sheet("汇总").append(["合计", "=SUM(库存!B2:B3)"])
    book.save(tmp_path / "stock.xlsx")
    job = run_file(scripted(GERMAN), tmp_path / "stock.xlsx", "de")
    assert openpyxl.load_workbook(job.written[0])["汇总"]["B1"].value == "=SUM(库存!B2:B3)"
    assert recalculated(job.written[0], sheet=2) == [["Summe", "10"]]

    with_column = run_file(scripted(GERMAN), tmp_path / "stock.xlsx", "de", ["品名"]).written[0]
    assert recalculated(with_column, sheet=2) == [["合计", "10"]]
