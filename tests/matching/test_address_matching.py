"""Verdicts on pairs, aliases, and groups, through the public functions."""

import random
import subprocess
import sys
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.support import respelling
from duiyi import InputError, dedupe, match
from inference.matching.aliases import learnt_from
from inference.matching.grouping import index
from inference.matching.parsing.doors import has_door
from inference.matching.parsing.parse import parse_once
from tests.support.addresses import sources
from tests.support.generated import jumbles

FLAT = "杭州市西湖区青禾苑3栋2单元501室"


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("北京市朝阳区望京SOHO塔1", "北京朝阳望京SOHO T1"),
        ("北京市市辖区朝阳区望京SOHO塔1", "朝阳区望京soho1号塔"),
        *(
            (FLAT, other)
            for other in (
                "杭州西湖区青禾苑3-2-501",
                "浙江省杭州市西湖区青禾苑三幢二单元五零一室",
                "杭州市西湖區青禾苑小區３＃２單元５樓５０１",
                "杭州市西湖区清禾苑3号楼2单元501",
                "青禾苑3栋2单元501室，西湖区，杭州市",
                "西湖区3栋2单元501室青禾苑",
                "杭州市西湖区文三路18号青禾苑 3 栋 2 单元 501 室（放门口）",
                "青禾苑3号2单元501测试公司",
                "<b>西湖区</b>&nbsp;青禾苑3-2-501<br/>",
            )
        ),
        ("成都市郫县青禾路6号", "成都市郫都区青禾路6号"),
        ("北京市崇文区青禾街2号", "北京市东城区青禾街2号"),
        ("杭州市余杭区青禾路2号", "杭州市临平区青禾路2号"),
        ("测试买家 13800000000-4821 苏州市吴中区青禾路9号", "苏州市吴中区青禾路9号"),
        ("紫萱路363号人力社保局", "紫萱路363号市人社局"),
        ("浙大路38号浙江大学玉泉校区", "浙大路38号浙大玉泉校区"),
        ("古墩路478号青禾时代广场A座501", "古敦路478号清禾时代广场A座501"),
        ("221 E. 51st St.", "221 East 51st Street"),
        ("12 Main St Apt 4B", "Apartment 4B, 12 Main Street"),
        ("3450 W Fullerton Ave", "3450 W. Fulerton"),
        ("Hauptstraße 5, 10115 Berlin", "Hauptstr. 5, Berlin"),
    ],
)
def test_the_same_door(a, b):
    assert match(a, b).verdict == match(a, b, level="place").verdict == "exact"


@pytest.mark.parametrize(
    ("other", "named", "at_place_level"),
    [
        ("杭州市西湖区青禾苑3栋2单元502室", "Differs: room 501 / 502.", "exact"),
        ("杭州市西湖区青禾苑3栋1单元501室", "Differs: unit 2 / 1.", "exact"),
        ("杭州市西湖区青禾苑8栋2单元501室", "Differs: building 3 / 8.", "partial"),
        ("杭州市西湖区青禾苑2-3-501", "Differs: building 3 / 2, unit 2 / 3.", "partial"),
        ("杭州市西湖区青禾苑3栋", "Only one has: unit 2, room 501.", "exact"),
        ("杭州市西湖区青禾苑", "Only one has: building 3, unit 2, room 501.", "partial"),
    ],
)
def test_a3_another_flat_is_partial_and_the_reason_names_the_part(other, named, at_place_level):
    found = match(FLAT, other)
    assert found.verdict == "partial" and found.score < 0.6 and named in found.reason
    assert match(FLAT, other, threshold=0.6).verdict == "partial"
    assert match(FLAT, other, level="place").verdict == at_place_level


@pytest.mark.parametrize(
    ("a", "b", "verdict"),
    [
        ("南京市鼓楼区青禾路18号", "福州市鼓楼区青禾路18号", "different"),
        ("西湖区青禾路18号", "西湖区青禾路19号", "different"),
        ("西湖区文一路18号", "西湖区文二路18号", "different"),
        ("西湖区青禾东路18号", "西湖区青禾西路18号", "different"),
        (FLAT, FLAT.replace("青禾", "翠竹"), "different"),
        ("12 N Main St", "12 S Main St", "different"),
        ("12 Main St", "青禾路12号", "different"),
        (FLAT, FLAT.replace("苑", "大厦"), "partial"),
        ("青禾苑一期3栋501", "青禾苑二期3栋501", "partial"),
        ("青禾大厦3栋501", "青禾大厦3单元501", "partial"),
        ("青禾大厦南座501", "青禾大厦北座501", "partial"),
        ("青禾苑11栋二1039室", "青禾苑11栋三1039室", "partial"),
        ("青禾商城 158978", "青禾商城 117257", "partial"),
        ("青禾苑194-1193-1339", "青禾苑194-1186-1339", "partial"),
        ("青禾大厦501A", "青禾大厦501B", "partial"),
        ("青禾路18号", "青禾路18-1号", "partial"),
        ("青禾路18号", "青禾路18号对面", "partial"),
        ("杭州市西湖区", FLAT, "partial"),
        ("12 Main St Apt 4B", "12 Main St Apt 5B", "partial"),
        ("12 Main St, Springfield", "12 Main St, Chicago", "partial"),
    ],
)
def test_not_the_same_door(a, b, verdict):
    assert match(a, b).verdict == verdict


@pytest.mark.parametrize("level", ["door", "place"])
@pytest.mark.parametrize("street", ["12 Main St, ", "12 Main St ", "12 Broadway, ", "12 Broadway ", "3 Rue Pasteur "])
def test_one_street_in_two_towns_is_never_exact(street, level):
    towns = [
        *("Springfield, IL", "Springfield, MA", "Springfield ME", "West Springfield, MA", "York", "New York"),
        *("Charleston", "Charlestown", "Richmond, Virginia", "Richmond, West Virginia", "London, UK", "London, ON"),
    ]
    addresses = [street + town for town in towns]
    assert not [pair for pair in combinations(addresses, 2) if match(*pair, level=level).verdict == "exact"]
    assert len(set(dedupe([*addresses, street], level=level)[:-1])) == len(towns)


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Springfield, IL", "Springfield Illinois, USA"),
        ("Springfield, IL 62701", "Springfield"),
        ("Springfeld, IL 62701", "Springfield, IL 62701"),
        ("New York, NY", "New York"),
        ("St Louis, MO", "Saint Louis"),
    ],
)
def test_one_town_written_two_ways(a, b):
    assert match(f"12 Main St, {a}", f"12 Main Street, {b}").verdict == "exact"


def test_a_reason_gives_the_current_name_and_the_written_one():
    assert "郫县 is now in 郫都区" in match("成都市郫县青禾路6号", "成都市郫都区青禾路6号").reason


@given(
    jumbles,
    jumbles,
    st.sampled_from(["", "西湖区青禾路18号", "青禾苑3栋", "12 Main St "]),
    st.sampled_from(["door", "place"]),
)
@settings(max_examples=1500)
def test_the_order_of_two_addresses_does_not_matter(a, b, start, level):
    one, other = match(start + a, start + b, level=level), match(start + b, start + a, level=level)
    assert (one.score, one.verdict) == (other.score, other.verdict)
    assert 0 <= one.score <= 1 and one.reason


@given(jumbles)
def test_an_address_with_a_door_is_itself(text):
    address = parse_once(text)
    assert (match(text, text).verdict == "exact") == (not address.fault and has_door(address))


def test_a1_a_vague_row_does_not_chain_two_places():
    vague, nanjing, fuzhou = "鼓楼区青禾路18号", "南京市鼓楼区青禾路18号", "福州市鼓楼区青禾路18号"
    assert len(set(dedupe([vague, nanjing, fuzhou]))) == 3
    assert len(set(dedupe([vague, nanjing, "南京青禾路18号"]))) == 1
    # Nor by two steps.
    groups = dedupe([nanjing, "青禾路18号青禾苑", "青禾路18号", vague, fuzhou + "青禾苑"])
    assert groups[0] != groups[-1]


def test_what_is_no_address_stands_alone():
    assert dedupe(["", FLAT, "", "无", None, "无", FLAT]) == [2, 1, 3, 4, 5, 6, 1]
    assert dedupe([]) == [] and dedupe([""]) == [1]
    assert match("无", "无").verdict == "different"


@pytest.mark.parametrize("level", ["door", "place"])
def test_groups_do_not_depend_on_the_order_of_rows(level):
    texts, _ = respelling.orders(sources(), 1500, in_one_estate=0.3)
    texts += [text[3:] for text in texts[:200]]
    groups = dict(zip(texts, dedupe(texts, level=level), strict=True))
    random.Random(1).shuffle(texts)
    assert dedupe(texts, level=level) == [groups[text] for text in texts]


def test_respelt_rows_are_found_and_neighbours_are_not_merged():
    texts, doors = respelling.orders(sources(), 3000, in_one_estate=0.3)
    groups = dedupe(texts)
    both = len(set(zip(groups, doors, strict=True)))
    assert both == len(set(groups)) and both < 1.02 * len(set(doors))


def test_one_estate_or_one_common_address_makes_few_candidates():
    generator = random.Random(0)
    flats = {"杭州市青禾路18号青禾苑" + respelling.text_of(respelling.flat(generator)) for _ in range(5000)}
    shops = {f"青禾路1号{generator.choice('金木水火土')}{chr(0x4E00 + number)}超市" for number in range(5000)}
    for texts in (flats, shops):
        assert len(index.candidate_pairs(list(map(parse_once, texts)), "door")) < 40 * len(texts)


def test_aliases_tie_what_no_text_can(tmp_path):
    table = tmp_path / "aliases.csv"
    table.write_text(
        "名称,等同于,备注\n望京SOHO,望京街10号,已核\n杭州市老地方,青禾路5号,已核\n杭州市老地方,青禾茶楼\n", "gb18030"
    )
    a, b = "北京朝阳望京SOHO塔1 501", "北京市朝阳区望京街十号T1-501"
    assert match(a, b).verdict == "different"
    found = match(a, b, aliases=table)
    assert found.verdict == "exact" and "alias" in found.reason
    assert dedupe([a, b, b.replace("501", "502"), b.replace("十", "100")], aliases=table) == [1, 1, 2, 3]
    assert match("杭州市青禾茶楼", "杭州青禾路5号", aliases=table).verdict == "exact"
    assert match("南京市老地方", "南京市青禾路5号", aliases=table).verdict == "different"
    table.write_text("青禾苑3栋,青禾路18号\n", "utf-8")
    with pytest.raises(InputError, match="Row 1: An alias ties places"):
        match(a, b, aliases=str(table), threshold=0.9)


@pytest.mark.parametrize(
    ("a", "b", "learnt"),
    [
        ("萧山区青禾苑3栋", "青禾路18号3栋", ("浙江省杭州市萧山区青禾苑", "浙江省杭州市萧山区青禾路18号")),
        ("青禾路18号青禾苑", "翠竹路5号青禾苑", ("青禾路18号", "翠竹路5号")),
        ("青禾路18号翠竹超市", "青禾路18号紫云超市", ("翠竹超市", "紫云超市")),
        ("翠竹超市", "青禾路18号", None),
        ("青禾路18号", "青禾路18号青禾苑", None),
        ("青禾苑3栋", "青禾路18号4栋", None),
    ],
)
def test_what_an_accepted_pair_teaches(a, b, learnt):
    assert learnt_from(parse_once(a), parse_once(b)) == learnt


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: match(FLAT, 5), "b is int"),
        (lambda: match(FLAT, FLAT, level="street"), "door, place"),
        (lambda: match(FLAT, FLAT, treshold=0.9), "Did you mean 'threshold'"),
        (lambda: match(FLAT, FLAT, threshold="nan"), "from 0.6 to 1"),
        (lambda: match(FLAT, FLAT, match_model="missing.json"), "no model 'missing.json'"),
        (lambda: dedupe(FLAT), "not one string"),
    ],
)
def test_wrong_arguments(call, named):
    with pytest.raises(InputError, match=named):
        call()


def test_matching_loads_nothing_heavy_and_stores_nothing(own_home):
    script = f"import duiyi, sys; duiyi.dedupe(['{FLAT}', '青禾路1号']); duiyi.match('a', 'b'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout.split()
    assert not {"torch", "gradio", "transformers", "pandas", "lightgbm"} & set(loaded)
    assert not list(own_home.iterdir())
