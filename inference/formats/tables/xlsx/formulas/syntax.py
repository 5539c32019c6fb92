"""A formula as a tree, and the same formula with other texts and names."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, NamedTuple, Protocol

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError

# Within a reference: the sheets before a !, which may be another workbook's, or a table's columns.
PIECE = re.compile(
    r"(?P<sheets>'(?:[^']|'')++'|(?<![\w\]])(?:\[[^\[\]]*+\])?[^!'\[\]]*+|[^!'\[\]]++)!"
    r"|(?P<columns>\[(?:'.|[^\[\]]|\[(?:'.|[^\[\]])*+\])*+\])",
    re.DOTALL,
)
_COLUMN = re.compile(r"\[((?:'.|[^\[\]])*+)\]", re.DOTALL)
# Operators, the weakest first, under the name of the call that stands for them.
_OPERATORS = {"<": {"<", ">", "<=", ">="}, "=": {"=", "<>"}, "&": {"&"}, "+": set("+-*/^%"), ",": {","}}


class Unreadable(Exception):
    """It is no formula that the tokenizer knows."""


class Node(NamedTuple):
    # A "value" is a number, a truth value, an error or a gap.
    kind: Literal["text", "value", "reference", "call"]
    text: str = ""
    parts: tuple["Node", ...] = ()


def call(name: str, *parts: Node) -> Node:
    return Node("call", name, parts)


def _tokens(formula: str) -> list[Any]:
    try:
        return list(Tokenizer(f"={formula.removeprefix('=')}").items)
    except (TokenizerError, IndexError, AssertionError) as error:
        raise Unreadable from error


def parse(formula: str) -> Node:
    node, end = _expression(iter(_tokens(formula)), 0)
    if end:
        raise Unreadable
    return node


def _expression(tokens: Iterator[Any], depth: int) -> tuple[Node, Any]:
    """What stands before the next separator or closing bracket, and that token."""
    if depth > 70:  # Excel allows 64
        raise Unreadable
    items: list[Node | str] = []
    for token in tokens:
        if token.type == Token.SEP or token.subtype == Token.CLOSE:
            return _combined(items), token
        if token.subtype == Token.OPEN:
            items.append(_bracketed(token.value[:-1], tokens, depth))
        elif token.subtype == Token.TEXT:
            items.append(Node("text", _unquoted(token.value, '"')))
        elif token.type == Token.OPERAND:
            items.append(Node("reference" if token.subtype == Token.RANGE else "value", token.value))
        elif token.type != Token.WSPACE and (token.type, token.value) != (Token.OP_PRE, "+"):
            items.append(token.value)
    return _combined(items), None


def _bracketed(name: str, tokens: Iterator[Any], depth: int) -> Node:
    parts = []
    while True:
        part, end = _expression(tokens, depth + 1)
        if not end:
            raise Unreadable
        parts.append(part)
        if end.subtype == Token.CLOSE:
            break
    if not name:
        return parts[0] if len(parts) == 1 else call(",", *parts)
    start, _, name = name.rpartition(":")  # as in A1:INDEX(…)
    node = call(re.sub(r"_xl[a-z]+\.|@", "", name).upper(), *parts)
    return call(":", Node("reference", start), node) if start else node


def _combined(items: Sequence[Node | str]) -> Node:
    for name, signs in _OPERATORS.items():
        signs = signs | _OPERATORS["="] if name == "<" and signs.intersection(items) else signs
        if cuts := [at for at, item in enumerate(items) if item in signs]:
            spans = zip((-1, *cuts), (*cuts, len(items)), strict=True)
            return call(name, *(_combined(items[start + 1 : end]) for start, end in spans))
    nodes = [item for item in items if isinstance(item, Node)]
    return call(":", *nodes) if len(nodes) > 1 else nodes[0] if nodes else Node("value")


def _unquoted(text: str, quote: str) -> str:
    return text[1:-1].replace(2 * quote, quote) if text.startswith(quote) else text


def quoted(text: str, quote: str = '"') -> str:
    return quote + text.replace(quote, 2 * quote) + quote


def sheets_in(prefix: str) -> list[str]:
    return _unquoted(prefix, "'").split(":")


def columns_in(brackets: str) -> list[str]:
    """The names of columns, and words such as #All."""
    return [re.sub("'(.)", r"\1", name.removeprefix("@")) for name in _COLUMN.findall(brackets)]


class Names(Protocol):
    def literal(self, text: str, *, is_after: bool = False, is_before: bool = False) -> str:
        """It may stand after or before an &."""

    def sheet(self, name: str) -> str: ...

    def column(self, name: str) -> str: ...


def rewritten(formula: str, names: Names) -> str:
    if not any(sign in formula for sign in '"!['):
        return formula
    try:
        tokens = _tokens(formula)
    except Unreadable:  # then nothing that it could name has been changed
        return formula
    old = [token.value for token in tokens]
    new = old.copy()
    for at, token in enumerate(tokens):
        if token.subtype == Token.TEXT:
            is_after, is_before = ("&" in side for side in (old[max(at - 1, 0) : at], old[at + 1 : at + 2]))
            new[at] = quoted(names.literal(_unquoted(token.value, '"'), is_after=is_after, is_before=is_before))
        elif token.subtype in (Token.RANGE, Token.OPEN) and not is_external(token.value):
            new[at] = PIECE.sub(lambda found: _renamed(found, names), token.value)
    return formula if new == old else "=" * formula.startswith("=") + "".join(new)


def is_external(reference: str) -> bool:
    """Whether it lies in another workbook. The number 0 is this one's."""
    return any(re.search(r"\[(?!0\])", found["sheets"] or "") for found in PIECE.finditer(reference))


def _renamed(found: re.Match[str], names: Names) -> str:
    if found["columns"]:
        return _with_columns(found["columns"], names.column)
    old = sheets_in(found["sheets"])
    new = list(map(names.sheet, old))
    if new == old:
        return found[0]
    # What stands before the colon in A1:Sheet!B2 is no sheet.
    is_cell = len(old) > 1 and not found[0].startswith("'") and re.fullmatch(r"|\$?[A-Z]{0,3}\$?\d*", old[0])
    before = f"{new.pop(0)}:" if is_cell else ""
    return before + quoted(":".join(new), "'") + "!"


def _with_columns(brackets: str, rename: Callable[[str], str]) -> str:
    def renamed(found: re.Match[str]) -> str:
        (old,) = columns_in(found[0])
        if found[1].startswith("#") or (new := rename(old)) == old:
            return found[0]
        name = "[" + re.sub(r"['#@\[\]]", r"'\g<0>", new) + "]"
        if found[1].startswith("@"):
            return f"[@{name}]"
        return f"[{name}]" if found[0] == brackets and re.search(r"[^\w ]", new) else name

    return _COLUMN.sub(renamed, brackets)
