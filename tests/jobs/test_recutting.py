"""A later release may cut a stored file into other segments. No text may then pass in its source language."""

import re
from pathlib import Path

import openpyxl
import pytest

from inference.core.segment import Segment
from inference.core.settings import load_settings
from inference.formats.text import TextFile
from inference.jobs.reviewable import Correction
from inference.service.workspace import Workspace
from tests.support.addresses import duiyi
from tests.support.servers import german

LINES = ["red cup", "the kettle; the cup", "13 red cups", "red cup"]


@pytest.fixture(autouse=True)
def file(own_home, tmp_path, monkeypatch, default_model):
    monkeypatch.chdir(tmp_path)
    Path("a.txt").write_text("\n".join(LINES))


def cut_at_semicolons(monkeypatch):
    def segments(file):
        return [Segment(f"part {number}", text) for number, text in enumerate(re.split("; |\n", "\n".join(LINES)), 1)]

    monkeypatch.setattr(TextFile, "segments", property(segments))
    monkeypatch.setattr(TextFile, "rewrite", lambda _, texts, edition: "|".join(texts).encode())


def interrupt(*_):
    raise KeyboardInterrupt


def finished_job():
    assert duiyi("translate", "a.txt", "--from", "en", "--to", "de") == 0
    with Workspace(load_settings()) as workspace:
        return workspace.summaries()[0].id


def downloaded(job_id):
    assert duiyi("jobs", "download", job_id, "-o", "b.txt") == 0
    return Path("b.txt").read_text()


def test_a_finished_job_still_downloads_whole(monkeypatch):
    job_id = finished_job()
    cut_at_semicolons(monkeypatch)
    assert downloaded(job_id).splitlines() == list(map(german, LINES))


def test_after_a_correction_new_segments_are_flagged_until_they_are_retried(monkeypatch):
    job_id = finished_job()
    assert duiyi("jobs", "review", job_id, "-o", "sheet.xlsx") == 0
    with Workspace(load_settings()) as workspace, workspace.open(job_id) as job:
        job.correct([Correction("1:de", "roter Becher")])
        cut_at_semicolons(monkeypatch)
        assert downloaded(job_id) == "roter Becher|the kettle|the cup|31 rote Tassen|roter Becher"
        flagged = [(row.source, row.code) for row in job.report().flagged]
        assert flagged == [("the kettle", "recut"), ("the cup", "recut"), ("13 red cups", "number")]
        assert workspace.summary(job_id).progress.flagged == 3
    # This sheet went out with the old numbers.
    book = openpyxl.load_workbook("sheet.xlsx")
    book.active["D2"] = "13 Becher"
    book.save("sheet.xlsx")
    assert duiyi("jobs", "correct", job_id, "sheet.xlsx") == duiyi("jobs", "retry", job_id) == 0
    assert downloaded(job_id) == "roter Becher|die Kessel|die Tasse|13 Becher|roter Becher"


def test_an_interrupted_job_translates_the_new_segments_and_no_others(monkeypatch, default_model):
    command = "translate", "a.txt", "--from", "en", "--to", "de", "--no-cache"
    with monkeypatch.context() as patch:
        patch.setattr(TextFile, "rewrite", interrupt)
        assert duiyi(*command) == 130
    cut_at_semicolons(monkeypatch)
    default_model.prompts.clear()
    assert duiyi(*command) == 0
    assert Path("a.de.txt").read_text() == "rote Tasse|die Kessel|die Tasse|31 rote Tassen|rote Tasse"
    assert {prompt.text for prompt in default_model.prompts} == {"the kettle", "the cup"}
