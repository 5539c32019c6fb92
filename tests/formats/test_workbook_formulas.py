"""A translated workbook gives the figures that it gave. LibreOffice is the judge."""

import io
import random
import re

import openpyxl
import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from inference.formats import read_document
from inference.formats.tables.xlsx.formulas.syntax import Unreadable, parse, rewritten
from inference.jobs.reviewable import Correction
from tests.conftest import ROOT
from tests.support.office import figures, recalculated
from tests.support.samples import unzipped, zipped
from tests.support.scripted import dictionary, edition, run_file, workspace_on
from tests.support.stand_ins import colliding, widened

HAN = re.compile("[\u4e00-\u9fff]")
ROWS = [["杏色", "是", 10], ["米色", "否", 20], ["红色水杯", "是", 40], ["白色", "待定", 80]]


def workbook(*formulas, more=None):
    """A table 颜色, 现货, 单价 in 商品!A1:C5, and formulas down column A of a second sheet, whose C1 is 米色."""
    data = io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True, "use_future_functions": True}) as book:
        goods, sums = book.add_worksheet("商品"), book.add_worksheet("汇总 表")
        columns = [{"header": name} for name in ("颜色", "现货", "单价")]
        goods.add_table("A1:C5", {"name": "Goods", "columns": columns, "data": ROWS})
        book.define_name("Stock", "=商品!$B$2:$B$5")
        sums.write("C1", "米色")
        for row, formula in enumerate(formulas):
            sums.write_formula(row, 0, formula)
        if more:
            more(book, goods, sums)
    return data.getvalue()


def translated(data, model=widened, columns=(), **options):
    """The new file, and the reason for each source that it has not taken as it was given."""
    selection, how = read_document("a.xlsx", data).select(columns), edition("en", **options)
    segments = list(selection.segments)
    output = selection.rewrite([model(segment.text) for segment in segments], how)
    return output, {segments[at].text: flag.reason for at, flag in how.remarks.items()}


def han_in(data):
    return {name for name, part in unzipped(data).items() if "theme" not in name and HAN.search(part.decode())}


FOLLOWING = [
    '=IF(商品!B2="是",商品!C2,0)+IF(商品!B3<>"是",1,0)',
    '=SUMIF(商品!B:B,"是",商品!C:C)+COUNTIF(Stock,"<>否")+COUNTIF(商品!A:A,"="&C1)',
    '=SUMIFS(Goods[单价],Goods[现货],"是",Goods[单价],">15")+SUM(Goods[[#All],[现货]:[单价]])',
    '=VLOOKUP(C1,商品!$A$2:$C$5,3,FALSE)+INDEX(商品!C:C,MATCH("杏色",商品!A:A,0))',
    '=HLOOKUP("单价",商品!A1:C5,3,0)+SUMPRODUCT((商品!B2:B5={"是","待定"})*商品!C2:C5)',
    '=IF(A1>5,"包邮","运费另计")',
    "=IF('汇总 表'!A6=\"包邮\",1,2)+SUM(商品!C2:INDEX(商品!C:C,4))+IF(LEN(C1)>0,1,0)",
    '=SWITCH(商品!B5,"是",1,"待定",2,3)+COUNTIF(OFFSET(商品!B1,1,0,3),"是")',
    '="共"&A2&"件"',
]
STAYING = [
    ('=COUNTIF(商品!A2:A5,"*杯")', "红色水杯"),
    ('=IF(LEFT(商品!A4,1)="红",1,0)', "红色水杯"),
    ('=FIND("水",商品!A4)', "红色水杯"),
    ("=LEN(商品!A2)", "杏色"),
    ('=INDIRECT("商品!C3")', "商品"),
    ('=INDIRECT("商品!C"&2)', "商品"),
    ("=VLOOKUP(C1,商品!A2:C5,3)", "白色"),
    ("=IF(商品!A2>商品!A3,1,0)", "杏色"),
    ('=MATCH("米"&"色",商品!A2:A5,0)', "米色"),
    ('=COUNTIF(商品!A2:A5,"*"&C1)', "米色"),
    ("=IF([1]Sheet1!A1=商品!B2,1,0)", "是"),
]


@pytest.mark.parametrize("model", [widened, colliding])
def test_compared_text_changes_with_its_cells(tmp_path, model):
    data = workbook(*FOLLOWING)
    output, remarks = translated(data, model)
    before, after = (recalculated(book, tmp_path) for book in (data, output))
    assert figures(after) == figures(before) and before[1, "A2"] == 54
    if model is widened:
        assert all("tell them apart" in reason for reason in remarks.values()) and not han_in(output)


@pytest.mark.parametrize(("formula", "text"), STAYING)
def test_text_whose_letters_count_stays_and_names_its_formula(formula, text):
    output, remarks = translated(workbook(formula))
    book = openpyxl.load_workbook(io.BytesIO(output))
    assert text in [*book.sheetnames, *(cell for row in book.worksheets[0].values for cell in row)]
    assert f"汇总 表!A1 ({formula[1:]})" in remarks[text]
    assert book.worksheets[0]["B5"].value != "待定"


def test_a_translation_that_would_match_a_wildcard_is_not_taken():
    _, remarks = translated(
        workbook('=COUNTIF(商品!A2:A5,"B*")'), lambda text: {"杏色": "Beige", "白色": "White"}.get(text, text)
    )
    assert list(remarks) == ["杏色"]


@pytest.mark.parametrize("seed", range(3))
def test_random_formulas_keep_their_figures(tmp_path, seed):
    """Each has values of its own, so that what holds one back does not hide a fault in another."""
    chance, data = random.Random(seed), io.BytesIO()
    with xlsxwriter.Workbook(data, {"in_memory": True}) as book:
        sheet = book.add_worksheet("表一")
        for case in range(150):
            top, words = 6 * case + 1, [chr(0x4E00 + case) + ending for ending in ("甲", "乙", "甲乙", "丙")]
            sheet.write_column(top - 1, 0, chance.choices(words, k=5))
            sheet.write_column(top - 1, 1, [1, 2, 4, 8, 16])
            cells, numbers = f"A{top}:A{top + 4}", f"B{top}:B{top + 4}"

            def text(depth, top=top, words=words, cells=cells):
                plain = [f'"{chance.choice(words)}"', f"表一!A{top + chance.randrange(5)}", f"INDEX({cells},2)"]
                if depth == 0:
                    return chance.choice(plain)
                one, other = text(depth - 1), text(depth - 1)
                made = [f"LEFT({one},2)", f'{one}&"乙"', f'"{words[0][0]}*"', f"TRIM({one})"]
                return chance.choice([*plain * 3, *made, *[f"IF({one}={other},{text(0)},{text(0)})"] * 3])

            sheet.write_formula(top - 1, 2, f"={text(2)}")
            one, other = chance.choice([f"C{top}", text(1)]), text(1)
            tests = [f"{one}={other}", f"{one}<{other}", f"SUMIF({cells},{one},{numbers})", f"MATCH({one},{cells},0)"]
            tests += [f'COUNTIF({cells},"<>"&{one})', f"VLOOKUP({one},A{top}:B{top + 4},2,0)", f"ISNUMBER(({one})+1)"]
            sheet.write_formula(top - 1, 3, f"={chance.choice(tests)}")
    output, remarks = translated(data.getvalue(), colliding)
    before, after = (recalculated(book, tmp_path) for book in (data.getvalue(), output))
    assert figures(after) == figures(before)
    assert sum(after[place] != value for place, value in before.items()) > 150 and remarks


def test_real_workbooks_keep_their_figures_though_answers_collide(tmp_path):
    paths = [*ROOT.parent.glob("shared/data/files/office/*.xlsx"), *ROOT.parent.glob("shared/cases/files/price*.xlsx")]
    if not paths:
        pytest.skip("needs ../shared")
    for path in paths:
        before, after = (
            recalculated(data, tmp_path) for data in (path.read_bytes(), translated(path.read_bytes(), colliding)[0])
        )
        assert figures(after) == figures(before), path.name


def furnish(book, goods, sums):
    goods.conditional_format("B2:B5", {"type": "cell", "criteria": "==", "value": '"否"', "format": book.add_format()})
    goods.data_validation(
        "B2:B5", {"validate": "list", "source": ["是", "否", "待定", "缺货"], "input_message": "请选择"}
    )
    goods.write_comment("C1", "含税")
    goods.insert_textbox("E1", "新品上市")
    goods.set_header("&L报价单&R第 &P 页")
    goods.write_rich_string("A8", "注意：", book.add_format({"bold": True}), "三十天", "内有效")
    goods.write_number("C7", 1234.5, book.add_format({"num_format": '0.00"元"', "font_name": "宋体"}))
    goods.write_number("C8", 46082, book.add_format({"num_format": 31}))
    goods.write_url("E8", "internal:'汇总 表'!A1", string="去汇总")
    sums.write_column("E1", ["状态", "是", "否"])
    sums.autofilter("E1:E3")
    sums.filter_column_list("E", ["是"])
    chart = book.add_chart({"type": "column"})
    chart.add_series({"name": "价格", "categories": "=商品!$A$2:$A$5", "values": "=商品!$C$2:$C$5"})
    chart.set_title({"name": "=商品!$C$1"})
    goods.insert_chart("E10", chart, {"description": "各色单价"})


def test_nothing_is_left_behind():
    output, remarks = translated(workbook(more=furnish))
    assert (han_in(output), remarks) == (set(), {})
    goods, sums = openpyxl.load_workbook(io.BytesIO(output), rich_text=True)
    yes, no = goods["B2"].value, goods["B3"].value
    assert [rule.formula for rules in goods.conditional_formatting for rule in rules.rules] == [[f'"{no}"']]
    assert goods.data_validations.dataValidation[0].formula1.startswith(f'"{yes},{no},')
    assert sums.auto_filter.filterColumn[0].filters.filter == [yes]
    assert goods.tables["Goods"].column_names == [cell.value for cell in goods[1]][:3]
    assert goods["E8"].hyperlink.location == f"'{sums.title}'!A1"
    assert [str(run) for run in goods["A8"].value if getattr(run, "font", None) and run.font.b] == [widened("三十天")]
    assert [goods[place].number_format for place in ("C7", "C8")] == [f'0.00" {widened("元")}"', "yyyy-mm-dd"]
    assert goods["C7"].font.name == "Arial" and goods.column_dimensions["C"].width > 12
    assert "&P" in goods.oddHeader.right.text


def test_names_and_lists_keep_to_excels_limits():
    output, remarks = translated(workbook('=商品!B2="是"', more=furnish), lambda text: "A/B: a long, long name " * 4)
    book = openpyxl.load_workbook(io.BytesIO(output))
    assert len(set(book.sheetnames)) == 2 and all(re.fullmatch(r"[^/:]{20,31}", name) for name in book.sheetnames)
    assert book.worksheets[0].data_validations.dataValidation[0].formula1 == '"是,否,待定,缺货"'
    assert {"商品", "汇总 表", "是", "缺货"} <= remarks.keys()
    assert len(set(book.worksheets[0].tables["Goods"].column_names)) == 3


def test_stored_results_follow():
    def results(book, goods, sums):
        sums.write_formula("A1", '=IF(商品!C2>5,"包邮","自提")', None, "包邮")
        sums.write_formula("A2", '="共"&商品!C2&"件"', None, "共10件")

    output, _ = translated(
        workbook(more=results), lambda text: {"包邮": "Free", "共": "In all", "件": "pieces"}.get(text, text)
    )
    for is_stored, expected in ((True, "In all 10 pieces"), (False, '="In all "&商品!C2&" pieces"')):
        sheet = openpyxl.load_workbook(io.BytesIO(output), data_only=is_stored).worksheets[1]
        assert sheet["A2"].value == expected and "Free" in sheet["A1"].value


def test_a_pivot_table_follows_its_source():
    parts = unzipped(workbook())
    main, links = (
        "http://schemas.openxmlformats.org/spreadsheetml/2006/main",
        "http://schemas.openxmlformats.org/package/2006",
    )

    def link(kind, target):
        one = f'<Relationship Id="a" Type="x/{kind}" Target="{target}"/>'
        return f'<Relationships xmlns="{links}/relationships">{one}</Relationships>'

    parts["xl/worksheets/_rels/sheet2.xml.rels"] = link("pivotTable", "../pivot.xml")
    parts["xl/_rels/pivot.xml.rels"] = link("pivotCacheDefinition", "cache.xml")
    parts["xl/pivot.xml"] = f'<pivotTableDefinition xmlns="{main}"><location ref="G1:H5"/></pivotTableDefinition>'
    parts["xl/cache.xml"] = (
        f'<pivotCacheDefinition xmlns="{main}"><cacheSource><worksheetSource ref="A1:C5" sheet="商品"/></cacheSource>'
        '<cacheField name="颜色"><sharedItems><s v="杏色"/><s v="米色"/></sharedItems>'
        "</cacheField></pivotCacheDefinition>"
    )
    names = {"杏色": "Beige", "米色": "Beige", "颜色": "Colour", "商品": "Goods"}
    output, remarks = translated(zipped(parts), lambda text: names.get(text, text))
    cache = unzipped(output)["xl/cache.xml"].decode()
    assert (
        re.findall(r'\b(?:sheet|name|v)="([^"]*)"', cache) == ["Goods", "Colour", "Beige", "Beige (2)"]
        and "米色" in remarks
    )


@pytest.mark.parametrize("options", [{"columns": ["颜色"]}, {"columns": ["现货"]}, {"bilingual": True}])
def test_one_column_in_place_or_both_languages(tmp_path, options):
    data = workbook(*FOLLOWING)
    before, after = (recalculated(book, tmp_path) for book in (data, translated(data, **options)[0]))
    assert figures(after) == figures(before)
    changed = [after[0, place] != before[0, place] for place in ("A2", "B2")]
    assert changed == [options.get("columns") != [other] for other in ("现货", "颜色")]
    assert ("杏色" in after[0, "A2"]) == (options != {"columns": ["颜色"]})


def test_a_job_flags_what_the_file_could_not_take_until_it_is_corrected(own_home, tmp_path, scripted):
    (path := tmp_path / "a.xlsx").write_bytes(workbook("=VLOOKUP(C1,商品!A2:C5,3,0)"))
    names = {"杏色": "Beige", "米色": "Beige", "红色水杯": "Red cup", "白色": "White"}
    translator = scripted(dictionary(names))
    done = run_file(translator, path, "en", source="zh")
    assert [(row.place, row.source) for row in done.report.flagged if row.code == "formula"] == [("商品!A3", "米色")]
    with workspace_on(translator) as workspace, workspace.open(done.id) as job:
        job.correct([Correction(job.data.rows.row_with_source("杏色", "en").name, "Apricot")])
        job.download(output := io.BytesIO())
        assert "formula" not in [row.code for row in job.report().flagged]
    assert [row[0] for row in openpyxl.load_workbook(output).worksheets[0].values][1:3] == ["Apricot", "Beige"]


def test_no_translation_is_cut_off():
    def cramped(book, goods, sums):
        sums.merge_range("A3:B3", "请在收货后七天内检查商品", book.add_format({"border": 1}))
        sums.set_row(4, 16)
        sums.write_row("A5", ["不锈钢保温杯带吸管儿童款", 1])

    sheet = openpyxl.load_workbook(io.BytesIO(translated(workbook(more=cramped))[0])).worksheets[1]
    assert sheet["A3"].alignment.wrap_text and sheet["A5"].alignment.wrap_text
    assert sheet.row_dimensions[3].height > 40 and sheet.row_dimensions[5].height > 28


class _Same:
    literal = sheet = column = staticmethod(lambda text, **_: text)


@given(st.lists(st.sampled_from([*"()[]{}'\"!:,;&=<># ", "IF(", "A1", "表", "#REF!", "1"]), max_size=12).map("".join))
def test_any_formula_is_read_or_left_alone(formula):
    try:
        parse(formula)
    except Unreadable:
        assert translated(workbook(f"={formula}"))[1] or not formula.strip("={}")
    assert rewritten(formula, _Same) == formula
