"""Addresses in Latin script: a house number, a street, a unit and a postcode, among other words."""

import re
import unicodedata

from inference.matching.parsing.address import Address, Name
from inference.matching.parsing.words import Kind


def _table(text: str) -> dict[str, str]:
    """The usual spelling of each word. Each group's first word stands for them all."""
    return {word: group.split()[0] for group in text.split(",") for word in group.split()}


STREET_TYPES = _table(
    """ST STREET STR STRASSE, AVE AVENUE AV, RD ROAD, BLVD BOULEVARD BD, DR DRIVE, LN LANE, PL PLACE, CT COURT,
    SQ SQUARE, PKWY PARKWAY, HWY HIGHWAY, TER TERRACE, CIR CIRCLE, CRES CRESCENT, WAY, PLZ PLAZA, TRL TRAIL,
    EXPY EXPRESSWAY, CLOSE, RUE, VIA, CALLE, AVENIDA AVDA, RUA, WEG, PLATZ, GASSE, ALLEE, STRAAT, JALAN JL"""
)
DIRECTIONS = _table("N NORTH, S SOUTH SO, E EAST, W WEST, NE NORTHEAST, NW NORTHWEST, SE SOUTHEAST, SW SOUTHWEST")
_ORDINALS = "FIRST SECOND THIRD FOURTH FIFTH SIXTH SEVENTH EIGHTH NINTH TENTH ELEVENTH TWELFTH"
_SPELLINGS = {
    **STREET_TYPES,
    **DIRECTIONS,
    **_table("ST SAINT, MT MOUNT, FT FORT, CENTER CENTRE CTR, BOX POB"),
    **{word: f"{number}TH" for number, word in enumerate(_ORDINALS.split(), 1)},
}
_ROLES = _table(
    "room APT APARTMENT SUITE STE UNIT RM ROOM FLAT #, floor FL FLR FLOOR LEVEL, building BLDG BUILDING BLOCK BLK TOWER"
)
# These say which door of a house is meant, wherever they stand.
_POSITIONS = frozenset(
    [
        "LEFT",
        "RIGHT",
        "REAR",
        "FRONT",
        "BACK",
        "SIDE",
        "UPPER",
        "LOWER",
        "UPSTAIRS",
        "DOWNSTAIRS",
        "UP",
        "DOWN",
        "TOP",
        "BOTTOM",
        "MIDDLE",
        "BASEMENT",
        "BSMT",
        "GROUND",
        "ATTIC",
        "GARAGE",
        "ANNEX",
        "ANNEXE",
        "PENTHOUSE",
        "PH",
        "LOBBY",
        "OFFICE",
        "SHOP",
        "DOOR",
        "GATE",
        "WING",
        "OPPOSITE",
        "BEHIND",
        "NEAR",
        "NEXT",
        "BIS",
        "LINKS",
        "RECHTS",
        "MITTE",
        "HINTERHAUS",
        "VORDERHAUS",
        "EG",
        "OG",
        "DG",
        "UG",
        "GAUCHE",
        "DROITE",
        "RDC",
        "IZQ",
        "IZQUIERDA",
        "DCHA",
        "DERECHA",
        "BAJO",
        "SX",
        "DX",
    ]
)
_MASK = re.compile(r"[*?]|(?<![A-Z])XX|[0-9]X\b")
_TYPES_FIRST = ("RUE", "VIA", "CALLE", "AVENIDA", "RUA", "JALAN")
_COMPOUND = re.compile(r"(?<=[A-Z]{3})(STRASSE|STR|WEG|PLATZ|GASSE|ALLEE|STRAAT)\b")
_ORDINAL = re.compile(r"\b([0-9]+)(?:ST|ND|RD|TH)\b")
_WORD = re.compile(r"[0-9]+[A-Z]?(?:[-/][0-9]+[A-Z]?)+\b|[^\W_]+|[#,]")
_NUMBER = re.compile(r"[0-9]{1,6}[A-Z]?(?:[-/][0-9]+[A-Z]?)*")
_POSTCODE = re.compile(
    r"\b(?:(?P<digits>[0-9]{5,6})(?:-[0-9]{4})?|[A-Z]{1,2}[0-9][0-9A-Z]? ?[0-9][A-Z]{2})\b(?! ?[NSEW]\b)"
)
_PHONE = re.compile(r"\+[0-9][0-9 ()-]{8,}[0-9]|\(?\b[0-9]{3}\)?[-. ]?[0-9]{3}[-.][0-9]{4}\b|\b[0-9]{10,}\b")


def _name(words: list[str], kind: Kind) -> Name:
    key = " ".join(words)
    core = " ".join(word for word in words if word not in STREET_TYPES and word not in DIRECTIONS) or key
    return Name(key, kind, key, re.sub(r"(?<=[0-9])TH", "", core), core.replace(" ", ""))


def words_of(text: str) -> list[str]:
    plain = "".join(char for char in unicodedata.normalize("NFKD", text) if not unicodedata.combining(char))
    plain = re.sub(r"\bP\.? ?O\.? ?(?=BOX)|\bNO\b\.? ?(?=[0-9])|['’]", "", plain)
    plain = _ORDINAL.sub(r"\1TH", _COMPOUND.sub(r" \1", plain))
    return [_SPELLINGS.get(word, word) for word in _WORD.findall(plain)]


def _take_inner(address: Address, words: list[str]) -> list[str]:
    rest: list[str] = []
    words = [word for at, word in enumerate(words) if not (word == "#" and at and words[at - 1] in _ROLES)]
    at = 0
    while at < len(words):
        role, following = _ROLES.get(words[at]), words[at + 1 : at + 2]
        if role == "floor" and rest and rest[-1].endswith("TH") and rest[-1][0].isdigit():
            address.floor = rest.pop().removesuffix("TH")
        elif (
            role
            and following
            and not getattr(address, role)
            and re.fullmatch(r"[A-Z]|\w{0,2}[0-9][\w-]{0,3}", following[0])
        ):
            setattr(address, role, following[0].lstrip("0") or "0")
            at += 1
        else:
            rest.append(words[at])
        at += 1
    return rest


def _street_after(words: list[str], start: int) -> int:
    """Where a street that starts at `start` ends."""
    for at in range(start, len(words)):
        is_named = any(word not in DIRECTIONS for word in words[start:at]) or (
            at > start and words[at + 1 : at + 2] in ([], [","])
        )
        if words[at] == "," or (is_named and _NUMBER.fullmatch(words[at])):
            return at
        if words[at] in STREET_TYPES and is_named and words[start] not in _TYPES_FIRST:
            ends = words[at + 1 : at + 2]
            return at + 1 + bool(ends and (ends[0] in DIRECTIONS or ends[0] in STREET_TYPES))
    return len(words)


def _take_street(address: Address, words: list[str]) -> list[str]:
    numbers = [at for at, word in enumerate(words) if _NUMBER.fullmatch(word)]
    typed = next((at for at, word in enumerate(words) if word in STREET_TYPES and (at or word in _TYPES_FIRST)), None)
    if not numbers:
        start = max((at + 1 for at, word in enumerate(words[: typed or 0]) if word == ","), default=0)
        first, last = start, _street_after(words, start) if typed is not None else start
        street = words[first:last]
    else:
        at = numbers[0]
        if at and (words[at - 1] == "BOX" or (typed is not None and typed < at and "," not in words[typed : at - 1])):
            # Hauptstrasse 5, Via Roma 12, Box 40
            end = at - (words[at - 1] == ",")
            first = max((position + 1 for position, word in enumerate(words[:end]) if word == ","), default=0)
            street, last = words[first:end], at + 1
        else:
            start = at + 1 + (words[at + 1 : at + 2] == [","])
            first, last = at, _street_after(words, start)
            street = words[start:last]
        address.number = words[at].lstrip("0") or "0"
    address.road = _name(street, Kind.ROAD) if street else None
    return [*words[:first], ",", *words[last:]]


def _tells_doors(word: str) -> bool:
    is_lone_letter = len(word) == 1 and word.isalpha() and word not in (*DIRECTIONS, "U")
    return word in _POSITIONS or is_lone_letter or (word in _ROLES and len(word) > 2)


def read_latin(address: Address, folded: str) -> None:
    address.is_latin, address.phone = True, ", ".join(_PHONE.findall(folded))
    text = _PHONE.sub(",", folded)
    address.rest = " ".join(address.text.split()) if not address.phone else text.strip(" ,").title()
    for found in _POSTCODE.finditer(text):
        if re.search("[0-9]|,", text[: found.start()]) and not text[: found.start()].rstrip().endswith("BOX"):
            address.postcode = (found["digits"] or found[0]).replace(" ", "")
            text = f"{text[: found.start()]},{text[found.end() :]}"
            break
    words = [word for word in _take_street(address, _take_inner(address, words_of(text))) if word != "#"]
    # A street with no type runs on into whatever follows it.
    after_street = address.road.key.split()[1:] if address.road and address.road.core == address.road.key else []
    address.unread = tuple(word for word in (*after_street, *words) if _tells_doors(word))
    address.is_masked = bool(_MASK.search(text))
    words = [word for word in words if word not in address.unread]
    numbers = [word for word in words if any(map(str.isdigit, word))]
    if numbers and not address.room:
        address.room, address.has_guessed_roles = numbers.pop(0), True
    address.extra = tuple(numbers)
    address.sequence = tuple(filter(None, (address.building, address.floor, address.room, *numbers)))
    names = " ".join(word for word in words if not any(map(str.isdigit, word))).split(",")
    names = [name for name in names if name.strip()]
    address.names = tuple(_name(name.split(), Kind.OTHER) for name in (*names[:7], " ".join(names[7:])) if name)


def is_latin_address(address: Address) -> bool:
    """Whether a text in Latin script is an address. A number and a word are not enough: '3 apples' has them too."""
    words = address.road.key.split() if address.road else []
    if any(word in STREET_TYPES or word == "BOX" for word in words):
        return bool(address.number) or len(words) > 1
    is_marked = any(word in DIRECTIONS for word in words) or address.postcode or address.sequence or address.names
    is_capitalised = not address.text.islower() and len(address.number) > 1
    return bool(address.number and re.search("[A-Z]{3}|[0-9]", "".join(words)) and (is_marked or is_capitalised))
