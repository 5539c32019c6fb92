"""The checks of facts in their order, and which of them a pair of texts concerns."""

from functools import cache

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.checks.facts.codes import Codes
from inference.translation.checks.facts.counts import Counts
from inference.translation.checks.facts.dates import Dates, Hours
from inference.translation.checks.facts.discounts import Discounts, Thresholds
from inference.translation.checks.facts.gaps import HangingArticles
from inference.translation.checks.facts.glosses import Glosses
from inference.translation.checks.facts.measures import Currencies, Units
from inference.translation.checks.facts.names import Brands, LatinNames
from inference.translation.checks.facts.negations import Negations
from inference.translation.checks.facts.numbers import Numbers
from inference.translation.checks.facts.options import ListedOptions
from inference.translation.checks.facts.scripts import CharacterForms, StrayScripts
from inference.translation.checks.facts.shortcut import has_same_measures

# The more particular first, since its reason says more.
CHECKS = (
    *(CharacterForms(), StrayScripts(), Discounts(), Thresholds(), Codes(), Units(), Currencies(), Dates(), Hours()),
    *(Numbers(), Counts(), Negations(), Brands(), LatinNames(), Glosses(), ListedOptions(), HangingArticles()),
)
_OF_MEASURES = frozenset(check for check in CHECKS if isinstance(check, Numbers | Units | Currencies))
_ZEROS = bytes.maketrans(b"123456789", b"0" * 9)
_REMEMBERED = 50_000


class _Concerns(dict[str, frozenset[FactCheck]]):
    """For each stretch of one language, the checks that notice it."""

    def __init__(self, language: Language | None) -> None:
        self._language = language
        self._shared: dict[frozenset[FactCheck], frozenset[FactCheck]] = {}

    def __missing__(self, stretch: str) -> frozenset[FactCheck]:
        checks = frozenset([check for check in CHECKS if check.notices(stretch, self._language)])
        if len(self) > _REMEMBERED:
            self.clear()
        # Without spaces a stretch is a whole sentence, which does not come again.
        if stretch.isascii() or len(stretch) < 8 or stretch[-2] < "\u0e00":
            self[stretch] = self._shared.setdefault(checks, checks)
        return checks

    def of(self, text: str) -> frozenset[FactCheck]:
        stretches = text.encode("utf-8", "replace").translate(_ZEROS).decode().split()
        return frozenset().union(*set(map(self.__getitem__, stretches)))


_concerns = cache(_Concerns)


def check_facts(source: str, text: str, source_language: Language | None, target: Language) -> Flag | None:
    concerned = _concerns(source_language).of(source) | _concerns(target).of(text)
    if has_same_measures(source, text, source_language, target):
        concerned -= _OF_MEASURES
    if not concerned:
        return None
    sides = Wording(source, source_language), Wording(text, target)
    for check in CHECKS:
        if check in concerned and (flag := check.find(*sides)):
            return flag
    return None
