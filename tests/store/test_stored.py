"""What the release stored still opens, resumes and downloads."""

import os
import re
import time
from pathlib import Path

import deepl
import openpyxl
import pytest

from duiyi import batch_translate, match
from inference.core.settings import load_settings
from inference.jobs.translate.plan import TranslationPlan
from inference.service.workspace import Workspace
from tests.support.addresses import duiyi, read, sources
from tests.support.release import unpack
from tests.support.samples import texts, unzipped
from tests.support.servers import scripted_server

FINISHED = ("corrected table", "every format", "failed file", "pdf", "decided dedupe", "link", "pairs", "pipeline")
INTERRUPTED = tuple(f"interrupted {name}" for name in ("folder", "pairs", "link", "dedupe", "pipeline"))


@pytest.fixture
def release(tmp_path, monkeypatch):
    stored = unpack("b7fb6fb", tmp_path)
    monkeypatch.setenv("DUIYI_HOME", str(stored.home))
    monkeypatch.setenv("DUIYI_KEEP_DAYS", "0")
    monkeypatch.setenv("DUIYI_OFFLINE", "1")
    monkeypatch.chdir(stored.shop)
    return stored


def states(capsys):
    capsys.readouterr()
    assert duiyi("jobs", "list") == 0
    return dict(line.split()[:2] for line in capsys.readouterr().out.splitlines()[1:])


@pytest.mark.parametrize("name", FINISHED)
def test_a_finished_job_downloads_as_it_did(release, tmp_path, name):
    (expected,) = (release.downloads / release.ids[name]).iterdir()
    assert duiyi("jobs", "download", release.ids[name], "-o", f"{tmp_path}/new/") == 0
    contents = unzipped if expected.suffix == ".zip" else bytes
    assert contents((tmp_path / "new" / expected.name).read_bytes()) == contents(expected.read_bytes())


def check_result(name, shop):
    if name == "interrupted folder":
        for language in ("de", "fr"):
            site = shop / f"sites/site.{language}"
            assert (site / "index.md").read_text() == "# die rote Tasse\n\na **rote** Kessel und 2 Tassen.\n"
            assert (site / "names.txt").read_text().splitlines() == [f"rote Tasse rebmun {n}" for n in range(100, 112)]
    elif name == "interrupted dedupe":
        _, *rows = openpyxl.load_workbook(shop / "orders.deduped.xlsx").active.values
        groups = [row[1] for row in rows]
        assert [groups.index(group) for group in groups] == [*range(12), 0, 1, 2]
    else:
        whole = {"pairs": "pairs.matched", "link": "orders.linked", "pipeline": "sales.out"}[name.split()[1]]
        (again,) = shop.glob(f"{whole.split('.')[0]}*.again.csv")
        assert read(again) == read(shop / f"{whole}.csv")


@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_interrupted_job_resumes_by_its_id(release, default_model, capsys, name):
    assert states(capsys)[release.ids[name]] == "interrupted"
    assert duiyi("jobs", "resume", release.ids[name]) == 0
    assert states(capsys)[release.ids[name]] == "done"
    check_result(name, release.shop)


@pytest.mark.parametrize("name", INTERRUPTED)
def test_an_interrupted_job_resumes_by_the_same_command(release, default_model, capsys, name):
    before = states(capsys)
    assert duiyi(*release.commands[name]) == 0
    assert states(capsys) == before | {release.ids[name]: "done"}
    check_result(name, release.shop)


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("interrupted folder", lambda: Path("site/names.txt").write_text("red cup\n")),
        ("interrupted folder", lambda: Path("site/more.txt").write_text("red cup\n")),
        ("interrupted folder", lambda: Path("terms.csv").write_text("en,de,fr\ncup,Becher,gobelet\n")),
        ("interrupted link", lambda: Path("master.csv").write_text("address\n杭州市西湖区青禾苑9栋\n", "utf-8")),
        ("interrupted pairs", lambda: os.environ.update(DUIYI_LEVEL="place")),
        (
            "interrupted dedupe",
            lambda: Path("orders.xls").write_bytes(
                Path("orders.xls").read_bytes().replace(b"5\x000\x001", b"5\x000\x003")
            ),
        ),
        (
            "interrupted pipeline",
            lambda: Path("tidy.yaml").write_text(Path("tidy.yaml").read_text().replace("[de]", "[fr]")),
        ),
    ],
)
def test_a_changed_file_list_or_setting_makes_a_new_job(release, default_model, capsys, monkeypatch, name, change):
    monkeypatch.setenv("DUIYI_LEVEL", "door")
    change()
    assert duiyi(*release.commands[name]) == 0
    assert states(capsys)[release.ids[name]] == "interrupted"


def test_an_option_that_is_added_later_does_not_stop_a_command_from_resuming(
    release, default_model, capsys, monkeypatch
):
    monkeypatch.setattr(TranslationPlan, "SETTINGS", (*TranslationPlan.SETTINGS, "level"))
    assert duiyi(*release.commands["interrupted folder"]) == 0
    assert states(capsys)[release.ids["interrupted folder"]] == "done"


def test_the_counts_of_each_kind_of_job_are_kept(release):
    with Workspace(load_settings()) as workspace:
        for name, counts in {
            "corrected table": {"segments": 4, "translated": 4, "cached": 0, "skipped": 0},
            "link": {"rows": 24, "matched": 7, "not_addresses": 3},
            "pipeline": {"rows": 3, "done": 3, "dropped": 0},
        }.items():
            with workspace.open(release.ids[name]) as job:
                assert job.counts() == counts and job.summary().progress.share == 1


def test_a_job_with_a_damaged_file_is_listed_as_failed(release, capsys):
    listed = states(capsys)
    assert [name for name in FINISHED if listed[release.ids[name]] != "done"] == ["failed file"]
    assert listed[release.ids["failed file"]] == "failed"


def test_only_jobs_with_a_persons_work_outlive_their_days(release, monkeypatch, capsys):
    next_year = time.time() + 365 * 86_400
    monkeypatch.setattr(time, "time", lambda: next_year)
    monkeypatch.delenv("DUIYI_KEEP_DAYS")
    assert states(capsys).keys() == {release.ids[name] for name in (*INTERRUPTED, "corrected table", "decided dedupe")}


def test_a_review_sheet_comes_back(release):
    job = release.ids["corrected table"]
    assert duiyi("jobs", "correct", job, "review.xlsx") == duiyi("jobs", "download", job, "-o", "new.csv") == 0
    translations = [row["title_de"] for row in read(release.shop / "new.csv")]
    assert translations == ["rote Tasse", "13 rote Becher", "die Kessel", "13 Kessel und die Tasse"]
    assert duiyi("jobs", "correct", release.ids["decided dedupe"], "pairs-review.xlsx") == 0


def test_a_pdf_is_built_again_with_a_correction(release):
    job = release.ids["pdf"]
    with scripted_server(release.home, keep_days=0) as server:
        correction = {"row": "1:de", "translation": "Der rote Kessel"}
        assert server.http.post(f"/api/v1/jobs/{job}/corrections", json={"corrections": [correction]}).is_success
        result = server.http.get(f"/api/v1/jobs/{job}/download").content
    assert texts("a.docx", result) == ["Der rote Kessel", "llif die Kessel und die Tasse htiw retaw."]


def test_the_cache_the_corrections_and_the_glossary_still_answer(release, default_model):
    assert batch_translate(["the kettle", "13 red cups"], "en", "de") == ["die Kessel", "13 rote Becher"]
    assert default_model.prompts == []
    assert batch_translate(["jug"], "en", "de") == ["Kanne"]


def test_the_aliases_and_a_trained_matcher_still_match(release):
    assert match("望京SOHO塔2", "望京街10号T2").verdict == "exact"
    # It was taught that opposite a place is the same stop. It still says so, though no model makes that exact.
    place = "".join(text for _, text in sources(200)[-1])
    trained = match(place, f"{place}对面", match_model="matcher.json")
    assert trained.verdict == "partial" and re.search("The model gives exact (9.|100)%", trained.reason)


def test_a_users_named_glossary_and_the_key_of_a_document(release):
    with scripted_server(release.home, users=release.home / "users.toml", keep_days=0) as server:
        translator = deepl.DeepLClient("a", server_url=server.url)
        (glossary,) = translator.list_glossaries()
        assert translator.translate_text_with_glossary("jug", glossary).text == "Krug"
        handle = deepl.DocumentHandle(*release.document)
        assert translator.translate_document_download(handle).text == "rote Tasse\nKrug\n"
