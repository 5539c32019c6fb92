"""The address commands on files: whole outputs, review, and going on after a crash."""

import csv
import io
import json
import re
import subprocess
import sys
import time
import zipfile

import openpyxl
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.support import respelling
from inference.core.settings import load_settings
from inference.formats.tables.opening import read_columns
from inference.jobs.addresses.work import AddressWork
from inference.service.workspace import Workspace
from tests.support.addresses import duiyi, read, sources, write
from tests.support.office import converted

pytestmark = pytest.mark.usefixtures("own_home")

FLAT = "杭州市西湖区青禾苑3栋2单元501室"
ORDERS = [
    ("sku", "order", "address", "price", "region"),
    ("00731", "620240519000123457", FLAT, "19.90", "NA"),
    ("00732", "620240519000123458", "测试买家 13800000000-4821 杭州西湖区青禾苑3-2-501", "1e3", ""),
    ("00733", "620240519000123459", FLAT.replace("501", "502"), "=1+1", 'a "b"\nc'),
    ("00734", "620240519000123460", "", "0", "NA"),
    ("00735", "620240519000123461", "请尽快发货", "0", "NA"),
    ("00736", "620240519000123462", "杭州市西湖区清禾苑三幢二单元501", "0", "NA"),
]
GROUPS = ["1", "1", "2", "3", "4", "1"]


def last_job():
    with Workspace(load_settings()) as workspace:
        return workspace.repository.newest()[0]


def test_match_and_parse_print_json(capsys):
    assert duiyi("match", "北京市朝阳区望京SOHO塔1", "北京朝阳望京SOHO T1") == 0
    found = json.loads(capsys.readouterr().out)
    assert list(found) == ["score", "verdict", "reason"] and found["verdict"] == "exact"
    assert duiyi("parse", FLAT) == 0
    assert json.loads(capsys.readouterr().out).items() >= {"district": "西湖区", "road": None, "room": "501"}.items()


@pytest.mark.parametrize("encoding", ["utf-8", "gb18030", "utf-16"])
def test_b2_dedupe_adds_its_columns_and_changes_no_other_cell(tmp_path, encoding):
    source = write(tmp_path / "orders.csv", ORDERS, encoding)
    assert duiyi("dedupe", source, "--column", "Address") == 0
    rows = read(tmp_path / "orders.deduped.csv")
    assert list(rows[0]) == [*ORDERS[0], "group", "canonical", "score", "reason"]
    assert [tuple(row.values())[:5] for row in rows] == ORDERS[1:]
    assert [row["group"] for row in rows] == GROUPS
    assert {row["canonical"] for row in rows if row["group"] == "1"} == {"浙江省" + FLAT}
    assert [rows[3]["reason"], rows[4]["reason"]] == ["The address is empty.", "This is not an address."]
    assert "Matches row" in rows[5]["reason"] and "清禾苑" in rows[5]["reason"]


def test_b2_an_export_to_xlsx_has_text_cells(tmp_path):
    assert duiyi("dedupe", write(tmp_path / "a.csv", ORDERS), "--column", "address", "-o", tmp_path / "b.xlsx") == 0
    rows = list(openpyxl.load_workbook(tmp_path / "b.xlsx").active.iter_rows())
    assert [tuple(cell.value or "" for cell in row[:5]) for row in rows] == ORDERS
    assert {cell.data_type for row in rows for cell in row[:5] if cell.value} == {"s"}
    assert rows[1][5].value == 1


@pytest.mark.parametrize("kind", ["xlsx", "ods", "xls"])
def test_a_workbook_with_a_title_a_formula_and_two_sheets(tmp_path, kind):
    book = openpyxl.Workbook()
    for row in (
        ["订单"],
        ["编号", "地址", "金额"],
        ["001", FLAT, 2],
        ["002", None, "=C3*2"],
        *[["003", "青禾路1号", 1]] * 2,
    ):
        book.active.append(row)
    other = book.create_sheet("二月")
    for row in (["地址", "score"], [ORDERS[2][2], "x"]):
        other.append(row)
    book.create_sheet("说明")["A1"] = "无地址"
    book.save(source := tmp_path / "a.xlsx")
    source = converted(source, kind) if kind != "xlsx" else source
    assert duiyi("dedupe", source, "--column", "地址", "-o", f"{tmp_path}/out/") == 0
    (out,) = (tmp_path / "out").iterdir()
    first, second, third = (list(sheet.values) for sheet in openpyxl.load_workbook(converted(out, "xlsx")))
    assert first[1] == ("编号", "地址", "金额", "group", "canonical", "score", "reason")
    assert [row[:4] for row in first[2:]] == [
        ("001", FLAT, 2, 2),
        ("002", None, 4 if kind == "xls" else "=C3*2", 3),
        *[("003", "青禾路1号", 1, 1)] * 2,
    ]
    assert second[0] == ("地址", "score", "group", "canonical", "score_2", "reason") and second[1][2] == 2
    assert third == [("无地址",)]
    if kind == "xlsx":
        before, after = zipfile.ZipFile(source), zipfile.ZipFile(out)
        assert [name for name in before.namelist() if before.read(name) != after.read(name)] == [
            "xl/worksheets/sheet1.xml",
            "xl/worksheets/sheet2.xml",
        ]


@given(st.lists(st.lists(st.text('a,"\n 路;', max_size=4), min_size=1, max_size=5), max_size=6))
@settings(max_examples=100)
def test_ragged_rows_keep_their_cells_and_get_the_new_ones_in_one_column(rows):
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows([["id", "address", "note"], *[["1", "x", "y"]] * 8, *rows])
    records = read_columns("a.csv", text.getvalue().encode(), ["address"])
    values = [[row.texts[0] + "!"] for row in records.records()]
    records.write_with(output := io.BytesIO(), ["new"], values, ".csv")
    head, *written = csv.reader(io.StringIO(output.getvalue().decode("utf-8-sig"), newline=""))
    assert [row[: len(original)] for row, original in zip(written[8:], rows, strict=True)] == rows
    assert all(row[head.index("new")] == (row[1] if row[1].strip() else "") + "!" for row in written)


def test_an_address_in_several_columns_and_a_formula_as_an_address(tmp_path):
    rows = [
        ("市", "区", "详细"),
        ("南京市", "鼓楼区", "青禾路18号"),
        ("福州市", "鼓楼区", "青禾路18号"),
        ("南京", "-", "青禾路十八号"),
    ]
    source = write(tmp_path / "a.csv", [*rows, ("", "", '=HYPERLINK("x")青禾路7号'), ("", "", "=12 Main St")])
    assert duiyi("dedupe", source, *(f"--column={name}" for name in rows[0]), "-o", tmp_path / "b.csv") == 0
    found = read(tmp_path / "b.csv")
    assert found[0]["group"] == found[2]["group"] != found[1]["group"]
    assert not any(row[name].startswith("=") for row in found for name in ("canonical", "reason"))


def test_lines_on_standard_input_come_out_as_many():
    command = [sys.executable, "-m", "webui.cli", "dedupe", "-"]
    done = subprocess.run(command, input=f"{FLAT}\n\n{ORDERS[2][2]}\n", capture_output=True, text=True, check=True)
    assert [line.split("\t")[:2] for line in done.stdout.splitlines()] == [[FLAT, "1"], ["", "2"], [ORDERS[2][2], "1"]]


def test_pairs(tmp_path):
    rows = [("b", "a"), (FLAT, ORDERS[2][2]), (FLAT, ORDERS[3][2]), (FLAT, ""), (FLAT, FLAT.replace("2单元", ""))]
    source = write(tmp_path / "a.tsv", rows, delimiter="\t")
    assert duiyi("match", "--pairs", source, "--columns", "a", "b", "-o", tmp_path / "b.tsv") == 0
    found = read(tmp_path / "b.tsv", delimiter="\t")
    assert [row["verdict"] for row in found] == ["exact", "partial", "different", "partial"]
    assert "room 502 / 501" in found[1]["reason"] and found[3]["reason"].startswith("To check.")


def test_link(tmp_path):
    master = [
        FLAT,
        "杭州市西湖区青禾苑",
        "杭州市西湖区青禾苑3栋",
        "南京市鼓楼区青禾路18号",
        "福州市鼓楼区青禾路18号",
        "成都市郫都区青禾路6号",
    ]
    asked = {
        "杭州西湖区清禾苑3-2-501": ("2", "exact"),
        FLAT.replace("501", "502"): ("4", "partial"),
        FLAT.replace("3栋", "8栋"): ("3", "partial"),
        "鼓楼区青禾路18号": ("", "partial"),
        "福州青禾路十八号": ("6", "exact"),
        "郫县青禾路6号": ("7", "exact"),
        "郫县青禾路7号": ("", "different"),
        "": ("", "different"),
    }
    source = write(tmp_path / "a.csv", [("n", "address"), *enumerate(asked)])
    reference = write(tmp_path / "m.csv", [("id", "标准地址"), *enumerate(master)])
    assert duiyi("link", source, reference, "--column", "address", "--reference-column", "标准地址") == 0
    found = read(tmp_path / "a.linked.csv")
    assert list(found[0])[2:] == ["reference_row", "score", "verdict", "reason"]
    assert {row["address"]: (row["reference_row"], row["verdict"]) for row in found} == asked
    assert re.match("To check: it may be row [56] or [56]", found[3]["reason"])


def test_link_finds_its_row_among_many_of_one_street_address(tmp_path):
    from inference.matching.parsing.gazetteer import gazetteer

    counties = sorted(
        {
            division.full_name
            for entry in gazetteer().names.values()
            for division in entry.divisions
            if division.level == 2
        }
    )[::5]
    reference = write(tmp_path / "m.csv", [("address",), *((f"{name}人民路1号",) for name in counties)])
    source = write(tmp_path / "a.csv", [("address",), *((f"{name}人民路一号青禾大厦",) for name in counties)])
    assert duiyi("link", source, reference) == 0
    assert [row["reference_row"] for row in read(tmp_path / "a.linked.csv")] == [
        str(2 + at) for at in range(len(counties))
    ]


def test_review_by_sheet_rebuilds_the_file_and_teaches_later_jobs(tmp_path, capsys):
    texts = [FLAT, FLAT.replace("苑", "大厦"), "鼓楼区青禾路18号", "南京市鼓楼区青禾路18号", "福州市鼓楼区青禾路18号"]
    source = write(tmp_path / "a.csv", [("address",), *zip(texts)])
    assert duiyi("dedupe", source, "-o", tmp_path / "b.csv") == 0
    assert len({row["group"] for row in read(tmp_path / "b.csv")}) == 5
    job, sheet = last_job().id, tmp_path / "review.xlsx"
    assert duiyi("jobs", "review", job, "-o", sheet) == 0
    book = openpyxl.load_workbook(sheet)
    for row in book.active.iter_rows(min_row=2):
        both = row[1].value + row[3].value
        row[4].value = "是" if "大厦" in both else "no" if "福州" in both else None
    book.active.append([None] * 4 + ["perhaps", None, None, book.active["H2"].value])
    book.save(sheet)
    assert duiyi("jobs", "correct", job, sheet) == 2
    said = capsys.readouterr().err
    assert "Row 5: Answer yes or no" in said
    (offered,) = re.findall(r"\n  (.*青禾大厦.*)\n", said)
    assert duiyi("jobs", "download", job, "-o", tmp_path / "c.csv") == 0
    groups = [row["group"] for row in read(tmp_path / "c.csv")]
    assert groups[0] == groups[1] and groups[2] == groups[3] != groups[4]

    # The decisions are remembered. The alias, once it is taken, covers other flats.
    assert duiyi("aliases", "import", write(tmp_path / "offered.csv", [offered.split(",")])) == 0
    write(
        source,
        [
            ("address",),
            *zip([*texts[2:], "杭州西湖区青禾苑9-1-202", "杭州西湖区青禾大厦9-1-202", "南京市青禾大厦9-1-202"]),
        ],
    )
    assert duiyi("dedupe", source, "-o", tmp_path / "d.csv") == 0
    groups = [row["group"] for row in read(tmp_path / "d.csv")]
    assert groups[0] == groups[1] and groups[3] == groups[4] and len(set(groups)) == 4
    assert duiyi("aliases", "export", tmp_path / "aliases.csv") == 0
    assert [sorted(row.values()) for row in read(tmp_path / "aliases.csv")] == [
        ["浙江省杭州市西湖区青禾大厦", "浙江省杭州市西湖区青禾苑"]
    ]
    assert duiyi("aliases", "import", tmp_path / "aliases.csv", "--home", tmp_path / "other") == 0
    capsys.readouterr()
    assert duiyi("match", *texts[:2], "--home", tmp_path / "other") == 0
    assert json.loads(capsys.readouterr().out)["verdict"] == "exact"


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (("dedupe", "a.csv", "--column", "adress"), "Did you mean 'address'"),
        (("dedupe", "a.csv"), "Choose the column"),
        (("dedupe", "a.csv", "--column", "address", "-o", "a.csv"), "never overwritten"),
        (("dedupe", "a.csv", "--column", "address", "-o", "b.ods"), "comes back as .csv"),
        (("dedupe", "missing.csv"), "Cannot read it"),
        (("dedupe", "a.docx"), "csv, tsv, txt, xlsx"),
        (("dedupe", "broken.xlsx"), "broken.xlsx"),
        (("link", "a.csv", "a.csv", "--column", "address", "--reference-column", "sku"), "holds no addresses"),
        (("match", FLAT), "Give two addresses"),
        (("train", "-o", "m.json"), "or --decisions"),
    ],
)
def test_bad_input_is_named_and_leaves_nothing(tmp_path, monkeypatch, capsys, arguments, named):
    monkeypatch.chdir(tmp_path)
    write(tmp_path / "a.csv", ORDERS)
    (tmp_path / "broken.xlsx").write_bytes(b"PK\x03\x04")
    assert duiyi(*arguments) == 2
    assert named in capsys.readouterr().err
    assert sorted(path.name for path in tmp_path.iterdir()) == ["a.csv", "broken.xlsx"]
    with Workspace(load_settings()) as workspace:
        assert not workspace.repository.count()


@pytest.mark.parametrize("command", ["dedupe", "link"])
def test_an_interrupted_job_goes_on_where_it_stopped(tmp_path, monkeypatch, capsys, command):
    texts, _ = respelling.orders(sources(), 3000)
    source = write(tmp_path / "a.csv", [("n", "address"), *enumerate(texts)])
    arguments = (command, source, *[source] * (command == "link"), "--column", "address", "-o")
    assert duiyi(*arguments, tmp_path / "whole.csv") == 0
    advance = AddressWork._advance

    def interrupt(work, share):
        if share > 0.72:
            raise KeyboardInterrupt
        advance(work, share)

    with monkeypatch.context() as patch:
        patch.setattr(AddressWork, "_advance", interrupt)
        assert duiyi(*arguments, tmp_path / "resumed.csv") == 130
    record = last_job()
    assert record.state == "interrupted" and not (tmp_path / "resumed.csv").exists()
    assert duiyi("jobs", "download", record.id) == 2
    with Workspace(load_settings()) as workspace, workspace.open(record.id) as job:
        assert job.data.rows.state()["scored"] >= 500
    source.unlink()
    assert duiyi("jobs", "resume", record.id) == 0
    assert (tmp_path / "resumed.csv").read_bytes() == (tmp_path / "whole.csv").read_bytes()
    capsys.readouterr()
    assert duiyi("jobs", "list") == 0
    assert re.search(rf"{record.id}  done +100% .* {command} ", capsys.readouterr().out)


def test_pairs_on_several_processes_survive_kill_9(tmp_path):
    texts, _ = respelling.orders(sources(), 20_000)
    source = write(tmp_path / "a.csv", [("a", "b"), *zip(texts, texts[1:] + texts[:1], strict=True)])
    arguments = ["match", "--pairs", str(source), "--columns", "a", "b", "-o"]
    with subprocess.Popen(
        [sys.executable, "-m", "webui.cli", *arguments, tmp_path / "b.csv", "--threads", "2"]
    ) as process:
        with Workspace(load_settings()) as workspace:
            while not any(record.progress.get("share") for record in workspace.repository.newest()):
                assert process.poll() is None
                time.sleep(0.02)
        helpers = psutil.Process(process.pid).children()
        process.kill()
    assert len(helpers) >= 2 and last_job().state == "interrupted"
    assert all(helper.status() == psutil.STATUS_ZOMBIE for helper in psutil.wait_procs(helpers, 5)[1])
    job = last_job().id
    assert duiyi(*arguments, tmp_path / "b.csv", "--threads", "2") == 0 and last_job().id == job
    assert duiyi(*arguments, tmp_path / "c.csv", "--threads", "1") == 0
    assert (tmp_path / "b.csv").read_bytes() == (tmp_path / "c.csv").read_bytes()
