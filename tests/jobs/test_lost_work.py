"""A person's work is not written over or deleted, and a failure does not look like a success."""

import json
import re
import time
from pathlib import Path

import openpyxl
import pytest

import duiyi as library
from inference.core.settings import load_settings
from inference.jobs.reviewable import Correction
from inference.service.workspace import Workspace
from tests.support.addresses import duiyi, write
from tests.support.endpoints import completion
from tests.support.servers import finished, german, scripted_server, submit


@pytest.fixture(autouse=True)
def workplace(own_home, endpoint, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DUIYI_ENDPOINT", endpoint.url)
    Path("a.txt").write_text("red cup\n13 red cups\n")
    write(Path("a.csv"), [("title", "address"), ("red cup", "杭州市青禾路1号"), ("kettle", "杭州青禾路1号")])


@pytest.fixture
def workspace():
    with Workspace(load_settings()) as workspace:
        yield workspace


def translate(*arguments):
    return duiyi("translate", *arguments, "--from", "en", "--to", "de")


def newest(workspace):
    return workspace.repository.newest()[0].id


def kept():
    return {str(path): path.read_text() for path in Path().rglob("*.kept*")}


def test_running_again_replaces_duiyis_own_output_and_keeps_nothing():
    Path("a.de.txt").touch()
    assert translate("a.txt") == 0
    Path("a.txt").write_text("the kettle\n")
    assert translate("a.txt") == 0 and Path("a.de.txt").read_text() == "die Kessel\n" and not kept()


@pytest.mark.parametrize("command", ["translate", "resume", "retry", "download"])
def test_an_edited_output_is_kept_under_a_name_that_is_printed(workspace, capsys, command):
    translate("a.txt")
    for number, name in enumerate(["a.de.kept.txt", "a.de.kept-2.txt"]):
        Path("a.de.txt").write_text(f"mine {number}")
        assert (translate("a.txt") if command == "translate" else duiyi("jobs", command, newest(workspace))) == 0
        assert kept()[name] == f"mine {number}" and name in capsys.readouterr().err
        assert Path("a.de.txt").read_text().startswith("rote Tasse")


def test_every_writer_keeps_a_file_that_duiyi_never_wrote(workspace):
    Path("p.yaml").write_text("version: 1\nnodes:\n  - {id: tidy, type: clean, column: title}")
    Path("shop").mkdir(), Path("shop.de").mkdir(), Path("shop/b.txt").write_text("red cup")
    translate("a.txt")
    job = newest(workspace)
    writers = {
        "sheet.xlsx": lambda out: duiyi("jobs", "review", job, "-o", out),
        "report.json": lambda out: translate("a.txt", "--report", out),
        "shop.de/b.txt": lambda _: translate("shop"),
        "groups.csv": lambda out: duiyi("dedupe", "a.csv", "--column", "address", "-o", out),
        "run.csv": lambda out: duiyi("run", "p.yaml", "a.csv", "-o", out),
        "terms.csv": lambda out: duiyi("glossary", "export", out),
        "python.csv": lambda out: library.translate_file("a.csv", out, to="de", source="en", columns=["title"]),
    }
    for name, writer in writers.items():
        Path(name).write_text(f"my {name}")
        writer(name)
    assert kept() == {re.sub(r"(\.\w+)$", r".kept\1", name): f"my {name}" for name in writers}


@pytest.mark.parametrize(
    "command",
    [
        "translate a.csv --to de -o x.xlsx",
        "translate a.xlsx --to de -o x.csv",
        "translate a.csv --to de -o x.tsv",
        "translate a.txt --to de -o x.docx",
        "translate a.txt --to de,fr -o x.zip",
        "translate a.txt --to de --report x.xlsx",
        "dedupe a.csv --column address -o x.json",
        "jobs download ID -o x.xlsx",
        "jobs review ID -o x.csv",
    ],
)
def test_an_output_is_not_given_another_formats_name(workspace, capsys, command):
    book = openpyxl.Workbook()
    book.active["A1"] = "red cup"
    book.save("a.xlsx")
    translate("a.txt")
    assert duiyi(*command.replace("ID", newest(workspace)).split()) == 2
    assert not list(Path().glob("x*")) and re.search("[Nn]ame (the output|one)", capsys.readouterr().err)


@pytest.mark.parametrize("name", ["x.de", "x", "x.TXT", "x.csv.tmp"])
def test_a_name_that_promises_nothing_else_is_taken(name):
    assert translate("a.csv", "-o", name) == 0 and "rote Tasse" in Path(name).read_text()


@pytest.mark.parametrize("fault", [(400, {"error": "no such adapter"}), (200, completion(""))])
def test_a_command_whose_rows_all_fail_fails_and_can_be_run_again(workspace, endpoint, capsys, fault):
    Path("p.yaml").write_text("version: 1\nnodes:\n  - {id: de, type: translate, column: title, from: en, to: de}")
    commands = [lambda: translate("a.txt", "--report", "r.json"), lambda: duiyi("run", "p.yaml", "a.csv")]
    endpoint.fault = lambda text, _: fault if re.search("cup|kettle", text) else None
    for command in commands:
        assert command() == 1 and workspace.repository.newest()[0].outcome == "failed"
        assert re.search("no such adapter|gave no translation", capsys.readouterr().err)
    assert not list(Path().glob("a.*.*")) and len(json.loads(Path("r.json").read_text())["flagged"]) == 2
    with pytest.raises(library.ModelError):
        library.batch_translate(["red cup", "kettle"], "en", "de")
    with pytest.raises(library.ModelError):
        library.translate_file("a.txt", "b.txt", to="de", source="en")
    endpoint.fault = lambda *_: None
    assert [command() for command in commands] == [0, 0] and Path("a.de.txt").read_text().startswith("rote Tasse")


def test_a_file_that_failed_shows_in_the_state_and_the_others_can_be_had(own_home, capsys):
    files = [("file", ("a.txt", b"red cup")), ("file", ("b.docx", b"PK damaged"))]
    with scripted_server(own_home) as server:
        job = server.http.post("/api/v1/jobs", files=files, data={"target": "de"}).json()["id"]
        for shown in (finished(server.http, job), server.http.get("/api/v1/jobs").json()["jobs"][0]):
            assert shown["state"] == "failed" and "1 of its files" in shown["error"]
        assert server.http.get(f"/api/v1/jobs/{job}/download").text == "rote Tasse"
        for view in ({}, {"job": job}):
            page = server.http.post("/page/jobs", json={"action": "show", **view}, headers={"X-Duiyi-Page": "1"})
            assert "1 file failed" in page.json()["regions"]["head"] and "Done" not in page.json()["regions"]["head"]
    duiyi("jobs", "list")
    assert re.search(rf"{job}  failed .*\(1 failed\)", capsys.readouterr().out)


def test_a_job_stays_until_its_corrections_are_downloaded(workspace, monkeypatch, capsys):
    translate("a.txt"), translate("a.txt")
    corrected, plain = (record.id for record in workspace.repository.newest())
    with workspace.open(corrected) as job:
        job.correct([Correction(job.data.rows.flagged()[0].name, "13 Becher")])
    today = time.time()

    def listed(days):
        monkeypatch.setattr(time, "time", lambda: today + days * 86_400)
        duiyi("jobs", "list")
        return {line.split()[0]: line.split()[6] for line in capsys.readouterr().out.splitlines()[1:]}

    def day(days):
        return time.strftime("%Y-%m-%d", time.localtime(today + days * 86_400))

    assert listed(0) == {corrected: "-", plain: day(30)}
    assert listed(40) == {corrected: "-"}
    assert duiyi("jobs", "download", corrected) == 0
    assert listed(41) == {corrected: day(70)} and not listed(71)


def test_the_api_says_when_a_job_will_go(own_home):
    with scripted_server(own_home, german, keep_days=7) as server:
        job = submit(server.http, "a.txt", b"13 red cups", target="de")
        assert finished(server.http, job)["expires"]
        correction = {"corrections": [{"row": "1:de", "translation": "13 Becher"}]}
        assert server.http.post(f"/api/v1/jobs/{job}/corrections", json=correction).json()["expires"] is None
        server.http.get(f"/api/v1/jobs/{job}/download")
        assert finished(server.http, job)["expires"]
