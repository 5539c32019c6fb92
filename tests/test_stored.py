"""What each release stored still opens. The folders of `stored/` are dumps of its databases, and never change."""

import io
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from inference.core.settings import load_settings
from inference.jobs import direct
from inference.jobs.desk import Desk
from tests.samples import unzipped
from tests.scripted import dictionary, run_lines


@pytest.mark.parametrize("version", sorted((Path(__file__).parent / "stored").iterdir()), ids=lambda path: path.name)
def test_an_interrupted_job_its_corrections_and_the_glossary(version, own_home, scripted):
    (own_home / "jobs").mkdir()
    for dump in version.iterdir():
        folder = own_home if dump.stem == "duiyi" else own_home / "jobs"
        with closing(sqlite3.connect(folder / f"{dump.stem}.sqlite")) as connection:
            connection.executescript(dump.read_text("utf-8"))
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
