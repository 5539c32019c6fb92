"""The command line and the Python API, on t5-small."""

import json
import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import duiyi
from tests.conftest import T5
from webui.cli import main

HOUSE, HAUS, MAISON = "The house is small.", "Das Haus ist klein.", "La maison est petite."
UNREADABLE = "这款背包可以装下电脑"


@pytest.fixture(autouse=True)
def workspace(t5, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DUIYI_MODEL", T5)
    Path("a.txt").write_text(f"{HOUSE}\n\n42\n")
    Path("b.csv").write_text(f"id,name\n007,{HOUSE}\n")


def translate(command):
    return main(["translate", *command.split()])


def read(name):
    return Path(name).read_text("utf-8-sig")


def test_standard_input_gives_as_many_lines_and_nothing_else():
    command = [sys.executable, "-m", "webui.cli", "translate", "-", "--to", "de"]
    done = subprocess.run(command, input=f"{HOUSE}\n\nA1\n{HOUSE}\n", capture_output=True, text=True, check=True)
    assert done.stdout == f"{HAUS}\n\nA1\n{HAUS}\n"
    assert "0 flagged" in done.stderr


def test_help_imports_nothing_heavy():
    code = "import sys, duiyi, webui.cli; webui.cli.build_parser(); print({'torch', 'gradio'} & sys.modules.keys())"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"


def test_outputs_are_named_by_language_and_a_table_with_columns_stays_one_file():
    assert translate("a.txt --to de") == translate("a.txt b.csv --to de,fr --column NAME -o out") == 0
    assert read("a.de.txt") == read("out/a.de.txt") == f"{HAUS}\n\n42\n"
    assert read("out/a.fr.txt") == f"{MAISON}\n\n42\n"
    assert read("out/b.de+fr.csv") == f"id,name,name_de,name_fr\n007,{HOUSE},{HAUS},{MAISON}\n"
    assert translate("b.csv --to de,fr --column name -o c.csv") == 0
    assert read("c.csv") == read("out/b.de+fr.csv")
    assert translate("b.csv --to de --column name --replace -o c.csv") == 0
    assert read("c.csv") == f"id,name\n007,{HAUS}\n"


def test_report_and_strict():
    Path("a.txt").write_text(f"{HOUSE}\n42\n{UNREADABLE}\n", "utf-8")
    assert translate("a.txt --to de") == 0
    assert translate("a.txt --to de --strict --no-cache --report report.json") == 3
    report = json.loads(read("report.json"))
    assert [report[key] for key in ("model", "segments", "translated", "cached", "skipped")] == [T5, 3, 1, 0, 2]
    assert report["engine"].startswith("ctranslate2")
    assert report["seconds"] > 0
    assert [(row["place"], row["source"], row["code"]) for row in report["flagged"]] == [
        ("line 3", UNREADABLE, "unsupported_language")
    ]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("absent.txt --to de", "No such file"),
        ("b.csv --to de --column title", "The columns are: id, name"),
        ("a.txt --to de --column name", "has no columns"),
        ("a.txt --to ja", "Choose from: de, fr, ro"),
        ("a.txt --to Germann", "Did you mean de"),
        ("a.txt --to de --from zh", "Choose from: en"),
        ("a.txt --to de -o ./a.txt", "never overwritten"),
        ("a.txt --to de --report a.txt", "never overwritten"),
        ("a.txt --to de -o b.csv/out.txt", "in the way"),
        ("a.txt --to de --quality quick", "fast, balanced, best"),
        ("a.txt --to de --encoding klingon", "Unknown encoding"),
        ("- --to de,fr", "one language"),
    ],
)
def test_bad_input_is_status_2_with_its_cause_and_writes_nothing(command, message, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert translate(command) == 2
    assert message in capsys.readouterr().err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


def test_one_bad_file_does_not_stop_the_others(capsys):
    Path("big.txt").write_text("a" * (2**20 + 1))
    assert translate("big.txt a.txt --to de -o out --max-file-mb 1") == 2
    assert "limit of 1 MB" in capsys.readouterr().err
    assert [path.name for path in Path("out").iterdir()] == ["a.de.txt"]


def test_batch_translate():
    assert duiyi.batch_translate([HOUSE, "", "A1", HOUSE], "English", "de-DE", quality="fast") == [HAUS, "", "A1", HAUS]
    assert duiyi.batch_translate([], "en", "de") == []
    with pytest.warns(duiyi.FlaggedWarning, match="line 2"):
        duiyi.batch_translate([HOUSE, UNREADABLE], "auto", "de")
    with pytest.raises(duiyi.FlaggedError) as caught:
        duiyi.batch_translate([HOUSE, UNREADABLE], "auto", "de", strict=True)
    assert pickle.loads(pickle.dumps(caught.value)).results == [HAUS, UNREADABLE]


@pytest.mark.parametrize(
    ("texts", "settings", "message"),
    [(HOUSE, {}, "list"), ([HOUSE, None], {}, r"texts\[1\]"), ([HOUSE], {"beams": 2}, "Unknown setting")],
)
def test_batch_translate_refuses(texts, settings, message):
    with pytest.raises(duiyi.InputError, match=message):
        duiyi.batch_translate(texts, "en", "de", **settings)


def test_translate_file():
    report = duiyi.translate_file("b.csv", "c.csv", to="de", columns=["name"], cache=False)
    assert read("c.csv") == f"id,name,name_de\n007,{HOUSE},{HAUS}\n"
    assert (report.segments, report.translated, report.flagged) == (1, 1, [])
