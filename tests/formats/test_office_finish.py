"""Slides and Word files that are ready to send: text fits, and charts, numbers, dates and contents follow."""

import io
import re

import docx
import openpyxl
import pdfplumber
import pptx
import pytest
from docx.oxml import parse_xml
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE
from pptx.enum.shapes import MSO_SHAPE
from pptx.util import Pt

from inference.formats import read_document
from tests.support.office import converted, shown_text
from tests.support.samples import saved, unzipped, word, word_field, word_run
from tests.support.scripted import edition
from tests.support.stand_ins import widened

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
HAN = re.compile("[\u4e00-\u9fff]")


def translated(name, document, model=widened, language="en"):
    selection, how = read_document(name, saved(document)).select(()), edition(language)
    segments = list(selection.segments)
    output = selection.rewrite([model(segment.text) for segment in segments], how)
    return output, {segments[at].text: flag.code for at, flag in how.remarks.items()}


def slide_with(*boxes):
    """Each is its kind, its left, top, width and height in points, and its text."""
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    for kind, *frame, text in boxes:
        lengths = list(map(Pt, frame))
        shape = slide.shapes.add_shape(kind, *lengths) if kind else slide.shapes.add_textbox(*lengths)
        run = shape.text_frame.paragraphs[0].add_run()
        run.text, run.font.size, run.font.name = text, Pt(20), "DejaVu Sans"
    return deck


def test_text_stays_in_its_shape_and_siblings_keep_one_size(tmp_path):
    card = MSO_SHAPE.ROUNDED_RECTANGLE
    deck = slide_with(
        (card, 30, 100, 200, 70, "长效保温"),
        (card, 250, 100, 200, 70, "双层真空保温十二小时不漏水"),
        (MSO_SHAPE.RECTANGLE, 30, 185, 420, 60, "食品级材质"),
        (None, 30, 300, 150, 32, "单手操作开车方便"),
        (MSO_SHAPE.OVAL, 260, 290, 120, 120, ""),
    )
    output, remarks = translated("a.pptx", deck)
    (path := tmp_path / "a.pptx").write_bytes(output)
    shapes = list(pptx.Presentation(path).slides[0].shapes)
    sizes = [shape.text_frame.paragraphs[0].runs[0].font.size.pt for shape in shapes[:4]]
    assert 12 <= sizes[0] == sizes[1] < 20 == sizes[3] and not remarks
    frames = [(one.left.pt, one.top.pt, one.left.pt + one.width.pt, one.top.pt + one.height.pt) for one in shapes]
    assert frames[0][3] == frames[1][3] < frames[2][1] and (frames[3][2] < frames[4][0] or frames[3][3] < frames[4][1])
    with pdfplumber.open(converted(path, "pdf")) as pdf:
        for shape, frame in zip(shapes[:4], frames, strict=False):
            assert pdf.pages[0].within_bbox(frame).extract_text().split() == shape.text_frame.text.split()


def test_what_cannot_fit_is_flagged_at_60_percent():
    output, remarks = translated(
        "a.pptx", slide_with((MSO_SHAPE.OVAL, 30, 30, 90, 60, "保温")), lambda _: "Wärmehaltevermögen"
    )
    assert remarks == {"保温": "overflow"}
    assert pptx.Presentation(io.BytesIO(output)).slides[0].shapes[0].text_frame.paragraphs[0].runs[0].font.size == Pt(
        12
    )


def test_a_table_shrinks_to_stay_on_its_slide(tmp_path):
    deck = slide_with()
    table = deck.slides[0].shapes.add_table(6, 3, Pt(30), Pt(200), Pt(600), Pt(200)).table
    for cell in table.iter_cells():
        cell.text = "不锈钢保温杯儿童款"
    output, remarks = translated("a.pptx", deck)
    (path := tmp_path / "a.pptx").write_bytes(output)
    assert not remarks and shown_text(path).count(widened("不锈钢保温杯儿童款").split()[0]) == 18


def test_a_chart_and_its_workbook_agree():
    deck, data = slide_with(), CategoryChartData(number_format='0"件"')
    data.categories = ["一季度", "二季度"]
    data.add_series("销量", [3, 5])
    deck.slides[0].shapes.add_chart(XL_CHART_TYPE.COLUMN_CLUSTERED, 0, 0, Pt(400), Pt(300), data)
    output, _ = translated("a.pptx", deck)
    chart = pptx.Presentation(io.BytesIO(output)).slides[0].shapes[0].chart
    rows = list(openpyxl.load_workbook(io.BytesIO(chart.part.chart_workbook.xlsx_part.blob)).active.values)
    assert rows == [(None, chart.series[0].name), *zip(chart.plots[0].categories, (3, 5), strict=True)]
    assert not HAN.search(chart.part.blob.decode())


def test_a_word_is_not_split_and_an_address_stays():
    bold, raised = "<w:b/>", '<w:vertAlign w:val="superscript"/>'
    link = f'<w:hyperlink w:anchor="a">{word_run("example.")}{word_run("com/help")}</w:hyperlink>'
    document = word(
        word_run("The ") + word_run("F", bold) + word_run("air at ") + link + word_run(" is NO") + word_run("x", raised)
    )
    assert [segment.text for segment in read_document("a.docx", saved(document)).segments] == [
        "The Fair at <1/> is NO<2>x</2>"
    ]


def test_a_drop_cap_takes_the_translations_first_letter():
    document = word('<w:pPr><w:framePr w:dropCap="drop" w:lines="3"/></w:pPr>' + word_run("T"), word_run("he kettle"))
    output, _ = translated("a.docx", document, {"The kettle": "Der Kessel"}.get, "de")
    assert [paragraph.text for paragraph in docx.Document(io.BytesIO(output)).paragraphs] == ["D", "er Kessel"]


def manual():
    def numbered(level, text, mark):
        numbering = f'<w:pPr><w:numPr><w:ilvl w:val="{level}"/><w:numId w:val="90"/></w:numPr></w:pPr>'
        return f'{numbering}<w:bookmarkStart w:id="{level}" w:name="{mark}"/>{text}<w:bookmarkEnd w:id="{level}"/>'

    def entry(text, mark):
        page = word_field(f"PAGEREF {mark} \\h", "1")
        return f'<w:hyperlink w:anchor="{mark}">{word_run(text)}<w:r><w:tab/></w:r>{page}</w:hyperlink>'

    font = '<w:rFonts w:ascii="仿宋" w:hAnsi="仿宋" w:eastAsia="仿宋"/>'
    document = word(
        entry("第一章 使用说明", "_Toc1"),
        entry("一、清洗", "_Toc2"),
        numbered(0, word_run("使用", font) + word_run("说明", "<w:b/>"), "_Toc1"),
        numbered(1, word_run("清洗"), "_Toc2"),
        word_field('CREATEDATE \\@ "yyyy年M月d日"', "2026年3月1日"),
    )
    levels = "".join(
        f'<w:lvl w:ilvl="{level}"><w:start w:val="1"/><w:numFmt w:val="chineseCounting"/><w:suff w:val="nothing"/>'
        f'<w:lvlText w:val="{text}"/></w:lvl>'
        for level, text in enumerate(("第%1章", "%2、"))
    )
    numbering = document.part.numbering_part.element
    numbering.insert(0, parse_xml(f'<w:abstractNum {W} w:abstractNumId="90">{levels}</w:abstractNum>'))
    numbering.append(parse_xml(f'<w:num {W} w:numId="90"><w:abstractNumId w:val="90"/></w:num>'))
    return document


MANUAL = {
    "使用<1>说明</1>": "<1>Notes</1> on use",
    "清洗": "Cleaning",
    "第1章": "Chapter 1",
    "2026年3月1日": "March 1, 2026",
}


def test_numbering_contents_dates_and_fonts_follow(tmp_path):
    output, remarks = translated("a.docx", manual(), MANUAL.__getitem__)
    (path := tmp_path / "a.docx").write_bytes(output)
    shown, parts = shown_text(path), {name: part.decode("utf-8", "replace") for name, part in unzipped(output).items()}
    assert (shown.count("Chapter 1 Notes on use"), shown.count("1. Cleaning"), HAN.findall(shown), remarks) == (
        2,
        2,
        [],
        {},
    )
    assert '"MMMM d, yyyy"' in parts["word/document.xml"] and 'w:ascii="Times New Roman"' in parts["word/document.xml"]
    assert re.search('<w:updateFields w:val="true"/>.*<w:compat>', parts["word/settings.xml"], re.DOTALL)


@pytest.mark.parametrize(("answer", "label"), [("Chapter One", "Chapter %1"), ("A chapter", "第%1章")])
def test_a_label_keeps_its_number_or_is_flagged(answer, label):
    output, remarks = translated("a.docx", manual(), (MANUAL | {"第1章": answer}).__getitem__)
    assert f'"{label}"' in unzipped(output)["word/numbering.xml"].decode() and bool(remarks) == ("第" in label)


def test_chinese_gets_a_font_that_has_it():
    document = word(word_run("Cleaning", '<w:rFonts w:ascii="Arial" w:eastAsia="Arial"/>'))
    output, _ = translated("a.docx", document, lambda _: "清洗", "zh")
    assert 'w:ascii="Arial" w:eastAsia="Microsoft YaHei"' in unzipped(output)["word/document.xml"].decode()
