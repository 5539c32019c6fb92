"""Marks within words, such as a drop cap or a colour for each letter. The model gets the words without them."""

import re
from collections.abc import Sequence
from itertools import accumulate

from inference.formats.inline import Mark, Token, partners_in

_LETTERS = re.compile(r"[A-Za-z\u00c0-\u024f\u0370-\u052f]{2}")
# The "st" of 1st, and the "x" of NOx, are meant.
_MEANT = ("sub", "sup")


class WholeWords:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self._original = tokens = [token for token in tokens if token]
        texts = [token if isinstance(token, str) else "\ufffc" * token.is_word for token in tokens]
        text, places = "".join(texts), list(accumulate(map(len, texts)))
        partners = partners_in(tokens) if len(tokens) > 2 else {}

        def is_inside(at: int) -> bool:
            mark = tokens[at]
            is_loose = isinstance(mark, Mark) and not mark.is_word and mark.key not in _MEANT
            return is_loose and bool(_LETTERS.fullmatch(text, max(places[at] - 1, 0), places[at] + 1))

        # Each is a mark or a pair that holds only text, with the share of the paragraph that stands before each end.
        self._loose: list[tuple[Mark, Mark | None, float, float, int]] = []
        loose: set[int] = set()
        for at, mark in enumerate(tokens):
            end = partners.get(at, at)
            if isinstance(mark, Mark) and (mark.kind == "atom" or end == at + 2) and (is_inside(at) or is_inside(end)):
                closing = tokens[end] if end > at else None
                assert not isinstance(closing, str)
                self._loose.append(
                    (mark, closing, places[at] / len(text), places[end] / len(text), places[end] - places[at])
                )
                loose |= {at, end}
        self.tokens = [token for at, token in enumerate(tokens) if at not in loose] if loose else tokens

    def restore(self, tokens: list[Token], *, bilingual: bool) -> list[Token]:
        """The marks go where they stood, by their share of the text. A pair around one letter gets one again."""
        if not self._loose:
            return tokens
        if bilingual:
            source = "".join(token for token in self.tokens if isinstance(token, str)).strip()
            text = "".join(token for token in tokens if isinstance(token, str))
            return [*self._original, text.partition(source)[2]]
        size, restored, passed = sum(len(token) for token in tokens if isinstance(token, str)), list[Token](), 0
        waiting = self._loose[::-1]
        for token in tokens:
            if isinstance(token, Mark):
                restored.append(token)
                continue
            done = 0
            while waiting and (start := max(int(waiting[-1][2] * size) - passed, done)) < len(token):
                mark, closing, _, last, length = waiting.pop()
                word_end = re.compile(r"\W|$").search(token, min(max(int(last * size) - passed, start + 1), len(token)))
                end = start + 1 if length == 1 else word_end.start() if closing and word_end else start
                # Pairs that met go on meeting.
                start = done if closing and done and start - done < 3 else start
                restored += [token[done:start], mark, token[start:end], closing or ""]
                done = end
            restored.append(token[done:])
            passed += len(token)
        return [token for token in (*restored, *(mark for left in waiting[::-1] for mark in left[:2])) if token]
