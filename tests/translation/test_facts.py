import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.support.rated import SHOP_SENTENCES, read_rows
from inference.core.languages import all_languages
from inference.core.message import chinese
from inference.translation.checks.facts import all_checks
from inference.translation.checks.facts.check import Wording
from inference.translation.checks.judging import check_finished
from inference.translation.text.masking import MASK_STYLES, Masker

MASKER = Masker(MASK_STYLES["braces"])
SHOP = read_rows(SHOP_SENTENCES)


def flag_of(pair, source, translation):
    return check_finished(source, translation, MASKER, *map(all_languages().get, pair.split()))


@pytest.mark.parametrize(
    ("pair", "source", "right", "wrong", "code", "words"),
    [
        ("zh en", "西瓜约8斤", "Watermelon, about 4 kg", "Watermelon, about 8 kg", "unit", ("8斤", "8 kg")),
        ("zh en", "孔径12毫米", "Hole size: 1.2 cm", "Hole size: 12 cm", "unit", ("12毫米", "12 cm")),
        ("zh en", "20×30厘米的画框", "20 × 30 cm frame", "20 × 30 mm frame", "unit", ("20×30厘米", "20 × 30 mm")),
        ("zh de", "保修四年", "48 Monate Garantie", "Vier Wochen Garantie", "unit", ("四年", "Vier Wochen")),
        ("zh en", "等待半小时", "Wait for 30 minutes", "Wait for an hour", "unit", ("半小时", "an hour")),
        ("en fr", "Bake at 350°F", "Cuire à 175 °C", "Cuire à 350 °C", "unit", ("350°F", "350 °C")),
        ("zh ru", "净含量750毫升", "Объём 0,75 л", "Объём 750 граммов", "unit", ("750毫升", "750 граммов")),
        ("zh en", "押金200元", "Deposit: ¥200", "Deposit: $200", "currency", ("200元", "$200")),
        ("zh ja", "邮费8元", "送料は8元です", "送料は8円です", "currency", ("8元", "8円")),
        ("zh en", "活动价59", "Sale price: 59 yuan", "Sale price: €59", "currency", ("59", "€59")),
        ("en fr", "It costs £40", "Il coûte 40 livres", "Il coûte 40 euros", "currency", ("£40", "40 euros")),
        ("zh en", "本周七八折", "22% off this week", "78% off this week", "discount", ("七八折", "78%")),
        ("zh en", "按6折结算", "Pay 60% of the price", "Pay with 6% off", "discount", ("6折", "6%")),
        ("en zh", "Save 25% today", "今日七五折", "今日二五折", "discount", ("25%", "二五折")),
        ("zh en", "满88减8", "¥8 off from ¥88", "¥88 off from ¥8", "discount", ("满88减8", "88 off")),
        ("zh en", "已售4.5w件", "45,000 sold", "4,500 sold", "number", ("4.5w", "4,500")),
        ("zh en", "附赠两个滤芯", "Two filters included", "Three filters included", "number", ("两", "Three")),
        ("zh en", "6月发货", "Ships in June", "Ships in July", "date", ("6月", "July")),
        ("zh de", "周二闭店", "Dienstags geschlossen", "Montags geschlossen", "date", ("周二", "Montags")),
        ("zh en", "下午4点截单", "Order by 4 p.m.", "Order by 4 a.m.", "date", ("下午4点", "4 a.m")),
        ("zh en", "适用KR-510C", "Fits the KR 510C", "Fits the KR-510G", "code", ("KR-510C", "KR-510G")),
        ("zh en", "请勿靠近热源", "Keep away from heat", "Keep close to heat", "negation", ("请勿", None)),
        ("zh en", "不含铅", "Lead-free", "Contains lead", "negation", ("不含", None)),
        ("zh en", "此款不防水", "This is not waterproof", "This is waterproof", "negation", ("不防", None)),
        ("zh de", "可以烘干", "Trocknergeeignet", "Nicht in den Trockner geben", "negation", (None, "Nicht")),
        ("zh en", "索尼耳机套", "Sony earphone case", "Philips earphone case", "name", ("索尼", "Philips")),
        ("zh en", "Fissler高压锅", "Fissler pressure cooker", "Pressure cooker", "name", ("Fissler", None)),
        ("zh ja", "Fissler高压锅", "フィスラーの圧力鍋", "Tefalの圧力鍋", "name", ("Fissler", "Tefal")),
        ("zh zh-Hant", "请先登录后台", "請先登入後台", "請先登录後台", "script", (None, "录")),
        ("zh ru", "请摇匀", "Хорошо взболтайте", "Хорошо взболtaйте", "script", (None, "взболtaйте")),
        ("zh en", "汤圆", "Tangyuan", "Tangyuan (a kind of rice ball)", "gloss", (None, "(a kind of rice ball)")),
        ("zh en", "杏色/米色", "Apricot/Beige", "Beige/Beige", "same_name", ("杏色", "Beige")),
        ("de en", "Drücken Sie die Taste.", "Press the button.", "Press down the.", "omission", (None, "the.")),
    ],
)
def test_a_wrong_fact_is_flagged_with_its_words(pair, source, right, wrong, code, words):
    assert flag_of(pair, source, right) is None
    flag = flag_of(pair, source, wrong)
    assert (flag.code, *(side[0] if side else None for side in flag.words)) == (code, *words)
    assert chinese(flag.reason) != flag.reason


def test_right_shop_text_passes_and_most_wrong_facts_do_not():
    def flagged(label, left_out=()):
        rows = [row for row in SHOP if row["label"] == label and row["kind"] not in left_out]
        return sum(
            bool(flag_of(f"{row['from']} {row['to']}", row["source"], row["translation"])) for row in rows
        ) / len(rows)

    assert flagged("good") <= 0.01
    assert flagged("bad", left_out=("word", "opposite", "dropped", "added")) >= 0.9


def test_a_check_finds_nothing_where_it_does_not_notice_anything():
    for row in SHOP:
        sides = [
            Wording(row[side], all_languages()[row[code]]) for side, code in (("source", "from"), ("translation", "to"))
        ]
        found = next(filter(None, (check.find(*sides) for check in all_checks.CHECKS)), None)
        assert all_checks.check_facts(row["source"], row["translation"], sides[0].language, sides[1].language) == found


PARTS = [
    *"0158.,-/ ()（）、×%$¥元折满减月周点半两十万斤米块不勿İß",
    "kg",
    " not ",
    "QH-2",
    " pm",
    "华为",
    " and a half",
    "9" * 45,
]
TRICKY = st.lists(st.sampled_from(PARTS), max_size=20).map("".join)


@given(TRICKY | st.text(), TRICKY | st.text(), st.sampled_from(["zh en", "en zh", "zh ja", "auto ru", "ug de"]))
def test_any_texts_can_be_checked_and_the_words_are_theirs(source, translation, pair):
    flag = all_checks.check_facts(source, translation, *map(all_languages().get, pair.split()))
    if flag and flag.code not in ("number", "code", "unit", "discount"):  # those read 1 000 and １ as plain figures
        assert all(word in source for word in flag.words.source)
        assert all(word in translation for word in flag.words.translation)
