"""Reading the numbers in a text, in any notation: 350,000, 350 000, 35万, 三十五万, 0.35 million."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from functools import lru_cache
from operator import itemgetter

import regex

_CJK_DIGITS = {
    character: value
    for value, characters in enumerate(("零〇", "一", "二两兩", "三", "四", "五", "六", "七", "八", "九"))
    for character in characters
}
_CJK_UNITS = {"十": 10, "百": 100, "千": 1000, "천": 1000, "万": 10**4, "萬": 10**4, "만": 10**4}
_CJK_UNITS |= {"亿": 10**8, "億": 10**8, "억": 10**8}
_SCALE_WORDS = {
    2: "hundred|hundert",
    3: r"thousand|tausend|mille|mila|mil|duizend|тыс\w*|тис\w*|tys\w*|tis\w*|ribu|nghìn|ngàn|مىڭ\w*",
    5: "lakhs?",
    6: r"mill?i[oó]n\w*|mill[oó]n\w*|milh(?:ão|ões)|miljoen|milyon|mio|mln"
    r"|млн|м[иі]л[лиіьй]+он\w*|juta|triệu|م[ىي]?ليون\w*",
    7: "crores?",
    9: r"billions?|bn|mill?i[aá]rd\w*|miljard|mill?[iy]ar|mrd|mld|bilh(?:ão|ões)|млрд|м[иі]л[лиіь]+[ая]рд\w*|bilion|tỷ",
    12: r"trillions?|tn|billionen|bill[oó]n(?:es)?|трлн|триллион\w*",
}
# Between these languages a wrong power of ten can be told from a scale word that is merely unknown.
KNOWN_SCALES = frozenset(
    ("zh", "yue", "ja", "en", "de", "fr", "es", "pt", "it", "nl", "ru", "uk", "pl", "cs", "id", "ms", "vi")
)
_LETTER_SCALES = {"k": 3, "m": 6, "b": 9, "w": 4}

_FIGURE = r"(?:[0-9]{1,3}(?:[ '’][0-9]{3}(?![0-9]))+(?:[.,][0-9]+)?|[0-9]+(?:[.,][0-9]+)*)"
_DIGITS, _UNITS = "".join(_CJK_DIGITS), "".join(_CJK_UNITS)
# 千克 is a kilogram, and 百分 a percentage.
_UNIT = rf"(?:(?!千[克米瓦卡焦帕赫]|百分)[{_UNITS}])"
_CJK_NUMBER = (
    rf"(?:(?:{_FIGURE} ?[多余]?|[{_DIGITS}]+(?:点[{_DIGITS}]+)?){_UNIT}+|十{_UNIT}*)+(?:[{_DIGITS}]+|[0-9]{{1,4}})?"
)
_NUMBER = regex.compile(rf"(?<cjk>{_CJK_NUMBER}|[{_DIGITS}]+(?:点[{_DIGITS}]+)?)|{_FIGURE}")
_CJK_TOKEN = regex.compile(rf"[{_UNITS}]|{_FIGURE}|[{_DIGITS}点]+")
_SCALE = regex.compile(
    r"[ \-]?(?:" + "|".join(f"(?<e{power}>{words})" for power, words in _SCALE_WORDS.items()) + r")\b", regex.I
)
_LETTER_SCALE = regex.compile(r" ?([kmbw])(?![A-Za-z])", regex.I)
# 1.2w件 are 12,000 pieces, but 65w快充 is in watts.
_TEN_THOUSAND = regex.compile(r"[wW](?:\+|多|[件人条个单元块次份台册]|粉|好评|销量|播放|用户)")
# 1米8 is 1.8 m, and 三块五 is 3.5 yuan.
_TENTHS = regex.compile(rf"(?<=[0-9{_DIGITS}十])[米块塊]([0-9]|[{_DIGITS}])(?![0-9.{_UNITS}])")
_CLOCK = regex.compile(r"(?:[:.][0-9]{2})? ?(?:[ap]\.?m\b|o'clock|uhr|h(?![a-z])|heures|[点點时時])|:[0-9]{2}", regex.I)
# After a numeral, 两 is a weight.
_OUNCE = regex.compile("(?<=[二三四五六七八九])[两兩]")
# The 53 of 1950-53.
_YEAR_BEFORE = regex.compile(r"(?<=\b(1[89]|20)[0-9]{2}[-–/])")
_DECADE = regex.compile(r"['’]?s\b|er\b")
_RANGE = regex.compile(rf" ?(?:[-–~至到]|to|bis|à) ?(?={_FIGURE})")
# Languages that number their months, and say "the 20th century's 80s".
_CALENDAR = regex.compile(r" ?(?:[月월]|世[纪紀]|- ?ئاي|- ?ئەسىر)|(?<=(?:ཟླ་?|[Tt]háng) ?[0-9]{1,2})")
# After a Chinese numeral, these show that it counts something, and is no part of a word.
COUNTER = regex.compile(
    r" ?[多余餘]?(?:[个個件只隻片次双雙盒包瓶袋张張台位名人条條套本辆輛份颗顆粒支根块塊"
    r"岁歲年月日天周元倍级級层層家所种種项項场場米克斤升吨噸页頁]"
    r"|小[时時]|分[钟鐘]|公[里斤]|[美欧歐日港]元|[厘毫][米升克安]|\W|$)"
)
_OTHER_DIGIT = regex.compile(r"[^\P{Nd}0-9]")
_SEPARATORS = str.maketrans("\u00a0\u202f\u2009٫٬．", "   .,.")
_NO_GROUP_SPACES = str.maketrans("", "", " '’")
_DIGIT_RUN = regex.compile("[0-9]+")
_MARK = regex.compile("[.,]")
_MAX_DIGITS = 40
# Each of these starts with a plain set of characters, which the search skips to at once.
_FIGURE_AND_WORD = re.compile(r"([0-9][0-9]*+(?:[.,'’ ][0-9]++)*+)(?=[ \-]?([^\W\d]{1,20})|)")
_NUMERAL = re.compile(rf"[{_UNITS}{_DIGITS}](?:(?<=[{_UNITS}])|[{_DIGITS}点]{{2}})")
# Beyond Latin letters, Chinese characters and their usual punctuation, there may be other digits.
_UNUSUAL = re.compile(r"[^\x00-\x9f\xa1-\u052f\u2010-\u2027\u3000-\u9fff！（），：；？]")


@dataclass(frozen=True, slots=True)
class Quantity:
    written: str
    start: int
    # Every way to read it: 1,200 may be 1200 or 1.2, and 3 pm may be 3 or 15.
    values: frozenset[Decimal]
    # The separate numbers that it may be instead, as in a date or a version.
    parts: frozenset[Decimal]
    # Other languages may say it with a word, or not at all: a month, a century, or the 一 of 一起.
    optional: bool

    @property
    def end(self) -> int:
        return self.start + len(self.written)


def has_same_figures(source: str, text: str) -> bool:
    """Whether it is sure that no number has changed. Most rows have plain figures or none, and need not be read."""
    before, after = plain_figures(source), plain_figures(text)
    return before is not None and after is not None and [*map(itemgetter(0), before)] == [*map(itemgetter(0), after)]


def plain_figures(text: str) -> list[tuple[str, str]] | None:
    """Its figures in order, each with the word after it. None where a numeral or a scale may change their value."""
    if not text.isascii() and (_UNUSUAL.search(text) or _NUMERAL.search(text)):
        return None
    figures = _FIGURE_AND_WORD.findall(text)
    for _, following in figures:
        if following and _is_scale(following):
            return None
    return sorted(figures)


@lru_cache(4096)
def _is_scale(word: str) -> bool:
    return bool(_SCALE.match(word)) or (word[0] in "wW" and not word[1:2].isascii())


def read_quantities(text: str, *, has_decimal_point: bool = False) -> list[Quantity]:
    """Without `has_decimal_point`, 1,200 may be 1200 or 1.2."""
    if not text.isascii():
        text = _OTHER_DIGIT.sub(lambda digit: str(unicodedata.digit(digit[0], 0)), text).translate(_SEPARATORS)
        text = _OUNCE.sub("両", text)
    quantities: list[Quantity] = []
    last_end = 0
    for found in _NUMBER.finditer(text):
        quantity = _read(found, text, has_decimal_point)
        adjacent = quantities and found.start() - last_end == 1 and text[last_end] == " "
        if adjacent and _is_scaled(quantities[-1]) and _is_scaled(quantity):
            # "3 million 260 thousand" may be one number.
            larger = quantities.pop()
            sums = frozenset(first + second for first in larger.values for second in quantity.values)
            written = text[larger.start : quantity.end]
            quantity = Quantity(written, larger.start, sums, larger.values | quantity.values, False)
        quantities.append(quantity)
        last_end = quantity.end
    return quantities


def _is_scaled(quantity: Quantity) -> bool:
    return quantity.written.count(" ") == 1 and quantity.written[-1].isalpha()


def _read(found: regex.Match[str], text: str, has_decimal_point: bool) -> Quantity:
    written, end = found[0], found.end()
    parts = {Decimal(part) for part in _DIGIT_RUN.findall(written)}
    if found["cjk"]:
        values = {_cjk_value(written[:_MAX_DIGITS])}
        optional, parts = not parts and (len(written) < 3 or not COUNTER.match(text, end)), set()
    else:
        values = set(_readings(written))
        if has_decimal_point and len(values) > 1 and "," in written:
            values = {max(values)}
        optional = False
        power, scale_end = _scale(text, end)
        if power:
            values, parts, written = {value.scaleb(power) for value in values}, set(), text[found.start() : scale_end]
        else:
            values |= set(_other_readings(values, text, end))
            # 1.5 is not 5.1, and 1,200 is not 200: only something like 25.12.2026 or 10.30 am comes apart.
            is_list = " " in written and 0 not in parts
            parts = parts if len(parts) > 1 and (not values or is_list or _CLOCK.match(text, end)) else set()
    if len(written) == 2 and (century := _YEAR_BEFORE.match(text, found.start())):
        values |= {value + 100 * int(century[1]) for value in values}
    if tenths := _TENTHS.match(text, end):
        values |= {value + _cjk_value(tenths[1]) / 10 for value in values}
    optional |= bool(found.start() > 1 and _TENTHS.match(text, found.start() - 1))
    optional |= bool(_CALENDAR.match(text, end)) or values == {0}
    return Quantity(written, found.start(), frozenset(values), frozenset(parts), optional)


def _readings(figure: str) -> Iterator[Decimal]:
    groups = _MARK.split(figure.translate(_NO_GROUP_SPACES))
    marks = _MARK.findall(figure)
    grouped = len(groups[0]) <= 3 and not groups[0].startswith("0") and all(len(g) in (2, 3) for g in groups[1:-1])
    if not marks or (grouped and len(groups[-1]) == 3 and len(set(marks)) == 1):
        yield Decimal("".join(groups))
    if len(marks) == 1 or (marks and grouped and marks[-1] not in marks[:-1]):
        yield Decimal("".join(groups[:-1]) + "." + groups[-1])


def _scale(text: str, start: int) -> tuple[int, int]:
    """The power of ten that the words at `start` give, and where they end."""
    power = 0
    for _ in range(2):  # "mil millones"
        if word := _SCALE.match(text, start):
            power, start = power + int(str(word.lastgroup)[1:]), word.end()
    if not power and _TEN_THOUSAND.match(text, start):
        return 4, start + 1
    return power, start


def _other_readings(values: set[Decimal], text: str, end: int) -> Iterator[Decimal]:
    powers = [_LETTER_SCALES[letter[1].lower()]] if (letter := _LETTER_SCALE.match(text, end)) else []
    powers += [3] if text[end : end + 1] == "千" else []
    if (dash := _RANGE.match(text, end)) and (upper := _NUMBER.match(text, dash.end())):
        # The 3 of "3 to 5 million".
        powers.append(_scale(text, upper.end())[0] + len(str(_CJK_UNITS.get(upper[0][-1], 1))) - 1)
    for value in values:
        yield from (value.scaleb(power) for power in powers)
        if value <= 24 and _CLOCK.match(text, end):
            yield (value + 12) % 24
        if 1900 <= value < 2100 and _DECADE.match(text, end):
            yield value % 100


def _cjk_value(written: str) -> Decimal:
    total = section = pending = Decimal(0)
    last_unit = 1
    for token in _CJK_TOKEN.findall(written):
        unit = _CJK_UNITS.get(token)
        if unit is None:
            plain = "".join(str(_CJK_DIGITS.get(character, character)) for character in token).replace("点", ".")
            pending = next(_readings(plain.strip(".") or "0"), Decimal(0))
            # 一万五 is 15,000, but 一万零五 is 10,005.
            last_unit = last_unit if len(token) == 1 else 1
            continue
        if unit < 10**4:
            section += (pending or 1) * unit
        elif total and total < unit:
            total, section = (total + section + pending) * unit, Decimal(0)
        else:
            total, section = total + (section + pending) * unit, Decimal(0)
        pending, last_unit = Decimal(0), unit
    return total + section + pending * max(last_unit // 10, 1)
