"""An invented shop: rows and manuals in which nothing repeats, and a model that translates them at no cost."""

import csv
import io
import random
import re
import zipfile

import xlsxwriter

from inference.engines.protocol import Output, Request


def _words(text):
    return [tuple(entry.split("/")) for entry in text.split()]


# English, German and Chinese.
QUALITIES = _words(
    "small/kleine/小号 large/große/大号 folding/faltbare/折叠 heavy/schwere/加重 light/leichte/轻便 round/runde/圆形 "
    "flat/flache/平底 narrow/schmale/窄款 sturdy/stabile/耐用 quiet/leise/静音 portable/tragbare/便携 soft/weiche/柔软"
)
COLOURS = _words(
    "black/schwarze/黑色 white/weiße/白色 green/grüne/绿色 yellow/gelbe/黄色 blue/blaue/蓝色 grey/graue/灰色 "
    "brown/braune/棕色 red/rote/红色"
)
THINGS = _words(
    "bottle/Flasche/水瓶 lamp/Lampe/台灯 bag/Tasche/背包 brush/Bürste/刷子 bowl/Schüssel/汤碗 pan/Pfanne/煎锅 "
    "ladder/Leiter/梯子 blanket/Decke/毛毯 pump/Pumpe/水泵 box/Schachtel/盒子 scale/Waage/台秤 jug/Kanne/水壶"
)
PARTS = _words(
    "handle/Griff/手柄 lid/Deckel/盖子 cable/Kabel/电线 stand/Ständer/支架 strap/Riemen/肩带 hook/Haken/挂钩 "
    "switch/Schalter/开关 hose/Schlauch/软管"
)
ROOMS = _words("kitchen/Küche/厨房 garden/Garten/花园 office/Büro/办公室 travel/Reisen/旅行 cellar/Keller/地下室")
VERBS = _words("clean/reinigen/清洁 check/prüfen/检查 remove/entfernen/取下 replace/ersetzen/更换 dry/trocknen/擦干")
_LINKS = _words(
    "with/mit/ for/für/ the/die/ and/und/ before/bevor/ you/Sie/ use/benutzen/ please/bitte/ after/nach/ days/Tagen/ "
    "always/immer/ of/von/ in/in/ every/alle/ should/sollten/ then/dann/"
)
_ALL = [*QUALITIES, *COLOURS, *THINGS, *PARTS, *ROOMS, *VERBS]
_GERMAN = {english: german for english, german, _ in (*_ALL, *_LINKS)}
_ENGLISH = {chinese: f"{english} " for english, _, chinese in _ALL} | {"带": "with ", "用，": "use, ", "毫米": " mm"}
_CHINESE_WORD = re.compile("|".join(sorted(_ENGLISH, key=len, reverse=True)))
_ENGLISH_WORD = re.compile("[A-Za-z]+")


class InstantEngine:
    """Word for word, so that its outputs pass the checks as a real model's do."""

    name, precision, device = "instant", "none", "cpu"
    reserved_tokens = frozenset()
    capacity, max_rows, step_tokens, lanes = 10**9, 1024, 10**9, 1

    def __init__(self):
        self.calls = 0

    def prepare(self, prompt, decoding):
        return Request(prompt.text, decoding, 1)

    def add(self, request):
        self.calls += 1

    def cancel(self, request):
        pass

    def step(self, requests):
        return [(request, Output(translate(request.tokens))) for request in requests]


def translate(text):
    if text.isascii():
        return _ENGLISH_WORD.sub(lambda word: _GERMAN.get(word[0].lower(), word[0]), text)
    return _CHINESE_WORD.sub(lambda word: _ENGLISH[word[0]], text)


def title(number, language):
    """Another one for each number."""
    chosen = []
    for words in (QUALITIES, COLOURS, THINGS, PARTS, ROOMS):
        number, at = divmod(number, len(words))
        chosen.append(words[at][0 if language == "en" else 2])
    if language == "en":
        return "{} {} {} with {} for the {}, {} mm".format(*chosen, 120 + number).capitalize()
    return "{}{}{}带{}{}用，{}毫米".format(*chosen, 120 + number)


def write_table(path, rows, language="en", changed_every=0):
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["sku", "title", "price", "stock"])
        for number in range(rows):
            is_changed = changed_every and number % changed_every == 0
            writer.writerow([f"{number:08}", title(number + 10**7 * is_changed, language), "19.90", number % 97])


def write_text_cells(path, cells):
    with xlsxwriter.Workbook(path) as book:
        sheet = book.add_worksheet()
        for number in range(cells):
            sheet.write_string(number // 4, number % 4, title(number, "en"))


def write_formatted_rows(path):
    """Every row that a sheet can have, with three empty cells in a frame, and one text."""
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet, framed = book.add_worksheet(), book.add_format({"border": 1})
        sheet.write("D1", title(0, "en"))
        for number in range(2**20):
            sheet.set_row(number, 18, framed)
            sheet.write_row(number, 0, [None] * 3, framed)


def write_glossary(path, terms):
    """Invented words, and the parts, so that every row has a term in it."""
    generator = random.Random(0)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(["en", "de"])
        writer.writerows(part[:2] for part in PARTS)
        for _ in range(terms - len(PARTS)):
            word = "".join(generator.choices("etaoinshrdlucm", k=generator.randint(6, 12)))
            writer.writerow([f"{generator.choice(QUALITIES)[0]} {word}" if len(word) % 2 else word, word[::-1]])


def _paragraph(generator):
    """Two sentences of 20 words each, in the short runs that Word leaves, one of them bold."""
    runs = []
    for _ in range(2):
        quality, colour, thing, part, room, verb = (
            generator.choice(words)[0] for words in (QUALITIES, COLOURS, THINGS, PARTS, ROOMS, VERBS)
        )
        runs += [f"Please always {verb} the ", f"{colour} {part}", f" of the {quality} {thing} after "]
        runs += [f"{generator.randrange(13, 9999)} days and before you use the {room}. "]
    bold = "<w:rPr><w:b/></w:rPr>"
    written = (f'<w:r>{bold * (at == 1)}<w:t xml:space="preserve">{run}</w:t></w:r>' for at, run in enumerate(runs))
    return f"<w:p>{''.join(written)}</w:p>"


def write_manuals(folder, count, words=800):
    """In python-docx's template, whose styles alone are 800 KB."""
    import docx

    template = io.BytesIO()
    docx.Document().save(template)
    source, shell = zipfile.ZipFile(template), io.BytesIO()
    with zipfile.ZipFile(shell, "w", zipfile.ZIP_DEFLATED) as archive:
        for name in set(source.namelist()) - {"word/document.xml"}:
            archive.writestr(name, source.read(name))
    start, section, end = source.read("word/document.xml").decode().partition("<w:sectPr")
    generator = random.Random(0)
    folder.mkdir()
    for number in range(count):
        path = folder / f"manual-{number}.docx"
        path.write_bytes(shell.getvalue())
        with zipfile.ZipFile(path, "a", zipfile.ZIP_DEFLATED) as archive:
            body = "".join(_paragraph(generator) for _ in range(words // 40))
            archive.writestr("word/document.xml", start + body + section + end)
