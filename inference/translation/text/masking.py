"""Hiding placeholders, tags, URLs and emoji from the model, and putting them back."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import count

import regex

# Stands for each hidden span until the text has been split and each piece numbers its own.
HOLE = "\ufffc"

_EMOJI = r"(?:\p{Regional_Indicator}|(?![©®™])(?=\p{Extended_Pictographic}|[0-9#*]\ufe0f?\u20e3)\X)"
_URL_CHARACTER = r"[\w\-~:/?#@!$&*+,;=%.'&&\p{ASCII}]"
# Repeats are bounded or anchored, so that the time taken stays proportional to the text.
_VARIABLES = (
    r"\{\{\{?[^{}\n]{0,200}\}\}\}?",
    r"\{%[^{}\n]{0,200}%\}",
    r"[$%#]?\{(?:[\w\\$][\w.\-\[\]:,!%#\\()&=<>+]{0,80}| [\w.]{1,80} )?\}",
    r"\[\[[^\[\]\n]{1,80}\]\]",
    r"%[A-Z][A-Z0-9_]{1,40}%",
    r"%<\w{1,80}>[-+0#]?\d{0,3}(?:\.\d{1,2})?[A-Za-z]",
    # Games' codes for colours, names and pauses.
    r"\\[A-Za-z]{1,3}\[[^\[\]\s]{1,20}\]",
    # Not the "%c" of "100%cotton".
    r"(?!(?<=\d ?)%[A-Za-z]{2})%(?:\d{1,2}\$|\(\w{1,80}\))?[-+0#]?\d{0,3}(?:\.\d{1,2})?(?:ll?|h|z)?[sdifuxXeEgGcr@%]",
    r"(?<![A-Za-z])\$[A-Za-z_][A-Za-z0-9_]{1,80}",
)
_VARIABLE = regex.compile("|".join(_VARIABLES), regex.V1)
_PROTECTED = (
    *_VARIABLES,
    r"</?[A-Za-z][\w:.\-]{0,80}(?:\s[^<>]{0,2000})?/?>|</?\d{1,6}/?>|<!--[^<>]{0,2000}-->",
    r"<[|｜][^<>\s]{1,80}>",
    r"&(?:[A-Za-z]{2,8}|#\d{1,7}|#x[0-9A-Fa-f]{1,6});",
    r"\\(?:[nrt]|[.|!><^${}]|G\b)",
    r"`[^`\n]{1,200}`",
    rf"(?i:(?:https?|ftp)://|(?<![A-Za-z0-9.])www\.)(?:{_URL_CHARACTER}|\({_URL_CHARACTER}*+\))+(?<![.,;:!?'])",
    r"(?<![A-Za-z0-9._+\-])[A-Za-z0-9._+\-]{1,64}@[A-Za-z0-9\-]{1,63}(?:\.[A-Za-z0-9\-]{1,63}){1,5}",
    _EMOJI,
    r"[\x00-\x08\x0e-\x1f\x7f\ufffc\p{Cs}]",
)
# Every protected span but a URL has one of these in it: a sign of some syntax, or a character beyond everyday scripts.
# Looking for them first is many times faster than looking for the spans.
_MAY_START = re.compile(
    r"[^\t-\r -#'-9;=-?A-Z\]^_a-z|}~:\x80-\u1fff\u2010-\u2027\u3000-\u302f\u3041-\u30ff\u4e00-\ud7a3！（），：；？]"
)
_DECORATION = regex.compile(rf"(?:{_EMOJI}| )+", regex.V1)


def fill_holes(text: str, fillings: Iterable[str]) -> str:
    first, *rest = text.split(HOLE)
    return first + "".join(filling + part for filling, part in zip(fillings, rest, strict=True))


@dataclass(frozen=True)
class MaskStyle:
    """How a hidden span looks to the model: a number between two marks."""

    before: str
    after: str

    def mask(self, number: int) -> str:
        return f"{self.before}{number}{self.after}"

    @cached_property
    def pattern(self) -> re.Pattern[str]:
        # Models add spaces, and write full-width marks in Chinese.
        def either(mark: str) -> str:
            return f"[{re.escape(mark)}{chr(ord(mark) + 0xFEE0)}]"

        gap = "" if self.before.isalpha() else " ?"
        return re.compile(rf"{either(self.before)}{gap}([0-9]{{1,4}}){gap}{either(self.after)}")

    def numbers_in(self, text: str) -> list[int]:
        return sorted(int(number) for number in self.pattern.findall(text))

    def number(self, text: str) -> str:
        """Turn the holes in `text` into masks, counting from 1."""
        return fill_holes(text, map(self.mask, range(1, text.count(HOLE) + 1))) if HOLE in text else text

    def blank(self, text: str) -> str:
        """`text` with a space for each mask."""
        return self.pattern.sub(" ", text) if self.before in text or not text.isascii() else text

    def restore(self, text: str, spans: Sequence[str]) -> str:
        return self.pattern.sub(lambda found: spans[int(found[1]) - 1], text) if spans else text


MASK_STYLES = {
    "braces": MaskStyle("{", "}"),
    "underscores": MaskStyle("_", "_"),
    "brackets": MaskStyle("[", "]"),
    "letters": MaskStyle("X", "X"),
}


class Masker:
    def __init__(self, style: MaskStyle, reserved_tokens: Collection[str] = ()) -> None:
        self.style = style
        usual = regex.compile("|".join(_PROTECTED), regex.V1)
        # Text that looks like a mask, or like one of the model's control tokens, has to be hidden as well.
        extra = [regex.escape(token) for token in sorted(reserved_tokens) if token and not usual.fullmatch(token)]
        lookalike = style.pattern.pattern.replace("(", "(?:")
        span = "|".join((*_PROTECTED, lookalike, *extra))
        # So does half a mask, where the next real one would close it: the _5 of "_5<b>".
        half = lookalike[: lookalike.rindex("[")] if style.before == style.after else "(?!)"
        starts = {token[:2] for token in reserved_tokens if token and not _MAY_START.match(token)}
        self._signs = tuple({"://", "w.", "W.", style.before, *starts})
        self._spans = regex.compile(f"(?:{span}|{half}(?={span}))+", regex.V1)

    def hide(self, text: str) -> tuple[str, list[str]]:
        """`text` with a hole for each run of protected spans, and those runs in order."""
        if not _MAY_START.search(text) and not any(map(text.__contains__, self._signs)):
            return text, []
        holed, spans = _hidden(self._spans, text)
        return holed, list(spans)

    def masked_like(self, text: str, spans: Sequence[str], *, keep_others: bool = False) -> str:
        """A translation, with the masks of a source that has these spans. Other spans go, or get new numbers."""
        holed, found_spans = self.hide(text)
        unused, others = defaultdict[str, list[int]](list), count(len(spans) + 1)
        for number, span in reversed(list(enumerate(spans, 1))):
            unused[span].append(number)
        numbers = (unused[span].pop() if unused[span] else (next(others) if keep_others else 0) for span in found_spans)
        return " ".join(fill_holes(holed, (self.style.mask(number) if number else " " for number in numbers)).split())

    def visible(self, text: str) -> str:
        """`text` without its protected spans, for a prompt's other parts, which are not given back."""
        return re.sub(f" ?{HOLE} ?", " ", self.hide(text)[0]).strip()


# Looking for another language in a text, and laying it out, ask about it in turn.
@lru_cache(8)
def _hidden(pattern: regex.Pattern[str], text: str) -> tuple[str, tuple[str, ...]]:
    spans = []

    def take(found: regex.Match[str]) -> str:
        spans.append(found[0])
        return HOLE

    return pattern.sub(take, text), tuple(spans)


def variables_in(text: str) -> list[str]:
    """The placeholders that a program fills in. Those of printf may be numbered in a translation."""
    return [regex.sub(r"^%\d+\$", "%", found) for found in _VARIABLE.findall(text) if found != "%%"]


def is_decoration(span: str) -> bool:
    return bool(_DECORATION.fullmatch(span))
