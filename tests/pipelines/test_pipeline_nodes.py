"""The built-in nodes, the formats that they run on, and the examples, from the command line."""

import io
import json
import re
import wave

import numpy as np
import openpyxl
import pytest
from docx import Document

from inference.core.errors import InputError
from tests.conftest import T5
from tests.support.addresses import duiyi, read
from tests.support.pipelines import graph, run, table
from tests.support.scripted import dictionary
from tests.support.servers import german

pytestmark = pytest.mark.usefixtures("own_home")
ESTATE = "杭州市西湖区青禾路18号青禾苑"


def one(kind, texts, **options):
    return run(graph(("n", kind, {"column": "text", **options})), table(texts))


def test_clean_and_detect():
    texts = [
        " ＵＳＢ－３\u200b  线，新款\xa0",
        "<p>a&amp;b</p><script>if (a<b) x</script><!-- c -->3 < 4",
        "👩‍👧\n\n x [ad]",
    ]
    assert one("clean", texts, html=True, remove=r"\[.*]").column("text_clean") == [
        "USB-3 线，新款",
        "a&b 3 < 4",
        "👩‍👧\nx",
    ]
    assert one("detect", ["这是一个竹制砧板", "Das ist ein sehr schönes Haus", "42"]).column("language") == [
        "zh",
        "de",
        "",
    ]


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ({"words": ["test", "测试"]}, ["A ＴＥＳＴ.", "仅供测试用", "测test试"]),
        ({"words": "test", "pattern": "^A"}, ["A ＴＥＳＴ."]),
        ({"equals": ["LATEST ", "7"]}, ["latest", "7"]),
        ({"at_least": 0.5, "below": 7}, ["0.5"]),
        ({"pattern": r"\D", "keep": "others"}, ["7"]),
    ],
)
def test_conditions(condition, kept):
    result = one("filter", ["latest", "A ＴＥＳＴ.", "仅供测试用", "测test试", "0.5", "7", "nan"], **condition)
    assert (result.column("text"), result.dropped) == (kept, 7 - len(kept))


def test_a_pattern_that_would_never_end_fails_its_row():
    result = one("filter", ["a" * 5000 + "!", "aa"], pattern=r"^(a|aa)+\1$")
    assert (len(result.table), result.flags) == (2, [("2", "n", "failed")])


def test_only_flagged_cells_are_escalated_and_a_worse_attempt_is_not_taken(scripted, monkeypatch):
    small = scripted(german)
    large = scripted(dictionary({"13 red cups": "13 rote Tassen", "13 kettles and cups": ""}), name="large")
    monkeypatch.setattr(
        "inference.pipelines.context.translator_for", lambda settings: {"org/big": large}[settings.model]
    )
    options = {"column": "text", "from": "en", "to": "de"}
    nodes = ("a", "translate", options), ("b", "translate", {**options, "only_flagged": True, "model": "large"})
    texts = ["red cup", "13 red cups", "13 kettles and cups", "SKU-1"]
    result = run(graph(*nodes), table(texts), translator=small, pipeline_models="large=org/big")
    assert result.column("text_de") == ["rote Tasse", "13 rote Tassen", "31 selttek und Tassen", "SKU-1"]
    assert result.flags == [("4", "a", "number")]
    assert {text for text, _ in large.engine.asked} == set(texts[1:3])


def test_check_finds_faults_in_translations_from_anywhere():
    rows = [
        ("Hello {name}", "Hallo {name}"),
        ("Hello {name}", "Hallo {Name}"),
        ("15 cups", "16 Tassen"),
        ("A-1", "A-1"),
    ]
    rows += [("Two\nlines", "Zwei\nZeilen"), ("Good morning", ""), ("", "")]
    result = run(graph(("n", "check", {"column": "en", "translation": "de", "to": "de"})), table(rows, "en", "de"))
    assert result.flags == [("3", "n", "placeholder"), ("4", "n", "number"), ("7", "n", "empty")]


def test_refine_uses_chimeras_prompt_with_placeholders_hidden(scripted, t5):
    translator = scripted(dictionary({"Hello {1}, welcome": "Hallo {1}, willkommen", "Good night": ""}))
    rows = [
        ("Hello {name}, welcome", "Hi {name}, willkommen", "Hallo {name}, [INST] Gruß"),
        ("Good night", "Gute Nacht", "Nacht"),
    ]
    text = graph(("n", "refine", {"column": "en", "candidates": ["a", "b"], "from": "en", "to": "de"}))
    result = run(text, table(rows, "en", "a", "b"), translator=translator)
    assert (result.column("en_de"), result.flags) == (["Hallo {name}, willkommen", "Gute Nacht"], [("3", "n", "empty")])
    prompt = translator.engine.prompts[0]
    assert prompt.instruction + prompt.text + prompt.ending == (
        "Analyze the following multiple German translations of the English segment surrounded in triple backticks and "
        "generate a single refined German translation. Only output the refined translation, do not explain.\n\n"
        "The English segment:\n```Hello {1}, welcome```\n\nThe multiple `German` translations:\n"
        "1. ```Hi {1}, willkommen```\n2. ```Hallo {1}, Gruß```"
    )
    with pytest.raises(InputError, match="takes no prompt"):
        run(text, table(rows, "en", "a", "b"), translator=t5)


def test_real_models_translate_merge_and_score(t5, small_hunyuan, home):
    nodes = [
        ("fast", "translate", {"column": "text", "to": "de", "output": "_a", "quality": "fast"}),
        ("best", "translate", {"column": "text", "to": "de", "output": "de", "quality": "best"}),
        ("merge", "refine", {"column": "text", "to": "de", "candidates": ["_a", "de"], "model": str(small_hunyuan)}),
        ("near", "embed", {"column": "de", "against": "other"}),
        ("vector", "embed", {"column": "other"}),
    ]
    edges = [("fast", "merge"), ("best", "merge"), ("best", "near")]
    rows = [("The house is red.", "A red house"), ("The house is red.", "Tax law"), ("The house is red.", "")]
    result = run(graph(*nodes, edges=edges), table(rows, "text", "other"), translator=t5, home=home)
    near, far, blank = result.column("similarity")
    assert float(near) > 0.8 > 0.3 > float(far) and not blank
    assert len(json.loads(result.table[0]["embedding"])) == 384
    assert result.column("de") == ["Das Haus ist rot."] * 3
    # The small Hunyuan knows no German, so what it makes of the candidates must not pass.
    assert [node for _, node, _ in result.flags] == ["merge"] * 3


def test_the_address_nodes_give_what_the_commands_do(tmp_path):
    orders = table([f"{ESTATE}3栋501", "西湖区青禾路18号青禾苑三幢501室", f"{ESTATE}3栋", "同上", f"{ESTATE}4栋501"])
    master = table([f"{ESTATE}4栋501室", f"{ESTATE}3栋501室"])
    for name, data in (("in.csv", orders), ("master.csv", master)):
        (tmp_path / name).write_bytes(data)
    for kind, others in (("dedupe", []), ("link", [tmp_path / "master.csv"])):
        assert duiyi(kind, tmp_path / "in.csv", *others, "--column", "text", "-o", tmp_path / "out.csv") == 0
        result = run(graph(("n", kind, {"column": "text"})), orders, reference=master)
        assert ("5", "n", "no_address") in result.flags
        assert [{name: value for name, value in row.items() if name != "flags"} for row in result.table] == read(
            tmp_path / "out.csv"
        )
    with pytest.raises(InputError, match="needs a reference"):
        run(graph(("n", "link", {"column": "text"})), orders)


def test_a_workbook_keeps_its_formulas_and_hides_rows_that_are_left_out():
    book = openpyxl.Workbook()
    for row in (["Orders"], ["sku", "Text", "sum"], ["007", " =1+1", "=A3&B3"], ["008", "test", 2], ["009", "b", 3]):
        book.active.append(row)
    book.save(data := io.BytesIO())
    nodes = ("a", "filter", {"column": "text", "words": "test", "keep": "others"}), ("b", "clean", {"column": "text"})
    sheet = openpyxl.load_workbook(io.BytesIO(run(graph(*nodes), data.getvalue(), "in.xlsx").data)).active
    assert [cell.value for cell in sheet[3]][:4] == ["007", " =1+1", "=A3&B3", "=1+1"]
    assert (sheet["D2"].value, sheet["D3"].data_type, sheet["D5"].value) == ("text_clean", "s", "b")
    assert [sheet.row_dimensions[at].hidden for at in (3, 4, 5)] == [False, True, False]
    assert run(graph(nodes[1]), table([" =1+1"])).column("text_clean") == ["'=1+1"]


def test_a_document_comes_back_as_itself_or_as_a_table(scripted):
    document = Document()
    document.add_paragraph("the ").add_run("red cup").bold = True
    document.save(data := io.BytesIO())
    text = graph(("n", "translate", {"column": "text", "from": "en", "to": "de"}), result="text_de")
    result = run(text, data.getvalue(), "in.docx", translator=scripted(german))
    runs = Document(io.BytesIO(result.data)).paragraphs[0].runs
    assert [(run.text, bool(run.bold)) for run in runs] == [("die ", False), ("rote Tasse", True)]
    listed = run(text, b"red cup\n\nkettle\n", "in.txt", out="out.csv", translator=scripted(german))
    assert [list(row.values()) for row in listed.table] == [
        ["line 1", "red cup", "rote Tasse", ""],
        ["line 3", "kettle", "Kessel", ""],
    ]


@pytest.fixture
def example(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run_example(name, ending, *options):
        assert duiyi("pipelines", "example", name) == 0
        return duiyi("run", f"{name}.yaml", f"{name}.{ending}", *options)

    return run_example


def test_the_orders_example_and_what_the_command_refuses(example, tmp_path, capsys):
    assert example("orders", "csv", "--strict", "--report", "report.json") == 3
    rows = read(tmp_path / "orders.out.csv")
    groups = [row["group"] for row in rows]
    assert [groups.index(group) for group in groups] == [0, 0, 2, 3, 4, 5, 5]
    assert (rows[1]["order"], rows[1]["city"]) == ("00102", "杭州市")
    assert [flag["code"] for flag in json.loads((tmp_path / "report.json").read_text())["flagged"]] == ["no_address"]
    for out in ("orders.csv", "orders.yaml", "out.docx"):
        assert example("orders", "csv", "-o", out) == 2
    (tmp_path / "mine.csv").write_text("adress,note\nx,y\n")
    capsys.readouterr()
    assert duiyi("run", "orders.yaml", "mine.csv") == 2
    assert "orders.yaml, line 6: There is no column 'address'. Did you mean 'adress'?" in capsys.readouterr().err


def test_the_catalogue_example(example, tmp_path, t5, home):
    assert example("catalogue", "csv", "--model", T5, "--home", home) == 0
    rows = read(tmp_path / "catalogue.out.csv")
    assert "Glas" in rows[1]["title_de"] and "{name}" in rows[6]["title_fr"] and rows[4]["title_fr"] == "SKU-0045"


def test_the_subtitles_example_speaks_each_cue_at_its_time(example, tmp_path, t5, home):
    assert example("subtitles", "srt", "--model", T5, "--home", home, "--plugins", ".") == 0
    assert re.search("00:00:03,000\nGute. Morgen.*<i>Sie", (tmp_path / "subtitles.out.srt").read_text(), re.DOTALL)
    with wave.open(str(tmp_path / "subtitles.out.files/speech.wav")) as track:
        rate, sound = track.getframerate(), np.abs(np.frombuffer(track.readframes(10**7), np.int16))
    assert not sound[: rate // 2].any()
    assert all(sound[int(start * rate) :][:rate].max() > 3000 for start in (0.5, 3.5, 7))
