"""The encoder and its scorer as an `Engine`, so that one batcher serves every caller."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import regex

from inference.core.languages import all_languages
from inference.core.message import Message
from inference.core.segment import Words
from inference.engines.encoders.encoder import Encoder, Tokens
from inference.engines.padding import alike_in_length
from inference.engines.protocol import Decoding, Ended, Output, Prompt, Request, RequestError
from inference.translation.checks.meaning.clauses import tokens_of_lone_clause
from inference.translation.checks.meaning.encoders import THRESHOLD
from inference.translation.checks.meaning.scorer import Findings, Scorer, findings
from inference.translation.checks.meaning.sides import Array, Side, side_of
from inference.translation.text.measure import expected_weight, weight

# Every token is compared with every other, so the work grows with the square of this.
MAX_TOKENS = 1500
TOO_LONG = Message(f"A text has over {MAX_TOKENS:,} tokens.", f"文字超过了 {MAX_TOKENS:,} 个词元。")
_PADDING_WORTH_A_PASS = 150
# In logits: a token is doubtful if it is within this of the worst on its side, and twice this of the worst of all.
_NEARLY_AS_DOUBTFUL = 2
_MOST_WORDS = 3
_RISK_OF_A_LONE_CLAUSE = 0.6
_SPACED_WORD = regex.compile(r"[[\p{L}\p{M}]--[\u0e00-\u1dff\u2e80-\U0010ffff]]+|\p{Hangul}+", regex.V1)


@dataclass(eq=False, slots=True, kw_only=True)
class _Pair(Request):
    prompt: Prompt
    sides_tokens: tuple[Tokens, Tokens]


class MeaningEngine:
    """A prompt has the source as its instruction, the translation as its text, and the languages as its tokens."""

    name, precision, device = "ctranslate2", "int8", "cpu"
    reserved_tokens: frozenset[str] = frozenset()
    capacity = step_tokens = 2 * MAX_TOKENS
    max_rows = 32

    def __init__(self, encoder: Encoder, scorer: Scorer) -> None:
        self._encoder, self._scorer, self.lanes = encoder, scorer, encoder.workers

    def prepare(self, prompt: Prompt, decoding: Decoding) -> Request:
        if max(len(prompt.instruction), len(prompt.text)) > 20 * MAX_TOKENS:
            raise RequestError(TOO_LONG, TOO_LONG.zh)
        source, translation = self._encoder.tokenise(prompt.instruction), self._encoder.tokenise(prompt.text)
        if max(len(source.ids), len(translation.ids)) > MAX_TOKENS:
            raise RequestError(TOO_LONG, TOO_LONG.zh)
        tokens = source.ids + translation.ids
        return _Pair(tokens, decoding, max(len(tokens), 1), prompt=prompt, sides_tokens=(source, translation))

    def add(self, request: Request) -> None:
        """Do nothing, since nothing is held between steps."""

    def cancel(self, request: Request) -> None:
        """Do nothing, since nothing is held between steps."""

    def step(self, requests: Sequence[Request]) -> Ended:
        pairs = [pair for pair in requests if isinstance(pair, _Pair) and all(side.ids for side in pair.sides_tokens)]
        vectors = iter(self._encoder.read([tokens for pair in pairs for tokens in pair.sides_tokens]))
        sides = {}
        for pair in pairs:
            prompt, languages = pair.prompt, all_languages()
            source = side_of(
                prompt.instruction, languages.get(prompt.source_token), pair.sides_tokens[0], next(vectors)
            )
            sides[pair] = (
                source,
                side_of(prompt.text, languages[prompt.target_token], pair.sides_tokens[1], next(vectors)),
            )
        # A side with no token has no meaning to lose.
        outputs: dict[Request, Output] = dict.fromkeys(requests, Output("", scores=[0]))
        for alike in alike_in_length(pairs, self.device, _PADDING_WORTH_A_PASS):
            found = findings(self._scorer.heads, [sides[pair] for pair in alike], [pair.prompt.text for pair in alike])
            for pair, finding in zip(alike, found, strict=True):
                outputs[pair] = self._output(pair, finding, _lone_clauses(pair, *sides[pair]))
        return list(outputs.items())

    def _output(self, pair: _Pair, found: Findings, lone_clauses: Words) -> Output:
        prompt, (source, translation) = pair.prompt, pair.sides_tokens
        risk = self._scorer.risk(found.signs, prompt.source_token, prompt.target_token)
        if any(lone_clauses):
            return Output("", scores=[_RISK_OF_A_LONE_CLAUSE + (1 - _RISK_OF_A_LONE_CLAUSE) * risk], words=lone_clauses)
        if risk < THRESHOLD:
            return Output("", scores=[risk])
        worst = max(found.source_tokens.max(), found.translation_tokens.max())
        words = Words(
            _doubtful_words(prompt.instruction, source, found.source_tokens, worst),
            _doubtful_words(prompt.text, translation, found.translation_tokens, worst),
        )
        return Output("", scores=[risk], words=words)


def _lone_clauses(pair: _Pair, source: Side, translation: Side) -> Words:
    """One that a short translation has dropped, or a long one added."""

    def lone(text: str, tokens: Tokens, own: Side, other: Side) -> tuple[str, ...]:
        numbers = tokens_of_lone_clause(own, other)
        return (text[tokens.spans[numbers[0]][0] : tokens.spans[numbers[-1]][1]].strip(),) if len(numbers) else ()

    prompt, languages = pair.prompt, all_languages()
    expected = expected_weight(prompt.instruction, languages.get(prompt.source_token), languages[prompt.target_token])
    if weight(prompt.text) < expected:
        return Words(source=lone(prompt.instruction, pair.sides_tokens[0], source, translation))
    is_long = weight(prompt.text) > 1.25 * expected
    return Words(translation=lone(prompt.text, pair.sides_tokens[1], translation, source) if is_long else ())


def _doubtful_words(text: str, tokens: Tokens, doubts: Array, worst: float) -> tuple[str, ...]:
    """The worst first. Neighbouring ones are joined."""
    least = max(doubts.max() - _NEARLY_AS_DOUBTFUL, worst - 2 * _NEARLY_AS_DOUBTFUL)
    whole_words = [word.span() for word in _SPACED_WORD.finditer(text)]
    stretches: list[tuple[float, int, int]] = []
    for number in np.flatnonzero(doubts >= least):
        start, end = tokens.spans[number]
        if not any(map(str.isalpha, text[start:end])):
            continue
        touched = [word for word in whole_words if word[0] < end and start < word[1]]
        start, end = (min(start, touched[0][0]), max(end, touched[-1][1])) if touched else (start, end)
        doubt = doubts[number]
        if stretches and not text[stretches[-1][2] : start].strip():
            earlier, start, _ = stretches.pop()
            doubt = max(doubt, earlier)
        stretches.append((doubt, start, end))
    words = (text[start:end].strip() for _, start, end in sorted(stretches, reverse=True))
    return tuple(dict.fromkeys(words))[:_MOST_WORDS]
