import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.core.languages import all_languages
from inference.engines.protocol import Output
from inference.translation.checks.facts.check import Wording
from inference.translation.checks.facts.numbers import changed_numbers
from inference.translation.checks.judging import check
from inference.translation.text.detection import detect
from inference.translation.text.masking import MASK_STYLES, Masker

STYLE = MASK_STYLES["braces"]
KETTLE = "The kettle switches itself off as soon as the water inside has come to the boil."


def code(pair, source, output):
    flag = check(source, Output(output), STYLE, *(all_languages()[name] for name in pair.split())).flag
    return flag and flag.code


@pytest.mark.parametrize(
    ("pair", "source", "output", "expected"),
    [
        ("en de", KETTLE, "Der Wasserkocher schaltet sich ab, sobald das Wasser darin kocht.", None),
        ("en de", KETTLE, KETTLE, "echo"),
        ("en de", KETTLE, "La bouilloire s'éteint toute seule dès que l'eau se met à bouillir.", "language"),
        ("en de", KETTLE, "水烧开后，水壶就会立刻自动断电，不需要人来操作。", "language"),
        ("en zh", KETTLE, "水燒開後，這個水壺就會立刻自動斷電，不需要人來關。", "language"),
        ("en zh-Hant", KETTLE, "水燒開後，這個水壺就會立刻自動斷電，不需要人來關。", None),
        ("en de", KETTLE, "Der Wasserkocher.", "omission"),
        ("en de", KETTLE, " ", "empty"),
        ("en de", KETTLE, "Der Kessel schaltet " + "sich ab und " * 6, "loop"),
        ("en de", "Red cup", "Rote Tasse. Anmerkung: Man könnte hier auch roter Becher sagen.", "addition"),
        ("en fr", "At present", "\ufffd l'heure actuelle", "garbled"),
        ("en de", "Nike Air Max", "Nike Air Max", None),
        ("en zh", "iPhone", "iPhone", None),
        ("en zh", "Bamboo Board", "Bamboo Board", "echo"),
        ("zh en", "竹制砧板", "竹制砧板", "echo"),
        ("zh en", "这款背包可以装下电脑", "This 背包 can hold a laptop", "language"),
        ("en zh", "Apple MacBook Pro sleeve", "Apple MacBook Pro 内胆包", None),
        ("zh zh-Hant", "中文", "中文", None),
    ],
)
def test_faults(pair, source, output, expected):
    assert code(pair, source, output) == expected


@pytest.mark.parametrize(
    ("pair", "source", "right", "wrong"),
    [
        ("en de", "1,299.50 dollars", "1.299,50 Dollar", "1.299,05 Dollar"),
        ("en fr", "12,000 units", "12 000 unités", "1 200 unités"),
        ("en de", "3 filters", "drei Filter", "Filter"),
        ("en de", "3 filters", "3 Filter", "4 Filter"),
        ("en de", "three filters", "3 Filter", "30 Filter"),
        ("en de", "2 billion", "2 Milliarden", "2 Billionen"),
        ("en de", "at 3 pm", "um 15 Uhr", "um 16 Uhr"),
        ("en de", "a 15-inch screen", "ein 38-cm-Bildschirm", "ein 48-cm-Bildschirm"),
        ("en de", "1.5 litres", "1,5 Liter", "15 Liter"),
        ("en zh", "on March 5, 2026", "2026年3月5日", "2025年3月5日"),
        ("zh en", "全场8折", "20% off everything", "2% off everything"),
        ("zh en", "三十五万件", "350,000 pieces", "35 million pieces"),
        ("zh en", "1万5千元", "15,000 yuan", "10,500 yuan"),
        ("zh en", "净重5千克", "Net weight 5 kg", "Net weight 6 kg"),
        ("zh en", "３５０毫升", "350 ml", "530 ml"),
        ("en ar", "250 grams", "٢٥٠ غرام", "٥٢٠ غرام"),
        ("en de", "Model 4821", "Modell 4821", "Modell"),
    ],
)
def test_numbers(pair, source, right, wrong):
    assert code(pair, source, right) is None
    assert code(pair, source, wrong) in ("number", "unit", "discount")


NUMERIC = st.lists(
    st.sampled_from([*"0159.,' :-万亿十千一两零点折月k٣", " million", " inch", "9" * 30]), max_size=25
).map("".join)


@given(st.one_of(NUMERIC, st.text()), st.one_of(NUMERIC, st.text()), st.sampled_from(["en zh", "zh de", "ug ru"]))
def test_any_text_can_be_checked_and_keeps_its_own_numbers(source, output, pair):
    code(pair, source, output)
    assert changed_numbers(*(Wording(source, all_languages()[pair.split()[0]]) for _ in range(2))) == ([], [])


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Bamboo cutting board", "en"),
        ("Planche à découper en bambou", "fr"),
        ("Apple iPhone 15 手机壳", "zh"),
        ("不鏽鋼保溫杯", "zh-Hant"),
        ("竹のまな板です", "ja"),
        ("佢哋喺邊度", "yue"),
        ("대나무 도마", "ko"),
    ],
)
def test_detection(text, expected):
    assert detect(text).language.code == expected


def flagged_share(rows, source, target, damage=lambda text: text):
    masker = Masker(STYLE)
    pairs = ([STYLE.number(masker.hide(row[name])[0]) for name in (source, target)] for row in rows)
    return sum(bool(code(f"{source} {target}", text, damage(reference))) for text, reference in pairs) / len(rows)


@pytest.mark.parametrize("language", ["de", "fr", "zh", "ug", "bo"])
def test_at_most_4_percent_of_human_translations_are_flagged(ntrex, language):
    assert flagged_share(ntrex, "en", language) <= 0.04
    assert flagged_share(ntrex, language, "en") <= 0.04


@pytest.mark.parametrize("language", ["de", "fr", "zh", "ug", "bo"])
def test_damaged_human_translations_are_flagged(ntrex, language):
    assert flagged_share(ntrex[::4], "en", language, lambda text: text[: len(text) // 4]) >= 0.85
    with_years = [row for row in ntrex if "201" in row["en"] and "201" in row[language]]
    assert flagged_share(with_years, "en", language, lambda text: text.replace("201", "291")) >= 0.95
