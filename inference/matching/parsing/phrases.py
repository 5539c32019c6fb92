"""Cutting a stretch of text without numbers into a town, roads and the names of places."""

import re
from functools import lru_cache

from inference.matching.parsing.gazetteer import gazetteer, town_stem
from inference.matching.parsing.words import ENDING, KINDS, ROAD_ENDING, Kind

_CONJUNCTION = re.compile("^[与和跟及](?=...)")
_CORNER = re.compile("[东西][南北]角(?=..)")
# A road's name is seldom longer, so what comes before it is the name of something else.
_LONG_ROAD = re.compile(
    "(.{2,}?)(..)([东南西北中]?[一二三四五六七八九十0-9]{0,3}[东南西北横纵支]?(?:大道|大街|[路街巷]))"
)
_SHORT_ROAD = re.compile(
    "(?:.{0,3}[东南西北中]?[第经纬]?[一二三四五六七八九十0-9]{0,4}[东南西北横纵支环号]{0,2}|.*(?:[公辅马]|快速|商业|步行))(?:大道|大街|[路街巷])"
)
_NOT_AN_END = {
    "镇": "政",
    "乡": "政村",
    "街": "坊区",
    "厂": "房区",
    "村": "镇",
    "局": "部",
    "店": "镇乡村面铺",
    "屯": "镇乡村",
}
_WIDER = re.compile("[镇乡](?!政)|街道")


def _ends_here(text: str, start: int, found: re.Match[str]) -> bool:
    word, kind, length = found[0], KINDS[found[0]], found.start() - start
    end = found.end()
    if kind >= Kind.NEAR:
        return True
    if end < len(text) and word != "街道":
        if text[end] in _NOT_AN_END.get(word, ""):
            return False
        # 花园路 is a road and 花园口镇 a town, but in 青禾苑中路 there is no knowing.
        is_in_road = ROAD_ENDING.match(text, end) and (
            kind != Kind.ROAD or length < 2 or text[end] in "路街".replace(word, "")
        )
        if is_in_road and (kind != Kind.TOWN or text[end] in "路街" or length < 2):
            return False
        if _WIDER.match(text, end) and length <= 3:
            return False
    if word == "线":
        return 2 <= length <= 4 and text[end - 2] not in "无电热干前航天曲有连视路在水纱毛针"
    if kind == Kind.TOWN:
        return 2 <= length <= 12 or (length == 1 and text[start] in gazetteer().towns)
    if kind == Kind.ROAD:
        return length + len(word) > 2 or (length == 1 and not ENDING.search(text, end, end + 2))
    return length >= (0 if kind == Kind.ZONE and len(word) > 2 else 1)


@lru_cache(200_000)
def phrases(text: str) -> tuple[tuple[str, Kind], ...]:
    found: list[tuple[str, Kind]] = []
    start = 0
    for ending in ENDING.finditer(text):
        kind = KINDS[ending[0]]
        if (
            ending.start() == start
            and found
            and Kind.ZONE <= kind <= Kind.TENANT
            and Kind.ZONE <= found[-1][1] <= Kind.TENANT
        ):
            if not ROAD_ENDING.match(text, ending.end()):
                found[-1] = found[-1][0] + ending[0], kind  # 青禾苑 + 小区
                start = ending.end()
        elif _ends_here(text, start, ending):
            if kind >= Kind.NEAR:
                _add(found, text[start : ending.start()], Kind.OTHER)
                start = ending.start()
            _add(found, text[start : ending.end()], kind)
            start = ending.end()
    _add(found, text[start:], Kind.OTHER)
    return tuple(found)


def _add(found: list[tuple[str, Kind]], text: str, kind: Kind) -> None:
    text = text.removesuffix("与")
    if not text:
        return
    if found and found[-1][1] == Kind.CROSSING and (corner := _CORNER.match(text)):
        found.append((corner[0], Kind.OTHER))
        text = text[corner.end() :]
    if kind == Kind.ROAD:
        if len(text) > 3 and (text[0] == "与" or (found and found[-1][1] == Kind.ROAD)):
            text = _CONJUNCTION.sub("", text)
        split = len(text) > 4 and not _SHORT_ROAD.fullmatch(text) and _LONG_ROAD.fullmatch(text)
        if split and split[1] + split[2] not in gazetteer().names and split[2][0] != "门":  # 乌鲁木齐路, 建国门外大街
            found.append((split[1], Kind.ZONE if len(split[1]) < 4 else Kind.OTHER))
            text = split[2] + split[3]
    elif kind == Kind.TOWN and len(town_stem(text)) > 4 and town_stem(text) not in gazetteer().towns:
        # Something comes before the town: a division that is not known, or a note.
        at = next((at for at in range(1, len(text) - 2) if town_stem(text[at:]) in gazetteer().towns), 0)
        if at:
            found.append((text[:at], Kind.ZONE))
        text = text[at:]
    found.append((text, kind))
