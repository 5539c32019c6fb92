"""Cells that a spreadsheet has copied."""

import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.jobs.translate.pasted import Pasted


@pytest.mark.parametrize(
    ("text", "texts"),
    [
        ('玻璃花瓶\r\n"木质衣架\n十个一组"\r\n金属挂钩\r\n', ["玻璃花瓶", "木质衣架\n十个一组", "金属挂钩", ""]),
        ('A1\t"12"" pan\nwith lid"\nA2\tcup', ["A1", '12" pan\nwith lid', "A2", "cup"]),
        ('"Come in," she said.\n"Thank you."', ['"Come in," she said.', '"Thank you."']),
        ('"It never closes\nand goes on', ['"It never closes', "and goes on"]),
    ],
)
def test_cells_and_prose(text, texts):
    assert Pasted(text).texts == texts


@given(st.lists(st.text("ab \n", min_size=1) | st.just('a "b"\nc'), min_size=1))
def test_a_copied_column_gives_its_cells(cells):
    copied = io.StringIO()
    csv.writer(copied, "excel-tab").writerows([cell] for cell in cells)
    assert Pasted(copied.getvalue()).texts == [*cells, ""]


@given(st.text('a"\t\n'))
def test_any_text_is_put_together_as_it_was(text):
    pasted = Pasted(text)
    assert pasted.joined(pasted.texts) == text
