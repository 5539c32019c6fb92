"""ICU MessageFormat: the branches of a plural or a choice, each as a whole sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from inference.core.languages import Language
from inference.formats.document import MAX_NESTING, has_letters, too_deep
from inference.formats.inline import Inline, Mark, Token
from inference.formats.strings.plurals import CATEGORIES, COUNT, Ask, asks_for, cldr_forms, said_for, with_count
from inference.formats.strings.wording import Sentence, Written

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
    def __init__(self, text: str, targets: Sequence[Language] = ()) -> None:
        self._text, self._at = text, 0
        nodes = self._parse(0, counts=False)
        if self._at < len(text):
            raise Malformed("a } has no {")
        self._root = _Sentence(nodes, "", targets, counts=False)
        self._sentences = [sentence for sentence in self._root.walk() if has_letters(sentence.inline.text)]

    @property
    def sentences(self) -> list[Sentence]:
        """Each is labelled by the selectors that lead to it."""
        return [Sentence(sentence.path, sentence.inline.text, sentence.context) for sentence in self._sentences]

    def write(self, translations: Sequence[str], language: Language) -> Written:
        lost: list[_Sentence] = []
        text = self._root.write(dict(zip(self._sentences, translations, strict=True)), language, lost)
        return Written(text, [self._sentences.index(sentence) for sentence in lost])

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
    def __init__(self, nodes: list[_Node], path: str, targets: Sequence[Language], *, counts: bool) -> None:
        self.path, self._counts, self._targets, self.context = path, counts, targets, ""
        # The branches of each choice: by their selector, or by what they are asked for.
        self._branches: dict[Mark, dict[str | Ask, _Sentence]] = {}
        # If it is shown with a number: what was asked, and the count as it is written.
        self._sample: tuple[Ask, str] | None = None
        tokens: list[Token] = []
        for node in _hoist(nodes):
            if isinstance(node, _Choice):
                mark = Mark("atom", node, is_word=True)
                self._branches[mark] = self._branches_of(node)
                tokens.append(mark)
            else:
                tokens.append(node)
        self.inline = Inline(tokens)

    def _branches_of(self, choice: _Choice) -> dict[str | Ask, "_Sentence"]:
        asks = dict.fromkeys(ask for language in self._targets for ask in _asks(choice, language) if ask.number)
        contents = {selector: content for _, selector, content in choice.branches}
        branches: dict[str | Ask, _Sentence] = {
            selector: _Sentence(content, f"{self.path} {selector}".strip(), self._targets, counts=choice.counts)
            for selector, content in contents.items()
            if not asks or selector not in CATEGORIES
        }
        for ask in asks:
            content, counters = contents[ask.source], _counters(choice, contents[ask.source])
            is_shown = (
                len(counters) == 1
                and ask.number not in _numbers(choice)
                and any(isinstance(node, str) and has_letters(node) for node in content)
            )
            nodes = [ask.number if is_shown and node is counters[0] else node for node in content]
            branch = branches[ask] = _Sentence(nodes, f"{self.path} {ask.form}".strip(), (), counts=True)
            branch._sample = (ask, counters[0].value) if is_shown else None
            branch.context = "" if is_shown or ask.form in ("one", "other") else said_for(ask.number)
        return branches

    def walk(self) -> Iterator["_Sentence"]:
        yield self
        for branches in self._branches.values():
            for sentence in branches.values():
                yield from sentence.walk()

    def write(self, translations: dict["_Sentence", str], language: Language, lost: list["_Sentence"]) -> str:
        parts, text, counter = [], translations.get(self, self.inline.text), ""
        if self._sample:
            (ask, counter), counted = self._sample, with_count(text, self._sample[0].number)
            if not counted and not ask.is_exact:
                lost.append(self)
                counted = with_count(self.inline.text, ask.number)
            text = counted or text
        for token in self.inline.restore(text):
            if isinstance(token, str):
                parts.append(counter.join(_quote(piece, counts=self._counts) for piece in token.split(COUNT)))
            elif token in self._branches:
                branches = (
                    opening + branch.write(translations, language, lost) + "}"
                    for opening, branch in self._chosen(token, language)
                )
                parts += [token.value.head, *branches, token.value.tail]
            else:
                parts.append(token.value)
        return "".join(parts)

    def _chosen(self, mark: Mark, language: Language) -> Iterator[tuple[str, "_Sentence"]]:
        """The branches that a language needs, each with its opening."""
        choice, branches = mark.value, self._branches[mark]
        yield from ((opening, branches[selector]) for opening, selector, _ in choice.branches if selector in branches)
        if asked := [key for key in branches if isinstance(key, Ask)]:
            asks, opening = _asks(choice, language), next(one[0] for one in choice.branches if one[1] == "other")
            usual = next((ask for ask in reversed(asks) if ask in branches), asked[-1])
            for at, ask in enumerate(asks):
                # The first branch of all has the blanks before it in the choice's head.
                own = opening.lstrip() if not at and len(asked) == len(branches) else opening
                yield own.replace("other", ask.form), branches.get(ask) or branches[usual]


def _numbers(choice: _Choice) -> set[str]:
    return set(
        re.findall(
            r"\d+", " ".join(node for _, _, branch in choice.branches for node in branch if isinstance(node, str))
        )
    )


def _counters(choice: _Choice, nodes: Sequence[_Node]) -> list[Mark]:
    name = re.escape(choice.head.strip("{ \n").partition(",")[0].strip())
    return [
        node
        for node in nodes
        if isinstance(node, Mark) and re.fullmatch(rf"#|\{{\s*{name}\s*(?:,\s*number[^{{}}]*)?\}}", node.value)
    ]


def _asks(choice: _Choice, language: Language) -> list[Ask]:
    """None for a choice that is no plural, or has others within it, whose branches would multiply."""
    forms = {selector: content for _, selector, content in choice.branches if selector in CATEGORIES}
    is_nested = any(isinstance(node, _Choice) for content in forms.values() for node in content)
    if not re.search(r",\s*plural\s*,", choice.head) or "other" not in forms or is_nested:
        return []
    one_counts = bool(_counters(choice, forms.get("one", []))) or not _counters(choice, forms["other"])
    return asks_for(cldr_forms(language), forms, _numbers(choice), one_counts=one_counts)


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
