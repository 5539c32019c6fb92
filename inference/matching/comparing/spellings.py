"""Whether two names are surely one name, written twice. `likeness` only says how alike they are."""

import re

from rapidfuzz.distance import OSA, Hamming

from inference.matching.comparing.likeness import abbreviates
from inference.matching.parsing.address import Address, Name
from inference.matching.parsing.gazetteer import gazetteer, stem
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import COMMON, MARKERS, TELLS_DOORS, Kind

_COUNTING = frozenset("一二三四五六七八九十西")
_INSTITUTION = re.compile("[局委厅院所办校]$|校区$|[大中小]学$|银行$|政府$")
# At one house number, a name may go without one of these.
_PLAIN_ENDING = re.compile(
    "(?:花园|花苑|家园|大厦|广场|中心|百货|科技|小区|[店厂社园])?(?:(?:股份)?有限(?:责任)?公司|公司)?"
)
_DOUBLED_LETTER = re.compile(r"([A-Z])\1")


def _is_real(word: str, name: str) -> bool:
    """There are so many towns that one of their names counts only where it is most of a name."""
    known = gazetteer()
    return word in known.names or (word in known.towns and len(COMMON.sub("", name)) <= 4)


def are_homophones(a: str, b: str) -> bool:
    """Whether one of two names that sound alike has a slip of the keyboard: one wrong character, which makes no sense.

    山西南路 and 陕西南路 both make sense, and so do 文一路 and 文艺路.
    """
    changed = [at for at in range(len(a)) if a[at] != b[at]] if len(a) == len(b) else []
    if len(changed) != 1:
        return False
    at = changed[0]
    if at and not _COUNTING.isdisjoint((a[at], b[at])) and a[at + 1 : at + 2] in ("路", "街", "村", "区", "巷"):
        return False
    words = (slice(start, start + 2) for start in (at - 1, at) if 0 <= start < len(a) - 1)
    return not any(_is_real(a[word], a) and _is_real(b[word], b) for word in words)


def _without_area(text: str, addresses: tuple[Address, Address]) -> str:
    """A name without the divisions and towns of these addresses at its start, or a division at its end."""
    for address in addresses:
        divisions = [name for name in (*address.area.names, *address.former) if name]
        towns = (address.town.text, address.town.key) if address.town else ()
        for start in (*(form for name in divisions for form in (name, stem(name))), *towns):
            if len(text) - len(start) > 2 and len(start) > 1:
                text = text.removeprefix(start).removesuffix(start if start[-1] in "省市区县" else "")
    return text


def _is_same_wording(a: Name, b: Name) -> bool:
    """The key leaves off endings and cities, but 青禾村 is not 青禾小区, nor 杭州青禾公司 宁波青禾公司."""
    if a.key != b.key and not (a.sound == b.sound and _has_one_slip(a, b)):
        return False
    if a.kind != b.kind and max(a.kind, b.kind) < Kind.OTHER:
        return False
    starts = [name.text.partition(name.key[:2])[0][:2] if name.key[:2] in name.text else "" for name in (a, b)]
    return not all(starts) or starts[0] == starts[1]


def _has_one_slip(a: Name, b: Name) -> bool:
    # The key has digits for numerals, which a slip may have made or unmade.
    return are_homophones(a.text, b.text) or are_homophones(a.key, b.key)


def _is_one_slip_apart(a: Name, b: Name) -> bool:
    """Whatever the keys are. A slip may be in a city's name, which the key would have left off."""
    return len(a.text) == len(b.text) and sound(a.text) == sound(b.text) and are_homophones(a.text, b.text)


def may_be_two_slips(a: Name, b: Name) -> bool:
    """Two such spellings are not surely one name, but a third that is like both makes them so."""
    return len(a.text) == len(b.text) and Hamming.distance(a.text, b.text) == 2 and sound(a.text) == sound(b.text)


def _is_abbreviated(short: Name, long: Name) -> bool:
    """Offices and schools go by short forms. A shop or an estate with a character less is another one."""
    for few, many in ((short.key, long.key), (short.text, long.text)) if _INSTITUTION.search(long.text) else ():
        dropped = "".join(character for character in many if character not in few)
        is_plain = len(dropped) > 1 and MARKERS.isdisjoint(dropped) and not TELLS_DOORS.search(dropped)
        if is_plain and few[-1] == many[-1] and abbreviates(few, many):
            return True
    return False


def _is_cut_short(short: Name, long: Name) -> bool:
    """阳光水榭 for 阳光水榭花园, or 青禾苑 for 万科青禾苑. But 东青禾苑 is a neighbour."""
    before, found, after = long.text.partition(short.key)
    if not found or len(short.core) < 2 or len(short.key) < 3 or not _PLAIN_ENDING.fullmatch(after):
        return False
    is_plain_start = len(before) > 1 and MARKERS.isdisjoint(before) and not TELLS_DOORS.search(before)
    return not before or (is_plain_start and long.kind == Kind.PREMISES)


def is_same_name(a: Name, b: Name, addresses: tuple[Address, Address], *, at_one_number: bool = False) -> bool:
    if a.text == b.text or _is_same_wording(a, b) or _is_one_slip_apart(a, b):
        return True
    if _without_area(a.text, addresses) == _without_area(b.text, addresses):
        return True
    return at_one_number and any(_is_abbreviated(*two) or _is_cut_short(*two) for two in ((a, b), (b, a)))


def is_same_latin_street(a: Name, b: Name) -> bool:
    """A doubled letter or two swapped ones are slips. Clinton and Clifton are two streets."""
    one, other = (_DOUBLED_LETTER.sub(r"\1", name.sound) for name in (a, b))
    return one == other or (sorted(one) == sorted(other) and OSA.distance(one, other) == 1)
