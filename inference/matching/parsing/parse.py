"""From the text of an address to its parts."""

import re
import threading

from cachetools import LRUCache

from inference.core.message import Message
from inference.matching.parsing.address import Address
from inference.matching.parsing.cleaning import clean
from inference.matching.parsing.divisions import AreaReader
from inference.matching.parsing.gazetteer import gazetteer
from inference.matching.parsing.latin import is_latin_address, read_latin
from inference.matching.parsing.normalise import HAN, fold
from inference.matching.parsing.street import Street, Trail
from inference.matching.parsing.words import LIKE_A_PLACE, Kind

MAX_CHARACTERS = 300
EMPTY = Message("The address is empty.", "地址为空。")
NOT_AN_ADDRESS = Message("This is not an address.", "这不是地址。")
TOO_LONG = Message(
    f"This is not an address: it is over {MAX_CHARACTERS} characters long.",
    f"这不是地址：超过了 {MAX_CHARACTERS} 个字符。",
)
NO_DOOR = Message(
    "It names no door: that takes a house number, a building or a named place, with nothing masked.",
    "没有具体到门：需要门牌号、楼栋或有名称的地点，且未被遮盖。",
)
# By the number that a job stores in place of a row's address. A number never changes its meaning.
FAULTS: dict[int, str] = {-1: EMPTY, -2: NOT_AN_ADDRESS, -3: TOO_LONG}
FAULT_NUMBERS = {fault: number for number, fault in FAULTS.items()}
_CHINESE = re.compile(f"[{HAN}]")
_PLACEHOLDER = re.compile(
    "^(?:暂?无|没有|未知|未填写?|不详|待定|待补充|同上|测试|自提|自取|到店|门店自提|上门自提|见备注)"
)

# A floor up to 49, and a flat up to 29.
_LIKE_A_ROOM = re.compile("[0-4][0-9][0-2][0-9]")

_recent: LRUCache[str, Address] = LRUCache(20_000)
_lock = threading.Lock()


def parse(text: str) -> Address:
    with _lock:
        address = _recent.get(text)
    if address is None:
        address = parse_once(text)
        if len(text) <= MAX_CHARACTERS:
            with _lock:
                _recent[text] = address
    return address


def parse_once(text: str, trail: Trail | None = None) -> Address:
    """Parse a text that will not come again, and so should not push others out of the cache.

    `trail` is given the parts of a Chinese address in the order in which they were written.
    """
    address = Address(text)
    if len(text) > MAX_CHARACTERS and len(text := " ".join(text.split())) > MAX_CHARACTERS:
        address.fault = TOO_LONG
        return address
    folded = fold(text)
    if not folded:
        address.fault = EMPTY
    elif _CHINESE.search(folded):
        _read_chinese(address, folded, trail)
        address.fault = "" if _is_chinese_address(address) else NOT_AN_ADDRESS
    else:
        read_latin(address, folded)
        address.fault = "" if is_latin_address(address) else NOT_AN_ADDRESS
    return address


def _read_chinese(address: Address, folded: str, trail: Trail | None) -> None:
    cleaned, area = clean(folded, gazetteer().names), AreaReader()
    rest = area.read(cleaned.text)
    address.rest, address.recipient, address.phone = (
        area.town + rest,
        cleaned.recipient or area.recipient,
        cleaned.phone,
    )
    address.unread, address.directions, address.is_masked = cleaned.unread, cleaned.directions, cleaned.is_masked
    street = Street(address, area)
    street.read(rest)
    address.divisions_written = area.names_read
    address.stated, address.area, address.former = area.stated, area.likely, tuple(area.former)
    if cleaned.last_number and not address.room and _may_be_room(cleaned.last_number, address):
        address.unread += (cleaned.last_number,)
    if trail is not None:
        trail += street.trail


def _may_be_room(number: str, address: Address) -> bool:
    """Shops give each order a phone extension of four digits, and few of those read as a floor and a flat."""
    return bool(_LIKE_A_ROOM.fullmatch(number) if len(number) == 4 else address.sequence)


def _is_chinese_address(address: Address) -> bool:
    if address.stated.candidates or address.town or (address.road and (address.number or len(address.road.text) > 2)):
        return True
    if not (address.names or address.area.candidates) or _PLACEHOLDER.match(address.rest):
        return False
    has_labelled_number = address.number or address.sections or (address.sequence and not address.has_guessed_roles)
    is_named_place = any(name.kind != Kind.OTHER or LIKE_A_PLACE.search(name.text) for name in address.names)
    return bool(has_labelled_number or is_named_place or len(address.sequence) > 1 or address.gate or address.near)
