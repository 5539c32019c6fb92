"""A small file of each format, made from paragraphs: lists of (text, look), where a look is "", "bold" or "link"."""

import csv
import io
import json
import plistlib
import re
import zipfile
from html import escape

import docx
import javaproperties
import openpyxl
import pptx
import yaml
from docx.oxml import parse_xml
from PIL import Image

W = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
PARAGRAPHS = [
    [("The house is small.", "")],
    [("Please open the ", ""), ("red door", "bold"), (" and read ", ""), ("the book", "link"), (".", "")],
    [("The water is cold & the garden is large.", "")],
]


def plain(paragraph):
    return "".join(text for text, _ in paragraph)


def tagged(paragraph, bold, link, spell=escape):
    return "".join({"": "{}", "bold": bold, "link": link}[look].format(spell(text)) for text, look in paragraph)


def zipped(members):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data, zipfile.ZIP_STORED if name == "mimetype" else zipfile.ZIP_DEFLATED)
    return output.getvalue()


def unzipped(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def saved(document):
    output = io.BytesIO()
    document.save(output)
    return output.getvalue()


def photo():
    output = io.BytesIO()
    Image.linear_gradient("L").resize((120, 60)).convert("RGB").save(output, "PNG")
    output.seek(0)
    return output


def word(*paragraphs):
    """From the XML within each paragraph."""
    document = docx.Document()
    for xml in paragraphs:
        document.element.body.sectPr.addprevious(parse_xml(f"<w:p {W}>{xml}</w:p>"))
    return document


def word_run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{escape(text)}</w:t></w:r>'


def word_field(code, shown):
    mark = '<w:r><w:fldChar w:fldCharType="{}"/></w:r>'.format
    return (
        f"{mark('begin')}<w:r><w:instrText>{code}</w:instrText></w:r>{mark('separate')}{word_run(shown)}{mark('end')}"
    )


def _docx(paragraphs):
    spellings = {
        "": word_run,
        "bold": lambda text: word_run(text, "<w:b/>"),
        "link": lambda text: f'<w:hyperlink w:anchor="top">{word_run(text, """<w:u w:val="single"/>""")}</w:hyperlink>',
    }
    document = word(*("".join(spellings[look](text) for text, look in paragraph) for paragraph in paragraphs))
    document.add_picture(photo())
    return saved(document)


def _pptx(paragraphs):
    deck = pptx.Presentation()
    slide = deck.slides.add_slide(deck.slide_layouts[6])
    frame = slide.shapes.add_textbox(500_000, 500_000, 8_000_000, 3_000_000).text_frame
    for paragraph in paragraphs:
        added = frame.add_paragraph()
        for text, look in paragraph:
            run = added.add_run()
            run.text, run.font.bold = text, look == "bold" or None
            if look == "link":
                run.hyperlink.address = "http://localhost/manual"
    slide.shapes.add_picture(photo(), 500_000, 4_000_000)
    return saved(deck)


def open_document(kind, body, styles=""):
    names = {name: f"{name}:1.0" for name in ("office", "text", "table", "style")}
    names |= {"draw": "drawing:1.0", "fo": "xsl-fo-compatible:1.0", "svg": "svg-compatible:1.0"}
    spaces = " ".join(f'xmlns:{key}="urn:oasis:names:tc:opendocument:xmlns:{name}"' for key, name in names.items())
    media = f"application/vnd.oasis.opendocument.{kind}"
    bold = (
        '<style:style style:name="B" style:family="text"><style:text-properties fo:font-weight="bold"/></style:style>'
    )
    content = (
        f'<office:document-content {spaces} xmlns:xlink="http://www.w3.org/1999/xlink" office:version="1.2">'
        f"<office:automatic-styles>{bold}{styles}</office:automatic-styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document-content>"
    )
    manifest = (
        '<m:manifest xmlns:m="urn:oasis:names:tc:opendocument:xmlns:manifest:1.0" m:version="1.2">'
        f'<m:file-entry m:full-path="/" m:media-type="{media}"/>'
        '<m:file-entry m:full-path="content.xml" m:media-type="text/xml"/></m:manifest>'
    )
    return zipped({"mimetype": media, "content.xml": content, "META-INF/manifest.xml": manifest})


def _odf_paragraphs(paragraphs):
    looks = '<text:span text:style-name="B">{}</text:span>', '<text:a xlink:href="http://localhost/">{}</text:a>'
    return [f"<text:p>{tagged(paragraph, *looks)}</text:p>" for paragraph in paragraphs]


def _ods(paragraphs):
    cell = '<table:table-row><table:table-cell office:value-type="string">{}</table:table-cell></table:table-row>'
    rows = "".join(map(cell.format, _odf_paragraphs(paragraphs)))
    return open_document("spreadsheet", f'<table:table table:name="Sheet1"><table:table-column/>{rows}</table:table>')


def _odp(paragraphs):
    frame = '<draw:frame svg:x="1cm" svg:y="1cm" svg:width="24cm" svg:height="9cm"><draw:text-box>'
    return open_document(
        "presentation",
        f"<draw:page>{frame}{''.join(_odf_paragraphs(paragraphs))}</draw:text-box></draw:frame></draw:page>",
    )


def _html(paragraphs):
    body = "\n".join(
        f"  <p>{tagged(paragraph, '<b>{}</b>', '''<a href='/f?a=1&amp;b=2'>{}</a>''')}</p>" for paragraph in paragraphs
    )
    return (
        f'<html xmlns="http://www.w3.org/1999/xhtml" lang="en">\n<head>'
        f'<meta charset="utf-8"/></head>\n<body>\n{body}\n</body></html>'
    )


def epub(chapter, extra=None, title="", contents=""):
    container = '<container><rootfiles><rootfile full-path="OPS/book.opf"/></rootfiles></container>'
    book = (
        f'<package xmlns:dc="http://purl.org/dc/elements/1.1/"><metadata><dc:title>{title}</dc:title>'
        '<dc:language>en</dc:language></metadata><manifest><item id="t" href="toc.ncx" '
        'media-type="application/x-dtbncx+xml"/><item id="a" href="one%20a.xhtml" media-type="application/xhtml+xml"/>'
        '</manifest><spine><itemref idref="a"/></spine></package>'
    )
    members = {"mimetype": "application/epub+zip", "META-INF/container.xml": container, "OPS/book.opf": book}
    members |= {"OPS/one a.xhtml": chapter, "OPS/toc.ncx": f"<ncx><navLabel><text>{contents}</text></navLabel></ncx>"}
    return zipped(members | {"OPS/photo.png": photo().read()} | (extra or {}))


def _markdown(paragraphs):
    def spell(text):
        return re.sub(r"[!-/:-@\[-`{-~]", lambda found: "\\" * (found[0] not in ",.&") + found[0], text)

    return "".join(f"{tagged(paragraph, '**{}**', '[{}](docs/a.md)', spell)}\n\n" for paragraph in paragraphs)


def _cues(paragraphs, mark, spell):
    return "".join(
        f"{at}\n00:00:{at:02}{mark}000 --> 00:00:{at:02}{mark}900\n"
        f"{tagged(paragraph, '<b>{}</b>', '<u>{}</u>', spell)}\n\n"
        for at, paragraph in enumerate(paragraphs, 1)
    )


def _ass(paragraphs):
    lines = (tagged(paragraph, r"{{\b1}}{}{{\b0}}", r"{{\u1}}{}{{\u0}}", str) for paragraph in paragraphs)
    header = "[Script Info]\nTitle: A film\n\n[Events]\nFormat: Layer, Start, End, Style, Text\n"
    return header + "".join(f"Dialogue: 0,0:00:01.00,0:00:02.00,Default,{line}\n" for line in lines)


def _po(paragraphs):
    entry = '#: app.py:{0}\nmsgctxt "{0}"\nmsgid {1}\nmsgstr ""\n\n'
    return "".join(
        entry.format(at, json.dumps(plain(paragraph), ensure_ascii=False)) for at, paragraph in enumerate(paragraphs)
    )


def _xliff(paragraphs):
    sources = (
        tagged(paragraph, '<g id="1">{}</g>', '<bpt id="2">&lt;a&gt;</bpt>{}<ept id="2">&lt;/a&gt;</ept>')
        for paragraph in paragraphs
    )
    units = "".join(
        f'\n  <trans-unit id="{at}">\n    <source>{text}</source>\n  </trans-unit>' for at, text in enumerate(sources)
    )
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2">'
        f'<file source-language="en" datatype="plaintext" original="a"><body>{units}\n</body></file></xliff>'
    )


def _delimited(paragraphs, delimiter):
    output = io.StringIO()
    csv.writer(output, delimiter=delimiter).writerows([(1, 2), *((7, plain(paragraph)) for paragraph in paragraphs)])
    return "\ufeff" + output.getvalue()


def _xlsx(paragraphs):
    book = openpyxl.Workbook()
    for paragraph in paragraphs:
        book.active.append([7, plain(paragraph)])
    return saved(book)


def _strings(paragraphs):
    return {"max": 20, "texts": {f"text{at}": plain(paragraph) for at, paragraph in enumerate(paragraphs)}}


def _android(paragraphs):
    def spelled(text):
        return escape(text, quote=False).replace("'", "\\'").replace('"', '\\"')

    strings = (f'<string name="{key}">{spelled(text)}</string>' for key, text in _strings(paragraphs)["texts"].items())
    return f"<resources>{''.join(strings)}</resources>"


MAKERS = {
    "txt": lambda paragraphs: "".join(f"{plain(paragraph)}\r\n" for paragraph in paragraphs),
    "csv": lambda paragraphs: _delimited(paragraphs, ","),
    "tsv": lambda paragraphs: _delimited(paragraphs, "\t"),
    "xlsx": _xlsx,
    "docx": _docx,
    "pptx": _pptx,
    "odt": lambda paragraphs: open_document("text", "".join(_odf_paragraphs(paragraphs))),
    "ods": _ods,
    "odp": _odp,
    "epub": lambda paragraphs: epub(_html(paragraphs)),
    "html": _html,
    "md": _markdown,
    "srt": lambda paragraphs: _cues(paragraphs, ",", str),
    "vtt": lambda paragraphs: "WEBVTT\n\n" + _cues(paragraphs, ".", escape),
    "ass": _ass,
    "po": _po,
    "xliff": _xliff,
    "json": lambda paragraphs: json.dumps(_strings(paragraphs), indent=2),
    "properties": lambda paragraphs: javaproperties.dumps(_strings(paragraphs)["texts"], timestamp=None),
    "strings": lambda paragraphs: "".join(
        f'"{key}" = {json.dumps(text, ensure_ascii=False)};\n' for key, text in _strings(paragraphs)["texts"].items()
    ),
    "stringsdict": lambda paragraphs: plistlib.dumps(_strings(paragraphs)["texts"]),
    "xml": _android,
    "jsonl": lambda paragraphs: "".join(
        json.dumps({"n": 1, "text": plain(paragraph)}) + "\n" for paragraph in paragraphs
    ),
    "yaml": lambda paragraphs: (
        "# strings\n" + yaml.safe_dump(_strings(paragraphs), allow_unicode=True, sort_keys=False)
    ),
}


def sample(kind, paragraphs=PARAGRAPHS):
    made = MAKERS[kind](paragraphs)
    return made.encode() if isinstance(made, str) else made


def texts(name, data, columns=()):
    from inference.formats import read_document

    return [segment.text for segment in read_document(name, as_bytes(data)).select(columns).segments]


def as_bytes(data):
    return data.encode() if isinstance(data, str) else data


def rewritten(name, data, translate, language="de", **options):
    """`translate` is a function of a segment's text, or a dictionary."""
    from inference.formats import read_document
    from tests.support.scripted import edition

    selection = read_document(name, as_bytes(data), targets=[edition(language).language]).select(())
    translator = translate if callable(translate) else lambda text: translate.get(text, text)
    output = selection.rewrite(
        [translator(segment.text) for segment in selection.segments], edition(language, **options)
    )
    return output.decode() if isinstance(data, str) else output


def notes(name, data):
    from inference.formats import read_document

    return [note.source for note in read_document(name, as_bytes(data)).select(()).skipped]
