"""Months, days of the week and times of day. Their figures alone are for the check of numbers."""

import re
from contextlib import suppress
from functools import cache

from babel import Locale, UnknownLocaleError

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording

_WORD = re.compile(r"[^\W\d_]+")
_NUMERALS = ["一", "二", "三", "四", "五", "六", "七", "八", "九", "十", "十一", "十二"]
_NUMBERED_MONTH = re.compile(r"(?<![0-9十])(1[0-2]|0?[1-9]|十[一二]?|[一二三四五六七八九]) ?[月월]")
_NUMBERED_DAY = re.compile(
    r"(?:[周週]|星期|[礼禮]拜)([一二三四五六日天])(?![次个個天])|([月火水木金土日])曜|([월화수목금토일])요일"
)
_DAY_NUMBERS = ("一二三四五六日", "一二三四五六天", "月火水木金土日", "월화수목금토일")
_CALENDAR_SIGN = re.compile("[月월周週期拜曜]|요일")
_OTHER_CALENDAR = re.compile("[农農阴陰旧舊][历曆暦]|[腊臘正]月|lunar", re.I)
_CHINESE_HOUR = re.compile(
    r"(凌晨|早上|早晨|上午|午前|오전)? ?(下午|晚上|傍晚|晚间|午後|오후)? ?([0-9]{1,2}) ?(?:[点點时時시]|[:：][0-9]{2})"
)
_ENGLISH_HOUR = re.compile(r"(?<![0-9:.])([0-9]{1,2})(?:[:.][0-9]{2})? ?(?:(a)|p)\.?m\b", re.I)
_FULL_HOUR = re.compile(r"(?<![0-9:.])([0-9]{1,2})(?:[:.][0-9]{2})? ?(?:Uhr|h\b|heures)")
_HALF_OF_DAY = re.compile(r"凌晨|早[上晨]|[上下]午|晚[上间]|傍晚|午[前後]|오[전후]|(?<![a-z])[ap]\.?m\b", re.I)

# "month" or "day", and its number.
Date = tuple[str, int]


@cache
def _names(language: Language | None) -> dict[str, Date]:
    """In a language that writes them with a capital, "May" is a month and "may" is not."""
    names: dict[str, Date] = {}
    with suppress(UnknownLocaleError):
        locale = Locale.parse(language.base if language else "en")
        for kind, listed in (("month", locale.months), ("day", locale.days)):
            for context in ("format", "stand-alone"):
                for width in ("wide", "abbreviated") if locale.language == "en" and kind == "month" else ("wide",):
                    for number, name in listed[context][width].items():
                        spellings = (name, name.capitalize(), name.upper(), f"{name}s")
                        names |= dict.fromkeys(spellings, (kind, number))
    return {name: date for name, date in names.items() if name < "\u0e00"}


def _dates(side: Wording) -> dict[Date, str]:
    names = _names(side.language)
    found = {names[word]: word for word in _WORD.findall(side.text) if word in names}
    for month in _NUMBERED_MONTH.finditer(side.text):
        found["month", int(month[1]) if month[1].isdigit() else _NUMERALS.index(month[1]) + 1] = month[0]
    for day in _NUMBERED_DAY.finditer(side.text):
        found["day", max(days.find(day[day.lastindex or 1]) for days in _DAY_NUMBERS)] = day[0]
    return found


class Dates(FactCheck):
    """A month or a day of the week has become another."""

    code = "date"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(_CALENDAR_SIGN.search(stretch)) or not _names(language).keys().isdisjoint(_WORD.findall(stretch))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        before, after = _dates(source), _dates(translation)
        for kind in ("day",) if _OTHER_CALENDAR.search(source.text) else ("month", "day"):
            lost = [word for date, word in before.items() if date[0] == kind and date not in after]
            new = [word for date, word in after.items() if date[0] == kind and date not in before]
            if lost and new:
                return self.flag("A date changed: {0} became {1}.", "日期有变：{0} 变成了 {1}。", lost, new)
        return None


def _hours(text: str) -> dict[int, str]:
    """Those whose half of the day is stated, from 0 to 23."""
    hours = {int(hour[1]): hour[0] for hour in _FULL_HOUR.finditer(text) if int(hour[1]) > 12}
    hours |= {int(hour[1]) % 12 + (0 if hour[2] else 12): hour[0] for hour in _ENGLISH_HOUR.finditer(text)}
    for hour in _CHINESE_HOUR.finditer(text):
        if hour[1] or hour[2] or int(hour[3]) > 12:
            hours[int(hour[3]) % 12 + (0 if hour[1] else 12)] = hour[0].strip()
    return hours


class Hours(FactCheck):
    """Morning has become evening, or the other way round."""

    code = "date"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(_HALF_OF_DAY.search(stretch))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        before, after = _hours(source.text), _hours(translation.text)
        for hour, written in before.items():
            opposite = (hour + 12) % 24
            # Noon and midnight are named in too many ways.
            if hour % 12 and hour not in after and opposite in after and opposite not in before:
                return self.flag(
                    "A time changed: {0} became {1}.", "时间有变：{0} 变成了 {1}。", [written], [after[opposite]]
                )
        return None
