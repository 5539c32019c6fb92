"""Correcting a job's rows, one at a time and through a workbook."""

import io
from pathlib import Path

import docx
import openpyxl
import pytest

from inference.core.errors import InputError
from inference.core.settings import load_settings
from inference.jobs.reviewable import Correction
from inference.jobs.translate import job_model
from inference.jobs.translate.review.mending import changed_phrase, mended
from inference.jobs.translate.reviewed import RowFilter
from inference.service.workspace import Workspace
from inference.store.pairs import Corrections
from tests.support.samples import saved, word, word_field, word_run
from tests.support.scripted import run_file, run_lines, workspace_on
from webui.cli import main

WRONG = {"15 red cups": "51 rote Tassen", "16 red cups": "=61+1 Tassen", "17 red cups": "71 rote Tassen"}

FIRST_FLAGGED = Correction("2:de", "15 Becher")


def careless(text, _):
    return WRONG.get(text, text.replace("cup", "Tasse").replace("red", "rote"))


@pytest.fixture
def workspace(own_home, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Workspace(load_settings()) as opened:
        yield opened


@pytest.fixture
def job(workspace, scripted):
    Path("a.csv").write_text("id,name\n1,red cup\n2,15 red cups\n3,16 red cups\n4,17 red cups\n5,15 red cups\n")
    with workspace.open(run_file(scripted(careless), Path("a.csv"), "de", ["name"], "en").id) as opened:
        yield opened


def downloaded(job):
    assert main(["jobs", "download", job.id, "-o", "new.csv"]) == 0
    return [line.split(",")[2] for line in Path("new.csv").read_text("utf-8-sig").splitlines()[1:]]


def test_flagged_rows_come_first_across_pages(job):
    assert [row.place for start in (0, 3) for row in job.rows(RowFilter(), start, 3)[1]] == [
        "B3",
        "B4",
        "B5",
        "B6",
        "B2",
    ]
    assert [job.rows(RowFilter(search), 0, 9)[0] for search in ("", "ROTE TASSEN", "%", "B2")] == [5, 3, 0, 1]


def test_a_correction_rebuilds_the_file_and_wins_later(workspace, job, scripted):
    row = job.data.rows.flagged()[0]
    assert job.correct([Correction(row.name, " 15 Becher\r\n")]) == 2
    assert downloaded(job) == ["rote Tasse", "15 Becher", "'=61+1 Tassen", "71 rote Tassen", "15 Becher"]
    assert [row.place for row in job.report().flagged] == ["B4", "B5"]
    workspace.delete(job.id)
    translator = scripted(careless)
    assert run_lines(translator, ["15 red cups"], "auto", "de", cache=False).translations == ["15 Becher"]
    assert (
        main(["corrections", "export", "memory.tmx"])
        == main(["corrections", "import", "memory.tmx", "--home", "other"])
        == 0
    )
    assert run_lines(translator, ["15 red cups"], "en", "de", home="other").translations == ["15 Becher"]
    assert not translator.engine.asked


def test_the_review_sheet_goes_out_and_comes_back(workspace, job, capsys):
    assert main(["jobs", "review", job.id, "-o", "sheet.xlsx"]) == 0
    book = openpyxl.load_workbook("sheet.xlsx")
    sheet = book.active
    assert [cell.value for cell in sheet[3]][:4] == ["B4", "de", "16 red cups", "=61+1 Tassen"]
    assert sheet["D3"].data_type == "s" and "16" in sheet["F3"].value
    sheet["D2"], sheet["E4"], sheet["D3"] = "15 Becher", "Yes", None
    sheet.insert_cols(1)
    sheet.insert_rows(1)
    book.save("sheet.xlsx")
    assert (
        main(["jobs", "correct", job.id, "sheet.xlsx"]) == 2
        and "Row 4: The translation is empty" in capsys.readouterr().err
    )
    assert downloaded(job) == ["rote Tasse", "15 Becher", "'=61+1 Tassen", "71 rote Tassen", "15 Becher"]
    assert [row.place for row in job.report().flagged] == ["B4"]


@pytest.mark.parametrize(
    "mark", ["wrong", "不对", "✗", "?", "x", "ok?", "not ok", "no", "✓", "OK.", "是", "✔️", True, 1]
)
def test_only_a_clear_yes_approves(workspace, job, mark):
    book = openpyxl.load_workbook(io.BytesIO(job.review_sheet()))
    book.active["E4"] = mark
    book.save("sheet.xlsx")
    imported, is_yes = (
        job.import_review_sheet(Path("sheet.xlsx")),
        mark in ("✓", "OK.", "是", "✔️", True),
    )
    assert imported.corrected == len(Corrections(workspace.home).all()) == is_yes
    assert len(imported.refused) == (not is_yes and mark != "no")


def test_an_untouched_sheet_changes_nothing_and_a_foreign_one_is_refused(workspace, job, scripted):
    Path("sheet.xlsx").write_bytes(job.review_sheet(in_chinese=True))
    job.correct([FIRST_FLAGGED])
    assert job.import_review_sheet(Path("sheet.xlsx")) == (0, []) and downloaded(job)[1] == "15 Becher"
    with workspace.open(run_file(scripted(careless), Path("a.csv"), "de").id) as other:
        assert "another job" in other.import_review_sheet(Path("sheet.xlsx")).refused[0]
    with pytest.raises(InputError, match="not a review sheet"):
        job.import_review_sheet(Path("a.csv"))


def test_retry_asks_only_for_flagged_rows_and_never_makes_one_worse(workspace, job, scripted, monkeypatch):
    job.correct([FIRST_FLAGGED])
    translator = scripted(lambda text, _: "16 rote Tassen" if "16" in text else "")
    monkeypatch.setattr(job_model, "translator_for", lambda _: translator)
    assert main(["jobs", "retry", job.id]) == 0
    assert {text for text, _ in translator.engine.asked} == {"16 red cups", "17 red cups"}
    assert downloaded(job) == ["rote Tasse", "15 Becher", "16 rote Tassen", "71 rote Tassen", "15 Becher"]
    report = job.report()
    assert (report.segments, [(row.place, row.code) for row in report.flagged]) == (5, [("B5", "number")])


def test_a_row_that_is_corrected_while_it_waits_for_its_retry_is_delivered(workspace, job, scripted, monkeypatch):
    tasks = job.data.rows.tasks
    job.retry_flagged()
    monkeypatch.setattr(job.data.rows, "tasks", lambda code: job.correct([FIRST_FLAGGED]) and tasks(code))
    monkeypatch.setattr(job_model, "translator_for", lambda _: scripted(careless))
    assert job.run()[0].read_text("utf-8").count("15 Becher") == 2


def test_a_retry_from_the_page_leaves_a_commands_outputs_alone(workspace, job, scripted):
    Path("a.de.csv").write_text("edited since")
    assert job.retry_flagged(keep_outputs=True) == 4
    translator = scripted(lambda text, _: text.replace("red cups", "Becher"))
    with workspace_on(translator) as other, other.open(job.id) as again:
        assert again.run() == []
    assert (Path("a.de.csv").read_text(), downloaded(job)[1]) == ("edited since", "15 Becher")


def test_an_edit_may_move_or_drop_formatting_but_not_break_the_file(workspace, scripted):
    paragraph = word_run("Dear {name}, see ") + word_run("page ", "<w:b/>") + word_run("no. ") + word_field("PAGE", "1")
    Path("a.docx").write_bytes(saved(word(paragraph)))
    with workspace.open(run_file(scripted(careless), Path("a.docx"), "de").id) as job:
        row = job.rows(RowFilter(), 0, 1)[1][0]
        for text, message in {
            "{name}, <1>Seite</1>": "lacks <2/>",
            "Seite <2/>": "lacks {name}",
            "{name}, <1>Seite <2/>": "do not fit",
            "{name}, <3>Seite</3> <2/>": "do not fit",
            "<2/>": "empty",
        }.items():
            with pytest.raises(InputError, match=message):
                job.correct([Correction(row.name, text)])
        for text, bold in (("<1>{name}</1>, Seite <2/>", ["{name}"]), ("{name}, Seite\x00 <2/>", [])):
            job.correct([Correction(row.name, text)])
            assert main(["jobs", "download", job.id, "-o", "new.docx"]) == 0
            paragraph = docx.Document("new.docx").paragraphs[0]
            assert (paragraph.text, [run.text for run in paragraph.runs if run.bold]) == ("{name}, Seite 1", bold)


def test_an_undo_brings_back_the_text_and_the_flag_and_forgets_the_correction(workspace, job):
    before = downloaded(job), job.report().flagged
    job.correct([FIRST_FLAGGED])
    job.correct([Correction("2:de", "15 Krüge")])
    assert workspace.undo(job.id, ["2:de"]) == 2
    assert (downloaded(job), job.report().flagged) == before and not Corrections(workspace.home).all()


def answered(sheet, path, **cells):
    book = openpyxl.load_workbook(io.BytesIO(sheet))
    for place, text in cells.items():
        book.active[place] = text
    book.save(path)
    return Path(path)


def test_a_sheet_of_all_rows_has_a_drop_down_and_takes_any_row(workspace, job):
    assert main(["jobs", "review", job.id, "--all", "-o", "all.xlsx"]) == 0
    sheet = openpyxl.load_workbook("all.xlsx").active
    assert [row[0] for row in sheet.values][1:] == ["B2", "B3", "B4", "B5", "B6"]
    assert [(rule.formula1, "E6" in rule.sqref) for rule in sheet.data_validations.dataValidation] == [
        ('"yes,no"', True)
    ]
    assert job.import_review_sheet(answered(Path("all.xlsx").read_bytes(), "all.xlsx", D2="roter Becher")) == (1, [])
    assert downloaded(job)[0] == "roter Becher"


def test_an_older_sheet_never_overwrites_a_newer_edit(workspace, job):
    older = answered(job.review_sheet(), "sheet.xlsx", D2="15 Krüge", D3="16 Krüge")
    job.correct([FIRST_FLAGGED])
    corrected, refused = job.import_review_sheet(older)
    assert corrected == 1 and "changed to '15 Becher' since" in refused[0]
    assert downloaded(job)[1:3] == ["15 Becher", "16 Krüge"]


def test_two_answers_for_one_source_are_a_conflict(workspace, job):
    before = downloaded(job)
    corrected, refused = job.import_review_sheet(answered(job.review_sheet(), "a.xlsx", D2="15 Krüge", D5="15 Becher"))
    assert (corrected, ["Conflict" in reason for reason in refused], downloaded(job)) == (0, [True, True], before)


@pytest.mark.parametrize(
    ("before", "after", "other", "expected"),
    [
        ("a glass jar", "a glass vase", "The jar is ajar: {jar}", "The vase is ajar: {jar}"),
        ("玻璃罐子一个", "玻璃花瓶一个", "两个罐子", "两个花瓶"),
        ("a hanger", "a coat hanger", "a hanger and a coat hanger", "a coat hanger and a coat hanger"),
    ],
)
def test_a_correction_is_carried_to_another_row(before, after, other, expected):
    assert mended(other, *changed_phrase(before, after)) == expected
