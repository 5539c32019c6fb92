"""Model numbers and codes, which a translation keeps letter for letter."""

import re
import unicodedata

from rapidfuzz.distance import OSA

from inference.core.languages import Language
from inference.core.segment import Flag
from inference.translation.checks.facts.check import FactCheck, Wording

# Capitals and digits: QH-200B, IP67, S24+, 12GB. Words that a hyphen joins to it are not part of it.
_CODE = re.compile(
    r"(?<![A-Za-z0-9])(?:[A-Z0-9]++|[a-z]{1,2}[0-9]++)(?:-?(?:[A-Z0-9]++(?![a-z]{2})|[a-z](?![a-z])))*+\+?(?![A-Za-z])"
)
_LETTER_THEN_DIGIT = re.compile(r"[A-Za-z]-?[0-9]")
_ENDS_IN_A_LETTER = re.compile(r"[0-9]{3,}-?[A-Z]{1,2}")
# A measure, a size, or a word that has a translation.
_NO_CODE = re.compile(
    r"[0-9.]+(?:[xX*][0-9.]+)+[A-Za-z]*|[xX][0-9]+|COVID.*|SARS.*|(?:CO|H|O|NO|SO)[0-9]O?|[QH][1-4]|G(?:7|8|20)|[mM][23]|(?:RMB|USD|CNY|EUR|NO|No|TOP|Top)[0-9]+|[BCO]2[BCO]"
)
_MAY_BE_ONE = re.compile(r"[A-Za-z]-?0|000-?[A-Z]")
_SEPARATORS = re.compile(r"[\s\-‐‑–_]")


def _plain(text: str) -> str:
    return _SEPARATORS.sub("", text).upper()


def _codes(text: str) -> list[str]:
    found = _CODE.findall(unicodedata.normalize("NFKC", text).replace("‐", "-"))
    return [
        code
        for code in found
        if (_LETTER_THEN_DIGIT.search(code) or _ENDS_IN_A_LETTER.fullmatch(code)) and not _NO_CODE.fullmatch(code)
    ]


def _holds(text: str, code: str) -> bool:
    """Whether it stands there whole, with hyphens and spaces anywhere."""
    letters = r"[\s\-‐‑–_]?".join(map(re.escape, _plain(code)))
    pattern = rf"(?<![A-Z0-9]){letters}(?![A-Z0-9]|\+(?! ?\w))" if code[-1] != "+" else rf"{letters[:-2]}(?:\+|PLUS)"
    return bool(
        re.search(pattern, unicodedata.normalize("NFKC", re.sub(r"(?<=[0-9A-Z]{2})['’]?s\b", "", text)).upper())
    )


class Codes(FactCheck):
    code = "code"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(_MAY_BE_ONE.search(stretch))

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        before, after = _codes(source.text), _codes(translation.text)
        new = [code for code in after if not _holds(source.text, code)]
        for code in (code for code in before if code not in after and not _holds(translation.text, code)):
            # 220V may be written out, so what starts with its number has to be seen as another code.
            is_plainly_one = not code[0].isdigit()
            for other in new:
                if OSA.distance(_plain(code), _plain(other)) <= 2 and (is_plainly_one or code[-1] not in "VWLGM"):
                    return self.flag(
                        "A code changed: {0} became {1}.", "型号或代码有变：{0} 变成了 {1}。", [code], [other]
                    )
            if (
                is_plainly_one
                and len(_plain(code)) > 3
                and not code.islower()
                and _plain(code) not in _plain(translation.text)
            ):
                return self.flag("The code {0} is missing or changed.", "型号或代码 {0} 缺失或有变。", [code], new)
        return None
