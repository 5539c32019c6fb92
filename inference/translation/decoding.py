"""How each quality decodes, at the first attempt and at the one retry."""

from inference.core.languages import Language
from inference.engines.protocol import Decoding
from inference.translation.checks import Attempt
from inference.translation.measure import weight

# A generous count of tokens for each Latin letter of source, by the target's script.
# Tokenizers spell rarer scripts byte by byte.
_TOKENS_PER_LETTER = {"Latn": 0.9, "Hans": 1.0, "Hant": 1.0, "Jpan": 1.3, "Hang": 1.6, "Cyrl": 1.6, "Arab": 2.2}
_OTHER_SCRIPTS = 3.5
# What Tencent recommends.
_SAMPLING = 0.7


def first_decoding(text: str, target: Language, quality: str, repetition_penalty: float) -> Decoding:
    limit = 20 + round(weight(text) * _TOKENS_PER_LETTER.get(target.script, _OTHER_SCRIPTS))
    return Decoding(limit, 4 if quality == "best" else 1, repetition_penalty)


def second_decoding(first: Decoding, attempt: Attempt, quality: str, *, has_beams: bool) -> Decoding | None:
    """None where the first attempt stands."""
    if attempt.flag is None:
        return first._replace(beams=4) if has_beams and quality == "balanced" and attempt.doubtful else None
    if attempt.flag.code == "loop":
        # A stronger penalty also hinders copying names and numbers, so it is kept for the fault that it cures.
        return first._replace(repetition_penalty=1.3, temperature=0 if has_beams else _SAMPLING)
    if not has_beams:
        return first._replace(temperature=_SAMPLING)
    return first._replace(beams={"fast": 2, "balanced": 4, "best": 1}[quality])
