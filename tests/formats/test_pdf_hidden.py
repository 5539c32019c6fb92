"""What the reader of a PDF cannot see does not come back."""

import io

import docx
import pypdfium2
import pytest
from PIL import Image, ImageDraw
from reportlab.lib.utils import ImageReader
from reportlab.pdfbase.pdfdoc import PDFArray, PDFDictionary, PDFName
from reportlab.pdfgen.canvas import Canvas

from inference.formats import open_readable, to_readable
from tests.support.scripted import edition

BEFORE, SECRET, AFTER = "The contract was signed by ", "Quillgrove Zappy", " last spring, and it runs for two years."
LEFT, LINE = 72, 700


def page(under=None, over=None, secret=None, turn=0, spacing=0):
    """`under` and `over` draw at the secret's box, and `secret` sets how its text is drawn."""
    canvas = Canvas(output := io.BytesIO(), pagesize=(800, 800))
    canvas.setPageRotation(turn)
    start, width = (canvas.stringWidth(text, "Helvetica", 12) + spacing * len(text) for text in (BEFORE, SECRET))
    box = LEFT + start - 1, LINE - 3, width + 2, 14
    for step in (under, "text", over):
        canvas.saveState()
        if step == "text":
            text = canvas.beginText(LEFT, LINE)
            text.setCharSpace(spacing)
            text.textOut(BEFORE)
            secret and secret(text)
            text.textOut(SECRET)
            text.setFillGray(0), text.setTextRenderMode(0)
            text.textOut(AFTER)
            canvas.drawText(text)
        elif step:
            step(canvas, box)
        canvas.restoreState()
    canvas.save()
    return output.getvalue()


def converted(data):
    document, notes = to_readable("a.pdf", data)
    text = " ".join(paragraph.text for paragraph in docx.Document(io.BytesIO(document)).paragraphs)
    is_noted = any("covered" in note.reason for note in notes)
    # In place, the same words are translated, and the others are in the file no more.
    in_place = open_readable("a.pdf", to_readable("a.pdf", data, keeps_layout=True)[0])
    sources = [segment.text for segment in in_place.segments]
    written = pypdfium2.PdfDocument(in_place.rewrite(map(str.upper, sources), edition()))
    shown = written[0].get_textpage().get_text_range().upper().replace(" ", "")
    assert [word.upper() in shown for word in ("contract", "Quill")] == [
        word in text.replace(" ", "") for word in ("contract", "Quill")
    ]
    return text, is_noted


def filled(gray, alpha=1, rise=0):
    def draw(canvas, box):
        canvas.setFillGray(gray, alpha)
        canvas.rect(box[0], box[1] + rise, box[2], box[3] - rise, stroke=0, fill=1)

    return draw


def labelled(canvas, box):
    filled(0)(canvas, box)
    canvas.setFillGray(1)
    canvas.drawString(box[0] + 3, LINE, "WITHHELD")


def thick_line(canvas, box):
    canvas.setLineWidth(box[3])
    canvas.line(box[0], box[1] + box[3] / 2, box[0] + box[2], box[1] + box[3] / 2)


def photo(canvas, box):
    canvas.drawImage(ImageReader(Image.effect_noise((200, 30), 80)), *box)


def annotation(canvas, box):
    edges = PDFArray([box[0], box[1], box[0] + box[2], box[1] + box[3]])
    square = {"Type": PDFName("Annot"), "Subtype": PDFName("Square"), "Rect": edges, "IC": PDFArray([0, 0, 0]), "F": 4}
    canvas._addAnnotation(PDFDictionary(square))


HIDDEN = {
    "a box": {"over": filled(0)},
    "a white box": {"over": filled(1)},
    "a box that leaves the tails": {"over": filled(0, rise=2.5)},
    "a box with a label": {"over": labelled},
    "a marker's stroke": {"over": thick_line},
    "a picture": {"over": photo},
    "an annotation": {"over": annotation},
    "black on black": {"under": filled(0)},
    "white on white": {"secret": lambda text: text.setFillGray(1)},
    "not drawn": {"secret": lambda text: text.setTextRenderMode(3)},
    "spaced out": {"over": filled(0), "spacing": 2},
    "upside down": {"over": filled(0), "turn": 180},
    "on its side": {"over": filled(0), "turn": 90},
}


@pytest.mark.parametrize("how", HIDDEN)
def test_hidden_text_is_left_out_and_the_rest_is_whole(how):
    text, is_noted = converted(page(**HIDDEN[how]))
    assert is_noted
    letters = sorted(filter(str.isalpha, text))
    label = "WITHHELD" if how == "a box with a label" else ""
    assert letters == sorted(filter(str.isalpha, BEFORE + AFTER + label))


def test_a_box_leaves_a_gap_that_says_nothing_of_the_words():
    assert converted(page(over=filled(0)))[0] == f"{BEFORE}[...]{AFTER}"


@pytest.mark.parametrize(
    "look",
    [
        {},
        {"under": filled(0), "secret": lambda text: text.setFillGray(1)},
        {"over": filled(0.5, alpha=0.4)},
        {"under": photo},
        {"over": lambda canvas, box: canvas.line(box[0], LINE + 4, box[0] + box[2], LINE + 4)},
        {"under": lambda canvas, box: canvas.drawString(box[0] + 1.3, LINE, SECRET)},
    ],
    ids=["plain", "white on black", "highlighted", "on a picture", "struck out", "drawn twice"],
)
def test_text_that_can_be_read_stays(look):
    text, is_noted = converted(page(**look))
    assert not is_noted and set(SECRET) <= set(text)


def test_a_scans_transcript_counts_only_where_the_scan_shows_text():
    picture = pypdfium2.PdfDocument(page())[0].render(2).to_pil()
    start, width = (Canvas(None).stringWidth(text, "Helvetica", 12) for text in (BEFORE, SECRET))
    ImageDraw.Draw(picture).rectangle(
        [2 * (LEFT + start - 1), 2 * 89, 2 * (LEFT + start + width + 1), 2 * 103], "black"
    )
    canvas = Canvas(output := io.BytesIO(), pagesize=(800, 800))
    canvas.drawImage(ImageReader(picture), 0, 0, 800, 800)
    transcript = canvas.beginText(LEFT, LINE)
    transcript.setTextRenderMode(3)
    transcript.textOut(BEFORE + SECRET + AFTER)
    canvas.drawText(transcript)
    canvas.save()
    assert converted(output.getvalue())[0].strip() == f"{BEFORE}[...]{AFTER}"
