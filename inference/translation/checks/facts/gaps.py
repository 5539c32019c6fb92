"""An English sentence from which a word has dropped out, so that an article is left hanging."""

import re

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording

_ARTICLES = frozenset(("the", "The", "an", "their", "its"))
# Not before two spaces, where a placeholder stands.
_HANGING = re.compile(
    r"(?<![\w\-'’\"“])(?:[Tt]he|an|their|its)"
    r"(?:[.,;](?!\S)| (?:the|of|and|or|in|on|at|to|for|from|with|by"
    r"|that|which|who|is|are|was|were|has|have|had|a|an)(?= [a-zA-Z]|[.,]))"
)


class HangingArticles(FactCheck):
    code = "omission"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return language is not None and language.code == "en" and stretch.rstrip(".,;") in _ARTICLES

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        is_english = translation.base == "en" and source.base != "en"
        if is_english and (gap := _HANGING.search(translation.text)):
            return self.flag("A word seems to be missing here: {1}", "这里似乎漏了词：{1}", [], [gap[0]])
        return None
