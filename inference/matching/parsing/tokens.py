"""Finding the numbers in an address, each with the word that says what it counts."""

import re

from inference.matching.parsing.numerals import NUMERAL
from inference.matching.parsing.words import any_of

_ROLES = {
    "number": "号院 弄",
    "building": """号楼 栋 幢 座 坐 撞 栋楼 幢楼 座楼 #楼 #栋 #幢 号栋 号幢 号座 号塔 塔 塔楼 号厂房 号馆 舍
        号公寓 号公寓楼 号写字楼 号住宅楼 号宿舍 号宿舍楼 号仓库 号车间""",
    "unit": "单元 梯 门 门洞 号单元",
    "floor": "楼 层 F",
    "room": "室 房 户 间 号房 号室 房间 号房间 铺 号铺 商铺 号商铺 档 号档 档口 号档口 号门面 号店 号店面",
    "gate": "号门",
    "section": "期 区 组 组团 队 连 排 段 支弄 社 里 村 街坊 号地 号地块",
    "any": "号 #",
}
ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
# What a building or room is for. Shop 101 is not flat 101, and one site may have a factory 2 and a dormitory 2.
_USES = {
    "商铺": "铺 商铺 档 档口 门面 店 店面",
    "宿舍": "舍 宿舍 宿舍楼",
    "公寓": "公寓 公寓楼",
    **{use: use for use in ("厂房", "馆", "写字楼", "仓库", "车间")},
}
USE_OF = {word: use for use, words in _USES.items() for word in words.split()}

_UNIT = any_of(ROLE_OF).replace("#", r"\#")
_CODE = r"(?:(?<![A-Z])[A-Z]{1,2})?[0-9]+(?:[A-EG-Z](?![A-Z])[0-9]*|F[0-9]+|[甲乙丙丁](?=[室房]|$))?"
_LETTER = r"(?:(?<![A-Z])|(?<=SOHO))[A-Z](?![A-Z])"
_PIECE = f"(?:{_CODE}|{_LETTER})"
_DIRECTION = "(?:[东西][南北]?|[南北])"
TOKEN = re.compile(
    rf"""(?=[0-9A-Z零〇一壹二两贰三叁四肆五六七柒八捌九玖十拾东南西北中左右正往向主后侧塔负地附之甲乙丙丁特第() ])(?:
      (?P<near>[往向正]?{_DIRECTION}(?:方向|侧)?约?[0-9]+米处?|[0-9]+(?:米|公里)处?)
    | (?P<gate>(?:{_DIRECTION}[0-9一二三]?|[正主后侧])大?门)(?=$|[)口])
    | (?P<word>[A-Z]?[0-9]+(?:号?(?:路|大?街(?!坊)|大道|线|巷)|[国省县乡]道|高速|[环横纵支团]|小时))
    | (?:T|TOWER\ ?|塔楼?)(?P<tower>[0-9]{{1,2}}|(?<=塔)(?:[A-Z]|{NUMERAL}))
      (?![0-9A-Z]|号(?!楼))(?:号楼|[栋幢座]|塔楼?)?
    | (?:负|地下|(?<![A-Z])B(?=[1-3][层F]))(?P<basement>[0-9]|{NUMERAL})[层楼F]
    | (?<![A-Z])F(?P<floor>[0-9]{{1,2}})[层楼]
    | (?<=[0-9号室房栋幢座楼层])[附之](?P<annex>[0-9]+|{NUMERAL})号?
    | (?<=[0-9室楼层元])(?P<half>[左右])(?:[户门间室侧]|手?边|手|$)
    | (?<!集)(?P<side>[东南西北中])
      (?P<quarter>区|段|校区|院区|苑|单元|户|[座栋幢楼](?![村下])|塔(?:楼|(?=[0-9A-Z(]|{NUMERAL}[楼层]|$)))
    | 第?(?P<value>(?:[甲乙丙丁特附负](?=[0-9]))?{_PIECE}(?:-{_PIECE})*|{NUMERAL}(?={_UNIT})
        |(?<=[元楼层栋幢座]){NUMERAL}$|[甲乙丙丁](?=单元|[栋幢座室]))
      (?P<unit>(?:{_UNIT})(?<!F)|F(?![A-Z]))?
    | (?P<mark>[() ])
    )""",
    re.VERBOSE,
)
_ROAD_AFTER = re.compile("[东南西北中]?(?:路|大?街|大道|巷|镇|乡)")
_NUMBER_OR_END = re.compile(f"$|[0-9A-Z()]|{NUMERAL}")
_BETWEEN_WORDS = re.compile("(?<=[A-Z]{2}) [A-Z]{2}")


def is_in_name(token: re.Match[str], start: int, *, follows_numbers: bool) -> bool:
    """Whether a token only looks like a number: 五里店, 三村路, 4S店, A家. Its stretch of names begins at `start`."""
    kind, text = token.lastgroup, token.string
    if kind == "unit":
        unit = token["unit"]
        if unit in ("里", "村", "社", "连"):
            return token.start() - start < 2 or not _NUMBER_OR_END.match(text, token.end())
        if unit in ("门", "间"):
            return not (token["value"].isascii() or (follows_numbers and token.start() == start))
        if unit in ("房", "户", "铺", "塔", "舍", "档", "坐", "撞"):
            return not (token["value"].isascii() or follows_numbers or token.end() == len(text))
        return unit == "区" and bool(_ROAD_AFTER.match(text, token.end()))
    if kind == "value":
        following = text[token.end() : token.end() + 1]
        is_letter = len(token["value"]) == 1 and token["value"].isalpha() and token["value"].isascii()
        return (is_letter and following.isalpha()) or token["value"] == "4S"
    if kind == "quarter":
        is_joined = token.start() == 0 or token.start() - start == 1
        return is_joined or bool(_ROAD_AFTER.match(text, token.end()))
    if kind == "mark":
        return bool(_BETWEEN_WORDS.match(text, token.start()))
    return kind == "word"
