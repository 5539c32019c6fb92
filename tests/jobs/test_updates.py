"""`--update` keeps what people have, and translates what is new or has changed."""

import io
import json

import docx
import openpyxl
import pytest

from tests.formats.test_apps import FILES, russian
from tests.support.samples import saved
from tests.support.scripted import run_file
from tests.support.stand_ins import cyrillic


@pytest.fixture
def update(tmp_path, scripted):
    def run(name, content, columns=(), to="ru", *, update=True, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        translator, out = scripted(russian), tmp_path / f"ru-{name}"
        job = run_file(translator, tmp_path / name, to, columns, "en", out, update=update, cache=False, **options)
        job.out, job.asked = out, {prompt.text for prompt in translator.engine.prompts}
        job.changed = [row for row in job.report.flagged if row.code == "changed"]
        return job

    return run


def edit(path, old, new):
    assert old.encode() in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(old.encode(), new.encode()))


def test_the_blanks_of_a_column_are_filled_and_no_other_byte_changes(update):
    table = 'sku,title,title_ru\r\n1,Lid," Крышка "\r\n"2",Cup,\r\n3,Pot,Кастрюля\r\n4,Pan\r\n'
    job = update("a.csv", table, ["title"])
    assert job.out.read_bytes().decode("utf-8-sig") == table.replace("Cup,", "Cup,Цуп").replace("Pan", "Pan,Пан")
    assert job.asked == {"Cup", "Pan"}
    assert {state: len(places) for state, places in job.report.update["ru"].items()} == {
        "new": 2,
        "changed": 0,
        "kept": 2,
    }


def test_a_workbooks_column_is_filled_and_a_missing_one_added(update):
    book = openpyxl.Workbook()
    for row in (["title", "title_ru", "price"], ["Lid", "Крышка", 3], ["Cup", None, "=C2*2"]):
        book.active.append(row)
    job = update("a.xlsx", saved(book), ["title"], "ru,uk")
    header, *rows = openpyxl.load_workbook(job.out).active.values
    assert [dict(zip(header, row, strict=True)) for row in rows] == [
        {"title": "Lid", "title_ru": "Крышка", "title_uk": "Лид", "price": 3},
        {"title": "Cup", "title_ru": "Цуп", "title_uk": "Цуп", "price": "=C2*2"},
    ]


@pytest.mark.parametrize("edits_the_output", [False, True])
def test_rows_are_followed_through_a_reordering(update, edits_the_output):
    first = update("a.csv", "sku,title\nA1,Lid\nA2,Cup\nA3,Pot\nA4,Pan\nA5,Jug\nA6,Jar\n", ["title"], update=False)
    edit(first.out, "Лид", "Крышка")
    edit(first.out, "Цуп", "Чашка")
    table = "sku,title\nA7,Fork\nA6,Jar\nA3,Big pot\nA2,Big cup\nA1,Lid\nA4,Pan\n"
    if edits_the_output:
        table = (
            "sku,title,title_ru\nA7,Fork,\nA6,Jar,Йар\nA3,Big pot,Пот\nA2,Big cup,Чашка\nA1,Lid,Крышка\nA4,Pan,Пан\n"
        )
        first.out.unlink()
    job = update("a.csv", table, ["title"])
    written = [line.split(",")[2] for line in job.out.read_text().splitlines()[1:]]
    assert written == ["Форк", "Йар", "Биг пот", "Биг цуп", "Крышка", "Пан"]
    assert job.asked == {"Fork", "Big pot", "Big cup"}
    assert [(row.translation, "Чашка" in row.reason) for row in job.changed] == [("Биг цуп", True)]


def test_missing_keys_are_added_and_the_rest_stays_byte_for_byte(update, tmp_path):
    (tmp_path / "ru-a.json").write_text(
        '{\n\t"gone" : "Старое",\n\t"menu": {"save":"\\u0414\\u0430"},\n\t"open": ""\n}'
    )
    job = update("a.json", json.dumps({"open": "Open", "menu": {"quit": "Quit", "save": "Save"}, "new": {"a": "Add"}}))
    assert job.asked == {"Open", "Quit", "Add"} and '"save":"\\u0414\\u0430"' in job.out.read_text()
    assert json.loads(job.out.read_text()) == {
        "gone": "Старое",
        "menu": {"save": "Да", "quit": "Щуит"},
        "open": "Опен",
        "new": {"a": "Адд"},
    }


ADDED = {
    "strings.xml": ("    <color", '    <string name="new">Fresh words</string>\n    <color'),
    "a.strings": ("// Shown", '"new" = "Fresh words";\n// Shown'),
    "a.xcstrings": ('"Order" : {', '"Fresh words" : {},\n    "Order" : {'),
    "a.stringsdict": ("<dict>\n\t<key>files", "<dict>\n\t<key>new</key>\n\t<string>Fresh words</string>\n\t<key>files"),
    "a.properties": ("owed", "new=Fresh words\nowed"),
    "en.yml": ("    total", "    more:\n      new: Fresh words\n    total"),
    "a.po": ("#, c-format", 'msgid "Fresh words"\nmsgstr ""\n\n#, c-format'),
    "a.json": ('  "files_one', '  "new": "Fresh words",\n  "files_one'),
    "a.arb": ('{"files', '{"new": "Fresh words", "files'),
}


@pytest.mark.parametrize("name", ADDED)
def test_an_update_of_app_strings_asks_only_for_what_is_new(update, name):
    before = update(name, FILES[name], update=False).out.read_bytes()
    again = update(name, FILES[name])
    assert not again.asked and again.out.read_bytes() == before
    grown = FILES[name].replace(*ADDED[name], 1)
    job = update(name, grown)
    updated = job.out.read_bytes()
    assert job.asked == {"Fresh words"}
    job.out.unlink()
    assert sorted(updated.split()) == sorted(update(name, grown, update=False).out.read_bytes().split())


def test_a_changed_source_is_translated_again_and_a_persons_words_are_shown(update):
    strings = {"a": "Open", "b": "Save", "c": "Quit", "d": "Help", "e": "Edit"}
    first = update("a.json", json.dumps(strings), update=False)
    edit(first.out, "Саве", "Сохранить")
    job = update("a.json", json.dumps(strings | {"a": "Open all", "b": "Save all"}))
    assert list(json.loads(job.out.read_text()).values())[:3] == ["Опен алл", "Саве алл", "Щуит"]
    assert [(row.source, "Сохранить" in row.reason) for row in job.changed] == [("Save all", True)]
    assert job.report.update["ru"]["changed"] == ["a", "b"]


def manual(*paragraphs):
    document = docx.Document()
    for paragraph in paragraphs:
        document.add_paragraph(paragraph)
    return saved(document)


def test_edits_of_last_weeks_document_carry_over(update):
    steps = ["Fill the kettle.", "Close the lid.", "Press the switch.", "Wait a while.", "Pour the tea."]
    first = update("a.docx", manual(*steps), update=False)
    edited = [cyrillic(step) for step in steps]
    edited[1:3] = "Закройте крышку.", "Нажмите кнопку."
    first.out.write_bytes(manual(*edited, "Наш адрес в Москве."))
    job = update("a.docx", manual("Read this first.", steps[0], steps[1], "Press the red switch.", *steps[3:]))
    assert [paragraph.text for paragraph in docx.Document(io.BytesIO(job.out.read_bytes())).paragraphs] == [
        cyrillic("Read this first."),
        edited[0],
        "Закройте крышку.",
        cyrillic("Press the red switch."),
        *edited[3:],
    ]
    assert job.asked == {"Read this first.", "Press the red switch."} and "Нажмите кнопку." in job.changed[0].reason
    assert "Наш адрес в Москве." in [note.source for note in job.report.notes]


def test_a_document_whose_job_is_gone_is_kept_beside_the_new_one(update, tmp_path):
    (tmp_path / "ru-a.txt").write_text("Чей-то труд.\n")
    job = update("a.txt", "Fill the kettle.\n")
    assert any("no longer stored" in note.reason for note in job.report.notes)
    assert [path.read_text() for path in tmp_path.glob("*.kept.*")] == ["Чей-то труд.\n"]
