"""Examples as a head sees them. Each text is encoded once."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from benchmarks.meaning_head.fitting import batches
from inference.core.languages import all_languages
from inference.translation.checks.meaning.scorer import findings
from inference.translation.checks.meaning.sides import side_of


def _texts(example):
    return (example.source, example.source_language), (example.translation, example.language)


class Reading:
    def __init__(self, encoder, examples):
        self._tokens = {text: encoder.tokenise(text[0]) for example in examples for text in _texts(example)}
        ordered = sorted(
            (text for text, tokens in self._tokens.items() if tokens.ids), key=lambda text: len(self._tokens[text].ids)
        )

        def read(start):
            texts = ordered[start : start + 200]
            return {
                text: side_of(text[0], all_languages()[text[1]], self._tokens[text], vectors.astype(np.float16))
                for text, vectors in zip(texts, encoder.read([self._tokens[text] for text in texts]), strict=True)
            }

        with ThreadPoolExecutor(encoder.workers) as threads:
            self._sides = {
                text: side for some in threads.map(read, range(0, len(ordered), 200)) for text, side in some.items()
            }

    def can_read(self, example):
        return all(text in self._sides for text in _texts(example))

    def sides(self, example):
        return [self._sides[text] for text in _texts(example)]

    def damaged_tokens(self, example):
        return [
            [
                number
                for number, (start, end) in enumerate(self._tokens[text].spans)
                if start < last and first < end and first < last
            ]
            for text, (first, last) in zip(_texts(example), (example.source_span, example.span), strict=True)
        ]

    def signs(self, heads, examples, random):
        """The signs of each example, by the head that was not fitted to its half."""
        found = {}
        for half in (0, 1):
            for batch in batches([example for example in examples if example.half == half], self.sides, random):
                pairs = [
                    [side._replace(vectors=side.vectors.astype(np.float32)) for side in self.sides(example)]
                    for example in batch
                ]
                made = findings([heads[1 - half]], pairs, [example.translation for example in batch])
                found |= {example: finding.signs for example, finding in zip(batch, made, strict=True)}
        return np.array([found[example] for example in examples])
