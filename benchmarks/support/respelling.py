"""Lists of addresses with known duplicates, made from addresses whose parts are labelled.

An address is a list of (tag, text), with the tags of elements.tsv. Nothing here uses Duiyi's parser.
"""

import random
import re
from functools import cache

_NUMERALS = "零一二三四五六七八九"
_FULL_WIDTH = {code: code + 0xFEE0 for code in range(0x21, 0x7F)}
_ENDINGS = {"houseno": ("栋", "幢", "号楼", "#", "座"), "cellno": ("单元",), "roomno": ("室", "", "房")}
_DIVISIONS = ("prov", "city", "district")
_NUMBERED = re.compile(r"([0-9]+)(栋|幢|号楼|座|单元|室)?")
_RECIPIENTS = ("测试买家", "王先生", "李女士", "张小明")


@cache
def _traditional():
    import opencc

    return opencc.OpenCC("s2t")


@cache
def _homophones():
    """Among the 3,755 commonest characters."""
    from pypinyin import lazy_pinyin

    common = [bytes((row, cell)).decode("gb2312", "ignore") for row in range(0xB0, 0xD8) for cell in range(0xA1, 0xFF)]
    by_sound = {}
    for character in filter(None, common):
        by_sound.setdefault(lazy_pinyin(character)[0], []).append(character)
    return {one: [other for other in same if other != one] for same in by_sound.values() for one in same}


def _in_numerals(number):
    value = int(number)
    if value >= 100:
        return "".join(_NUMERALS[int(digit)] for digit in number)
    tens, ones = divmod(value, 10)
    return (_NUMERALS[tens] * (tens > 1) + "十" * (tens > 0) + _NUMERALS[ones] * (ones > 0)) or "零"


def text_of(parts):
    return "".join(text for _, text in parts)


def _inner(parts):
    return [at for at, (tag, text) in enumerate(parts) if tag in _ENDINGS and _NUMBERED.fullmatch(text)]


def _drop_province(parts, generator):
    has_city = any(tag == "city" for tag, _ in parts)
    return [part for part in parts if part[0] != "prov" or not has_city]


def _shorten_divisions(parts, generator):
    return [(tag, re.sub("(?<=..)[省市]$", "", text) if tag in ("prov", "city") else text) for tag, text in parts]


def _change_endings(parts, generator):
    parts = list(parts)
    for at in _inner(parts):
        tag, text = parts[at]
        number, ending = _NUMBERED.fullmatch(text).groups()
        if ending:
            parts[at] = tag, number + generator.choice(_ENDINGS[tag])
    return parts


def _hyphenate(parts, generator):
    inner = _inner(parts)
    if [parts[at][0] for at in inner] != list(_ENDINGS) or inner[-1] - inner[0] != 2:
        return parts
    joined = "-".join(_NUMBERED.fullmatch(parts[at][1])[1] for at in inner)
    return [*parts[: inner[0]], ("inner", joined), *parts[inner[-1] + 1 :]]


def _use_numerals(parts, generator):
    def spell(text):
        return re.sub("^[0-9]{1,2}(?=[号栋幢座楼层单])", lambda found: _in_numerals(found[0]), text)

    return [(tag, spell(text) if tag in ("roadno", "houseno", "cellno", "floorno") else text) for tag, text in parts]


def _mistype(parts, generator):
    """One of the first two characters of a road or place becomes another with the same sound."""
    named = [at for at, (tag, text) in enumerate(parts) if tag in ("road", "poi") and len(text) > 2]
    if not named:
        return parts
    at, position = generator.choice(named), generator.randrange(2)
    tag, text = parts[at]
    wrong = generator.choice(_homophones().get(text[position]) or [text[position]])
    return [*parts[:at], (tag, text[:position] + wrong + text[position + 1 :]), *parts[at + 1 :]]


def _move_divisions(parts, generator):
    if any(tag == "redundant" for tag, _ in parts):
        return parts
    return [
        *(part for part in parts if part[0] not in _DIVISIONS),
        ("", " "),
        *(p for p in parts if p[0] in _DIVISIONS),
    ]


def _space_out(parts, generator):
    gap = generator.choice(" ，")
    return [(tag, text + gap * (tag in (*_DIVISIONS, "town", "roadno", "poi"))) for tag, text in parts]


def _add_recipient(parts, generator):
    phone = f"138{generator.randrange(10**8):08}" + f"-{generator.randrange(10**4):04}" * (generator.random() < 0.3)
    contact = f"{generator.choice(_RECIPIENTS)} {phone}"
    return generator.choice(([("", f"{contact} "), *parts], [*parts, ("", f" {contact}")]))


def _widen(parts, generator):
    return [(tag, text.translate(_FULL_WIDTH)) for tag, text in parts]


def _use_traditional(parts, generator):
    return [("", _traditional().convert(text_of(parts)))]


# In the order in which they are applied.
RESPELLINGS = (
    *(_drop_province, _shorten_divisions, _hyphenate, _change_endings, _use_numerals, _mistype, _move_divisions),
    *(_space_out, _add_recipient, _widen, _use_traditional),
)


def respelt(parts, generator, ways=None):
    for respell in ways or sorted(generator.sample(RESPELLINGS, generator.randint(1, 3)), key=RESPELLINGS.index):
        parts = respell(parts, generator)
    return text_of(parts)


def neighbour(parts, generator):
    """The address with another building, unit or room. One that has none of them is given all three."""
    inner = _inner(parts)
    if not inner:
        return [*parts, *flat(generator)] if parts[-1][0] in ("poi", "roadno") and parts[-1][1][-1] > "z" else parts
    at = generator.choice(inner)
    number, ending = _NUMBERED.fullmatch(parts[at][1]).groups()
    changed = str(int(number) + generator.randint(1, 9 if parts[at][0] == "cellno" else 200)) + (ending or "")
    return [*parts[:at], (parts[at][0], changed), *parts[at + 1 :]]


def flat(generator, buildings=30):
    room = f"{generator.randint(1, 33)}0{generator.randint(1, 8)}室"
    building, unit = generator.randint(1, buildings), generator.randint(1, 6)
    return [("houseno", f"{building}栋"), ("cellno", f"{unit}单元"), ("roomno", room)]


def _door(parts):
    """What tells one door from another, by the labels alone."""
    telling = [(tag, text) for tag, text in parts if tag not in (*_DIVISIONS, "redundant", "country")] or parts
    return tuple(found[1] if (found := _NUMBERED.fullmatch(text)) else text.upper() for _, text in telling)


def orders(sources, count, *, in_one_estate=0.0, seed=0):
    """`count` texts in a shuffled order, and for each the number of its door. About a third are repeats."""
    generator, doors, rows = random.Random(seed), {}, []
    estate = [("prov", "浙江省"), ("city", "杭州市"), ("district", "西湖区"), ("road", "青禾路"), ("roadno", "18号")]
    estate.append(("poi", "青禾苑"))
    latest, at = list(sources), 0
    generator.shuffle(latest)
    while len(rows) < count:
        if generator.random() < in_one_estate:
            parts = [*estate, *flat(generator, 10 + count // 1000)]
        else:
            at += 1
            parts = latest[at % len(latest)]
            latest[at % len(latest)] = neighbour(parts, generator)
        while (door := _door(parts)) in doors and parts is not (other := neighbour(parts, generator)):
            parts = other
        if door not in doors:
            doors[door] = len(doors)
            repeats = generator.choice((0, 0, 0, 0, 1, 2))
            rows += [
                (text, doors[door]) for text in (text_of(parts), *(respelt(parts, generator) for _ in range(repeats)))
            ]
    rows = generator.sample(rows[:count], count)
    return [text for text, _ in rows], [door for _, door in rows]
