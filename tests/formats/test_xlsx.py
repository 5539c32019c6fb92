import io
import re
import zipfile

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from inference.core.errors import InputError
from inference.formats import package, read_document
from tests.support.scripted import edition

SHEET = "xl/worksheets/sheet1.xml"


def workbook(fill):
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        fill(book, book.add_worksheet("Goods"))
    return data.getvalue()


def goods(book, sheet):
    sheet.merge_range("A1:C1", "Spring list")
    for row, cells in enumerate([["id", "Name", "link"], ["007", "cup"], [8, "mug"]], 2):
        sheet.write_row(row, 0, cells, book.add_format({"italic": True}))
    sheet.write_url("C4", "https://example.com/cup")
    sheet.set_column("B:B", 40)
    sheet.set_column("C:C", 20)
    sheet.autofilter("A3:C5")


def neighbours(data, column="name"):
    selection = read_document("a.xlsx", data).select([column])
    upper = [segment.text.upper() for segment in selection.segments]
    output, notes = selection.add_neighbours({"de": upper, "fr": [text + "!" for text in upper]})
    return openpyxl.load_workbook(io.BytesIO(output)).active, notes


def repacked(data, name, edit):
    output = io.BytesIO()
    with zipfile.ZipFile(io.BytesIO(data)) as old, zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as new:
        for member in old.namelist():
            new.writestr(member, edit(old.read(member)) if member == name else old.read(member))
    return output.getvalue()


def test_new_columns_sit_beside_their_source_and_move_what_they_must():
    sheet, notes = neighbours(workbook(goods))
    assert list(sheet.values)[2:] == [
        ("id", "Name", "Name_de", "Name_fr", "link"),
        ("007", "cup", "CUP", "CUP!", "https://example.com/cup"),
        (8, "mug", "MUG", "MUG!", None),
    ]
    assert (str(sheet.merged_cells), sheet.auto_filter.ref) == ("A1:E1", "A3:E5")
    assert sheet["E4"].hyperlink.target == "https://example.com/cup"
    assert sheet["C4"].font.italic
    widths = {(span.min, span.max): int(span.width) for span in sheet.column_dimensions.values()}
    assert (widths, notes) == ({(2, 4): 40, (5, 5): 20}, [])


def test_with_formulas_new_columns_go_last_and_the_report_says_so():
    def priced(book, sheet):
        goods(book, sheet)
        sheet.write_formula("D4", '=VLOOKUP("007",A4:C5,3,FALSE)')

    sheet, notes = neighbours(workbook(priced))
    assert [cell.value for cell in sheet[4]][3:] == ['=VLOOKUP("007",A4:C5,3,FALSE)', "CUP", "CUP!"]
    assert "start at E" in notes[0].reason


@given(st.one_of(st.text(min_size=1), st.sampled_from(["=1+1", "_x0041_", " a\r\nb ", "<&>"])).filter(str.strip))
def test_any_text_can_be_written_and_read_back_as_text(text):
    selection = read_document("a.xlsx", ONE_CELL).select(())
    written = selection.rewrite([text, *(segment.text for segment in list(selection.segments)[1:])], edition())
    assert next(iter(read_document("a.xlsx", written).select(()).segments)).text == text


ONE_CELL = workbook(lambda _, sheet: sheet.write("A1", "cup"))
GOODS = workbook(goods)


def test_cells_without_references():
    sheet, _ = neighbours(repacked(GOODS, SHEET, lambda xml: re.sub(rb'<c r="\w+"', b"<c", xml)))
    assert sheet["C5"].value == "MUG"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (GOODS[:900], "damaged"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        (repacked(GOODS, SHEET, lambda xml: xml[:-30]), "sheet1.xml"),
        (repacked(GOODS, SHEET, lambda xml: xml.replace(b"?>", b'?><!DOCTYPE a [<!ENTITY b "c">]>', 1)), "DOCTYPE"),
    ],
    ids=["empty", "cut short", "password", "broken part", "entities"],
)
def test_unreadable_workbooks_name_the_cause(data, message):
    with pytest.raises(InputError, match=message):
        read_document("a.xlsx", data)


def test_a_workbook_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(package, "MAX_UNPACKED_MB", 1)
    with pytest.raises(InputError, match="limit of 1 MB"):
        read_document("a.xlsx", repacked(GOODS, SHEET, lambda xml: xml + b" " * 2**21))


def test_a_damaged_workbook_is_read_or_refused():
    was_read = set()

    @given(
        st.sampled_from([None, *zipfile.ZipFile(io.BytesIO(GOODS)).namelist(), *[SHEET] * 9]),
        st.floats(0, 1),
        st.sampled_from([b"", b"9", b"Z", b"-", b"\xff"]),
    )
    def check(part, where, replacement):
        def damage(data):
            at = int(where * len(data))
            return data[:at] + replacement + data[at + 1 :]

        try:
            selection = read_document("a.xlsx", repacked(GOODS, part, damage) if part else damage(GOODS)).select(
                ["name"]
            )
            output, _ = selection.add_neighbours({"de": ["x" for _ in selection.segments]})
        except InputError:
            was_read.add(False)
        else:
            was_read.add(True)
            assert "name_de" in map(str.lower, read_document("a.xlsx", output).columns)
            assert zipfile.ZipFile(io.BytesIO(output)).testzip() is None

    check()
    assert was_read == {True, False}
