"""A language's plural forms, and a number that takes each.

The model is asked for "3 items", since it cannot tell which form "%d items" wants. The placeholder is put back after.
"""

import gettext
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.formats.strings.wording import Phrase, Sentence, Wording, Written

CATEGORIES = ("zero", "one", "two", "few", "many", "other")
LOST_NUMBER = Flag.of(
    "formula",
    "This plural form serves other numbers too, so it has to keep its number in digits. The file has the source.",
    "这个复数形式也用于其他数量，译文必须保留其中的阿拉伯数字。文件中保留了原文。",
)
# Stands for the count between the model and the file.
COUNT = "\ue000"
_SPELLINGS = {"tl": "fil"}
_NAMED_COUNT = re.compile(
    r"\{\{\s*count\b[^{}]*\}\}|[%$]?\{(?:count|n|num|number)\}|%\((?:count|n|num|number|counter)\)[sd]|%<count>[sd]|(?<!\w):count\b"
)
_WHOLE_NUMBER = re.compile(r"%(?:\d\$|\(\w+\))?[,']?(?:ll?|z)?[diu]|%L?n\b")
_ANY_VALUE = re.compile(r"%(?:\d\$|\(\w+\))?[s@]|\{\w*\}")
_NUMBER = re.compile(r"</?\d+/?>|(\d+(?:[.,\u066b]\d+)?)")
# The numbers that take each form, the best example first.
Forms = Mapping[str, Sequence[str]]


def _by_form(form_of: Callable[[int], str]) -> dict[str, list[str]]:
    found = defaultdict(list)
    for number in (*range(2, 200), 1, 0):
        found[form_of(number)].append(str(number))
    return dict(found)


@cache
def cldr_forms(language: Language) -> Forms:
    """A form that only millions take has no number, and is a copy of the last."""
    from babel import Locale, localedata

    code = _SPELLINGS.get(language.base, language.base)
    rule = Locale.parse(code if localedata.exists(code) else "en").plural_form
    found = _by_form(rule)
    found.setdefault(rule(1.5), ["1.5", "2.5"])
    return {name: found.get(name, ()) for name in CATEGORIES if name in rule.tags or name == "other"}


class GettextRule(NamedTuple):
    size: int
    rule: str

    @property
    def header(self) -> str:
        return f"nplurals={self.size}; plural={self.rule};"


@cache
def gettext_rule(language: Language) -> GettextRule:
    from babel.messages.plurals import PLURALS, get_plural

    code = _SPELLINGS.get(language.base, language.base)
    # Without a known rule, two forms can say whatever one could.
    stated = get_plural(code if code in PLURALS else "en")
    forms = list(map(gettext.c2py(stated.plural_expr), range(1000)))
    if stated.num_plurals > 2 and len(set(forms)) == 2:  # the third is for whole millions
        return GettextRule(2, "(n > 1)" if forms[0] == forms[1] else "(n != 1)")
    return GettextRule(stated.num_plurals, stated.plural_expr)


@cache
def gettext_forms(language: Language) -> Forms:
    size, rule = gettext_rule(language)
    choose = gettext.c2py(rule)
    found = _by_form(lambda number: str(choose(number)))
    return {str(index): found.get(str(index), ()) for index in range(size)}


def counter_in(text: str) -> str:
    """The placeholder that stands for the count, or empty if that is not clear."""
    for pattern in (_NAMED_COUNT, _WHOLE_NUMBER, _ANY_VALUE):
        if found := pattern.findall(text):
            return str(found[0]) if len(found) == 1 else ""
    return ""


def is_counted(text: str) -> bool:
    return bool(_NAMED_COUNT.search(text) or _WHOLE_NUMBER.search(text))


class Ask(NamedTuple):
    form: str
    # The source's form that says the same.
    source: str
    number: str
    # No other number takes the form, so it may be said in words.
    is_exact: bool


def asks_for(wanted: Forms, sources: Collection[str], taken: Collection[str], *, one_counts: bool) -> list[Ask]:
    """`taken` are the numbers that the texts have already. Unless `one_counts`, the singular has no placeholder."""
    asks = []
    for form, numbers in wanted.items():
        is_exact = len(numbers) == 1
        usable = [number for number in numbers if is_exact or (number not in taken and (number != "1" or one_counts))]
        number = next(iter(usable or numbers), "")
        plural = "many" if "many" in sources and "few" in sources and "." not in number else "other"
        source = {"1": "one", "0": "zero" if is_exact else plural}.get(number, plural)
        source = form if form in sources and {"two", "few"} & set(sources) and set(wanted) <= set(sources) else source
        asks.append(Ask(form, source if source in sources else "other", number, is_exact))
    # Apps use this for "No items" in any language.
    return [Ask("zero", "zero", "0", True)] * ("zero" in sources and "zero" not in wanted and "other" in wanted) + asks


def with_count(translation: str, number: str) -> str | None:
    """The translation with `COUNT` for its number. None if it has not got that once."""
    found = [
        one
        for one in _NUMBER.finditer(translation)
        if one[1] and float(re.sub("[,\u066b]", ".", one[1])) == float(number)
    ]
    return translation[: found[0].start()] + COUNT + translation[found[0].end() :] if len(found) == 1 else None


def said_for(number: str) -> str:
    return f"This text is shown when the number is {number}."


class _Form(NamedTuple):
    wording: Wording
    # Empty if the model is not shown a number.
    counter: str
    first: int


class PluralForms:
    """A source's forms, as those of each target. With no targets, they stay the same."""

    def __init__(
        self,
        forms: Mapping[str, str],
        targets: Sequence[Language],
        forms_of: Callable[[Language], Forms] = cldr_forms,
        wording: Callable[[str], Wording] = Phrase,
    ) -> None:
        self._sources, self._forms_of = forms, forms_of
        self._taken = set(re.findall(r"\d+", " ".join(forms.values())))
        own = [Ask(name, name, "", True) for name in forms]
        asks = [ask for language in targets for ask in self._asks(language) if ask.number] if targets else own
        self._forms: dict[Ask, _Form] = {}
        self.sentences: list[Sentence] = []
        for ask in dict.fromkeys(asks):
            text = forms[ask.source]
            counter = counter_in(text) if ask.number and ask.number not in self._taken else ""
            made = wording(text.replace(counter, ask.number) if counter else text)
            if counter and not any(ask.number in sentence.text for sentence in made.sentences):  # it has no words
                counter, made = "", wording(text)
            self._forms[ask] = _Form(made, counter, len(self.sentences))
            needs_context = ask.number and not counter and ask.form not in ("one", "other", "zero")
            for sentence in made.sentences:
                self.sentences.append(
                    Sentence(sentence.label, sentence.text, said_for(ask.number) if needs_context else "", ask.form)
                )

    def _asks(self, language: Language) -> list[Ask]:
        one_counts = bool(counter_in(self._sources.get("one", ""))) or not counter_in(self._sources["other"])
        return asks_for(self._forms_of(language), self._sources, self._taken, one_counts=one_counts)

    def write(self, translations: Sequence[str], language: Language) -> Written:
        texts, lost = {}, []
        for ask, (wording, counter, first) in self._forms.items():
            own = list(translations[first : first + len(wording.sentences)])
            is_whole = True
            for at, sentence in enumerate(wording.sentences):
                if counter and with_count(sentence.text, ask.number):
                    counted = with_count(own[at], ask.number)
                    own[at], is_whole = counted or own[at], bool(counted) or ask.is_exact
            texts[ask] = (
                wording.write(own, language).value.replace(COUNT, counter) if is_whole else self._sources[ask.source]
            )
            lost += [] if is_whole else [(ask, first)]
        asks = self._asks(language)
        # What was not asked for is a copy of the nearest that was.
        by_source = {ask.source: text for ask, text in texts.items()}
        last = next((texts[ask] for ask in reversed(asks) if ask in texts), by_source.get("other", ""))
        written = {ask.form: texts.get(ask, by_source.get(ask.source, last) if ask.number else last) for ask in asks}
        return Written(written, [first for ask, first in lost if ask in asks])
