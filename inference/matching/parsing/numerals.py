"""Numbers in addresses, however they are written."""

import re
from functools import lru_cache

_DIGITS = dict(zip("零〇○一壹二两贰三叁四肆五伍六陆七柒八捌九玖", "0001122233445566778899", strict=True))
_TENS = {"十": 10, "拾": 10, "百": 100, "千": 1000}
# 陆 and 伍 are far more often part of a name.
NUMERAL = "[零〇○一壹二两贰三叁四肆五六七柒八捌九玖十拾][零〇○一壹二两贰三叁四肆五伍六陆七柒八捌九玖十拾百千]*"
_NUMBERS = re.compile(rf"{NUMERAL}|[0-9]+")


def _value(found: re.Match[str]) -> str:
    text = found[0]
    if not any(char in _TENS for char in text):
        return "".join(_DIGITS.get(char, char) for char in text).lstrip("0") or "0"
    total, digit = 0, 0
    for char in text:
        if char in _TENS:
            total, digit = total + (digit or 1) * _TENS[char], 0
        else:
            digit = int(_DIGITS[char])
    return str(total + digit)


@lru_cache(50_000)
def in_digits(text: str) -> str:
    """A number in plain digits: 十八 is 18, 五〇一 is 501, and A03 is A3."""
    return _NUMBERS.sub(_value, text)
