import sqlite3

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.store.searching import holds


def finds(wanted, text):
    condition, values = holds(wanted, "text")
    query = f"SELECT count(*) FROM (SELECT ? AS text) WHERE {condition}"
    return bool(sqlite3.connect(":memory:").execute(query, [text, *values]).fetchone()[0])


@pytest.mark.parametrize(
    ("wanted", "text"),
    [
        ("GRÖSSE", "Größe"),
        ("ваза", "ВАЗА"),
        ("ΟΔΟΣ", "οδος"),
        ("电脑", "筆記本電腦"),
        ("usb", "ＵＳＢ线"),
        ("かばん", "カバン"),
    ],
)
def test_any_case_width_and_script(wanted, text):
    assert finds(wanted, text)
    assert not finds(wanted, text[:-2])


@given(st.text("*?[]^-%_\\'aA", min_size=1, max_size=3), st.text("*?[]^-%_\\'aAb", max_size=8))
def test_no_character_is_a_wildcard(wanted, text):
    assert finds(wanted, text) == (wanted.lower() in text.lower())
