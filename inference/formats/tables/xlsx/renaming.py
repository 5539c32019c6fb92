"""From the translations that a workbook is given to those that it can take with no figure changing."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from inference.core.segment import Flag
from inference.core.tags import TAG
from inference.formats.document import Edition, has_letters
from inference.formats.ooxml.fonts import is_asian
from inference.formats.ooxml.runs import is_address
from inference.formats.package import xml_text
from inference.formats.tables.xlsx import remarks
from inference.formats.tables.xlsx.cells import Formula
from inference.formats.tables.xlsx.formulas.dependence import EQUALS, Dependence, Use

MAX_LITERAL, _MAX_NAME = 255, 31
# Room for the number that keeps two translations apart.
_SUFFIX = len(" (99)")
_MONTHS = "jan feb mar apr may jun jul aug sep oct nov dec".split()  # noqa: SIM905
# What a spreadsheet may take for a number, a date, a truth value or an error.
_VALUE = re.compile(
    rf"(?=.*\d)(?:[\d\W_年月日时分秒]|(?<=\d)[et](?=[\d+-])|\b(?:(?:{'|'.join(_MONTHS)})[a-z]*|[ap]m)\b)++|true|false|#.*",
    re.IGNORECASE | re.DOTALL,
)
_HARMLESS = str.maketrans("*?~", "＊？～")


class Limits(NamedTuple):
    """Where values stand besides cells. Each is in lower case."""

    headers: set[str]
    # The values of one drop-down list or long formula, and how many characters they may have together.
    groups: Sequence[tuple[Sequence[str], int]]
    in_lists: set[str]
    # A formula that nothing can be known about.
    unreadable: Formula | None


class Renaming:
    """One new text for each value and each sheet."""

    def __init__(self, offered: Mapping[str, str], dependence: Dependence, limits: Limits, edition: Edition) -> None:
        """`offered` has the translation of each value whose translation differs from it."""
        self._offered, self._dependence, self._limits, self._edition = offered, dependence, limits, edition
        self._literals = {text.lower() for text in dependence.literals}
        self._names_columns = bool(self._addresses("["))
        # By the value in lower case.
        self.flags: dict[str, Flag] = {}
        self.sheet_flags: dict[str, Flag] = {}
        self._settled: dict[str, str | None] = {}
        self._sheets: dict[str, str] = {}
        self._numbers: dict[tuple[str, int], Iterator[int]] = {}
        self._settle()

    @property
    def changes_anything(self) -> bool:
        return bool(self._offered or self._sheets)

    def is_bound(self, text: str) -> bool:
        """Whether a value stands somewhere besides cells, so that `value` alone says what becomes of it."""
        return bool(self._limits.unreadable) or text.lower() in self._settled

    def value(self, text: str) -> str:
        if (key := text.lower()) in self._settled:
            return self._settled[key] or text
        new = self._offered.get(text, text)
        if new == text or is_address(text):
            return text
        return f"{text}\n{new}" if self._edition.bilingual else new

    def _settle(self) -> None:
        uses, wanted, spelled = self._dependence.uses, dict[str, str](), dict[str, str]()
        for text, new in self._offered.items():
            key = text.lower()
            if key in self._settled or not (key in uses or key in self._literals or self._limits.unreadable):
                continue
            self._settled[key], spelled[key] = None, text
            if has_letters(text) and new.strip() and not is_address(text):
                new = self._made_harmless(key, f"{text} / {new}" if self._edition.bilingual else new)
                if flag := self._hindrance(key, new.lower()):
                    self.flags[key] = flag
                else:
                    wanted[key] = new
        for keys, room in self._limits.groups:
            if sum(len(wanted[key]) + _SUFFIX * (key in uses) if key in wanted else len(key) for key in keys) > room:
                self.flags |= {key: remarks.too_long(room) for key in keys if wanted.pop(key, None)}
        taken = {key: spelled.get(key, key) for key in uses if key not in wanted}
        for key, new in wanted.items():
            if key in uses:
                if other := taken.get(new.lower()):
                    new = self._unused(new, taken)
                    self.flags[key] = remarks.kept_apart(spelled[key], other, new)
                taken[new.lower()] = spelled[key]
            self._settled[key] = new

    def _unused(self, text: str, taken: Mapping[str, str], room: int = 2**20) -> str:
        # Many values may share one translation, so the search goes on from where it last ended.
        numbers = self._numbers.setdefault((text.lower(), room), count(2))
        names = (text[: room - len(suffix := f" ({number})")].rstrip() + suffix for number in numbers)
        return next(name for name in names if name.lower() not in taken)

    def _made_harmless(self, key: str, new: str) -> str:
        new = xml_text(new)
        if self._dependence.uses.get(key, (Use.SHOWN,))[0] == Use.SOUGHT:
            new = re.sub("^[<>=]", lambda sign: chr(ord(sign[0]) + 0xFEE0), new.translate(_HARMLESS))
        if key in self._limits.in_lists:
            new = " ".join(new.replace(",", ";").split())
        if key in self._limits.headers:
            new = " ".join(new.replace("[", "(").replace("]", ")").split())
        return new

    def _hindrance(self, key: str, new: str) -> Flag | None:
        dependence, limits = self._dependence, self._limits
        use, formula = dependence.uses.get(key, (Use.SHOWN, None))
        if cause := limits.unreadable or (key in limits.headers and self._names_columns and dependence.addressing):
            return remarks.stays(cause)
        if formula and (use == Use.FIXED or _VALUE.fullmatch(key.strip()) or _VALUE.fullmatch(new.strip())):
            return remarks.stays(formula)
        for pattern, cause in dependence.patterns.items() if formula else ():
            if pattern.match(key) or pattern.match(new) or pattern.match(f"{new} (2)"):
                return remarks.stays(cause)
        is_short_only = use == Use.SOUGHT or key in self._literals or key in limits.headers
        return (
            remarks.too_long(MAX_LITERAL) if is_short_only and len(new) > max(MAX_LITERAL - _SUFFIX, len(key)) else None
        )

    def _addresses(self, sign: str) -> Iterable[str]:
        """The texts with some sign in them that may become references."""
        uses = self._dependence.uses if self._dependence.addressing else {}
        return [text for text, (use, _) in uses.items() if use == Use.FIXED and sign in text]

    def name_sheets(self, names: Sequence[str], offered: Mapping[str, str], mentioned: Mapping[str, Formula]) -> None:
        """A name that is `mentioned` in a part which is not written anew has to stay."""
        known, dependence = {name.lower() for name in names}, self._dependence
        addressed = {text.partition("!")[0].strip("#'") for text in self._addresses("!")}
        for_all = self._limits.unreadable or dependence.naming_sheets or (addressed - known and dependence.addressing)
        wanted = {}
        for name, new in offered.items():
            if cause := for_all or mentioned.get(name) or (name.lower() in addressed and dependence.addressing):
                self.sheet_flags[name] = remarks.stays(cause)
            else:
                new = f"{name} {new}" if self._edition.bilingual else new
                wanted[name] = (
                    " ".join(re.sub(r"[\[\]:*?/\\]", " ", xml_text(TAG.sub("", new))).split()).strip("' ") or name
                )
        # Excel keeps the name History for itself.
        taken = {name.lower(): name for name in (*names, "History") if name not in wanted}
        for name, new in wanted.items():
            if len(new.encode("utf-16-le")) > 2 * _MAX_NAME:
                new = new.encode("utf-16-le")[: 2 * _MAX_NAME].decode("utf-16-le", "ignore").rstrip("' ")
                self.sheet_flags[name] = remarks.shortened(new)
            if other := taken.get(new.lower()):
                new = self._unused(new, taken, _MAX_NAME - 1)
                self.sheet_flags[name] = remarks.kept_apart(name, other, new)
            taken[new.lower()], self._sheets[name.lower()] = name, new

    def sheet(self, name: str) -> str:
        return self._sheets.get(name.lower(), name)

    def column(self, name: str) -> str:
        return self.value(name) if name.lower() in self._limits.headers else name

    def literal(self, text: str, *, is_after: bool = False, is_before: bool = False) -> str:
        found = EQUALS.fullmatch(text)
        assert found
        sign, old = ("", text) if text in self._dependence.literals else (found[1] or "", found[2])
        new = self.value(old) if self.is_bound(old) else old
        if new != old and old.lower() not in self._dependence.uses and not is_asian(self._edition.language):
            # Chinese is joined with no spaces.
            new = " " * (is_after and new[0].isalnum() and not old[0].isascii()) + new
            new += " " * (is_before and not new[-1].isspace() and not old[-1].isascii())
        return sign + new
