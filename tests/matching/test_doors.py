"""`exact` means the same door: what is not understood is a doubt."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.support import respelling
from duiyi import dedupe, match
from inference.matching.parsing.parse import parse_once
from tests.support.addresses import sources
from tests.support.generated import jumbles

SITE = "苏州市姑苏区紫云路66号丹枫苑"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("2栋负201", "2栋201"),
        ("2栋-2楼", "2栋2楼"),
        ("2栋地下室201", "2栋201"),
        ("2栋201之一", "2栋201之二"),
        ("2栋201室A间", "2栋201室"),
        ("2栋6楼左户", "2栋6楼右户"),
        ("2栋201对门", "2栋201"),
        ("2栋(请送602)", "2栋(请送601)"),
        ("2栋 13800000001,602", "2栋 13800000001,601"),
        ("2栋 13800000001-1602", "2栋 13800000001-1601"),
        ("2栋附楼201", "2栋201"),
        ("2栋201阁楼", "2栋201"),
        ("2栋201+1", "2栋201"),
        ("2栋甲单元201", "2栋乙单元201"),
        ("2栋201(电梯对面)", "2栋201"),
        ("公寓2栋201", "别墅2栋201"),
        ("2栋201", "2单元201"),
    ],
)
def test_a_word_that_may_tell_doors_apart_is_not_forgiven(a, b):
    assert match(SITE + a, SITE + b).verdict != "exact"
    assert len(set(dedupe([SITE + a, SITE + b]))) == 2


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("佛山市南海区丹枫半岛花园听涛苑2栋201", "佛山市南海区丹枫半岛花园听泉苑2栋201"),
        ("南京市鼓楼区山西路8号201室", "南京市鼓楼区陕西路8号201室"),
        ("台北市大安區紫雲路5號", "自贡市大安区紫云路5号"),
        ("8 Mill Road, 2nd floor left", "8 Mill Road, 2nd floor right"),
        ("8 Mill Road, 2nd floor left", "8 Mill Road, 2nd floor"),
    ],
)
def test_names_are_compared_where_they_differ(a, b):
    assert match(a, b).verdict != "exact"


@pytest.mark.parametrize(
    "text",
    ["苏州市姑苏区紫云路", "常熟市梅李镇丹枫村3组", "苏州市姑苏区自提", "苏州市 姑苏区 无", "苏州市姑苏区紫云路**号"],
)
def test_no_door_no_merge(text):
    found = match(text, text)
    assert found.verdict == "partial" and found.score < 0.6
    assert dedupe([text, text, SITE]) == [2, 3, 1]


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("陕西省⻄安市⻓安区紫云路6号", "西安市长安区紫云路6号"),
        (f"202612010042，Amy，13800000001，{SITE}", SITE),
        (f"{SITE}2#楼(栋)1(单元)2(层)201(号)", f"{SITE}2栋1单元201"),
        (f"{SITE} 楼栋:2 单元:1 房号:201", f"{SITE}2-1-201"),
        (f"{SITE}2栋201(丹枫银行对面) 请放快递柜", f"{SITE}2栋201"),
        (f"{SITE}2栋 13800000001-7788", f"{SITE}2栋"),
        ("深圳宝安西乡丹枫工业园B栋2楼", "深圳市宝安区西乡街道丹枫工业园B栋2楼"),
        ("苏州市丹枫中心西塔16楼1602室", "苏州市丹枫中心西塔1602"),
        ("昆山市周市镇紫云路6号厂房3栋", "昆山市周市镇紫云路6号3号厂房"),
        ("常熟市梅李镇丹枫村三组8号", "常熟市梅李镇丹枫村3社8号"),
    ],
)
def test_other_ways_to_write_one_door(a, b):
    assert match(a, b).verdict == "exact"


# Each may stand for any other of its row.
_TELLING = ("0123456789", "ABCD", "东南西北", "甲乙丙丁", "左右", "一二三四")
_INSIDE = (
    *("{n}栋{n}单元{n}0{n}室", "{n}-{n}-{n}0{n}", "A座{n}楼左户", "东区{n}幢{n}0{n}甲室", "二期{n}号楼甲单元{n}0{n}"),
    *("{n}栋{n}0{n}之一", "北塔{n}0{n}室B间", "{n}栋 13800000001,{n}0{n}", "{n}号楼(请送{n}0{n})", "三区{n}排{n}号"),
)


def test_changing_one_character_that_tells_doors_apart_is_never_exact():
    generator, tried = random.Random(0), 0
    for parts in sources(150):
        form = generator.choice(_INSIDE).split("{n}")
        text = respelling.text_of(parts) + "".join(piece + generator.choice("123456789") for piece in form)[:-1]
        first, phone = len(respelling.text_of(parts[:4])), text.find("13800000001")
        for at in range(first, len(text)):
            row = next((row for row in _TELLING if text[at] in row), "")
            if row and not (0 <= phone <= at < phone + 11):
                changed = text[:at] + generator.choice(row.replace(text[at], "")) + text[at + 1 :]
                assert match(text, changed).verdict != "exact", (text, changed)
                tried += 1
    assert tried > 800


@given(
    jumbles, jumbles, st.sampled_from(["", SITE, f"{SITE}2栋201", "12 Main St "]), st.sampled_from(["door", "place"])
)
@settings(max_examples=1000)
def test_differs_never_stands_beside_exact(a, b, start, level):
    found = match(start + a, start + b, level=level, threshold=0.6)
    assert found.verdict != "exact" or "Differs" not in found.reason


def test_rows_that_are_merged_without_scoring_would_have_been_exact():
    texts, _ = respelling.orders(sources(), 1500)
    first = {}
    for text in texts:
        other = first.setdefault(parse_once(text).signature("door"), text)
        assert other == text or match(other, text).verdict == "exact", (other, text)
    assert len(first) < 0.9 * len(set(texts))
