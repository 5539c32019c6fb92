"""Division codes, and labels in English."""

import json

import pytest
from hypothesis import given

from inference.matching.labels.names import division
from inference.matching.labels.parts import parts_of
from inference.matching.parsing.gazetteer import gazetteer
from tests.support.addresses import duiyi, read, write
from tests.support.generated import jumbles


@pytest.mark.parametrize(
    ("text", "adcode", "english"),
    [
        (
            "王先生 13800000000 杭州西湖区青禾路18号青禾花园3栋2单元501室",
            "330106",
            "Room 501, Unit 2, Building 3, Qinghe Garden, No. 18 Qinghe Road, Xihu District, Hangzhou, Zhejiang",
        ),
        ("六安市金安区皖西东路8号", "341502", "No. 8 East Wanxi Road, Jin'an District, Lu'an, Anhui"),
        ("厦门市青禾大厦12楼", "350200", "Floor 12, Qinghe Building, Xiamen, Fujian"),
        ("蚌埠蚌山区青禾大道1号附2号", "340303", "No. 1-2 Qinghe Avenue, Bengshan District, Bengbu, Anhui"),
        ("西安市长安区青禾街9号", "610116", "No. 9 Qinghe Street, Chang'an District, Xi'an, Shaanxi"),
        ("上海徐汇区青禾路14弄23号", "310104", "Building 23, Lane 14, Qinghe Road, Xuhui District, Shanghai"),
        ("浚县新镇镇青禾村5组2号", "410621", "No. 2, Group 5, Qinghe Village, Xinzhen Town, Xun County, Hebi, Henan"),
        ("郫县青禾路6号地下室101", "510117", "Room 101, Basement, No. 6 Qinghe Road, Pidu District, Chengdu, Sichuan"),
        ("鼓楼区青禾路6号", None, "No. 6 Qinghe Road, Gulou District"),
        ("请尽快发货", None, None),
    ],
)
def test_a_label(text, adcode, english):
    assert parts_of(text).parts.items() >= {"adcode": adcode, "english": english}.items()


def test_every_division_has_a_name_in_ascii():
    names = {one.name for entry in gazetteer().names.values() for one in entry.divisions}
    assert len(names) > 3000
    assert not [name for name in names if not (division(name).isascii() and division(name)[0].isupper())]


@given(jumbles)
def test_any_label_is_ascii(text):
    assert parts_of(f"杭州市西湖区青禾路18号{text}"[:200]).parts["english"].isascii()


@pytest.mark.usefixtures("own_home")
def test_parse_takes_a_table(tmp_path, capsys):
    rows = [
        ("单号", "房号", "楼栋", "详细地址", "市"),
        ("007", "501", "3", "青禾路18号", "厦门市"),
        ("008", "", "", "自提", "厦门市"),
    ]
    chosen = [f"--column={name}" for name in rows[0][1:]]
    assert duiyi("parse", write(tmp_path / "a.csv", rows), *chosen) == 0
    whole, doorless = read(tmp_path / "a.parsed.csv")
    assert (
        whole.items() >= {"单号": "007", "province": "福建省", "room": "501", "adcode": "350200", "problem": ""}.items()
    )
    assert whole["english"] == "Room 501, Building 3, No. 18 Qinghe Road, Xiamen, Fujian"
    assert "no door" in doorless["problem"] and "Row 3: It names no door" in capsys.readouterr().err
    assert duiyi("parse", "厦门市青禾路18号3栋501") == 0
    assert json.loads(capsys.readouterr().out)["english"] == whole["english"]
