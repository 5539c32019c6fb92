"""Real PDFs, translated in place by a stand-in whose texts are as long as translations are."""

import io
import random
import re
import resource
import sys
import time
from collections import defaultdict

import numpy as np
import pikepdf
import pypdfium2
from PIL import Image, ImageDraw

from benchmarks.support import harness
from inference.core.languages import all_languages
from inference.core.tags import TAG
from inference.formats import open_readable, to_readable
from inference.formats.document import Edition

HAN, LATIN = re.compile("[一-鿿]+"), re.compile("[A-Za-z]{2,}(?:[ '’-][A-Za-z]+)*")
WORDS = ("lid", "steel", "of", "bottle", "delivery", "warm", "the", "kitchen", "handle", "quality", "insulated")
SCANS = ("scan.pdf", "outlined-drawing.pdf")
LONG = 500


def stand_in(text, *, is_chinese):
    """A Chinese character stands for 3.4 letters and blanks."""

    def replaced(found):
        chance = random.Random(found[0])
        if is_chinese:
            return " " + " ".join(chance.choices(WORDS, k=max(round(len(found[0]) * 3.4 / 6.5), 1))) + " "
        return "".join(
            chance.choices("水壶温度不能超过说明书规定值请在使用前仔细阅读", k=max(round(len(found[0]) / 3.4), 2))
        )

    return " ".join((HAN if is_chinese else LATIN).sub(replaced, text).split())


def translated(data):
    """The file, whether it was Chinese, and its document."""
    document = open_readable("a.pdf", to_readable("a.pdf", data, keeps_layout=True)[0])
    whole = TAG.sub("", "".join(segment.text for segment in document.segments))
    is_chinese = len("".join(HAN.findall(whole))) > len(whole) / 10
    edition = Edition(all_languages()["en" if is_chinese else "zh"])
    output = document.rewrite((stand_in(segment.text, is_chinese=is_chinese) for segment in document.segments), edition)
    return output, is_chinese, document, edition.remarks


def letters(page):
    """Each with the box of its ink, as pdfium has it."""
    text = page.get_textpage()
    found = ((chr(pypdfium2.raw.FPDFText_GetUnicode(text, at)), at) for at in range(text.count_chars()))
    return [(letter, text.get_charbox(at)) for letter, at in found if not letter.isspace()]


def misplaced(page):
    """How many letters are off the page, or share a third of their box with another."""
    boxes, cells, bad = [box for letter, box in letters(page) if letter.isalnum()], defaultdict(list), set()
    left, bottom, right, top = page.get_bbox()
    for at, box in enumerate(boxes):
        if box[0] < left - 1 or box[1] < bottom - 1 or box[2] > right + 1 or box[3] > top + 1:
            bad.add(at)
        for cell in {(x // 20, y // 20) for x in box[::2] for y in box[1::2]}:
            for other in cells[cell]:
                width, height = (min(box[k + 2], boxes[other][k + 2]) - max(box[k], boxes[other][k]) for k in (0, 1))
                least = min((one[2] - one[0]) * (one[3] - one[1]) for one in (box, boxes[other]))
                if width > 0 and height > 0 and width * height > least / 3:
                    bad |= {at, other}
            cells[cell].append(at)
    return len(bad), len(boxes)


def overlaps(source, output):
    """How many letters are newly misplaced, and how many there are."""
    pairs = zip(pypdfium2.PdfDocument(source), pypdfium2.PdfDocument(output), strict=True)
    counts = [(misplaced(before)[0], *misplaced(after)) for before, after in pairs]
    return sum(max(new - old, 0) for old, new, _ in counts), sum(count for _, _, count in counts)


def prose(data, *, is_chinese):
    """Latin prose is three words in a row, so that names and codes do not count."""
    text = "\n".join(page.get_textpage().get_text_range() for page in pypdfium2.PdfDocument(data))
    return HAN.findall(text) if is_chinese else re.findall(r"[A-Za-z]{2,}(?: [a-z]{2,}){2,}", text)


def changed_dots(source, output):
    """Those that are more than five points from any letter of either file."""
    count = 0
    for pages in zip(pypdfium2.PdfDocument(source), pypdfium2.PdfDocument(output), strict=True):
        before, after = (page.render() for page in pages)
        away, to_dots = Image.new("1", (before.width, before.height), 1), before.get_posconv(pages[0]).to_bitmap
        for _, box in (letter for page in pages for letter in letters(page)):
            (left, right), (top, bottom) = map(sorted, zip(to_dots(*box[:2]), to_dots(*box[2:]), strict=True))
            ImageDraw.Draw(away).rectangle((left - 5, top - 5, right + 5, bottom + 5), 0)
        count += np.count_nonzero((before.to_numpy() != after.to_numpy()).any(-1) & np.asarray(away))
    return count


def parts(data):
    with pikepdf.open(io.BytesIO(data)) as pdf:
        annotations = [len(page.obj.get("/Annots", ())) for page in pdf.pages]
    kinds = [pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]
    return annotations, [len(list(page.get_objects(kinds))) for page in pypdfium2.PdfDocument(data)]


def timed(data):
    start = time.perf_counter()
    translated(data)
    peaks = [resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN)]
    # Two processes read at once.
    return time.perf_counter() - start, (peaks[0] + 2 * peaks[1]) * (
        1 if sys.platform == "darwin" else 1024
    ) / harness.GB


def repeated(data, count):
    with pikepdf.new() as long:
        copies = []
        while len(long.pages) < count:
            copies.append(pikepdf.open(io.BytesIO(data)))
            long.pages.extend(copies[-1].pages[: count - len(long.pages)])
        long.save(output := io.BytesIO())
    return output.getvalue()


def main():
    arguments, targets = harness.options(__doc__, needs="files/pdf"), harness.Targets()
    folder, worst = arguments.data / "files/pdf", {}
    seconds, pages = defaultdict(float), defaultdict(int)
    for path in sorted(folder.glob("*.pdf")):
        source, start, is_scan = path.read_bytes(), time.perf_counter(), path.name in SCANS
        output, is_chinese, document, remarks = translated(source)
        seconds[is_scan] += time.perf_counter() - start
        pages[is_scan] += document.page_count
        before, after = (prose(data, is_chinese=is_chinese) for data in (source, output))
        noted = [note.source for note in document.skipped] + [document.segments[at].text for at in remarks]
        misplaced_letters, count = overlaps(source, output)
        figures = {
            "prose left, %": 100 * len("".join(after)) / max(len("".join(before)), 1),
            "unreported pieces of it": sum(not any(piece[:12] in text for text in noted) for piece in after),
            "letters newly misplaced, %": 100 * misplaced_letters / max(count, 1),
            "lost pages, pictures or links": 0 if is_scan else int(parts(source) != parts(output)),
            "changed dots away from text": 0 if is_scan else changed_dots(source, output),
        }
        worst = {name: max(value, worst.get(name, 0)) for name, value in figures.items()}
        print(f"{path.name:44} {len(remarks):3} flagged ", *(f"{value:7.2f}" for value in figures.values()), flush=True)
    for (name, value), target in zip(worst.items(), (3, 0, 0.5, 0, 0), strict=True):
        targets.at_most(f"in the worst file, {name}", target, value)
    targets.at_least("pages a second", 3, pages[False] / seconds[False])
    if pages[True]:
        targets.at_most("seconds a page with OCR", 5, seconds[True] / pages[True])
    manual = max(
        (path.read_bytes() for path in sorted(folder.glob("*.pdf"))), key=lambda data: len(pypdfium2.PdfDocument(data))
    )
    (short, _), (long, peak) = (harness.in_own_process(timed, repeated(manual, count)) for count in (LONG // 5, LONG))
    targets.at_most(f"peak GB at {LONG} pages", 1.5, peak)
    targets.at_most("times as long for five times the pages", 5.5, long / short)
    targets.finish(arguments.json)


if __name__ == "__main__":
    main()
