"""A cue's line breaks. Those that only wrap a sentence are hidden from the model, and set anew in the translation."""

import re
from collections.abc import Sequence

from inference.formats.inline import Token
from inference.formats.spliced import wrap_gap

# Broadcasters allow about this many Latin letters on a line.
_LINE_WIDTH = 42
_SPEAKER = re.compile(r"\s*[-–—♪]")
_WIDE = re.compile(r"[\u1100-\u11ff\u2e80-\ud7a3\uf900-\ufaff\uff00-\uff60]")
_CUT = re.compile(r" +(?=[^\s!?:;»])|(?<=[，。！？；、])(?=\w)")


def unwrap(tokens: Sequence[Token]) -> tuple[list[Token], bool]:
    """The tokens with only the breaks between speakers, and whether there were others."""
    lines = iter("".join(token for token in tokens if isinstance(token, str)).split("\n"))
    previous, wrapped = next(lines), False

    def gap(_: re.Match[str]) -> str:
        nonlocal previous, wrapped
        before, previous = previous.strip(), next(lines)
        if _SPEAKER.match(previous):
            return "\n"
        wrapped = True
        return wrap_gap(before, previous.strip())

    return [re.sub(r"(?<! ) *\n *|\n *", gap, token) if isinstance(token, str) else token for token in tokens], wrapped


def _width(text: str) -> int:
    return len(text) + len(_WIDE.findall(text))


def rewrap(tokens: Sequence[Token]) -> list[Token]:
    """Break one long line in two, at the gap nearest its middle."""
    text = "".join(token for token in tokens if isinstance(token, str))
    cuts = [cut.span() for cut in _CUT.finditer(text) if cut.start()]
    if "\n" in text or _width(text) <= _LINE_WIDTH or not cuts:
        return list(tokens)
    start, end = min(cuts, key=lambda cut: abs(2 * cut[0] - len(text)))
    wrapped: list[Token] = []
    for token in tokens:
        if isinstance(token, str):
            wrapped.append(token[:start] + "\n" + token[end:] if 0 <= start < len(token) else token)
            start, end = start - len(token), end - len(token)
        else:
            wrapped.append(token)
    return wrapped
