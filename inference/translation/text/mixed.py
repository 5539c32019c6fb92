"""A text that is partly in the target language already. Those sentences are kept, and only the others translated."""

from itertools import groupby
from typing import NamedTuple

from inference.core.languages import Language
from inference.translation.text.detection import is_surely_in, may_be_in
from inference.translation.text.masking import HOLE, Masker, fill_holes
from inference.translation.text.splitting import is_one_sentence, possible_sentences


class Stretch(NamedTuple):
    text: str
    is_kept: bool


def stretches(text: str, masker: Masker, target: Language) -> list[Stretch]:
    """Joined together, they are the text."""
    if is_one_sentence(text):
        return [Stretch(text, False)]
    holed, spans = masker.hide(text)
    sentences = [(part, may_be_in(part.replace(HOLE, " "), target)) for part in possible_sentences(holed)]
    # One short sentence proves little, so those that look like the target must be sure of it together.
    if not is_surely_in(" ".join(part for part, is_kept in sentences if is_kept).replace(HOLE, " "), target):
        return [Stretch(text, False)]
    unused, found = iter(spans), []
    for is_kept, group in groupby(sentences, lambda sentence: sentence[1]):
        joined = "".join(part for part, _ in group)
        found.append(Stretch(fill_holes(joined, [next(unused) for _ in range(joined.count(HOLE))]), is_kept))
    return found
