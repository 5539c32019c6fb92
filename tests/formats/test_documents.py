"""Word, PowerPoint and OpenDocument files, and those that are converted."""

import csv
import datetime
import io
import re
import zlib

import docx
import openpyxl
import pptx
import pytest
import xlwt
from docx.opc.packuri import PackURI
from docx.opc.part import Part
from docx.oxml import parse_xml
from PIL import Image
from pptx.chart.data import CategoryChartData
from pptx.enum.chart import XL_CHART_TYPE

from inference.core.errors import InputError
from inference.formats import read_document, to_readable
from tests.support.office import converted, shown_text
from tests.support.samples import (
    W,
    notes,
    open_document,
    photo,
    rewritten,
    sample,
    saved,
    texts,
    unzipped,
    word,
    word_field,
    word_run,
    zipped,
)
from tests.support.scripted import dictionary, run_file

CHINESE = re.compile("[\u4e00-\u9fff]")
D1 = (
    word_run("清洗前请先")
    + word_run("拔掉", "<w:b/>")
    + word_run("电源", '<w:rFonts w:hint="eastAsia"/><w:b/>')
    + word_run("再打开上盖。")
)


def translated(translator, path, data, target="en", *arguments, **settings):
    path.write_bytes(data)
    job = run_file(translator, path, target, *arguments, **settings)
    return job.written[0], [row.code for row in job.report.flagged]


def runs(path):
    return [(run.text, bool(run.bold)) for run in docx.Document(path).paragraphs[0].runs]


@pytest.mark.parametrize(
    "answer",
    ["Before cleaning,{1}unplug it{2}and open the lid.", "Before cleaning, {1} unplug it {2} and open the lid."],
)
def test_d1_the_model_sees_one_sentence_and_bold_lands_on_its_words(scripted, tmp_path, answer):
    translator = scripted(lambda *_: answer)
    output, codes = translated(translator, tmp_path / "a.docx", saved(word(D1)))
    assert {text for text, _ in translator.engine.asked} == {"清洗前请先{1}拔掉电源{2}再打开上盖。"}
    assert (runs(output), codes) == (
        [("Before cleaning, ", False), ("unplug it", True), (" and open the lid.", False)],
        [],
    )


@pytest.mark.parametrize("masks", ["", "{2} {1}", "{1}{2}", "{1}{1}"])
def test_d1_a_model_that_spoils_the_masks_still_translates_and_is_flagged(scripted, tmp_path, masks):
    sentence = "Before cleaning, unplug it and open the lid."
    translator = scripted(lambda text, _: sentence + masks * ("{1}" in text))
    output, codes = translated(translator, tmp_path / "a.docx", saved(word(D1)))
    assert ("".join(text for text, _ in runs(output)), codes) == (sentence, ["formatting"])
    assert [bold for _, bold in runs(output)] == [False, True, False]


def test_d1_real_model(t5, tmp_path):
    paragraph = (
        word_run("Please open the ") + word_run("red", "<w:b/>") + word_run(" door", "<w:b/>") + word_run(" slowly.")
    )
    output, codes = translated(t5, tmp_path / "a.docx", saved(word(paragraph)), "de")
    bold = [text for text, is_bold in runs(output) if is_bold]
    assert "Tür" in docx.Document(output).paragraphs[0].text and len(bold) == 1
    assert ("Tür" in bold[0], codes) == (True, [])


def manual():
    document = word(word_run("请勿空烧") + '<w:r><w:footnoteReference w:id="1"/></w:r>')
    section = document.sections[0]
    section.header.paragraphs[0].text = "使用说明"
    footer = section.footer.paragraphs[0]._p
    footer.extend(parse_xml(f"<w:p {W}>{word_run('第 ')}{word_field('PAGE', '9')}{word_run(' 页')}</w:p>"))
    document.add_table(1, 1).cell(0, 0).add_table(1, 1).cell(0, 0).text = "额定功率"
    note = (
        f'<w:footnotes {W}><w:footnote w:id="1"><w:p><w:r><w:footnoteRef/>'
        f"</w:r>{word_run('会损坏底座')}</w:p></w:footnote></w:footnotes>"
    )
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml.footnotes+xml"
    part = Part(PackURI("/word/footnotes.xml"), kind, note.encode(), document.part.package)
    document.part.relate_to(part, "http://schemas.openxmlformats.org/officeDocument/2006/relationships/footnotes")
    return saved(document)


@pytest.mark.parametrize("page", ["Page {1}", "Page"])
def test_d2_text_outside_the_body(scripted, tmp_path, page):
    answers = {"请勿空烧": "Never boil it dry", "使用说明": "Instructions", "第 {1} 页": page, "第 页": "Page"}
    translator = scripted(dictionary(answers | {"额定功率": "Rated power", "会损坏底座": "That harms the base"}))
    output, codes = translated(translator, tmp_path / "a.docx", manual())
    parts = {
        name: data.decode()
        for name, data in unzipped(output.read_bytes()).items()
        if re.search("/(document|head|foot)", name)
    }
    assert len(parts) >= 4 and not CHINESE.search("".join(parts.values()))
    assert codes == ["formatting"] * (page == "Page")
    shown = shown_text(output)
    # The stored value is 9, so only a live field shows 1.
    assert all(text in shown for text in ("Instructions", "Rated power", "harms the base"))
    assert re.search(r"Page 1|1 Page$", shown) and "9" not in shown


def test_word_keeps_what_is_not_text():
    box = f"<w:r><w:pict><w:txbxContent><w:p>{word_run('Inside')}</w:p></w:txbxContent></w:pict></w:r>"
    paragraph = (
        f'<w:bookmarkStart w:id="1" w:name="_GoBack"/>{word_run("Se")}<w:proofErr/>'
        f'<w:bookmarkEnd w:id="1"/>{word_run("e ")}'
        f'<w:bookmarkStart w:id="2" '
        f'w:name="_Ref1"/>{word_run("figure ")}{word_field("SEQ Figure", "4")}<w:bookmarkEnd w:id="2"/>'
        f'<w:del w:id="3"><w:r><w:delText>old words</w:delText></w:r></w:del>{word_run(" or ")}'
        f"{word_field('HYPERLINK x', 'the shop')}<w:r><w:tab/><w:t>today</w:t></w:r>{box}"
    )
    data = saved(word(paragraph))
    assert texts("a.docx", data) == ["See <1>figure <2/></1><3/> or <4>the shop</4>\ttoday", "Inside"]
    assert notes("a.docx", data) == ["old words"]
    for bilingual in (False, True):
        output = rewritten("a.docx", data, str.upper, bilingual=bilingual)
        xml = unzipped(output)["word/document.xml"].decode()
        assert [xml.count(part) for part in ("bookmarkStart", "bookmarkEnd", "SEQ", '"begin"', '"end"', "INSIDE")] == [
            2,
            2,
            1,
            2,
            2,
            1,
        ]
    assert texts("a.docx", rewritten("a.docx", data, str.upper)) == [text.upper() for text in texts("a.docx", data)]


def test_a_table_of_contents_keeps_its_page_numbers_out_of_the_sentence():
    entry = (
        f'<w:hyperlink w:anchor="a">{word_run("Safety")}<w:r><w:tab/></w:r>{word_field("PAGEREF a", "3")}</w:hyperlink>'
    )
    start = (
        '<w:r><w:fldChar w:fldCharType="begin"/><w:instrText>TOC</w:instrText>'
        '<w:fldChar w:fldCharType="separate"/></w:r>'
    )
    assert (
        texts("a.docx", saved(word(start + entry, entry + '<w:r><w:fldChar w:fldCharType="end"/></w:r>')))
        == ["Safety"] * 2
    )


def test_a_translated_control_is_no_longer_bound_to_its_source():
    control = (
        f"<w:sdt><w:sdtPr><w:id/><w:dataBinding/></w:sdtPr><w:sdtContent>{word_run('Title')}</w:sdtContent></w:sdt>"
    )
    data = saved(word(control + f"<w:unknown>{word_run('Other')}</w:unknown>"))
    xml = unzipped(rewritten("a.docx", data, str.upper))["word/document.xml"].decode()
    assert "<w:sdtPr><w:id/></w:sdtPr>" in xml and "TITLE" in xml and notes("a.docx", data) == ["Other"]


def test_word_is_told_the_new_language_and_direction():
    data = saved(word('<w:pPr><w:jc w:val="center"/></w:pPr>' + word_run("Hello", '<w:b/><w:lang w:val="en-US"/>')))
    assert (
        'w:lang w:val="de-DE"' in unzipped(rewritten("a.docx", data, {"Hello": "Hallo"}))["word/document.xml"].decode()
    )
    assert (
        "<w:bidi/><w:jc" in unzipped(rewritten("a.docx", data, {"Hello": "مرحبا"}, "ar"))["word/document.xml"].decode()
    )


def test_slides_notes_tables_and_charts():
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[1])
    slide.shapes.title.text = "First line\vsecond line"
    slide.shapes.add_group_shape().shapes.add_textbox(0, 0, 9, 9).text = "Grouped"
    slide.shapes.add_table(1, 1, 0, 0, 9, 9).table.cell(0, 0).text = "Cell"
    slide.notes_slide.notes_text_frame.text = "Speak slowly"
    figures = CategoryChartData()
    figures.categories = ["Spring"]
    figures.add_series("Kettles", [3])
    slide.shapes.add_chart(XL_CHART_TYPE.PIE, 0, 0, 9, 9, figures).chart.chart_title.text_frame.text = "Sales"
    assert sorted(texts("a.pptx", saved(deck))) == [
        "Cell",
        "First line\nsecond line",
        "Grouped",
        "Kettles",
        "Sales",
        "Speak slowly",
        "Spring",
    ]
    assert not notes("a.pptx", saved(deck))
    output = pptx.Presentation(io.BytesIO(rewritten("a.pptx", saved(deck), str.upper))).slides[0]
    assert (output.shapes.title.text, output.notes_slide.notes_text_frame.text) == (
        "FIRST LINE\vSECOND LINE",
        "SPEAK SLOWLY",
    )


@pytest.mark.parametrize("kind", ["docx", "pptx", "odt", "odp", "ods"])
def test_libreoffice_shows_a_real_translation(t5, tmp_path, kind):
    output, _ = translated(t5, tmp_path / f"a.{kind}", sample(kind), "de")
    shown = shown_text(output)
    assert "Das Haus ist klein." in shown and "Buch" in shown and "house" not in shown


def test_an_odt_that_libreoffice_wrote(tmp_path):
    (tmp_path / "a.docx").write_bytes(manual())
    data = converted(tmp_path / "a.docx", "odt").read_bytes()
    assert set(texts("a.odt", data)) == {"请勿空烧", "会损坏底座", "额定功率", "使用说明", "第 <1/> 页"}
    (tmp_path / "b.odt").write_bytes(rewritten("a.odt", data, lambda text: re.sub("[\u4e00-\u9fff]+", "word", text)))
    assert (shown := shown_text(tmp_path / "b.odt")).count("word") == 6 and "word 1 word" in shown


def test_spans_that_look_alike_are_no_tags():
    style = '<style:style style:name="{}"><style:text-properties xmlns:o="o" o:rsid="{}" {}/></style:style>'
    styles = style.format("T1", 1, "") + style.format("T2", 2, 'fo:font-weight="bold"')
    span = '<text:span text:style-name="{}">{}</text:span>'.format
    body = f"<text:p>Un{span('T1', 'plug')} {span('B', 'the ')}{span('T2', 'lead')}<text:s text:c='2'/>now</text:p>"
    assert texts("a.odt", open_document("text", body, styles)) == ["Unplug <1>the lead</1>  now"]


@pytest.mark.parametrize("formula", [False, True])
def test_ods_columns(scripted, tmp_path, formula):
    book = openpyxl.Workbook()
    for row in (
        ["Stock list"],
        [],
        ["sku", "Name", "again", "count"],
        ["007", "red cup", "red cup", 4],
        ["008", None, None, 6],
    ):
        book.active.append(row)
    book.active.append(["009", "small cup", None, "=SUM(D4:D5)" if formula else 10])
    book.save(tmp_path / "a.xlsx")
    source = converted(tmp_path / "a.xlsx", "ods")
    translator = scripted(dictionary({"red cup": "=rote Tasse", "small cup": "kleine Tasse"}))

    def shown(**settings):
        output = run_file(translator, source, "de", ["name"], "en", **settings).written[0]
        return list(csv.reader(converted(output, "csv").read_text().splitlines()))[2:]

    expected = [
        ["sku", "Name", "again", "count"],
        ["007", "red cup", "red cup", "4"],
        ["008", "", "", "6"],
        ["009", "small cup", "", "10"],
    ]
    at, new = 4 if formula else 2, ["Name_de", "=rote Tasse", "", "kleine Tasse"]
    assert shown() == [[*row[:at], text, *row[at:]] for row, text in zip(expected, new, strict=True)]
    assert shown(replace=True)[1] == ["007", "=rote Tasse", "red cup", "4"]


def test_xls_comes_back_as_xlsx(scripted, tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("库存")
    sheet.write_merge(0, 0, 0, 2, "2026")
    for column, name in enumerate(["货号", "品名", "日期", "备注"]):
        sheet.write(1, column, name, xlwt.easyxf("font: bold on"))
    for column, value in enumerate(["00731", "竹制砧板", datetime.date(2026, 5, 1), "=1+1"]):
        sheet.write(2, column, value, xlwt.easyxf(num_format_str="yyyy-mm-dd" if column == 2 else "General"))
    (tmp_path / "a.xls").write_bytes(saved(book))
    job = run_file(scripted(dictionary({"竹制砧板": "Bambusbrett"})), tmp_path / "a.xls", "de", ["品名"])
    output = openpyxl.load_workbook(job.written[0])["库存"]
    assert job.written[0].name == "a.de.xlsx" and "formulas became their values" in job.report.notes[0].reason
    assert [cell.value for cell in output[3]] == [
        "00731",
        "竹制砧板",
        "Bambusbrett",
        datetime.datetime(2026, 5, 1),
        "=1+1",
    ]
    assert (output["E3"].data_type, output["A2"].font.b, str(output.merged_cells)) == ("s", True, "A1:D1")
    with pytest.raises(InputError, match=r"name the output b\.xlsx"):
        run_file(scripted(dictionary({})), tmp_path / "a.xls", "de", out=tmp_path / "b.xls")


def test_a_text_pdf_becomes_a_docx(scripted, tmp_path):
    long = "The kettle switches itself off as soon as the water boils, and it can then be lifted from its base. " * 3
    document = docx.Document()
    document.add_heading("Kettle manual", 0)
    document.add_paragraph(long).add_run("Never boil it dry.").bold = True
    document.add_picture(photo())
    for cell, text in zip(
        document.add_table(2, 2, "Table Grid")._cells, ["Power", "2000 W", "Volume", "1.7 l"], strict=True
    ):
        cell.text = text
    for step in ("Fill the kettle.", "Close the lid."):
        document.add_paragraph(step, "List Number")
    document.save(tmp_path / "a.docx")
    job = run_file(
        scripted(lambda text, _: text.replace("e", "é")),
        converted(tmp_path / "a.docx", "pdf"),
        "fr",
        source="en",
        pdf_to_word=True,
    )
    output = docx.Document(job.written[0])
    found = [" ".join(paragraph.text.replace("é", "e").split()) for paragraph in output.paragraphs if paragraph.text]
    assert job.written[0].name == "a.fr.docx" and output.paragraphs[0].style.name == "Heading 1"
    assert found == ["Kettle manual", long + "Never boil it dry.", "1. Fill the kettle.", "2. Close the lid."]
    assert [run.text for run in output.paragraphs[1].runs if run.bold] == ["Névér boil it dry."]
    assert (output.tables[0].cell(0, 0).text, len(output.inline_shapes)) == ("Powér", 1)


def scan():
    output = io.BytesIO()
    Image.open(photo()).save(output, "PDF")
    return output.getvalue()


def pdf_with(stream, trailer=b""):
    page = b"1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj 2 0 obj<</Type/Pages/Kids[3 0 R]/Count 1>>endobj\n"
    page += b"3 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 99 99]/Contents 4 0 R>>endobj\n"
    page += b"4 0 obj<</Filter[/FlateDecode/FlateDecode]/Length %d>>stream\n%s\nendstream endobj\n" % (
        len(stream),
        stream,
    )
    return b"%PDF-1.4\n" + page.replace(b"endobj ", b"endobj\n") + b"trailer\n<</Root 1 0 R" + trailer + b">>\n%%EOF"


def endless_pdf():
    packer = zlib.compressobj(1)
    return pdf_with(zlib.compress(b"".join([*(packer.compress(bytes(2**24)) for _ in range(100)), packer.flush()])))


LOCK = b"/ID[(a)(a)]/Encrypt<</Filter/Standard/V 1/R 2/P -1/O(%s)/U(%s)>>" % (b"o" * 32, b"u" * 32)


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.pdf", scan, "scanned"),
        ("a.pdf", endless_pdf, "over the limit"),
        ("a.pdf", lambda: pdf_with(b"", LOCK), "password"),
        ("a.pdf", lambda: b"%PDF-1.7 and no more", "damaged"),
        ("a.xls", lambda: b"<html><table>", "web page or text"),
        ("a.xls", lambda: b"\xd0\xcf\x11\xe0" + bytes(2000), "damaged"),
    ],
)
def test_what_cannot_be_converted_says_why(name, make, message):
    with pytest.raises(InputError, match=message):
        to_readable(name, make())


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.docx", lambda: sample("xlsx"), "not a Word document"),
        ("a.pptx", lambda: sample("docx"), "not a presentation"),
        ("a.docx", lambda: b"\xd0\xcf\x11\xe0" + bytes(600), "password"),
        ("a.odt", lambda: zipped({"META-INF/manifest.xml": "<m:encryption-data/>", "content.xml": "x"}), "password"),
        ("a.odt", lambda: open_document("text", "<text:span>" * 300 + "</text:span>" * 300), "nested deeper"),
    ],
)
def test_what_cannot_be_read_says_why(name, make, message):
    with pytest.raises(InputError, match=message):
        read_document(name, make())
