import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.core.languages import all_languages
from inference.translation.text.layout import Piece, join, lay_out
from inference.translation.text.masking import MASK_STYLES, Masker
from inference.translation.text.measure import weight
from inference.translation.text.splitting import MAX_PIECE, split
from tests.support.generated import FRAGMENTS

MASKERS = {name: Masker(style, {"[INST]"}) for name, style in MASK_STYLES.items()}
TEXTS = st.one_of(st.text(), st.lists(st.sampled_from(FRAGMENTS), max_size=30).map("".join))


def pieces(text, each_sentence=False):
    layout = lay_out(text, MASKERS["braces"], each_sentence=each_sentence)
    return [part for part in layout if isinstance(part, Piece)]


@pytest.mark.parametrize("style", MASK_STYLES)
@given(text=TEXTS, each_sentence=st.booleans())
def test_unchanged_pieces_give_back_the_text(style, text, each_sentence):
    layout = lay_out(text, MASKERS[style], each_sentence=each_sentence)
    found = [part for part in layout if isinstance(part, Piece)]
    assert join(layout, [piece.masked for piece in found], MASK_STYLES[style], all_languages()["en"]) == text
    for piece in found:
        assert MASK_STYLES[style].numbers_in(piece.masked) == list(range(1, len(piece.spans) + 1))


@pytest.mark.parametrize(
    "span",
    [
        *(
            "{name}",
            "{0:.2f}",
            "{}",
            "{{ user.name }}",
            "${total}",
            "%s",
            "%(count)d",
            "%1$s",
            "%.2f",
            "%NAME%",
            "$user",
        ),
        *(
            '<a href="/f?a=1&amp;b=2">',
            "<br/>",
            "&nbsp;",
            "`cup --reset`",
            "\\n",
            "[INST]",
            "<|im_end|>",
            "<｜hy_User｜>",
        ),
        *("https://example.com/a_(b)?c=1", "www.example.com", "help@example.com", "👩‍👩‍👧", "🇩🇪", "1️⃣", "👍🏽", "{1}"),
    ],
)
def test_protected(span):
    assert pieces(f"Open {span}, then 关闭") == [Piece("Open {1}, then 关闭", [span])]


@pytest.mark.parametrize("text", ["100%cotton", "50% discount", "only $5", "a < b and c > d", "Acme® mug", "20%off"])
def test_not_protected(text):
    assert pieces(text) == [Piece(text, [])]


@pytest.mark.parametrize(
    "text", ["", "  ", "19.90", "2026-12-25", "SKU-00731", "A1", "XL", "https://example.com", "🎉🎉", "{name}", "<br>"]
)
def test_never_reaches_a_model(text):
    assert pieces(text) == []


@pytest.mark.parametrize("text", ["3-pack", "2nd", "15寸", "Mug A1", "OK"])
def test_reaches_the_model(text):
    assert pieces(text) == [Piece(text, [])]


def test_edges_stay_out_of_the_prompt():
    assert pieces("  - 🎉 Big sale 🎉 ") == [Piece("Big sale", [])]
    assert pieces("<b>Big sale</b>") == [Piece("Big sale", [])]
    assert pieces("<b>Big</b> sale") == [Piece("{1}Big{2} sale", ["<b>", "</b>"])]


def test_sentences():
    text = "Dr. Wu paid 3.5 dollars on Oct. 3 in the U.S. Senate. Was it worth it? “Yes.” 好的。谢谢！"
    assert [piece.masked for piece in pieces(text, each_sentence=True)] == [
        "Dr. Wu paid 3.5 dollars on Oct. 3 in the U.S. Senate.",
        "Was it worth it?",
        "“Yes.”",
        "好的。",
        "谢谢！",
    ]


@given(
    st.lists(st.sampled_from(["word ", "好", "。", "，", "a" * 300, ". A", "e\u0301" * 400]), max_size=60).map("".join)
)
def test_long_text_is_split_and_never_cut_short(text):
    parts = list(split(text, each_sentence=False))
    assert "".join(parts) == text
    assert all(weight(part) <= MAX_PIECE + 1e-6 for part in parts)


def test_translated_chinese_sentences_get_spaces_between_them():
    layout = lay_out("好的。谢谢！", MASKERS["braces"], each_sentence=True)
    assert join(layout, ["Good.", "Thanks!"], MASK_STYLES["braces"], all_languages()["en"]) == "Good. Thanks!"
