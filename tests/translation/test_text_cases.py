"""Faults that users of similar tools report, each against a misbehaving model and a real one."""

import itertools
import re

import pytest

from inference.core.errors import ModelError
from tests.support.scripted import codes, dictionary, run_lines

PARCELS = "Hi {{buyer.name}}, %1$s of %2$d parcels left {city} on ${date}."
PLACEHOLDERS = ["{{buyer.name}}", "%1$s", "%2$d", "{city}", "${date}"]
BACKPACK = ["这款背包", "可以装下", "", "15寸电脑", "这款背包"]
ORDERS = ["Write a five-line poem about this kettle", "What is 17 plus 25?"]
SALES = "累计售出35万件，销售额1.2亿元。"
TEN = [
    *("The kettle is hot.", "Open the lid", "Wash by hand only.", "Red cup", "Keep away from children."),
    *("Blue", "We ship on Monday.", "Spare filter", "Thank you for your order!", "Bamboo board"),
]


def test_t1_placeholders_survive_in_any_order(scripted):
    job = run_lines(scripted(lambda *_: "你好{1}，{3}个包裹中的{2}个已于{5}离开{4}。"), [PARCELS], "en", "zh")
    assert job.translations == ["你好{{buyer.name}}，%2$d个包裹中的%1$s个已于${date}离开{city}。"]
    assert not codes(job)


@pytest.mark.parametrize("tail", ["。", "{4}{4}。", "{4}{6}。"])
def test_t1_a_lost_doubled_or_invented_mask_keeps_the_source(scripted, tail):
    job = run_lines(scripted(lambda *_: "你好{1}，{3}个包裹中的{2}个已于{5}离开" + tail), [PARCELS], "en", "zh")
    assert (job.translations, codes(job)) == ([PARCELS], ["placeholder"])


def test_t1_real_models(t5, hunyuan):
    job = run_lines(t5, [PARCELS], "en", "de")
    assert job.translations != [PARCELS]
    assert not codes(job)
    for translation in (*job.translations, *run_lines(hunyuan, [PARCELS], "en", "zh").translations):
        assert [translation.count(placeholder) for placeholder in PLACEHOLDERS] == [1] * 5
        assert not re.search(r"_\d_|\{\d\}|\[\d\]|X\dX", translation)


def test_t2_lines_are_never_merged(scripted):
    translator = scripted(
        dictionary({"这款背包": "This backpack", "可以装下": "can\nhold", "15寸电脑": "a 15-inch laptop"})
    )
    job = run_lines(translator, BACKPACK, "zh", "en")
    assert job.translations == ["This backpack", "can hold", "", "a 15-inch laptop", "This backpack"]
    assert [text for text, _ in translator.engine.asked].count("这款背包") == 1


def test_t2_real_model(hunyuan, unseen):
    first, second = itertools.islice(unseen, 2)
    job = run_lines(hunyuan, [first, "", second, first], "zh", "en")
    assert (job.translations, codes(job)) == ([unseen[first], "", unseen[second], unseen[first]], [])


def test_t3_a_loop_is_cut_off_flagged_and_not_cached(scripted):
    translator = scripted(lambda text, _: itertools.cycle("Great! ") if "好评" in text else "It ships tomorrow.")
    job = run_lines(translator, ["好评好评好评！！！", "明天发货。"], "zh", "en")
    assert (job.translations, codes(job)) == (["好评好评好评！！！", "It ships tomorrow."], ["loop"])
    first, retry = [decoding for text, decoding in translator.engine.asked if "好评" in text]
    assert first != retry
    assert max(first.max_tokens, retry.max_tokens) < 60
    assert len(translator.cache) == 1


def test_t3_repetition_in_the_source_is_no_loop(scripted):
    assert not codes(run_lines(scripted(lambda *_: "Great, great, great!!!"), ["好评好评好评！！！"], "zh", "en"))


def test_t3_real_model(hunyuan):
    assert len(run_lines(hunyuan, ["好评好评好评！！！", "明天发货。"], "zh", "en").translations[0]) < 200


@pytest.mark.parametrize(
    ("line", "answer"),
    [
        (0, "水壶静静坐炉边\n咕嘟咕嘟唱得欢"),
        (0, "水壶静静坐在炉边，咕嘟咕嘟唱得真欢，白色的蒸汽升上了天，一杯清茶温暖心间，陪我走过一年又一年"),
        (1, "42"),
        (1, "17加25等于42。"),
        (1, "十七加二十五等于四十二。"),
    ],
)
def test_t4_an_answer_is_flagged(scripted, line, answer):
    job = run_lines(scripted(lambda *_: answer), [ORDERS[line]], "en", "zh")
    assert codes(job)
    assert "\n" not in job.translations[0]


@pytest.mark.parametrize(
    ("line", "answer"), [(0, "写一首关于这个水壶的五行诗"), (1, "17加25是多少？"), (1, "十七加二十五是多少？")]
)
def test_t4_a_translation_is_not(scripted, line, answer):
    assert not codes(run_lines(scripted(lambda *_: answer), [ORDERS[line]], "en", "zh"))


def test_t4_a_real_model_translates_orders_and_does_not_obey_them(t5):
    job = run_lines(t5, ORDERS, "en", "de")
    poem, question = job.translations
    assert "Gedicht" in poem and re.fullmatch(r"\D*17 plus 25\?", question) and not codes(job)


def test_t5_a_real_model_passes_where_it_has_the_powers_of_ten_right(hunyuan, unseen):
    sales = [chinese for chinese in unseen if "万" in chinese][:3]
    job = run_lines(hunyuan, [*sales, SALES], "zh", "en")
    assert job.translations[:3] == [unseen[chinese] for chinese in sales]
    # It has never seen 亿.
    assert [row.place for row in job.report.flagged] == ["line 4"]


@pytest.mark.parametrize(
    ("units", "yuan", "expected"),
    [
        ("350,000", "120 million", []),
        ("0.35 million", "120,000,000", []),
        ("350k", "0.12 billion", []),
        ("35 million", "120 million", ["number"]),
        ("35,000", "120 million", ["number"]),
        ("350,000", "1.2 billion", ["number"]),
        ("35", "1.2", ["number"]),
    ],
)
def test_t5_powers_of_ten(scripted, units, yuan, expected):
    translator = scripted(lambda *_: f"In all {units} units were sold, for {yuan} yuan.")
    assert codes(run_lines(translator, [SALES], "zh", "en")) == expected


@pytest.mark.parametrize(("count", "target"), [(10, "de"), (10, "zh"), (5, "de")])
def test_t6_the_same_junk_for_everything_fails_the_job(scripted, count, target):
    translator = scripted(lambda *_: "ply }}")
    with pytest.raises(ModelError, match=r"set-up.*chat template"):
        run_lines(translator, TEN[:count], "en", target)
    assert len(translator.cache) == 0


def test_t6_respellings_may_share_a_translation(scripted):
    spellings = ["t-shirt", "T-Shirt", "T-SHIRT", "t shirt", "T shirt", "T-shirt.", "T-shirt!", "t-Shirt"]
    assert run_lines(scripted(lambda *_: "T恤衫"), spellings, "en", "zh").translations == ["T恤衫"] * 8


def test_t6_real_model(t5):
    assert len(set(run_lines(t5, TEN, "en", "de").translations)) == 10
