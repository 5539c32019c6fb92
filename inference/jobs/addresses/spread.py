"""An address that is spread over columns: which columns those are, and the one text that they make."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from inference.core.message import Message
from inference.formats.tables.headers import fold, listed
from inference.matching.parsing.normalise import HAN
from inference.matching.parsing.numerals import NUMERAL


class _Role(NamedTuple):
    name: str
    # How the name of its column ends.
    ending: str
    # What a bare number in it counts.
    unit: str = ""


# From the widest to the narrowest.
_ROLES = (
    _Role("province", "省份?|province|state"),
    _Role("divisions", "省市区?县?|省/市/区|地区|区域|行政区划?"),
    _Role("city", "(?<!超)(?:城|地级?)?市|市州|city"),
    _Role("district", "(?<![小社园片分校厂库])区|区/?县|县/?区?|district|county"),
    _Role("town", "乡?镇|镇/?街道?|(?:乡镇/?)?街道(?:/?乡镇)?|town|township"),
    _Role("village", "村|村/?社区|社区|村居|village"),
    _Role("group", "村民小组|村组|(?<![分小班])组", "组"),
    _Role("road", "道?路|街路巷?|road|street"),
    _Role("number", "门牌号?码?|路号|(?:house|street) ?(?:number|no)", "号"),
    _Role("detail", "(?:详细|具体|街道)?[地住]址(?:详情|明细)? ?[0-9]?|详细|addr(?:ess)? ?(?:line)? ?[0-9]?"),
    _Role("place", "小区|楼盘|园区|大厦|estate"),
    _Role("building", "楼[栋幢座]号?|楼号|[栋幢座]号?|building(?: ?no)?", "栋"),
    _Role("unit", "单元号?", "单元"),
    _Role("floor", "楼层|层|floor", "层"),
    _Role("room", "房间号?|[房室户]号|室|room(?: ?no)?|apt|apartment|suite", "室"),
    _Role("postcode", "zip(?: ?code)?|post(?:al)? ?code"),
)
_RANKS = {role.name: rank for rank, role in enumerate(_ROLES)}
# The shortest start leaves the longest ending, so that 小区 is no district.
_NAME = re.compile(
    f"(?P<whose>.*?)(?:{'|'.join(f'(?P<{role.name}>{role.ending})' for role in _ROLES)})(?:名称?| name)?"
)
_SAYS_NOTHING = re.compile("所在|所属|详细|[人方的 ]")
_SENDER = re.compile("发[货件]|寄件|退货|卖家|仓库|billing|sender|from")
_RECEIVER = re.compile("收[货件]|配送|送货|买家|客户|shipping|ship ?to|delivery|recipient")
_NO_STREET = re.compile("邮[箱件]|网|链接|图片|e-?mail|^ip|^mac|url|web")
_BARE_NUMBER = re.compile(f"[A-Za-z]?[0-9]+(?:-[0-9]+)?[A-Za-z]?|[A-Za-z甲乙丙丁]|{NUMERAL}")
_CHINESE = re.compile(f"[{HAN}]")


@lru_cache(1024)
def _read_name(name: str) -> tuple[_Role | None, str]:
    """What a column holds, and whose address that is part of."""
    found = _NAME.fullmatch(re.sub(r"\(.*\)|[*:.]", "", fold(name)).replace("_", " ").strip())
    if not found or _NO_STREET.search(found["whose"]):
        return None, ""
    whose = _SAYS_NOTHING.sub("", found["whose"])
    whose = "receiver" if _RECEIVER.search(found["whose"]) else "sender" if _SENDER.search(whose) else whose
    return next(role for role in _ROLES if found[role.name]), whose


class Spread:
    def __init__(self, names: Sequence[str]) -> None:
        """The names of an address's columns, in the table's order."""
        self._roles = [_read_name(name)[0] for name in names]
        self._outside_in = list(range(len(names)))
        if all(self._roles):
            ranks = [_RANKS[role.name] for role in filter(None, self._roles)]
            self._outside_in.sort(key=ranks.__getitem__)

    def joined(self, cells: Sequence[str]) -> str:
        """A mark for an empty cell is not part of the address."""
        if len(cells) == 1:
            return cells[0]
        filled = [cell if cell.strip(" -/无") not in ("", "NA", "N/A") else "" for cell in cells]
        if not _CHINESE.search("".join(filled)):
            return " ".join(filter(None, filled))
        return " ".join(self._with_unit(filled[at], self._roles[at]) for at in self._outside_in if filled[at])

    def _with_unit(self, cell: str, role: _Role | None) -> str:
        number = cell.strip().removesuffix(".0")
        if not (role and role.unit):
            return cell
        if role.name == "floor" and re.fullmatch("-[0-9]", number):
            return f"负{number[1]}层"
        # After a building, 门牌号 is the number on the flat's door.
        if role.name == "number" and not any(other and other.name in ("road", "village") for other in self._roles):
            return cell
        return number + role.unit if _BARE_NUMBER.fullmatch(number) else cell


def companions(chosen: Sequence[str], columns: Sequence[str]) -> list[str]:
    """The other columns that belong to the same address as the `chosen` ones, by their names."""
    owners = {_read_name(name)[1] for name in chosen}
    present = {_read_name(name)[1] for name in columns if _read_name(name)[0]}
    # A bare 省 goes with 收货地址, and 收货省 with a bare 详细地址.
    if owners & {"", "receiver"}:
        owners |= {"", "receiver"}
    elif "receiver" not in present and "sender" not in owners:
        owners.add("")
    taken = {fold(name) for name in chosen}
    # Address1 and Address2 are lines of one address. 地址1 and 地址2 are mostly two addresses.
    has_detail = any(role.name == "detail" for role, _ in map(_read_name, chosen) if role)
    found = {}
    for name in columns:
        role, whose = _read_name(name)
        is_next_line = name.isascii() and name[-1:] in ("2", "3")
        is_another_address = role and role.name == "detail" and has_detail and not (is_next_line or "详细" in name)
        if role and whose in owners and fold(name) not in taken and not is_another_address:
            found[name] = role.name
    # An order's state is no province.
    has_city = "city" in found.values() or any(role and role.name == "city" for role, _ in map(_read_name, chosen))
    return [name for name in found if has_city or not fold(name).endswith("state")]


def left_out_notice(names: Sequence[str], table: str) -> Message:
    return Message(
        f"{table} also has address columns that were not chosen: {listed(names)}. "
        "Without them, addresses in different places may be taken for the same.",
        f"{table} 还有未选择的地址列：{listed(names)}。缺少这些列，不同地方的地址可能被判为相同。",
    )
