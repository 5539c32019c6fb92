"""printf fills its places in order, so where a translation has moved them they get their numbers."""

import re

_CONVERSION = re.compile(r"%%|%[-+0#,]?\d{0,3}(?:\.\d{1,2})?(?:ll?|h|z)?[sdifuxXeEgGc@]")


def numbered(source: str, text: str) -> str:
    before, after = ([found for found in _CONVERSION.findall(message) if found != "%%"] for message in (source, text))
    if before == after or sorted(before) != sorted(after):
        return text
    numbers: dict[str, list[int]] = {}
    for number, conversion in reversed(list(enumerate(before, 1))):
        numbers.setdefault(conversion, []).append(number)
    return _CONVERSION.sub(
        lambda found: "%%" if found[0] == "%%" else f"%{numbers[found[0]].pop()}${found[0][1:]}", text
    )
