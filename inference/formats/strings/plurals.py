"""A language's plural forms, as gettext states them."""

import gettext
from dataclasses import dataclass

from inference.core.languages import Language

_SPELLINGS = {"tl": "fil"}


@dataclass(frozen=True)
class Plurals:
    count: int
    rule: str
    # The form that 1 takes, and whether that is the only number to take it: in Russian 21 does too.
    singular: int
    is_only_for_one: bool

    @property
    def header(self) -> str:
        return f"nplurals={self.count}; plural={self.rule};"


def plurals_of(language: Language) -> Plurals:
    from babel.messages.plurals import PLURALS, get_plural

    code = _SPELLINGS.get(language.base, language.base)
    # Without a known rule, two forms can say whatever one could.
    stated = get_plural(code if code in PLURALS else "en")
    count, rule = stated.num_plurals, stated.plural_expr
    choose = gettext.c2py(rule)
    forms = [choose(number) for number in range(1000)]
    if count > 2 and len(set(forms)) == 2:
        # CLDR gives French and Spanish a form for whole millions, which would make every plural entry fuzzy.
        count, rule = 2, "(n > 1)" if forms[0] == forms[1] else "(n != 1)"
        forms = [int(form != forms[1]) for form in forms]
    return Plurals(count, rule, forms[1], forms.count(forms[1]) == 1)
