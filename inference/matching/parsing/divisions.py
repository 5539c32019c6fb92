"""Taking the divisions off the text of an address."""

import re
from collections import defaultdict
from functools import cache

from inference.matching.parsing.area import ANYWHERE, Area, area_of, narrowed_by, with_town, within
from inference.matching.parsing.contacts import is_person
from inference.matching.parsing.gazetteer import CITY, DISTRICT, PROVINCE, Entry, gazetteer
from inference.matching.parsing.sounds import sound
from inference.matching.parsing.words import ENDING, KINDS, ROAD_ENDING, TELLS_DOORS, Kind

_LONGEST_NAME = 15
_DIVISION_ENDING = re.compile("[省市区县](?!场)")
_BEFORE_A_DIVISION = "0123456789号室楼层栋幢元座路街道镇乡村苑园厦司区场店厂心()"
_TOWN = re.compile("[^0-9A-Z()]{2,12}?(?:街道办事处|街道办|街道|[镇乡](?![镇乡政]|街道)|苏木)")
_MISSPELT = re.compile("[^0-9A-Z()]{2,3}?[区县市]")
# After the short name of a division, these make it the name of something else.
_NAMESAKE = re.compile("[东南西北]?[站门湖桥园湾城里庄山港]|[一二三四五六七八九十0-9]+[中村区期]|[0-9]")
_INSTITUTION = re.compile("大学|学院|公司|医院|银行|中学|小学|学校|集团|政府|酒店|[厂局]")


@cache
def _names_by_sound() -> dict[str, list[str]]:
    names = defaultdict(list)
    for name, entry in sorted(gazetteer().names.items()):
        if entry.has_ending:
            names[sound(name)].append(name)
    return dict(names)


def _starts_with_road_or_village(text: str, at: int) -> bool:
    found = ENDING.search(text, at, at + 7)
    if not found or ROAD_ENDING.match(text, at) or text[at] in "0123456789":
        return False
    if KINDS[found[0]] in (Kind.ROAD, Kind.VILLAGE, Kind.TOWN):
        return found.start() - at > 1
    return found.end() - at == 2 and bool(ROAD_ENDING.match(text, found.end()))  # 学院路


def _may_be_recipient(word: str) -> bool:
    """Not 台北市, which is a division that may be unknown, nor 左户."""
    return word.isalpha() and word[-1] not in "省市区县" and (is_person(word) or not TELLS_DOORS.search(word))


class AreaReader:
    """Takes the divisions off an address."""

    def __init__(self) -> None:
        self._gazetteer = gazetteer()
        # What the text states, and that with what it only suggests, as the name of a firm or a town does.
        self.stated = self.likely = ANYWHERE
        self.former: list[str] = []
        self.town = ""
        self.names_read = 0
        # A few characters that come before the province or city.
        self.recipient = ""

    def read(self, text: str) -> str:
        """Take the divisions off a text, and return the rest."""
        text = text[self._read_run(text, 0) :]
        text, at = self._read_last(text), 0
        while found := _DIVISION_ENDING.search(text, at):
            text, at = self._read_later(text, found.end())
        return self._read_town(text) if self.stated.levels[CITY] or self.stated.levels[DISTRICT] else text

    def _name_at(self, text: str, at: int) -> tuple[str, Entry] | None:
        for length in self._gazetteer.lengths.get(text[at : at + 2], ()):
            name = text[at : at + length]
            entry = self._gazetteer.names.get(name)
            if entry and not (name[-1] == "市" and text[at + length : at + length + 1] == "场"):
                return name, entry
        return None

    def _state(self, name: str) -> bool:
        narrowed = narrowed_by(self.stated, name)
        if narrowed:
            self.names_read += 1
            likely = self.likely is not self.stated and narrowed_by(self.likely, name)
            self.stated, self.likely = narrowed[0], (likely or narrowed)[0]
            if narrowed[1] and name not in self.former:
                self.former.append(name)
        return bool(narrowed)

    def _suggest(self, name: str) -> None:
        if narrowed := narrowed_by(self.likely, name):
            self.likely = narrowed[0]

    def _read_run(self, text: str, at: int) -> int:
        """Reads the divisions that follow one another from `at`, in any order, and gives where they end."""
        while True:
            if (
                text.startswith("中国", at)
                and self._name_at(text, at + 2)
                and not _INSTITUTION.search(text, at, at + 8)
            ):
                at += 2
            name, entry = self._name_at(text, at) or ("", None)
            is_taken = entry and (
                self._takes_full_name(text, at + len(name), name, entry)
                if entry.has_ending
                else self._takes_short_name(text, at, name)
            )
            if not is_taken and not (name := self._misspelt(text, at)):
                return at
            at += len(name)
            at += name[-1] == "市" and text.startswith("区", at)  # 温州市区

    def _takes_full_name(self, text: str, end: int, name: str, entry: Entry) -> bool:
        if len(name) == 2 and ((name[1] == "区" and not self.stated.candidates) or text.startswith(("路", "街"), end)):
            return False  # 东区 and 城区 are everywhere
        if self._state(name) or self._is_kin(entry):
            return True
        if _INSTITUTION.search(text, end, end + 8):
            return False
        provinces = self.stated.levels[PROVINCE]
        if entry.divisions[0].level == PROVINCE:
            # A whole address was pasted after the divisions that a form had asked for.
            wider = ANYWHERE
        elif name[-1] != "区" and any(
            division.level == DISTRICT and division.line[0] in provinces for division in entry.divisions
        ):
            # A county is still written under the city that it has been moved from.
            wider = area_of(tuple(sorted(provinces, key=lambda division: division.name)))
        else:
            return False  # it stays in the text, where it will count as a difference
        self.stated = self.likely = wider
        self.former.clear()
        return self._state(name)

    def _takes_short_name(self, text: str, at: int, name: str) -> bool:
        end = at + len(name)
        if self.stated.candidates and self._full_town_at(text, at):
            return False
        following = self._name_at(text, end)
        narrowed = narrowed_by(self.stated, name)
        if not narrowed:
            return False
        if (
            following
            and narrowed_by(narrowed[0], following[0])
            and (following[1].has_ending or not ROAD_ENDING.match(text, end))
        ):
            return self._state(name)
        if ROAD_ENDING.match(text, end):
            return False
        if end == len(text) or self._town_at(narrowed[0], text, end):
            return self._state(name)
        is_clear = self.stated.candidates or len(narrowed[0].candidates) == 1
        # Many a district or county shares its name with a town, a brand or a word. A city seldom does.
        is_city = narrowed[0].candidates[0].level <= CITY or narrowed[0].candidates[0].name.endswith("市")
        if (is_clear or is_city) and _starts_with_road_or_village(text, end):
            (self._state if (is_city and is_clear) or self.stated.candidates else self._suggest)(name)
            return True
        is_clear = self.stated.candidates or (is_clear and is_city)
        ending = ENDING.search(text, end)
        if not is_clear or _NAMESAKE.match(text, end) or (ending and ending.start() == end):
            if is_clear and ending and ending.start() == end and KINDS[ending[0]] == Kind.ZONE:
                self._suggest(name)
            return False
        is_in_name = (ending.start() if ending and len(ending[0]) > 1 else len(text)) - end < 2
        is_in_name |= bool(_INSTITUTION.search(text, end, end + 4))
        if self.stated.candidates and not is_in_name:
            return self._state(name)
        self._suggest(name)
        return not is_in_name

    def _is_kin(self, entry: Entry) -> bool:
        """Whether a district stands beside the one that it was cut from, as in 余杭区临平区."""
        return any(not self.stated.levels[DISTRICT].isdisjoint(division.kin) for division in entry.divisions)

    def _misspelt(self, text: str, at: int) -> str:
        """A division within those already read, written with a wrong character of the same sound."""
        found = self.stated.candidates and not self.stated.levels[DISTRICT] and _MISSPELT.match(text, at)
        if found and any(self._state(name) for name in _names_by_sound().get(sound(found[0]), ())):
            return found[0]
        return ""

    def _read_last(self, text: str) -> str:
        """Divisions that close the address, by their short names too."""
        names = self._gazetteer.names
        if text[-2:] in names or text[-3:] in names:
            for start in range(max(len(text) - _LONGEST_NAME, 1), len(text) - 1):
                found = text[start - 1] in _BEFORE_A_DIVISION and self._name_at(text, start)
                # 西湖 may be the end of a shop's name. 西湖区 and 义乌 are not.
                is_clear = found and (
                    found[1].divisions[0].level <= CITY
                    or found[1].divisions[0].name.endswith("市")
                    or (found[1].has_ending and len(found[0]) > 2)
                )
                fits = found and is_clear and narrowed_by(self.stated, found[0])
                if fits and AreaReader()._read_run(text, start) == len(text):
                    return text[:start] + text[self._read_run(text, start) :]
        return text

    def _read_later(self, text: str, end: int) -> tuple[str, int]:
        """Reads a division that ends at `end`, after other text. Gives the text, and where to look next."""
        for start in range(max(end - _LONGEST_NAME, 1), end - 2):
            name = text[start:end]
            entry = self._gazetteer.names.get(name)
            if not entry or not entry.has_ending or not narrowed_by(self.stated, name):
                continue
            if not self.stated.candidates and (entry.formerly == entry.divisions or not narrowed_by(self.likely, name)):
                continue
            # Short names may lead up to it: 浙江杭州西湖区.
            while start > 2 and (earlier := self._gazetteer.names.get(text[start - 2 : start])):
                if not within(area_of(earlier.divisions), entry.divisions):
                    break
                start -= 2
            # Of 青禾新城东区, the last three characters are a district of Xining.
            is_apart = (start < 5 and name[0] != "城") or text[start - 1] in _BEFORE_A_DIVISION
            if (
                name[-1] == "区"
                and text[start:end] == name
                and not (self.stated.candidates or is_apart or self._name_at(text, end))
            ):
                break
            ending = ENDING.search(text, end)
            is_in_name = ending and KINDS[ending[0]] >= Kind.ZONE and _INSTITUTION.search(text, end, ending.end() + 4)
            if is_in_name and not self._name_at(text, end):
                self._suggest(name)
                break
            is_first = not self.stated.candidates and 1 < start < 5 and _may_be_recipient(text[:start])
            if (after := self._read_run(text, start)) >= end:
                if is_first and self.names_read > 1 and after < len(text) and not ENDING.search(text, 0, start):
                    self.recipient = text[:start]
                    return text[after:], 0
                gap = (
                    " "
                    if text[start - 1].isascii() and text[after : after + 1].isalnum() and text[after].isascii()
                    else ""
                )
                return text[:start] + gap + text[after:], start
            break
        return text, end

    def _town_at(self, area: Area, text: str, at: int) -> str:
        towns = self._gazetteer.towns
        for name in (text[at : at + 4], text[at : at + 3], text[at : at + 2]):
            if name in towns and with_town(area, name):
                return name
        return ""

    def _full_town_at(self, text: str, at: int) -> str:
        """The listed town that starts at a position, which is how 三座店镇 is not read as a building and a shop."""
        found = _TOWN.match(text, at)
        if not found or (found[0][-1] in "镇乡" and text.startswith(("路", "街"), found.end())):
            return ""
        return found[0] if with_town(self.stated, found[0]) else ""

    def _read_town(self, text: str) -> str:
        """柳市 may stand for 柳市镇, but before anything but a road or village it may be part of a name: 望京SOHO."""
        name = self._full_town_at(text, 0)
        if not name and (name := self._town_at(self.stated, text, 0)):
            is_apart = text == name or (
                not ENDING.match(text, len(name))
                and (name[-1] in "镇乡" or _starts_with_road_or_village(text, len(name)))
            )
            name = name if is_apart else ""
        if name:
            self.add_town(name)
        return text[len(name) :]

    def add_town(self, name: str) -> None:
        found = with_town(self.likely, name)
        self.town = name
        # Without a division to look in, the town may be one that the list no longer has.
        if found and (self.likely.candidates or len(found[0].candidates) == 1):
            self.likely, self.town = found
