"""What each release stored still opens. The folders of `stored/` are dumps of its databases, and never change."""

import csv
import io
import sqlite3
from contextlib import closing
from pathlib import Path

import deepl

from duiyi import match
from inference.core.settings import load_settings
from inference.jobs import direct
from inference.jobs.desk import Desk
from tests.addresses import duiyi, read
from tests.samples import unzipped
from tests.scripted import dictionary, run_lines
from tests.servers import finished, scripted_server

STORED = Path(__file__).parent / "stored"


def restore(version, home):
    (home / "jobs").mkdir()
    for dump in (STORED / version).glob("*.sql"):
        folder = home if dump.stem == "duiyi" else home / "jobs"
        with closing(sqlite3.connect(folder / f"{dump.stem}.sqlite")) as connection:
            connection.executescript(dump.read_text("utf-8"))


def test_an_interrupted_job_its_corrections_and_the_glossary(own_home, scripted):
    restore("1", own_home)
    translator, output = scripted(dictionary({"A {1} red {2} cup": "Eine {1} rote {2} Tasse"})), io.BytesIO()
    with Desk(load_settings()) as desk, desk.open(desk.jobs.newest()[0].id) as job:
        direct.run(job, desk, lambda: translator)
        job.download().write(output)
        assert [(row.place, row.code) for row in job.report().flagged] == [("a.csv: B3", "number")]
    assert {name: data.decode("utf-8-sig") for name, data in unzipped(output.getvalue()).items()} == {
        "a.csv": "id,name,name_de\n1,15 red cups,15 Becher\n2,16 red cups,76 rote Tasses\n3,red cup,rote Tasse\n",
        "b.md": "Eine **rote** Tasse\n",
        "c.bin": "x",
    }
    assert run_lines(translator, ["15 red cups", "kettle"], "en", "de").translations == ["15 Becher", "Kocher"]
    assert len(translator.engine.asked) == 1


def test_an_address_job_its_decision_the_aliases_and_a_trained_model(own_home, tmp_path):
    restore("2", own_home)
    with Desk(load_settings()) as desk:
        (record,) = desk.jobs.newest()
    assert duiyi("jobs", "download", record.id, "-o", tmp_path / "out.csv") == 0
    groups = [row["group"] for row in read(tmp_path / "out.csv")]
    assert [groups.index(own) for own in groups] == [0, 0, 0, 3, 4, 4, 6, 7, 8]
    assert (
        match("望京SOHO塔2", "望京街10号T2").verdict == match("西湖区青禾苑9栋", "西湖区青禾大厦9栋").verdict == "exact"
    )
    # It was taught that opposite a place is the same stop.
    pair = "浙江省杭州市西湖区金竹路18号金溪苑", "浙江省杭州市西湖区金竹路18号金溪苑对面"
    assert (match(*pair).verdict, match(*pair, match_model=STORED / "2/matcher.json").verdict) == ("partial", "exact")


def test_a_users_named_glossary_and_the_key_of_a_document(own_home):
    (folder := own_home / "user-data/ann").mkdir(parents=True)
    restore("3", folder)
    (own_home / "users.toml").write_text("[Ann]\nkey = 'a'")
    with scripted_server(own_home, users=own_home / "users.toml") as server:
        translator = deepl.DeepLClient("a", server_url=server.url)
        (glossary,) = translator.list_glossaries()
        assert translator.translate_text_with_glossary("jug", glossary).text == "Krug"
        handle = deepl.DocumentHandle(*(STORED / "3/document.txt").read_text().split())
        assert translator.translate_document_download(handle).text == "rote Tasse\nKrug\n"


def test_an_interrupted_pipeline_goes_on_with_the_rows_that_are_left(own_home):
    restore("4", own_home)
    with scripted_server(own_home) as server:
        (job,) = server.http.get("/api/v1/jobs").json()["jobs"]
        assert finished(server.http, job["id"])["state"] == "done"
        result = server.http.get(f"/api/v1/jobs/{job['id']}/download").content.decode("utf-8-sig")
        assert {prompt.text for prompt in server.engine.prompts} == {"13 red cups", "the kettle"}
    rows = [(row["group"], row["title_de"]) for row in csv.DictReader(io.StringIO(result))]
    assert rows == [("2", "31 rote Tassen"), ("1", "rote Tasse"), ("2", "die Kessel")]
