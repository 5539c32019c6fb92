"""One string of an app as the sentences that the model sees. Its syntax is hidden behind tags."""

import re
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple, Protocol

from inference.core.languages import Language
from inference.formats.document import has_letters
from inference.formats.inline import Inline, Mark, Token

_STRFTIME = r"%[-_0^:]{0,2}[A-Za-z]"
# What masking does not know, since it would be ordinary text elsewhere.
_SYNTAX = re.compile(
    r"""(?P<open>:(?:ref|doc|term|any|download|numref):`|`)(?P<words>[^`<>]{1,300}?)(?P<close>\s<[^`<>]{1,500}>`_{0,2})
    |(?P<label>:(?:guilabel|menuselection|dfn):`)(?P<shown>[^`]{1,300})`
    |(?P<rst>(?::[\w.+-]{1,30}){1,3}:`[^`]{1,500}`|``[^`]{1,500}``|`[^`]{1,300}`_{1,2}|(?<![\w|])\|[\w-]{1,40}\|(?![\w|]))
    |\$t\((?:[^()]|\([^()]*\)){1,300}\)
    |@(?:\.\w+)?:(?:\([\w.-]+\)|\{[^{}]+\}|[\w-]+(?:\.[\w-]+)*)
    |\{'[^{}]*'\}
    |(?<![A-Za-z0-9:/]):[A-Za-z]\w{0,40}+(?![:`])
    |%(?:\d\$)?\#@\w+@""",
    re.VERBOSE | re.ASCII,
)
_TIME = re.compile(_STRFTIME)
# printf has none of these.
_ONLY_TIME = re.compile(r"%[-_0^:]{0,2}[BbHMYyIjZzpm](?![A-Za-z])")
# Laravel and vue-i18n put a bar between plural forms, and Laravel a range before each.
_BETWEEN_FORMS = re.compile(r"((?:^|\s*(?<!\|)\|(?![^{}]*\}\}|\|))\s*(?:\{\d+\}|[\[\]][\d*]+,\s*[\d*]+[\[\]])?\s*)")


class Sentence(NamedTuple):
    # Which of a string's sentences it is, such as a plural form.
    label: str
    text: str
    context: str = ""
    # The plural form that it is a part of, where that has a key of its own.
    form: str = ""


class Written(NamedTuple):
    # A text, or one for each plural form.
    value: Any
    # The sentences that have lost their number.
    lost: Sequence[int] = ()


class Wording(Protocol):
    @property
    def sentences(self) -> Sequence[Sentence]: ...

    def write(self, translations: Sequence[str], language: Language) -> Written: ...


def is_time_pattern(text: str) -> bool:
    """Whether a text is a pattern for dates, with no words of its own."""
    if _ONLY_TIME.search(text):
        return not has_letters(_TIME.sub("", text).replace("T", ""))
    fields = re.findall("[A-Za-z]+", text) if text.isascii() and len(text) < 50 else []
    return (
        len(fields) > 1
        and any(len(field) > 1 for field in fields)
        and all(re.fullmatch(r"([YyMDdHhmsAaZE])\1{0,3}|Do", field) for field in fields)
    )


def _tokens(text: str) -> Iterator[Token]:
    end, is_time = 0, _ONLY_TIME.search(text)
    for found in (_TIME if is_time else _SYNTAX).finditer(text):
        yield text[end : found.start()]
        end, groups = found.end(), found.groupdict()
        if start := groups.get("open") or groups.get("label"):
            yield from (
                Mark("start", start, "rst"),
                groups["words"] or groups["shown"],
                Mark("end", groups["close"] or "`", "rst"),
            )
        else:
            yield Mark("atom", found[0], "rst" if groups.get("rst") else None, is_word=True)
    yield text[end:]


def _spelled(tokens: Sequence[Token]) -> str:
    """Syntax is recognised only where no word runs into it."""
    text, needs_gap = "", False
    for token in tokens:
        piece = token if isinstance(token, str) else token.value
        starts = isinstance(token, Mark) and token.kind != "end" and (token.key == "rst" or piece.startswith(":"))
        is_touching = (starts and text[-1:].isalnum()) or (needs_gap and piece[0].isalnum())
        text += " " * is_touching + piece
        needs_gap = isinstance(token, Mark) and token.kind != "start" and (token.key == "rst" or piece[0] in "@:")
    return text


class Phrase:
    """A string with placeholders, references or markup, or with plural forms between bars."""

    def __init__(self, text: str) -> None:
        has_bars = "|" in text and not any(found["rst"] and "|" in found[0] for found in _SYNTAX.finditer(text))
        self._pieces = _BETWEEN_FORMS.split(text) if has_bars else [text]
        self._inlines: dict[int, Inline | None] = {}
        self.sentences: list[Sentence] = []
        for at, piece in list(enumerate(self._pieces))[::2]:
            inline = Inline(tokens) if len(tokens := list(_tokens(piece))) > 1 else None
            if has_letters(shown := inline.text if inline else piece):
                self._inlines[at] = inline
                self.sentences.append(Sentence(f"part {len(self._inlines)}" * has_bars, shown))

    def write(self, translations: Sequence[str], language: Language) -> Written:
        pieces = list(self._pieces)
        for (at, inline), translation in zip(self._inlines.items(), translations, strict=True):
            translation = translation.replace("|", "/") if len(pieces) > 1 and "|" not in pieces[at] else translation
            pieces[at] = _spelled(inline.restore(translation)) if inline else translation
        return Written("".join(pieces))
