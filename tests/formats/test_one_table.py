"""Translation, address jobs and glossaries read a table alike."""

import pytest

from inference.formats import read_document
from inference.formats.pairs import read_pairs
from inference.formats.tables.opening import read_columns


@pytest.mark.parametrize(
    "lines",
    [
        ["red cup,large", "kettle"],
        ["kettle", "red cup, large", "jug"],
        ["red cup,large,2 pieces", "kettle", "jug,small", "plate"],
    ],
)
def test_a_line_of_a_one_column_csv_is_one_cell_for_every_reader(lines):
    data = "\n".join(["source", *lines]).encode()
    document = read_document("a.csv", data)
    assert document.columns == ["source"] and document.preview(9) == [["source"], *([line] for line in lines)]
    assert [segment.text for segment in document.select(["source"]).segments] == lines
    assert [segment.text for segment in document.select([]).segments] == ["source", *lines]
    assert [record.texts[0] for record in read_columns("a.csv", data, []).records()] == lines
    assert [pair.source for pair in read_pairs("a.csv", data)] == lines


def test_a_title_does_not_make_a_table_a_list():
    data = b"Spring prices\nsource,target\ncup,Tasse\njug,Krug\n"
    assert read_document("a.csv", data).columns == ["source", "target"]
    assert [record.texts for record in read_columns("a.csv", data, ["target"]).records()] == [["Tasse"], ["Krug"]]
    assert [pair.target for pair in read_pairs("a.csv", data)] == ["Tasse", "Krug"]
