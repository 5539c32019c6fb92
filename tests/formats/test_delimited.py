"""CSV, TSV and text, as people save them."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.core.errors import InputError
from inference.formats import encoding_doubts, read_document
from inference.formats.encoding import decode
from tests.support.scripted import edition


def texts(data, columns=(), name="a.csv"):
    data = data.encode() if isinstance(data, str) else data
    return [segment.text for segment in read_document(name, data).select(columns).segments]


def with_neighbours(text, columns, name="a.csv", translate=str.upper):
    selection = read_document(name, text.encode()).select(columns)
    translations = [translate(segment.text) for segment in selection.segments]
    return selection.add_neighbours({"de": translations})[0].decode("utf-8-sig")


@pytest.mark.parametrize(
    "text",
    [
        'id,name\n1,"cup, red"\n2,mug\n',
        "id;name\r\n1;cup, red\r\n2;mug",
        "id\tname\r1\tcup, red\r2\tmug\r",
        "sep=;\nid;name\n1;cup, red\n2;mug\n",
        'Spring list\n\nid, NAME \n1, "cup, red"\n\n,\n3\n2,mug,extra\n',
        "Spring list, by name;;\nid;name;price\n1;cup, red;1,50\nid;name;price\n2;mug;2,00\n",
        '"name"\n"cup, red"\n"mug"\n',
        "name\ncup, red\nmug\n",
    ],
)
def test_one_table_saved_many_ways(text):
    assert texts(text, ["name"]) == ["cup, red", "mug"]


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("竹制砧板", "gbk"),
        ("货号,品名,name\n" + "A1,,A bamboo cutting board with a groove\n" * 20, "gbk"),
        ("sku,상품명\nA1,대나무 도마\nA2,스테인리스 보온병", "cp949"),
        ("sku,nazwa\nA1,Kubek żółty\nA2,Deska z drewna bukowego, średnia", "cp1250"),
        ("sku,ad\nA1,Bambu kesme tahtası\nA2,Çelik şişe", "cp1254"),
        ("sku,name\n" + "A1,cup\n" * 40_000 + "A2,不锈钢保温杯", "gbk"),
        ("C++ +AGE- ~{ab~} \x1b[31mred\x1b[0m", "ascii"),
        ("貨號,品名\nA1,不鏽鋼保溫杯", "big5"),
        ("品名\nステンレスの水筒", "cp932"),
        ("name\nGröße für Käse, café", "cp1252"),
        ("name\nIt’s a “big” cup – 5 €", "cp1252"),
        ("sku,name\nA1,杯子\nA2,砧板", "utf-16-le"),
        ("sku,name\nA1,杯子\nA2,砧板", "utf-16-be"),
        ("name\niPhone壳,T恤", "gbk"),
        ("название\nБольшая красная кружка из нержавеющей стали для чая и кофе", "cp1251"),
    ],
    ids=lambda value: value[-12:],
)
def test_encodings_without_a_mark(text, encoding):
    assert decode(text.encode(encoding)) == text


def test_an_encoding_that_is_a_close_call_is_reported():
    [note] = encoding_doubts("a.csv", "sku,name\nA1,año".encode("cp1252"), "")
    assert "Windows-1250" in note.reason and "Windows-1252" in note.reason
    for encoding in ("gbk", "utf-8", "utf-16"):
        assert not encoding_doubts("a.csv", "货号,品名\nA1,不锈钢保温杯".encode(encoding), "")


def test_unreadable_text_names_the_cause():
    with pytest.raises(InputError, match="Line 3 is not valid utf-8"):
        decode("不锈钢保温杯\n竹制砧板和刀架\n".encode() + b"\xff")
    with pytest.raises(InputError, match="not a text file"):
        decode(b"\x89PNG\r\n\x1a\n\x00\x00\x00\rIHDR\x00\x00\x00\x01\x00\x00\x00\x01\x08\x02")
    with pytest.raises(InputError, match="one of: txt, csv, tsv, xlsx"):
        read_document("a.doc", b"")
    with pytest.raises(InputError, match=r"no column 'nmae'.*id, name"):
        texts("id,name\n1,cup", ["nmae"])


def test_quotation_marks_in_an_unquoted_tsv_are_text():
    text = 'en\tn\n"Stop," he said.\t1\n"It starts here\t2\nand ends here."\t3\n"Whole"\t4\n'
    expected = ['"Stop," he said.', '"It starts here', 'and ends here."', '"Whole"']
    assert texts(text, ["en"], "a.tsv") == expected
    assert [line.split("\t")[1] for line in with_neighbours(text, ["en"], "a.tsv").splitlines()[1:]] == [
        line.upper() for line in expected
    ]


def test_neighbours_leave_everything_else_as_written():
    text = 'Title\r\n"id",name,name_de\r\n"007",cup,\r\n\r\n8\r\n9,,x'
    expected = 'Title\r\n"id",name,name_de_2,name_de\r\n"007",cup,CUP,\r\n\r\n8\r\n9,,,x'
    assert with_neighbours(text, ["name"]) == expected


@pytest.mark.parametrize("translation", ["=SUM(A1:A9)", "+cmd", "-2+3", "@SUM(1)"])
def test_a_translation_never_becomes_a_formula(translation):
    assert with_neighbours("name\ncup", ["name"], translate=lambda _: translation).endswith(f"cup,'{translation}")


def test_formulas_are_not_translated():
    assert texts("name,total\ncup,=SUM(B1:B9)") == ["name", "total", "cup"]


CELLS = st.text(st.sampled_from('ab好 ,;"\n\t'), max_size=6)


@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=5),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_agrees_with_the_csv_module(rows, delimiter, quoting):
    written = io.StringIO(newline="")
    csv.writer(written, delimiter=delimiter, quoting=quoting).writerows([("id", "name"), *rows])
    output = with_neighbours(written.getvalue(), ["name"])
    expected = [[first, name, name.upper() if name.strip() else ""] for first, name in rows]
    assert list(csv.reader(io.StringIO(output, newline=""), delimiter=delimiter))[1:] == expected


@given(st.text(st.sampled_from('ab好 ,;"\r\n\t=|'), min_size=1), st.sampled_from(["a.csv", "a.tsv", "a.txt"]))
def test_any_text_comes_back_when_nothing_is_translated(text, name):
    selection = read_document(name, text.encode()).select(())
    assert selection.rewrite([segment.text for segment in selection.segments], edition()).decode("utf-8-sig") == text


@pytest.mark.parametrize("name", ["a.csv", "a.tsv", "a.txt"])
def test_any_bytes_are_read_or_refused_and_any_text_is_read(name):
    was_read = set()

    @given(st.binary() | st.text(st.characters(exclude_categories=["C"]), min_size=1).map(str.encode))
    def check(data):
        try:
            document = read_document(name, data)
        except InputError:
            was_read.add(False)
            is_plain_text = data and data.isascii() and data.decode().isprintable()
            assert data.startswith(b"%PDF-") or not is_plain_text
            return
        was_read.add(True)
        assert all(segment.text.strip() for segment in document.select(document.columns or ()).segments)
        assert len(document.preview(5)) <= 6

    check()
    assert was_read == {True, False}
