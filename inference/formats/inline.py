"""A paragraph of text and marks as one sentence with numbered tags, and a translation of it as text and marks again."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, Literal

from inference.core.tags import TAG, closes, cut_at_tags, is_pair, number_of, opens

# An end looks for its start past no more than this many unfinished others.
_REACH = 32


@dataclass(eq=False, slots=True)
class Mark:
    """A token for anything in a paragraph that is not its text. Only the format knows what `value` means."""

    kind: Literal["start", "end", "atom"]
    value: Any
    # An end belongs to the last start with its key. Those that find no partner count as atoms.
    key: Hashable = None
    # It is read as part of the sentence, like a page number, so it stays in it even at the edge.
    is_word: bool = False
    # It must be in the file exactly once, like a bookmark. A bilingual file repeats only `shown`.
    is_unique: bool = False
    shown: str = ""
    # It is an element of a tree, so no other pair may cross it.
    is_firm: bool = False


Token = str | Mark


@dataclass(slots=True)
class _Group:
    """What one tag stands for."""

    kind: str
    tokens: list[Token]
    pair: int = -1

    @property
    def is_word(self) -> bool:
        return any(token.is_word if isinstance(token, Mark) else token.strip() for token in self.tokens)


class Inline:
    def __init__(self, tokens: Iterable[Token]) -> None:
        self._before, core, self._after = _trim(_group(_join_texts(tokens)))
        self._meanings: dict[str, list[Token]] = {}
        self._source = _flatten(core)
        self.text = "".join(self._number(core))

    def _number(self, core: Sequence[str | _Group]) -> Iterator[str]:
        """Neighbouring atoms share a tag, and so do pairs around the same words: each tag is a risk to the model."""
        ends = {item.pair: at for at, item in enumerate(core) if isinstance(item, _Group) and item.kind == "end"}
        numbers: dict[int, int] = {}
        count = 0
        for at, item in enumerate(core):
            if isinstance(item, str):
                yield item
                continue
            last = core[at - 1] if at else ""
            twin = last if isinstance(last, _Group) and last.kind == item.kind else None
            if item.kind == "end":
                tag = f"</{numbers[item.pair]}>"
            elif item.kind == "start":
                count += not (twin and ends[twin.pair] == ends[item.pair] + 1)
                numbers[item.pair], tag = count, f"<{count}>"
            else:
                count += not twin
                tag = f"<{count}/>"
            if tag not in self._meanings:
                yield tag
            self._meanings.setdefault(tag, []).extend(item.tokens)

    def restore(self, translation: str, *, bilingual: bool = False) -> list[Token]:
        """The paragraph's new tokens. Whatever the tags in `translation`, pairs nest and nothing unique is lost."""
        translated = list(self._expand(translation))
        if bilingual:
            repeated = (token.shown if isinstance(token, Mark) and token.is_unique else token for token in translated)
            translated = [*self._source, "\n", *repeated]
        return _join_texts([*self._before, *translated, *self._after])

    def _expand(self, translation: str) -> Iterator[Token]:
        unused = dict(self._meanings)
        pending: list[str] = []
        end = 0
        for found in TAG.finditer(translation):
            tag = found[0]
            if tag not in self._meanings:
                continue
            yield translation[end : found.start()]
            end = found.end()
            if closes(tag):
                while tag in unused and f"<{number_of(tag)}>" not in unused:
                    yield from unused.pop(pending.pop())
            elif tag in unused:
                yield from unused.pop(tag)
                if opens(tag):
                    pending.append(f"</{number_of(tag)}>")
        yield translation[end:]
        for tag in reversed(pending):
            yield from unused.pop(tag)
        for tag, tokens in unused.items():
            if opens(tag) and any(isinstance(token, Mark) and token.is_unique for token in tokens):
                yield from (*tokens, *unused[f"</{number_of(tag)}>"])
            elif not is_pair(tag):
                yield from tokens


def _join_texts(tokens: Iterable[Token]) -> list[Token]:
    joined: list[Token] = []
    for kind, run in groupby((token for token in tokens if token), type):
        alike = list(run)
        joined += alike if kind is Mark else ["".join(map(str, alike))]
    return joined


def partners_in(tokens: Sequence[Token]) -> dict[int, int]:
    """The position of the end of each start that has one."""
    partners = {}
    pending: list[tuple[int, Mark]] = []
    for at, mark in enumerate(tokens):
        if isinstance(mark, str) or mark.kind == "atom":
            continue
        if mark.kind == "start":
            pending.append((at, mark))
            continue
        for depth in reversed(range(0 if mark.is_firm else max(len(pending) - _REACH, 0), len(pending))):
            start, other = pending[depth]
            if other.key == mark.key:
                partners[start] = at
                del pending[depth:]
            if other.key == mark.key or other.is_firm:
                break
    return partners


def _group(tokens: Sequence[Token]) -> list[str | _Group]:
    partners = partners_in(tokens)
    starts = {end: start for start, end in partners.items()}
    texts_before = [0]
    for token in tokens:
        texts_before.append(texts_before[-1] + (isinstance(token, str) and not token.isspace()))
    items: list[str | _Group] = []
    at = 0
    while at < len(tokens):
        token, end = tokens[at], partners.get(at)
        if isinstance(token, str):
            items += _set_tags_aside(token) if "<" in token else [token]
        elif end is not None and texts_before[end] == texts_before[at]:
            # A pair around no words is one thing, and a single space in bold is just a space.
            is_space = end == at + 2 and tokens[at + 1] == " " and not token.is_unique
            items.append(" " if is_space else _Group("atom", list(tokens[at : end + 1])))
            at = end
        elif end is not None or at in starts:
            items.append(_Group(token.kind, [token], starts.get(at, at)))
        else:
            items.append(_Group("atom", [token]))
        at += 1
    return items


def _set_tags_aside(text: str) -> Iterator[str | _Group]:
    """Text that looks like a tag gets one of its own."""
    for between, lookalike in cut_at_tags(text):
        if between:
            yield between
        if lookalike:
            yield _Group("atom", [lookalike])


def _trim(items: list[str | _Group]) -> tuple[list[Token], list[str | _Group], list[Token]]:
    """Set aside what stays at the edges in any language: blanks, pictures, and pairs around the whole."""

    def stays(item: str | _Group) -> bool:
        return item.isspace() if isinstance(item, str) else item.kind == "atom" and not item.is_word

    low, high = 0, len(items)
    while low < high:
        first, last = items[low], items[high - 1]
        if stays(first):
            low += 1
        elif stays(last):
            high -= 1
        elif isinstance(first, _Group) and isinstance(last, _Group) and first.pair == last.pair >= 0:
            low, high = low + 1, high - 1
        else:
            break
    before, core, after = _flatten(items[:low]), items[low:high], _flatten(items[high:])
    if core and isinstance(text := core[0], str):
        core[0] = text.lstrip()
        before.append(text[: len(text) - len(text.lstrip())])
    if core and isinstance(text := core[-1], str):
        core[-1] = text.rstrip()
        after.insert(0, text[len(text.rstrip()) :])
    return before, core, after


def _flatten(items: Iterable[str | _Group]) -> list[Token]:
    return [token for item in items for token in ([item] if isinstance(item, str) else item.tokens)]
