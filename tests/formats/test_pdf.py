"""A PDF comes back as a PDF, and a picture as a picture."""

import io
import random
import re

import docx
import numpy as np
import pdfplumber
import pikepdf
import pypdfium2
import pytest
from PIL import Image
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from benchmarks.pdf import overlaps
from inference.core.errors import InputError
from inference.formats import open_readable, to_readable
from inference.formats.pages.content import ContentReader
from inference.formats.pages.writing.erasing import erased
from tests.formats.test_documents import LOCK, endless_pdf, pdf_with
from tests.support.generated import mutated
from tests.support.samples import unzipped, zipped
from tests.support.scripted import edition, run_file
from tests.support.servers import scripted_server
from tests.support.stand_ins import cyrillic

WRAPPED = [f"the kettle boils the water and then the {word} rests" for word in ("lid", "cup", "tea", "pot")]


def drawn(*pages, turn=0):
    canvas = Canvas(output := io.BytesIO(), pagesize=(500, 500))
    for page in pages:
        canvas.setPageRotation(turn)
        canvas.setFont("Helvetica", 10)
        page(canvas)
        canvas.showPage()
    canvas.save()
    return output.getvalue()


def first_page(canvas):
    canvas.setFont("Helvetica-Bold", 18)
    canvas.setFillColorRGB(0.8, 0, 0)
    canvas.drawCentredString(250, 460, "Kettle manual")
    canvas.bookmarkPage("start")
    canvas.addOutlineEntry("Getting started", "start")
    canvas.setFillGray(0)
    canvas.setFont("Helvetica", 10)
    for at, entry in enumerate(("Filling", "Cleaning the filter")):
        canvas.drawString(40, 430 - 14 * at, f"{entry} {'.' * (130 - 2 * len(entry))} {at + 3}")
    canvas.grid([40, 140, 240], [390, 370, 350])
    for x, y, cell in ((43, 376, "Rated power"), (143, 376, "2000"), (43, 356, "Volume"), (143, 356, "Two litres")):
        canvas.drawString(x, y, cell)
    for at, item in enumerate(("1. Fill the kettle", "2. Close the lid")):
        canvas.drawString(40, 320 - 12 * at, item)
    text = canvas.beginText(40, 270)
    for font, words in (("Helvetica", "Then run "), ("Courier", "boil --now"), ("Helvetica", " and read the ")):
        text.setFont(font, 10)
        text.textOut(words)
    left = text.getX()
    text.setFillColorRGB(0, 0, 1)
    text.textOut("long guide")
    canvas.drawText(text)
    canvas.linkURL("https://example.org", (left, 267, text.getX(), 280))
    canvas.line(left, 268.5, text.getX(), 268.5)
    canvas.setFillGray(0)
    canvas.acroForm.textfield(name="owner", x=300, y=300, width=100, height=16)
    canvas.drawImage(ImageReader(Image.effect_noise((40, 40), 60)), 400, 200, 60, 60)
    for at, line in enumerate(WRAPPED):
        canvas.drawString(40, 100 - 12 * at, line)
    canvas.drawString(245, 20, "1")


def second_page(canvas):
    for at, line in enumerate((WRAPPED[0], "for a while.")):
        canvas.drawString(40, 450 - 12 * at, line)
    canvas.setFont("Courier", 10)
    canvas.drawString(40, 400, "while kettle.is_cold(): wait()")
    canvas.setFont("Helvetica", 10)
    canvas.rotate(90)
    canvas.drawString(200, -300, "Water level")


MANUAL = drawn(first_page, second_page)


def opened(data, name="a.pdf", **options):
    return open_readable(name, to_readable(name, data, keeps_layout=True, **options)[0])


@pytest.fixture(scope="module")
def manual():
    return opened(MANUAL)


def written(document, translate=cyrillic, language="ru", **options):
    how = edition(language, **options)
    return document.rewrite([translate(segment.text) for segment in document.segments], how), how.remarks


def text_of(data):
    return " ".join(" ".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data)).split())


def letters_of(data, page=0):
    with pdfplumber.open(io.BytesIO(data)) as pdf:
        return pdf.pages[page].chars


def test_each_entry_cell_and_item_is_a_segment_and_a_paragraph_runs_on_to_the_next_page(manual):
    assert [segment.text for segment in manual.segments] == [
        *("Kettle manual", "Filling", "Cleaning the filter", "Rated power", "Volume", "Two litres"),
        *("Fill the kettle", "Close the lid", "Then run <1/> and read the <2>long guide</2>"),
        " ".join([*WRAPPED, WRAPPED[0], "for a while."]),
        *("Water level", "Getting started"),
    ]
    assert [note.source for note in manual.skipped] == ["", "while kettle.is_cold(): wait()"]


def test_the_source_is_gone_and_all_else_stays(manual):
    output, remarks = written(manual)
    assert re.findall("[a-zA-Z_]{2,}", text_of(output)) == ["boil", "now", "while", "kettle", "is_cold", "wait"]
    assert not remarks and cyrillic("Water level") in text_of(output) and not overlaps(MANUAL, output)[0]
    title = [letter for letter in letters_of(output) if letter["size"] > 17]
    assert (title[0]["x0"] + title[-1]["x1"]) / 2 == pytest.approx(250, abs=1)
    assert title[0]["non_stroking_color"] == (0.8, 0, 0) and re.fullmatch(r"[A-Z]{6}\+.*Bold", title[0]["fontname"])
    digits = [[one["x0"] for one in letters_of(data) if one["text"].isdigit()] for data in (MANUAL, output)]
    assert digits[0] == pytest.approx(digits[1], abs=0.01)
    with pikepdf.open(io.BytesIO(output)) as pdf:
        assert not pdf.check_pdf_syntax() and pdf.Root.Outlines.First.Title == cyrillic("Getting started")
        assert pdf.Root.AcroForm.Fields[0].T == "owner" and len(pdf.pages[0].get_images()) == 1
        link = next(one for one in pdf.pages[0].Annots if one.Subtype == "/Link")
        blue = [letter for letter in letters_of(output) if letter["non_stroking_color"] == (0, 0, 1)]
        assert [float(link.Rect[0]), float(link.Rect[2])] == pytest.approx([blue[0]["x0"], blue[-1]["x1"]], abs=1)


def test_a_text_that_has_not_changed_is_drawn_as_it_was(manual):
    pictures = [pypdfium2.PdfDocument(data)[0].render().to_numpy() for data in (MANUAL, written(manual, str)[0])]
    assert np.array_equal(*pictures)


@pytest.mark.parametrize(("words", "scale", "is_flagged"), [(2, 1, False), (6, 0.85, False), (18, 0.45, True)])
def test_a_cell_takes_its_room_then_smaller_type_and_past_that_is_flagged(manual, words, scale, is_flagged):
    output, remarks = written(manual, lambda text: "объём " * words if text == "Volume" else text)
    letters = [letter for letter in letters_of(output) if letter["text"] in "объём"]
    assert len(letters) == 5 * words and letters[0]["size"] / 10 == pytest.approx(scale, abs=0.1)
    assert all(40 < one["x0"] < one["x1"] < 140 and 349.5 < one["y0"] < one["y1"] < 370.5 for one in letters)
    assert [flag.code for flag in remarks.values()] == ["overflow"] * is_flagged


@pytest.mark.parametrize("seed", range(4))
def test_no_letter_lies_on_another_however_long_the_translations(manual, seed):
    chance = random.Random(seed)
    output, _ = written(manual, lambda text: " ".join([cyrillic(text)] + ["слово"] * chance.choice((0, 2, 9, 60))))
    assert overlaps(MANUAL, output)[0] == 0


@pytest.mark.parametrize(
    ("language", "text"),
    [
        ("zh", "电水壶说明书"),
        ("ko", "주전자 설명서"),
        ("he", "מדריך קומקום"),
        ("ar", "دليل الغلاية"),
        ("th", "กาน้ำ"),
        ("hi", "केतली"),
    ],
)
def test_other_scripts_are_set_and_can_be_copied(manual, language, text):
    output, remarks = written(manual, lambda source: text if source == "Kettle manual" else source, language)
    letters = sorted((letter for letter in letters_of(output) if letter["size"] > 17), key=lambda letter: letter["x0"])
    seen = "".join(letter["text"] for letter in letters).replace("\u200b", "")
    assert not remarks and sorted(seen) == sorted(text) and seen[0] == text[-1 if language in ("he", "ar") else 0]


def test_a_letter_that_no_font_has_is_flagged_and_no_box_is_drawn(manual):
    output, remarks = written(manual, lambda text: "\U00013000" * 3 if text == "Volume" else text)
    assert [flag.code for flag in remarks.values()] == ["glyph"] and "Volume" in text_of(output)


@pytest.mark.parametrize("turn", [0, 90])
def test_a_bilingual_page_has_the_source_on_its_left(turn):
    output, _ = written(opened(drawn(second_page, turn=turn)), bilingual=True)
    with pdfplumber.open(io.BytesIO(output)) as pdf:
        (page,), left = pdf.pages, pdf.pages[0].bbox[0]
        sides = {letter["text"]: (letter["x0"] - left) // 500 for letter in page.chars}
    assert (page.width, page.height, sides["W"], sides[cyrillic("W")]) == (1000, 500, 0, 1)


def test_a_line_that_fills_its_cell_does_not_run_on_into_another():
    full = "the lid opens when the water has stopped boiling."

    def table(canvas):
        canvas.grid([10, 40, 41 + canvas.stringWidth(full)], [410, 396, 368])
        for x, y, text in ((40.5, 400, full), (40.5, 386, full), (20, 379, "WO"), (40.5, 372, "1: it stays shut")):
            canvas.drawString(x, y, text)

    assert [segment.text for segment in opened(drawn(table)).segments] == [full, full, "WO", "1: it stays shut"]


def test_a_price_that_is_struck_out_stays_so_and_a_roman_page_number_stays():
    def offer(canvas):
        canvas.drawString(40, 300, "Was 199 now 99")
        left = 40 + canvas.stringWidth("Was ")
        canvas.line(left, 303, left + canvas.stringWidth("199"), 303)
        canvas.drawString(245, 20, "xiv")

    document = opened(drawn(offer))
    assert [segment.text for segment in document.segments] == ["Was <1>199</1> now 99"] and not document.skipped
    output, _ = written(document, lambda _: "Jetzt 99, vorher noch <1>199</1>", "de")
    with pdfplumber.open(io.BytesIO(output)) as pdf:
        price, (stroke,) = pdf.pages[0].search("199")[0], pdf.pages[0].rects + pdf.pages[0].lines
    assert (stroke["x0"], stroke["x1"]) == pytest.approx((price["x0"], price["x1"]), abs=0.5)


def test_no_copy_of_the_source_stays_in_a_mark_and_a_comment_is_noted():
    def marked(canvas):
        canvas.addLiteral("/Span <</ActualText (Keep it dry) /MCID 0>> BDC")
        canvas.drawString(40, 300, "Keep it dry")
        canvas.addLiteral("EMC")
        canvas.textAnnotation("Ask the maker", Rect=(200, 200, 220, 220))

    document = opened(drawn(marked))
    assert [note.source for note in document.skipped] == ["Ask the maker"]
    with pikepdf.open(io.BytesIO(written(document)[0])) as pdf:
        assert b"Keep" not in (content := pdf.pages[0].Contents.read_bytes()) and b"/MCID 0" in content


def test_a_form_that_two_pages_share_is_translated_on_both():
    def footer(canvas):
        if not canvas.hasForm("footer"):
            canvas.beginForm("footer")
            canvas.setFont("Helvetica", 10)
            canvas.drawString(40, 40, "Keep this manual")
            canvas.endForm()
        canvas.doForm("footer")

    output, _ = written(opened(drawn(footer, footer)))
    assert text_of(output) == " ".join([cyrillic("Keep this manual")] * 2)
    with pikepdf.open(io.BytesIO(output)) as pdf:
        assert not any(b"Keep" in one.read_bytes() for one in pdf.objects if isinstance(one, pikepdf.Stream))


def test_damaged_instructions_are_read_and_erased_without_a_crash():
    chance = random.Random(0)
    with pikepdf.open(io.BytesIO(MANUAL)) as pdf:
        page, clean, counts = pdf.pages[1], pdf.pages[1].Contents.read_bytes(), set()
        for _ in range(300):
            page.Contents = pdf.make_stream(mutated(clean, chance))
            readers = [ContentReader(is_whole=is_whole) for is_whole in (False, True)]
            content = [reader.read(page) for reader in readers][1]
            assert len(readers[0].glyphs) == len(readers[1].glyphs)
            erased(pdf, content, set(content.glyphs[::2]), set())
            counts.add(len(content.glyphs))
    assert len(counts) > 5


def picture(kind, **options):
    Image.new("RGB", (9, 9)).save(output := io.BytesIO(), kind, **options)
    return output.getvalue()


@pytest.mark.parametrize(
    ("name", "make", "message"),
    [
        ("a.pdf", endless_pdf, "over the limit"),
        ("a.pdf", lambda: pdf_with(b"", LOCK), "password"),
        ("a.pdf", lambda: b"%PDF-1.7 and no more", "damaged"),
        ("a.jpg", lambda: picture("GIF"), "no JPEG"),
        ("a.png", lambda: picture("PNG", save_all=True, append_images=[Image.new("RGB", (9, 9), "red")]), "animated"),
        ("a.jpg", lambda: picture("JPEG").replace(b"\x08\x00\x09\x00\x09", b"\x08\x27\x10\x27\x10"), "megapixels"),
    ],
)
def test_what_cannot_be_read_says_why(name, make, message):
    with pytest.raises(InputError, match=message):
        opened(make(), name)


def sign(canvas):
    canvas.setFont("Helvetica", 24)
    canvas.drawString(60, 300, "Keep the kettle dry")


SIGN = pypdfium2.PdfDocument(drawn(sign))[0].render(1.5).to_pil().convert("RGB")


def saved(image, kind, **options):
    image.save(output := io.BytesIO(), kind, **options)
    return output.getvalue()


def test_a_scan_is_read_and_its_ground_cleaned():
    scan = opened(saved(SIGN, "PDF"))
    assert [segment.text for segment in scan.segments] == ["Keep the kettle dry"]
    output, _ = written(scan, lambda _: "Dry")
    dots = pypdfium2.PdfDocument(output)[0].render().to_numpy()
    assert text_of(output) == "Dry" and np.ptp(np.flatnonzero((dots < 128).any(axis=(0, 2)))) < 80


def test_lines_are_read_whichever_way_up_and_one_that_cannot_be_read_is_noted():
    def labels(canvas):
        canvas.setFont("Helvetica", 16)
        canvas.translate(250, 250)
        for angle in (0, 90, 180, 270):
            canvas.drawString(40, 0, f"Water level {angle}")
            canvas.rotate(90)

    korean, _ = written(opened(drawn(sign)), lambda _: "주전자를 건조한 곳에 보관하십시오", "ko")
    pictures = (pypdfium2.PdfDocument(data)[0].render(1.5).to_pil() for data in (drawn(labels), korean))
    turned, unread = (opened(saved(picture, "PNG"), "a.png") for picture in pictures)
    assert {segment.text for segment in turned.segments} == {f"Water level {angle}" for angle in (0, 90, 180, 270)}
    assert not turned.skipped and "could not read" in unread.skipped[0].reason


def test_without_ocr_a_scan_names_the_extra(monkeypatch):
    monkeypatch.setattr("inference.engines.ocr.is_installed", lambda: False)
    with pytest.raises(InputError, match="setup ocr"):
        opened(saved(SIGN, "PNG"), "a.png")


def shortened(text, _):
    return "Сухо" if "kettle dry" in text else cyrillic(text)


def test_pictures_in_a_zip_are_listed_or_with_the_option_translated(tmp_path, scripted):
    turned, clear = Image.Exif(), Image.new("RGBA", SIGN.size, "white")
    turned[0x0112] = 6
    clear.putalpha(SIGN.convert("L").point(lambda shade: 255 - shade))
    members = {
        "a.jpg": saved(SIGN.crop((0, 0, 750, 500)).rotate(90, expand=True), "JPEG", exif=turned),
        "b.webp": saved(clear, "WEBP", lossless=True),
    }
    (tmp_path / "shop.zip").write_bytes(zipped(members | {"c.txt": "The cup"}))
    left = run_file(scripted(cyrillic), tmp_path / "shop.zip", "ru", source="en")
    assert [note.place[-5:] for note in left.report.notes if "--pictures" in note.reason] == ["a.jpg", ".webp"]
    job = run_file(scripted(shortened), tmp_path / "shop.zip", "ru", source="en", pictures=True)
    photo, cut_out = (Image.open(io.BytesIO(unzipped(job.written[0].read_bytes())[name])) for name in members)
    assert (photo.format, photo.size, photo.getexif().get(0x0112)) == ("JPEG", (750, 500), None)
    assert 40 < np.ptp(np.flatnonzero((np.asarray(photo) < 128).any(axis=(0, 2)))) < 120
    assert cut_out.format == "WEBP" and 40 < np.ptp(np.flatnonzero(np.asarray(cut_out)[..., 3].any(0))) < 120


def test_the_command_and_the_routes_give_a_pdf_unless_word_is_asked_for(tmp_path, scripted):
    (source := tmp_path / "a.pdf").write_bytes(drawn(sign))
    (output,) = run_file(scripted(cyrillic), source, "ru", source="en").written
    assert output.name == "a.ru.pdf" and text_of(output.read_bytes()) == cyrillic("Keep the kettle dry")
    (word,) = run_file(scripted(cyrillic), source, "ru", source="en", out=tmp_path / "b.docx").written
    assert docx.Document(word).paragraphs[0].text == cyrillic("Keep the kettle dry")
    with scripted_server(tmp_path / "home") as server:
        for kind, start in (("", b"%PDF"), ("docx", b"PK")):
            asked = {"source": "en", "target": "de", "output_format": kind}
            link = server.http.post(
                "/translate_file", files={"file": ("a.pdf", source.read_bytes())}, data=asked
            ).json()
            assert link["translatedFileUrl"].endswith(kind or "pdf")
            assert server.http.get(link["translatedFileUrl"]).content.startswith(start)
