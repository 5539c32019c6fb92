"""ICU MessageFormat: the branches of a plural or a choice, each as a whole sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from inference.formats.document import MAX_NESTING, has_letters, too_deep
from inference.formats.inline import Inline, Mark, Token

_TYPED = re.compile(
    r"\{\s*[\w.\-]+\s*,\s*(?:plural|selectordinal|select|choice|number|date|time|spellout|ordinal|duration)\b"
)
_CHOICE = re.compile(r"\{\s*[\w.\-]+\s*,\s*(plural|selectordinal|select)\s*,\s*(?:offset\s*:\s*\d+)?")
_SELECTOR = re.compile(r"\s*([^\s{}]+)\s*\{")
_END = re.compile(r"\s*\}")
_ARGUMENT = re.compile(r"\{\s*[\w.\-]+\s*(?:,(?:[^{}]|\{[^{}]*+\})*+)?\}")
_QUOTED = re.compile(r"'((?:[^']|'')*+)'?")
_PLAIN = re.compile(r"[^{}'#]+|.", re.S)


class Malformed(ValueError):
    pass


@dataclass(frozen=True)
class _Choice:
    head: str
    # Each branch's opening as written, its selector, and its content.
    branches: list[tuple[str, str, list["_Node"]]]
    tail: str
    counts: bool


_Node = Token | _Choice


def is_icu(text: str) -> bool:
    """Whether a text is an ICU message.

    A bare {name} is a placeholder in many syntaxes, and in most of them an apostrophe means nothing.
    """
    return "{" in text and bool(_TYPED.search(text))


class IcuMessage:
    def __init__(self, text: str) -> None:
        self._text, self._at = text, 0
        nodes = self._parse(0, counts=False)
        if self._at < len(text):
            raise Malformed("a } has no {")
        self._root = _Sentence(nodes, "", counts=False)
        self._sentences = [sentence for sentence in self._root.walk() if has_letters(sentence.inline.text)]

    @property
    def parts(self) -> list[tuple[str, str]]:
        """The selectors that lead to each sentence, and the sentence."""
        return [(sentence.path, sentence.inline.text) for sentence in self._sentences]

    def write(self, translations: Sequence[str]) -> str:
        return self._root.write(dict(zip(self._sentences, translations, strict=True)))

    def _parse(self, depth: int, *, counts: bool) -> list[_Node]:
        if depth > MAX_NESTING:
            raise too_deep()
        text = self._text
        nodes: list[_Node] = []
        while self._at < len(text) and text[self._at] != "}":
            at = self._at
            if head := _CHOICE.match(text, at):
                nodes.append(self._parse_choice(head, depth))
                continue
            if text.startswith("''", at):
                nodes.append("'")
                self._at += 2
                continue
            if text[at] == "{":
                found = _ARGUMENT.match(text, at)
                if not found:
                    raise Malformed("a { starts no argument")
                nodes.append(Mark("atom", found[0], is_word=True))
            elif text[at] == "'" and text[at + 1 : at + 2] in ("{", "}", *"#" * counts):
                found = _QUOTED.match(text, at)
                assert found
                nodes.append(found[1].replace("''", "'"))
            else:
                found = _PLAIN.match(text, at)
                assert found
                nodes.append(Mark("atom", "#", is_word=True) if counts and found[0] == "#" else found[0])
            self._at = found.end()
        return nodes

    def _parse_choice(self, head: re.Match[str], depth: int) -> _Choice:
        self._at, counts = head.end(), head[1] != "select"
        branches = []
        while selector := _SELECTOR.match(self._text, self._at):
            self._at = selector.end()
            branches.append((selector[0], selector[1], self._parse(depth + 1, counts=counts)))
            self._at += 1
        tail = _END.match(self._text, self._at)
        if not tail or not branches:
            raise Malformed(f"a {head[1]} is not closed")
        self._at = tail.end()
        return _Choice(head[0], branches, tail[0], counts)


class _Sentence:
    def __init__(self, nodes: list[_Node], path: str, *, counts: bool) -> None:
        self.path, self._counts = path, counts
        self._branches: dict[Mark, list[tuple[str, _Sentence]]] = {}
        tokens: list[Token] = []
        for node in _hoist(nodes):
            if isinstance(node, _Choice):
                mark = Mark("atom", node, is_word=True)
                self._branches[mark] = [
                    (opening, _Sentence(content, f"{path} {selector}".strip(), counts=node.counts))
                    for opening, selector, content in node.branches
                ]
                tokens.append(mark)
            else:
                tokens.append(node)
        self.inline = Inline(tokens)

    def walk(self) -> Iterator["_Sentence"]:
        yield self
        for branches in self._branches.values():
            for _, sentence in branches:
                yield from sentence.walk()

    def write(self, translations: dict["_Sentence", str]) -> str:
        parts = []
        for token in self.inline.restore(translations.get(self, self.inline.text)):
            if isinstance(token, str):
                parts.append(_quote(token, counts=self._counts))
            elif token in self._branches:
                branches = (opening + branch.write(translations) + "}" for opening, branch in self._branches[token])
                parts += [token.value.head, *branches, token.value.tail]
            else:
                parts.append(token.value)
        return "".join(parts)


def _hoist(nodes: list[_Node]) -> list[_Node]:
    """Move the words around a lone choice into its branches, because their grammar depends on the branch."""
    choices = [at for at, node in enumerate(nodes) if isinstance(node, _Choice)]
    has_count = any(isinstance(node, Mark) and node.value == "#" for node in nodes)
    if len(choices) != 1 or has_count or not any(isinstance(node, str) and has_letters(node) for node in nodes):
        return nodes
    before, choice, after = nodes[: choices[0]], nodes[choices[0]], nodes[choices[0] + 1 :]
    assert isinstance(choice, _Choice)
    # So that a message cannot grow by the product of its length and its branches.
    if len(choice.branches) > 12 or any(
        isinstance(node, _Choice) for _, _, branch in choice.branches for node in branch
    ):
        return nodes
    branches = [(opening, selector, [*before, *branch, *after]) for opening, selector, branch in choice.branches]
    return [_Choice(choice.head, branches, choice.tail, choice.counts)]


def _quote(text: str, *, counts: bool) -> str:
    """A text as it is written in an ICU message.

    An apostrophe is doubled only where it would start a quotation, as in the French l'{name}.
    """
    special = "{}#" if counts else "{}"

    def quoted(found: re.Match[str]) -> str:
        run = found[0]
        if run.strip("'"):
            return "'" + run.replace("'", "''") + "'"
        return run if run == "'" and 0 < found.start() < len(text) - 1 else run * 2

    return re.sub(f"['{special}]+", quoted, text)
