"""Runs of text, as Word and PowerPoint store them. Only a change that shows becomes a tag."""

from collections import Counter
from collections.abc import Collection, Hashable, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from inference.core.languages import Language
from inference.formats.inline import Mark, Token
from inference.formats.package import Element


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
        if item:
            tokens.append(item.text if isinstance(item, Run) else item)
    return usual, tokens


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
            yield token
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
