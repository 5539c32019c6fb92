"""Each quick look that spares a row some slow work agrees with that work."""

import re

from hypothesis import given, settings
from hypothesis import strategies as st

from inference.core.languages import all_languages
from inference.core.tags import TAG, is_pair, is_sound
from inference.formats.tables.csv_syntax import split_lines
from inference.translation.checks import loop
from inference.translation.checks.facts.check import Wording
from inference.translation.checks.facts.measures import Currencies, Units
from inference.translation.checks.facts.numbers import Numbers, changed_numbers
from inference.translation.checks.facts.quantities import has_same_figures
from inference.translation.checks.facts.shortcut import has_same_measures
from inference.translation.text.formatting import Removal, place_tags, remove_tags
from inference.translation.text.masking import _MAY_START, MASK_STYLES, Masker
from tests.support.generated import FRAGMENTS

MASKERS = [Masker(style, {"END OF TEXT"}) for style in MASK_STYLES.values()]


def joined(*parts):
    return st.lists(st.sampled_from(parts), max_size=8).map("".join)


@settings(max_examples=1000)
@given(
    joined(*FRAGMENTS, "WWW.a", "ftp://a", "a@b.c", "&lt;", "\\n", "`a`", "#️⃣", "END OF TEXT", "＿1＿", "Ｘ1X", "\x1f")
)
def test_no_protected_span_is_overlooked(text):
    for masker in MASKERS:
        assert masker.hide(text)[1] == masker._spans.findall(text)


def test_no_protected_character_is_taken_for_an_everyday_one():
    everyday = _MAY_START.sub("", "".join(map(chr, range(0x20000))))
    assert len(everyday) > 30_000 and not MASKERS[0]._spans.search(" ".join(everyday))


@settings(max_examples=1000)
@given(
    st.text("abcdefg ", max_size=60),
    st.text("abcdefg ", min_size=1, max_size=20),
    st.integers(4, 30),
    st.text("hijk ", max_size=60),
)
def test_no_loop_is_overlooked(before, unit, times, after):
    assert len(unit) * times < 7 or loop._may_repeat(before + unit * times + after, len(unit) * times)


AMOUNTS = joined(
    "1", "5", "000", ",", ".", " ", " million", "k", "万", "三", "五", "点", "٣", " inch", " cups", "折", "-"
)


@settings(max_examples=2000)
@given(AMOUNTS, AMOUNTS, AMOUNTS)
def test_no_changed_number_is_overlooked(shared, source, output):
    if has_same_figures(shared + source, shared + output):
        assert changed_numbers(Wording(shared + source, None), Wording(shared + output, all_languages()["de"])) == (
            [],
            [],
        )


@settings(max_examples=1000)
@given(st.text('a,"\n\r '))
def test_lines_with_one_quoted_cell_are_cut_like_any_other(text):
    cells = re.findall(r'( *"(?:[^"]++|"")*+" *|[^,\r\n]*+)(,|\r\n|\n|\r|\Z)', text)
    found = [cell for cells, _ in split_lines(text, ",", True) for cell in cells]
    assert found == [cell for cell, _ in cells][: len(found)] and len(found) >= len(cells) - 2


@given(
    st.sampled_from(["a <1>b</1> c", "<1>a <2>b</2></1> c<3/>", "<1>a</1><2>b</2><3>c</3>", "<1/>a <2>b <3/></2>"]),
    st.text("ab 好，.", min_size=1).filter(str.strip),
)
def test_tags_that_are_placed_by_position_are_sound_and_change_no_word(source, text):
    placed = place_tags(source, text, Removal.ALL)
    assert is_sound(placed) and remove_tags(placed, Removal.ALL).replace(" ", "") == text.replace(" ", "")
    assert [tag for tag in TAG.findall(placed) if not is_pair(tag)] == [
        tag for tag in TAG.findall(source) if not is_pair(tag)
    ]


CHINESE_AMOUNTS = joined(
    "1", "5", "00", ".", " ", "毫米", "厘米", "斤", "公斤", "元", "美元", "万", "两", "半", "个", "天", "%"
)
ENGLISH_AMOUNTS = joined(
    "1", "5", "00", ".", " ", " mm", "cm", " kg", " yuan", "$", " dollars", "k", " two", " days", "%"
)


@settings(max_examples=2000)
@given(st.sampled_from(["", "5", "15"]), CHINESE_AMOUNTS, ENGLISH_AMOUNTS)
def test_no_changed_measure_is_overlooked(figure, source, output):
    sides = Wording(figure + source, all_languages()["zh"]), Wording(figure + output, all_languages()["en"])
    if has_same_measures(sides[0].text, sides[1].text, sides[0].language, sides[1].language):
        assert [check.find(*sides) for check in (Numbers(), Units(), Currencies())] == [None] * 3
