"""Reading an address into its parts."""

import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from inference.matching.parsing.gazetteer import gazetteer
from inference.matching.parsing.numerals import in_digits
from inference.matching.parsing.parse import MAX_CHARACTERS, TOO_LONG, parse, parse_once
from tests.support.generated import PIECES, jumbles


def parts(text):
    found = parse(text).parts()
    assert found.pop("address") == text
    return " ".join(f"{name}={value}" for name, value in found.items() if value and name != "candidates")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "浙江省杭州市西湖区古荡街道青禾路18号青禾苑二期3栋2单元5楼501室",
            "province=浙江省 city=杭州市 district=西湖区 town=古荡街道 road=青禾路 number=18 place=青禾苑2期 "
            "building=3 unit=2 floor=5 room=501",
        ),
        ("青禾苑3-2-501", "place=青禾苑 building=3 unit=2 room=501"),
        ("北京朝阳望京SOHO T1", "province=北京市 city=北京市 district=朝阳区 place=望京SOHO building=1"),
        ("温州乐清柳市车站路五号", "province=浙江省 city=温州市 district=乐清市 town=柳市镇 road=车站路 number=5"),
        ("宁波鄞洲区青禾路70号附1号", "province=浙江省 city=宁波市 district=鄞州区 road=青禾路 number=70-1"),
        ("桂林路14弄23号负一层", "road=桂林路 number=14弄 building=23 floor=B1"),
        ("仙桃市青禾村12号", "province=湖北省 district=仙桃市 number=12 place=青禾村"),
        ("宁城县三座店镇", "province=内蒙古自治区 city=赤峰市 district=宁城县 town=三座店镇"),
        ("资阳市简阳市青禾路1号", "province=四川省 city=成都市 district=简阳市 road=青禾路 number=1"),
        ("杭州市乌鲁木齐路1号", "province=浙江省 city=杭州市 road=乌鲁木齐路 number=1"),
        ("青禾新城东区1栋", "place=青禾新城东区 building=1"),
        ("Apt 4B, 12 North Main Street", "road=N MAIN ST number=12 room=4B"),
    ],
)
def test_parts(text, expected):
    assert parts(text) == expected


def test_a1_a_same_named_district_is_not_guessed():
    found = parse("鼓楼区青禾路18号").parts()
    assert (found["province"], found["city"], found["district"]) == (None, None, "鼓楼区")
    assert {name[3:5] for name in found["candidates"]} == {"南京", "徐州", "福州", "开封"}
    assert not parse("南京市鼓楼区青禾路18号").parts()["candidates"]
    assert parse("鼓楼区湖南路街道青禾路18号").parts()["city"] == "南京市"


@pytest.mark.parametrize(
    ("old", "current"),
    [
        ("成都市郫县", "郫都区"),
        ("北京市崇文区", "东城区"),
        ("上海闸北", "静安区"),
        ("浙江萧山市", "萧山区"),
        ("襄樊市樊城区", "樊城区"),
    ],
)
def test_a2_a_retired_name_gives_the_current_one(old, current):
    found = parse(f"{old}青禾路6号").parts()
    assert (found["district"], found["road"], found["place"]) == (current, "青禾路", None)


def test_a_district_that_was_shared_out_lists_its_heirs():
    found = parse("杭州市江干区青禾路6号").parts()
    assert (found["district"], found["candidates"]) == ("江干区", ["浙江省杭州市上城区", "浙江省杭州市钱塘区"])


def test_a4_a_road_named_after_a_province_stays_whole():
    assert parts("青岛市宁夏路306号") == "province=山东省 city=青岛市 road=宁夏路 number=306"
    assert parts("上海西藏南路77号") == "province=上海市 city=上海市 road=西藏南路 number=77"
    assert parts("南京东路100号") == "road=南京东路 number=100"


@pytest.mark.parametrize(
    ("text", "recipient", "phone"),
    [
        ("测试买家 13800000000-4821 {}", "测试买家", "13800000000-4821"),
        ("测试买家13800000000转4821{}", "测试买家", "13800000000转4821"),
        ("收件人：测试，电话：+86 138 0000 0000，地址：{}", "测试", "+86 138 0000 0000"),
        ("{}，王先生，0512-60000000（放门口）", "王先生", "0512-60000000"),
        ("{} 138****0000 215000", None, "138****0000"),
        ("测试{}", "测试", None),
    ],
)
def test_a5_a_recipient_and_phone_are_set_aside(text, recipient, phone):
    address = "江苏省苏州市吴中区青禾路9号"
    expected = parse(address).parts() | {"address": text.format(address), "recipient": recipient, "phone": phone}
    assert parse(text.format(address)).parts() == expected


def test_every_current_county_is_read_in_its_city():
    counties = {division for entry in gazetteer().names.values() for division in entry.divisions if division.level == 2}
    assert len(counties) > 2800
    assert [
        county.full_name for county in counties if parse_once(f"{county.full_name}青禾路1号").district != county.name
    ] == []


@pytest.mark.parametrize(
    "text",
    [
        "",
        " \u3000",
        "无",
        "N/A",
        "同上",
        "请尽快发货",
        "不锈钢保温杯",
        "13800000000",
        "SKU-0042",
        "3 apples",
        "线路故障",
        "到店自提",
    ],
)
def test_what_is_no_address(text):
    assert parse(text).fault


@given(st.integers(0, 9999))
def test_chinese_numerals(number):
    digits = "零一二三四五六七八九"
    spelt = "".join(
        digits[int(digit)] + ("千", "百", "十", "")[at] for at, digit in enumerate(f"{number:04}") if digit != "0"
    )
    assert in_digits(spelt or "零") == in_digits("".join(digits[int(digit)] for digit in str(number))) == str(number)


@given(jumbles | st.text(max_size=40))
def test_any_text_parses(text):
    address = parse_once(text)
    assert address.parts()["address"] == text
    assert address.fault or address.signature("door").strip("|")


def test_a_long_cell_is_refused_and_one_at_the_limit_is_not_slow():
    assert parse("青禾路1号" * 100_000).fault == TOO_LONG
    start = time.process_time()
    for piece in PIECES:
        assert parse_once(("青禾路" + piece * MAX_CHARACTERS)[:MAX_CHARACTERS]).fault != TOO_LONG
    assert time.process_time() - start < 30  # a pattern that backtracks would never end
