"""An explanation that a translation adds in brackets."""

import re

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording
from inference.translation.text.measure import expected_weight, weight

_BRACKETED = re.compile(r"[(（\[【]([^()（）\[\]【】]{1,300})[)）\]】]")
_OPENING = re.compile(r"[(（\[【〔]")
_EXPLAINS = re.compile(
    r"an? (?:\w+ ){0,2}(?:kind|type|form|traditional|chinese|unit|term)|lit(?:\.|erally)"
    r"|also (?:known|called)|note\b|i\.e\.|meaning|refers|translat|eine? (?:art|traditionell|chinesisch)"
    r"|wörtlich|anm(?:\.|erkung)|une? (?:sorte|type)|littéral|un tipo"
    r"|literalmente|букв|прим\.|一[种種]|[译譯]?[注註][:：]|[译譯]者|意[为為思]|直[译譯]|指的?是|又[称稱名]|訳注|中国の",
    re.I,
)
_SHORTEST = 12


class Glosses(FactCheck):
    code = "gloss"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(_OPENING.search(stretch))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        if not translation.language or len(_OPENING.findall(translation.text)) <= len(_OPENING.findall(source.text)):
            return None
        expected = expected_weight(source.text, source.language, translation.language)
        for bracketed in _BRACKETED.finditer(translation.text):
            inside = bracketed[1].strip()
            # Brackets may also hold what the source says without them. The rest is then too short to say it all.
            is_surplus = weight(translation.text) - weight(bracketed[0]) > 0.9 * expected - 2 and weight(inside) > max(
                _SHORTEST, 0.4 * expected
            )
            is_prose = not any(map(str.isdigit, inside)) and not inside.istitle() and not _OPENING.search(source.text)
            if inside.lower() not in source.text.lower() and (
                (_EXPLAINS.match(inside) and not _OPENING.search(source.text)) or (is_surplus and is_prose)
            ):
                return self.flag("An explanation was added: {1}", "译文添加了解释：{1}", [], [bracketed[0]])
        return None
