"""An XML element that holds text and elements side by side, as tokens and back."""

import copy
from collections.abc import Callable, Iterable, Iterator

from lxml import etree

from inference.formats.inline import Mark, Token
from inference.formats.package import Element, xml_text


def around(element: Element, *, is_unique: bool = False) -> tuple[Mark, Mark]:
    return (
        Mark("start", element, element, is_unique=is_unique, is_firm=True),
        Mark("end", element, element, is_unique=is_unique, is_firm=True),
    )


def read_mixed(
    element: Element, read_child: Callable[[Element], Iterable[Token]], clean: Callable[[str], str] = str
) -> Iterator[Token]:
    yield clean(element.text or "")
    for child in element:
        yield from read_child(child) if isinstance(child.tag, str) else [Mark("atom", child, is_unique=True)]
        yield clean(child.tail or "")


def append_text(holder: Element, text: str) -> None:
    last = next(holder.iterchildren(reversed=True), None)
    if last is None:
        holder.text = (holder.text or "") + xml_text(text)
    else:
        last.tail = (last.tail or "") + xml_text(text)


def write_mixed(
    element: Element,
    tokens: Iterable[Token],
    write_text: Callable[[Element, str], None] = append_text,
    *,
    move: bool = True,
) -> None:
    """Fill an element with tokens.

    A firm pair is made anew around its text. With `move`, unique elements are moved here instead of copied.
    """
    del element[:]
    element.text = None
    holders = [element]
    for token in tokens:
        if isinstance(token, str):
            write_text(holders[-1], token)
        elif not token.is_firm:
            child = token.value if move and token.is_unique else copy.deepcopy(token.value)
            child.tail = None
            holders[-1].append(child)
        elif token.kind == "start":
            holders.append(etree.SubElement(holders[-1], token.value.tag, token.value.attrib))
        else:
            holders.pop()
