"""Reading what follows the divisions: the road, the place, and the numbers within it."""

import re

from inference.matching.parsing.address import INNER, Address, Name, name_of
from inference.matching.parsing.divisions import AreaReader
from inference.matching.parsing.numerals import NUMERAL, in_digits
from inference.matching.parsing.phrases import phrases
from inference.matching.parsing.words import MARKERS, Kind, any_of

_ROLES = {
    "number": "号院 弄",
    "building": """号楼 栋 幢 座 坐 撞 栋楼 幢楼 座楼 #楼 #栋 #幢 号栋 号幢 号座 号塔 塔 塔楼 号厂房 号馆 舍
        号公寓 号公寓楼 号写字楼 号住宅楼""",
    "unit": "单元 梯 门洞 号单元",
    "floor": "楼 层 F",
    "room": "室 房 户 号房 号室 房间 号房间 铺 号铺 商铺 号商铺 档 号档 号门面 号店",
    "gate": "号门",
    "section": "期 区 组 队 排 段 支弄 社 里 村 街坊 号地 号地块",
    "any": "号 #",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_UNIT = any_of(_ROLE_OF).replace("#", r"\#")
_CODE = r"(?:(?<![A-Z])[A-Z]{1,2})?[0-9]+(?:[A-EG-Z](?![A-Z])[0-9]*|F[0-9]+)?"
_LETTER = r"(?:(?<![A-Z])|(?<=SOHO))[A-Z](?![A-Z])"
_PIECE = f"(?:{_CODE}|{_LETTER})"
_DIRECTION = "(?:[东西][南北]?|[南北])"
_TOKEN = re.compile(
    rf"""(?=[0-9A-Z零〇一壹二两贰三叁四肆五六七柒八捌九玖十拾东南西北中正往向主后侧塔负地附之甲乙丙特第() ])(?:
      (?P<near>[往向正]?{_DIRECTION}(?:方向|侧)?约?[0-9]+米处?|[0-9]+(?:米|公里)处?)
    | (?P<gate>(?:{_DIRECTION}[0-9一二三]?|[正主后侧])大?门)(?=$|[)口])
    | (?P<word>[A-Z]?[0-9]+(?:号?(?:路|大?街(?!坊)|大道|线|巷)|[国省县乡]道|高速|[环横纵支团]|小时))
    | (?:T|TOWER\ ?|塔楼?)(?P<tower>[0-9]{{1,2}}|(?<=塔)(?:[A-Z]|{NUMERAL}))
      (?![0-9A-Z]|号(?!楼))(?:号楼|[栋幢座]|塔楼?)?
    | (?:负|地下|(?<![A-Z])B(?=[1-3][层F]))(?P<basement>[0-9]|{NUMERAL})[层楼F]
    | (?<![A-Z])F(?P<floor>[0-9]{{1,2}})[层楼]
    | (?<=[0-9号])[附之](?P<annex>[0-9]+|{NUMERAL})号?
    | (?<!集)(?P<side>[东南西北中])(?P<quarter>区|段|校区|院区|苑|单元|户|[座栋幢楼](?![村下]))
    | 第?(?P<value>(?:[甲乙丙特附](?=[0-9]))?{_PIECE}(?:-{_PIECE})*|{NUMERAL}(?={_UNIT})|(?<=[元楼层栋幢座]){NUMERAL}$)
      (?P<unit>(?:{_UNIT})(?<!F)|F(?![A-Z]))?
    | (?P<mark>[() ])
    )""",
    re.VERBOSE,
)
_ROAD_AFTER = re.compile("[东南西北中]?(?:路|大?街|大道|巷|镇|乡)")
_NUMBER_OR_END = re.compile(f"$|[0-9A-Z()]|{NUMERAL}")
_BETWEEN_WORDS = re.compile("(?<=[A-Z]{2}) [A-Z]{2}")
# Each is compared with each of another address, so any more are run together.
_MAX_NAMES = 8
_LONE_NUMERAL = re.compile(NUMERAL)
_ROADSIDE = ("辅路", "路口", "路东", "路西", "路南", "路北")
_SIDES = ("东南", "东北", "西南", "西北")
_OF_TOWNS = re.compile("街道|[镇乡]")


class Street:
    """Fills in an address as its tokens arrive."""

    def __init__(self, address: Address, area: AreaReader) -> None:
        self._address, self._area = address, area
        self._roads: list[Name] = []
        self._names: list[Name] = []
        self._sections: list[tuple[str, str]] = []
        self._sequence: list[str] = []
        self._stated_roles: list[str] = []
        self._extra: list[str] = []
        # The kind of the last name, or the role of the last number.
        self._last: Kind | str | None = None
        self._is_aside = False

    def read(self, text: str) -> None:
        start = 0
        for token in _TOKEN.finditer(text):
            if token.lastgroup == "word" or self._is_in_name(token, start):
                continue
            if token.start() > start:
                self._read_names(text[start : token.start()])
            self._read_token(token)
            start = token.end()
        if start < len(text):
            self._read_names(text[start:])
        self._finish()

    def _is_in_name(self, token: re.Match[str], start: int) -> bool:
        """Whether a token only looks like a number: 五里店, 三村路, 4S店, A家."""
        kind = token.lastgroup
        if kind == "unit":
            unit = token["unit"]
            if unit in ("里", "村", "社"):
                return token.start() - start < 2 or not _NUMBER_OR_END.match(token.string, token.end())
            if unit in ("房", "户", "铺", "塔", "舍", "档", "坐", "撞"):
                return not (token["value"].isascii() or self._sequence or token.end() == len(token.string))
            return unit == "区" and bool(_ROAD_AFTER.match(token.string, token.end()))
        if kind == "value":
            following = token.string[token.end() : token.end() + 1]
            is_letter = len(token["value"]) == 1 and token["value"].isalpha() and token["value"].isascii()
            return (is_letter and following.isalpha()) or token["value"] == "4S"
        if kind == "quarter":
            is_joined = token.start() == 0 or token.start() - start == 1
            return is_joined or bool(_ROAD_AFTER.match(token.string, token.end()))
        if kind == "mark":
            return bool(_BETWEEN_WORDS.match(token.string, token.start()))
        return False

    def _read_names(self, text: str) -> None:
        address = self._address
        for phrase, kind in phrases(text.replace(" ", "").replace("#", "").replace("-", "")):
            if kind >= Kind.NEAR:
                address.near = "交叉口" if kind == Kind.CROSSING else address.near or phrase.removesuffix("边")
            elif kind == Kind.TOWN and not self._area.town:
                self._area.add_town(phrase)
            elif kind == Kind.ROAD and len(self._roads) < _MAX_NAMES:
                self._add_road(name_of(phrase, kind))
            elif phrase in _SIDES or phrase in MARKERS:
                if not (self._is_aside and self._last == Kind.ROAD):
                    self._add_section("", phrase)
                continue
            elif (self._sequence or address.number) and _LONE_NUMERAL.fullmatch(phrase):
                self._guess([in_digits(phrase)])
                continue
            elif len(phrase) == 1 or (self._last == Kind.ROAD and phrase in _ROADSIDE):
                continue
            else:
                self._add_name(name_of(phrase, max(kind, Kind.ZONE)))
            self._last = kind

    def _add_road(self, road: Name) -> None:
        if road.key[:-1].isdecimal() and road.key[-1] in "巷街" and (self._roads or self._names):
            self._add_section(road.key[-1], road.key[:-1])
            return
        if road in self._roads:
            self._roads.remove(road)
        self._roads.append(road)

    def _add_name(self, name: Name) -> None:
        if self._is_aside and name.kind == Kind.TENANT and self._names and name.text.endswith("店"):
            name = name._replace(kind=Kind.ZONE)  # a branch is named after where it is
        elif self._address.room and name.kind >= Kind.TENANT and (self._names or self._address.number):
            name = name._replace(kind=Kind.OCCUPANT)
        is_town = name.kind == Kind.ZONE and _OF_TOWNS.search(name.text) and name.text[:2] == self._area.town[:2]
        if is_town or any(earlier.key == name.key for earlier in self._names):
            return
        if len(self._names) == _MAX_NAMES:
            name = name_of(self._names.pop().text + name.text, Kind.OTHER)
        self._names.append(name)

    def _add_section(self, kind: str, value: str) -> None:
        if (kind, value) not in self._sections:
            self._sections.append((kind, value))

    def _read_token(self, token: re.Match[str]) -> None:
        address, kind = self._address, token.lastgroup
        if kind in ("unit", "value"):
            self._read_number(in_digits(token["value"]), token["unit"] or "")
        elif kind == "mark":
            self._is_aside = token[0] == "(" or (self._is_aside and token[0] == " ")
        elif kind == "near":
            address.near = "交叉口" + token[0] if address.near == "交叉口" else token[0]
        elif kind == "gate":
            address.gate = in_digits(token[0])
        elif kind == "tower":
            self._set("building", in_digits(token["tower"]))
        elif kind in ("basement", "floor"):
            self._set("floor", ("B" if kind == "basement" else "") + in_digits(token[kind]))
        elif kind == "quarter" and token["quarter"] in _ROLE_OF and token["quarter"] not in "区段":
            self._set(_ROLE_OF[token["quarter"].replace("楼", "栋")], token["side"])
        elif kind == "quarter":
            self._add_section("段" if token["quarter"] == "段" else "区", token["side"])
        elif self._last == "number":
            address.number += "-" + in_digits(token["annex"])
        else:
            self._guess([in_digits(token["annex"])])

    def _read_number(self, value: str, unit: str) -> None:
        address, role = self._address, _ROLE_OF.get(unit, "")
        is_on_road = self._last == Kind.ROAD and not address.number
        if role == "section":
            self._add_section(unit.replace("队", "组").replace("社", "组").removesuffix("块"), value)
            return
        if role == "gate":
            address.gate = value + unit
            return
        if role == "number" or (role == "any" and is_on_road):
            self._set_number(value + "弄" if unit == "弄" else value)
            return
        if role == "any" and self._last == Kind.ROAD and value == address.number:
            self._last = "number"  # the road and number again
            return
        pieces = value.split("-")
        if role in INNER:
            if role == "floor" and unit == "楼" and pieces[-1][0].isalpha() and not address.building:
                role = "building"
            if role == "building" and len(pieces) == 2 and not is_on_road:
                pieces = [value]
            self._read_bare(pieces[:-1], is_on_road, role)
            self._set(role, pieces[-1])
        elif unit == "#" and not address.building and len(pieces) == 1:
            self._set("building", value)
        elif unit == "号" and self._is_house_number():
            self._set_number(value)
        elif unit == "号" and len(pieces) == 1 and not self._sequence:
            self._guess(pieces, "unit")
        else:
            self._read_bare(pieces, is_on_road, "")

    def _is_house_number(self) -> bool:
        """A village numbers its houses as a road does. In an estate, 号 is a building or a room."""
        is_estate = self._last == Kind.PREMISES or (self._roads and self._last == Kind.OTHER)
        return not (self._address.number or self._sequence or is_estate)

    def _read_bare(self, pieces: list[str], is_on_road: bool, before: str) -> None:
        is_in_village = self._last == Kind.VILLAGE and len(pieces) == 1 and not before and self._is_house_number()
        if pieces and (is_on_road or is_in_village):
            # 18-1 is a house number, and 18-501 a room in one.
            count = 2 if len(pieces) == 2 and len(pieces[1]) < 3 and not before else 1
            self._set_number("-".join(pieces[:count]))
            self._address.has_guessed_roles = True
            pieces = pieces[count:]
        if pieces:
            self._guess(pieces, before)

    def _set_number(self, value: str) -> None:
        address = self._address
        if not address.number:
            address.number = value
            address.road = self._roads[-1] if self._roads else None
        elif value != address.number:
            self._set("", value)
        self._last = "number"

    def _guess(self, pieces: list[str], before: str = "") -> None:
        """Roles for numbers that have none, between the last that was given and the one that follows."""
        address = self._address
        address.has_guessed_roles = True
        given = [at for at, role in enumerate(INNER) if getattr(address, role)]
        free = list(INNER[given[-1] + 1 if given else 0 : INNER.index(before) if before else None])
        if not before and free:
            last = pieces[-1]
            is_room = len(last) > 2 or len(pieces) > 2 or "unit" not in free
            if is_room:
                free = [*free[:-1][: len(pieces) - 1], "room"]
        for role, piece in zip([*free, *[""] * len(pieces)], pieces, strict=False):
            self._set(role, piece, is_guess=True)

    def _set(self, role: str, value: str, *, is_guess: bool = False) -> None:
        address = self._address
        if role == "unit" and self._last == "floor" and not address.building and not address.unit:
            address.building, address.floor = address.floor, ""  # 3楼2单元
            self._stated_roles[-1] = ""
        old = getattr(address, role) if role else None
        if old == value:
            self._last = role
            return
        if old == "":
            setattr(address, role, value)
        else:
            self._extra.append(value)
        self._sequence += value.split("-")
        self._stated_roles += ["" if is_guess or old != "" or "-" in value else role] * (value.count("-") + 1)
        self._last = role

    def _finish(self) -> None:
        address, roads = self._address, self._roads
        if roads:
            address.road = address.road or roads[0]
            address.side_roads = tuple(road for road in roads if road != address.road)
        address.names, address.sections = tuple(self._names), tuple(sorted(self._sections))
        address.stated_roles = tuple(self._stated_roles)
        address.sequence, address.extra = tuple(self._sequence), tuple(self._extra)
        if self._area.town:
            address.town = name_of(self._area.town, Kind.TOWN)
