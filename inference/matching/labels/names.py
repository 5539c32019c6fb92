"""The names of divisions, roads and places in English: the name itself in pinyin, and what it is in words."""

import re

from inference.matching.labels.pinyin import in_pinyin
from inference.matching.parsing.gazetteer import gazetteer, stem, town_stem
from inference.matching.parsing.numerals import NUMERAL, in_digits
from inference.matching.parsing.words import any_of


def _table(text: str) -> dict[str, str]:
    entries = (entry.strip().partition(" ") for entry in text.split(";"))
    return {word: english for words, _, english in entries for word in words.split("/")}


SIDES = _table("""东 East; 南 South; 西 West; 北 North; 中 Middle;
    东南 Southeast; 东北 Northeast; 西南 Southwest; 西北 Northwest""")
_DIVISIONS = _table(
    "新区 New District; 区 District; 县 County; 旗 Banner; 州/地区 Prefecture; 盟 League; 林区 Forest District"
)
_TOWNS = _table("街道/街道办/街道办事处/办事处 Subdistrict; 镇 Town; 乡 Township; 苏木 Sum")
_ROADS = _table(
    """路/公路 Road; 街/大街 Street; 大道/干道 Avenue; 巷/弄 Lane; 胡同 Hutong; 步行街 Pedestrian Street;
    国道 National Road; 省道 Provincial Road; 县道 County Road; 高速/高速公路/快速路 Expressway"""
)
_PLACES = _table(
    """小区/社区 Community; 村/行政村/自然村 Village; 新村 New Village; 花园/花苑 Garden; 公寓 Apartments; 别墅 Villas;
    大厦/大楼 Building; 写字楼/办公楼 Office Building; 宿舍 Dormitory; 广场 Plaza; 中心 Center; 商场/商城 Mall;
    市场 Market; 商贸城 Trade City; 工业园/工业园区/产业园 Industrial Park; 工业区 Industrial Zone;
    科技园 Science Park; 软件园 Software Park; 物流园 Logistics Park; 开发区 Development Zone; 新区 New District;
    经济开发区/经济技术开发区/经开区 Economic Development Zone; 高新区/高新技术开发区/高新技术产业开发区 High-Tech Zone;
    保税区 Free Trade Zone; 大学 University; 学院 College; 学校 School; 中学 Middle School; 小学 Primary School;
    幼儿园 Kindergarten; 校区 Campus; 医院 Hospital; 公园 Park; 机场 Airport; 火车站 Railway Station; 银行 Bank;
    支行/分行 Branch; 酒店/宾馆 Hotel; 超市 Supermarket; 便利店 Convenience Store; 厂/工厂 Factory; 仓库 Warehouse;
    有限公司/有限责任公司/股份有限公司 Co. Ltd.; 公司 Company; 集团 Group; 国际 International; 科技 Technology;
    贸易/商贸 Trading; 区 District; 地下室 Basement; 附楼 Annex; 商铺 Shop; 厂房 Workshop; 前台 Reception"""
)
_ROAD = re.compile(
    rf"(?P<name>.{{2,}}?)(?P<side>[东南西北中])?(?P<ordinal>{NUMERAL}|[0-9]+)?(?P<kind>{any_of(_ROADS)})"
    rf"|(?P<short>.*?)(?P<short_kind>{any_of(_ROADS)})"
)
_PLACE_ENDING = re.compile(f"(?:{any_of(_PLACES)})$")


def ordinal(number: str) -> str:
    ending = "th" if number[-2:-1] == "1" else {"1": "st", "2": "nd", "3": "rd"}.get(number[-1], "th")
    return number + ending


def _words(*words: str) -> str:
    return " ".join(filter(None, words))


def division(name: str) -> str:
    """A province or city goes by its name alone. 浚县 is Xun County, and 东区 East District."""
    short = stem(name)
    ending = max((ending for ending in _DIVISIONS if name.endswith(ending)), key=len, default="")
    if not ending or name.endswith(("自治区", "行政区")):
        return in_pinyin(short)
    if short == name:
        whole, tail = in_pinyin(name), in_pinyin(ending).lower()
        return _words(SIDES.get(name.removesuffix(ending)) or whole.removesuffix(tail), _DIVISIONS[ending])
    return _words(in_pinyin(short), _DIVISIONS[ending])


def town(name: str) -> str:
    short = town_stem(name)
    kind = next((english for ending, english in _TOWNS.items() if name.endswith(ending)), "")
    return _words(road(short) if short.endswith(("路", "街")) and len(short) > 2 else in_pinyin(short), kind)


def road(name: str) -> str:
    """南京西路 is West Nanjing Road, and 科技三路 Keji 3rd Road. But 文三路 is Wensan Road."""
    found = _ROAD.fullmatch(name)
    if not found:
        return in_pinyin(name)
    if found["short_kind"]:
        return _words(in_pinyin(found["short"]), _ROADS[found["short_kind"]])
    number = ordinal(in_digits(found["ordinal"])) if found["ordinal"] else ""
    return _words(SIDES.get(found["side"], ""), in_pinyin(found["name"]), number, _ROADS[found["kind"]])


def place(name: str) -> str:
    words: list[str] = []
    while (ending := _PLACE_ENDING.search(name)) and (ending.start() != 1 or len(ending[0]) > 1):
        words.insert(0, _PLACES[ending[0]])
        name = name[: ending.start()]
    start = next((name[:length] for length in (4, 3, 2) if len(name) > length + 1 and _is_city(name[:length])), "")
    return _words(division(start) if start else "", in_pinyin(name.removeprefix(start)), *words)


def _is_city(name: str) -> bool:
    entry = gazetteer().names.get(name)
    return bool(entry and entry.divisions[0].level < 2)
