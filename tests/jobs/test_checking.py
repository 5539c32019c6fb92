"""`duiyi check`, and what shows only over a whole job."""

import csv
import io
import json
from pathlib import Path

import openpyxl
import pytest

import duiyi
from inference.core.errors import Cancelled
from inference.core.settings import load_settings
from inference.jobs.translate.checking.plan import CheckPlan
from inference.jobs.uploads import Upload
from inference.service.workspace import Workspace
from inference.translation.checks.meaning.encoders import LIGHT_ENCODER
from tests.conftest import share_models
from tests.support.meaning import RIGHT, SOURCE, WRONG, light_check
from tests.support.scripted import dictionary, run_file
from tests.support.servers import finished, scripted_server, submit
from webui.cli import main

ROWS = [
    ("001", "红色的杯子", "A red cup"),
    ("002", SOURCE, WRONG),
    ("003", "", ""),
    ("004", "售价199元", "Price: $199"),
    ("005", "木头桌子", ""),
    ("006", "SKU-0042", "SKU-0042"),
    (
        "007",
        "Die Tasse ist aus Glas und hält den Kaffee lange warm.",
        "The cup is made of glass and keeps coffee warm for long.",
    ),
]
FLAGS = ["", "meaning", "", "currency", "empty", "", ""]


def as_csv(rows, header=("id", "中文", "English")):
    text = io.StringIO()
    csv.writer(text).writerows([header, *rows])
    return text.getvalue().encode()


def read_csv(path):
    return list(csv.DictReader(io.StringIO(Path(path).read_text("utf-8-sig"))))


def check(*arguments):
    return main(["check", "a.csv", "--columns", "中文", "English", "--to", "en", *arguments])


@pytest.fixture(autouse=True)
def folder(home, own_home, tmp_path, monkeypatch):
    share_models(home, own_home)
    monkeypatch.setenv("DUIYI_MEANING_MODEL", LIGHT_ENCODER)
    monkeypatch.setattr("inference.jobs.translate.models.load_model", None)
    monkeypatch.chdir(tmp_path)
    Path("a.csv").write_bytes(as_csv(ROWS))


def test_it_adds_risk_flag_and_reason_and_reports_by_risk():
    assert check("-o", "out.csv", "--report", "report.json", "--strict") == 3
    rows, report = read_csv("out.csv"), json.loads(Path("report.json").read_text("utf-8"))
    assert [tuple(row.values())[:3] for row in rows] == ROWS and [row["flag"] for row in rows] == FLAGS
    assert list(rows[0])[3:] == ["risk", "flag", "reason"]
    assert all((float(row["risk"]) >= 0.5) == bool(row["flag"]) == bool(row["reason"]) for row in rows)
    risks = [row["risk"] for row in report["flagged"] + report["others"]]
    assert risks == sorted(risks, reverse=True) and report["flagged"][0]["place"] == "row 6"
    assert [row["translation_words"] for row in report["flagged"] if row["code"] == "currency"] == [["$199"]]


def test_a_workbook_in_python_with_a_glossary():
    book = openpyxl.Workbook()
    for row in [("Agency's delivery",), ("id", "中文", "English"), *ROWS]:
        book.active.append(row)
    book.save("a.xlsx")
    Path("terms.csv").write_text("zh,en\n杯子,mug\n", "utf-8")
    report = duiyi.check_file("a.xlsx", "out.xlsx", columns=["中文", "english"], to="en", glossary="terms.csv")
    cells = list(openpyxl.load_workbook("out.xlsx").active.values)
    assert cells[2][4] == "term" and isinstance(cells[2][3], float) and report.segments == len(ROWS)


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["--columns", "中文", "Englsh"], "Did you mean 'English'"),
        (["--columns", "中文", "中文"], "two columns"),
        (["--to", "en,de"], "one language"),
        (["-o", "a.csv"], "a.csv"),
        (["-o", "out.docx"], "name the output out.csv"),
    ],
)
def test_bad_input_is_refused_with_its_cause(arguments, said, capsys):
    assert check(*arguments) == 2 and said in capsys.readouterr().err
    assert [path.name for path in Path().iterdir()] == ["a.csv"] and Path("a.csv").read_bytes() == as_csv(ROWS)


def test_a_stopped_check_goes_on_with_the_right_rows():
    rows = [
        (number, f"净重{number}斤", f"Net weight: {number * (1 if number % 7 else 2) / 2:g} kg")
        for number in range(20, 520)
    ]
    Path("a.csv").write_bytes(as_csv(rows))
    settings = load_settings({"quality": "fast"})
    plan = CheckPlan.new(settings, None, "en", ["中文", "English"]).written_to("a.checked.csv")

    def stop(_):
        raise Cancelled

    with (
        pytest.raises(Cancelled),
        Workspace(settings) as workspace,
        workspace.submitted(plan, [Upload(Path("a.csv"))]) as job,
    ):
        job.run(stop)
    assert check("--quality", "fast") == 0
    assert [int(row["id"]) for row in read_csv("a.checked.csv") if row["flag"]] == list(range(21, 520, 7))
    with Workspace(settings) as workspace:
        assert workspace.job_count() == 1


def test_the_api_lists_rows_by_risk_and_takes_corrections(own_home):
    with scripted_server(own_home) as server:
        http = server.http
        job = submit(http, "a.csv", as_csv(ROWS), kind="check", column=["中文", "English"], target="en")
        assert finished(http, job)["flagged"] == 3 and not server.engine.asked
        flagged, rows = (http.get(f"/api/v1/jobs/{job}/{name}").json()["rows"] for name in ("flagged", "rows"))
        assert rows[:3] == flagged and [row["risk"] for row in rows] == sorted(
            (row["risk"] for row in rows), reverse=True
        )
        wrong = next(row for row in flagged if row["code"] == "meaning")
        http.post(
            f"/api/v1/jobs/{job}/corrections", json={"corrections": [{"row": wrong["row"], "translation": RIGHT}]}
        )
        Path("out.csv").write_bytes(http.get(f"/api/v1/jobs/{job}/download").content)
    row = read_csv("out.csv")[1]
    assert (row["English"], row["corrected"], row["flag"]) == (WRONG, RIGHT, "")


def test_translating_through_the_api_gives_risk_words_and_notes(own_home):
    with scripted_server(own_home, dictionary({SOURCE: WRONG, "杯子": "Cup"})) as server:
        server.failover.first.meaning = light_check()
        answer = server.http.post("/api/v1/translate", json={"texts": [SOURCE, "杯子"], "target": "en"}).json()
        unknown = server.http.post("/api/v1/translate", json={"texts": ["杯子"], "target": "bo", "stream": True})
    wrong, right = answer["translations"]
    assert right["risk"] < 0.5 <= wrong["risk"] and "bicycle" in wrong["flag"]["translation_words"]
    assert "Meaning was not checked" in json.loads(unknown.text.splitlines()[-1])["notes"][0]["reason"]


COLOURS = {"杏色": "Beige", "米色": "beige", "黑色": "Black", "黑": "Black", "卡其色": "Beige"}
OPTIONS = [("coat", "杏色"), ("", "米色"), ("", "黑色"), ("", "黑"), ("scarf", "卡其色"), ("scarf", "黑色")]


def test_options_of_one_product_that_get_one_name_are_flagged(scripted):
    Path("a.csv").write_bytes(as_csv(OPTIONS, ("Handle", "颜色")))
    report = run_file(scripted(dictionary(COLOURS)), Path("a.csv"), "en", ["颜色"], "zh").report
    assert [(row.place, row.code) for row in report.flagged] == [("B2", "same_name"), ("B3", "same_name")]
    assert "杏色, 米色" in report.flagged[0].reason

    Path("a.csv").write_bytes(as_csv([(*row, COLOURS[row[1]]) for row in OPTIONS], ("Handle", "颜色", "English")))
    assert check("--columns", "颜色", "English", "--quality", "fast") == 0
    assert [row["flag"] for row in read_csv("a.checked.csv")] == ["same_name"] * 2 + [""] * 4


def test_synonyms_that_are_no_options_pass(scripted):
    Path("a.csv").write_bytes(as_csv(OPTIONS, ("Handle", "备注")))
    assert run_file(scripted(dictionary(COLOURS)), Path("a.csv"), "en", ["备注"], "zh").report.flagged == []


def test_one_source_with_two_translations_is_only_a_note():
    Path("a.csv").write_bytes(as_csv([("1", "杯子", "Cup"), ("2", "杯子", "Mug")]))
    assert check("--quality", "fast", "--report", "report.json") == 0
    assert [(row["risk"], row["flag"]) for row in read_csv("a.checked.csv")] == [("0", "")] * 2
    assert "Cup | Mug" in json.loads(Path("report.json").read_text("utf-8"))["notes"][0]["reason"]
