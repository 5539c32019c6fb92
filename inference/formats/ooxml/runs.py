"""Runs of text, as Word and PowerPoint store them. Only a change that shows becomes a tag."""

import re
from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby
from typing import NamedTuple

from inference.core.languages import Language
from inference.formats.inline import Mark, Token
from inference.formats.package import Element

_ADDRESS = re.compile(r"(?:[a-z]+:/*)?(?:[\w.+-]++@)?(?:[a-z0-9-]++\.)+[a-z]{2,}+(?:[:/?#][!-~]*)?", re.ASCII)
# An address, or a word of an alphabet.
_WORD = re.compile(r"(?:https?://|www\.)[!-~]*[\w/]|[A-Za-z\u00c0-\u024f\u0370-\u052f]{2,}", re.ASCII)


class Style(NamedTuple):
    look: Hashable
    properties: Element | None


class Run(NamedTuple):
    text: str
    style: Style


def style_of(properties: Element | None, unseen: Collection[str]) -> Style:
    """The look of a run.

    `unseen` names the elements and attributes that make no difference to the eye, such as the language.
    """

    def look(element: Element) -> tuple[Hashable, ...]:
        seen = sorted(item for item in element.items() if item[0].rpartition("}")[2] not in unseen)
        parts = [
            (name, inner)
            for child in element.iterchildren("{*}*")
            if (name := child.tag.rpartition("}")[2]) not in unseen and ((inner := look(child)) or name != "rFonts")
        ]
        return (*seen, *parts)

    return Style(() if properties is None else look(properties), properties)


def mark_styles(items: Sequence[Run | Mark]) -> tuple[Style, list[Token]]:
    """The paragraph's usual style, and its tokens with a pair around each stretch in another."""
    items = _in_whole_words(items)
    lengths: Counter[Hashable] = Counter()
    styles: dict[Hashable, Style] = {}
    for run in items:
        if isinstance(run, Run):
            lengths[run.style.look] += len(run.text.strip())
            styles.setdefault(run.style.look, run.style)
    # Text without any formatting is the usual one wherever there is some: a tag then means emphasis.
    usual = styles[() if lengths[()] else max(styles, key=lengths.__getitem__)] if styles else Style((), None)
    tokens: list[Token] = []
    current = usual
    for item in (*items, None):
        wanted = item.style if isinstance(item, Run) else current if item and item.kind == "atom" else usual
        if wanted.look != current.look:
            tokens += _edge("end", current, usual) + _edge("start", wanted, usual)
            current = wanted
        if isinstance(item, Run):
            tokens.append(Mark("atom", item, "address", is_word=True) if is_address(item.text) else item.text)
        elif item:
            tokens.append(item)
    return usual, tokens


def is_address(text: str) -> bool:
    """Whether a text is nothing but a web or mail address."""
    return "." in text and len(text) < 2000 and bool(_ADDRESS.fullmatch(text.strip()))


def _in_whole_words(items: Sequence[Run | Mark]) -> list[Run | Mark]:
    """Runs that look alike become one, and a word in several looks gets the one that most of it has."""
    joined: list[Run | Mark] = []
    for are_runs, group in groupby(items, lambda item: isinstance(item, Run)):
        runs = list(group)
        joined += _joined([run for run in runs if isinstance(run, Run)]) if are_runs and len(runs) > 1 else runs
    return joined


def _joined(runs: Sequence[Run]) -> Iterator[Run]:
    text, styles = "".join(run.text for run in runs), {run.style.look: run.style for run in reversed(runs)}
    looks = [run.style.look for run in runs for _ in run.text]
    ends = list(accumulate(len(run.text) for run in runs[:-1]))
    if len(styles) > 1 and any(
        _WORD.fullmatch(text, end - 1, end + 1) or "://" in text or "www." in text for end in ends
    ):
        for word in _WORD.finditer(text):
            own = Counter(looks[word.start() : word.end()])
            # The "st" of 1st, and the "x" of NOx, are meant.
            if len(own) > 1 and not re.search("baseline', '-?[1-9]|vertAlign", repr(own)):
                looks[word.start() : word.end()] = [own.most_common(1)[0][0]] * len(word[0])
    start = 0
    for look, group in groupby(looks):
        end = start + len(list(group))
        yield Run(text[start:end], styles[look])
        start = end


def _edge(kind: str, style: Style, usual: Style) -> list[Token]:
    return (
        [] if style.look == usual.look else [Mark("start" if kind == "start" else "end", style, "style", is_firm=True)]
    )


def with_styles(tokens: Iterable[Token], usual: Style) -> Iterable[Run | Mark]:
    styles = [usual]
    for token in tokens:
        if isinstance(token, str):
            yield Run(token, styles[-1])
        elif token.key != "style":
            yield token.value if token.key == "address" else token
        elif token.kind == "start":
            styles.append(token.value)
        else:
            styles.pop()


@cache
def office_locale(language: Language) -> str:
    """A language's code as Office has it. Office wants a country as well, or it checks the spelling in no language."""
    from babel.core import get_global

    likely = get_global("likely_subtags")
    full = likely.get(f"{language.base}_{language.script}") or likely.get(language.base)
    return f"{language.base}-{full.rpartition('_')[2]}" if full else language.base
