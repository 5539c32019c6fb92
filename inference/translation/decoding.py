"""How each quality decodes, at the first attempt and at the one retry."""

from inference.core.languages import Language
from inference.engines.protocol import Decoding
from inference.translation.checks.judging import Attempt
from inference.translation.profile import Profile
from inference.translation.text.measure import weight

# A generous count of tokens for each Latin letter of source, by the target's script.
# Tokenizers spell rarer scripts byte by byte.
_TOKENS_PER_LETTER = {"Latn": 0.9, "Hans": 1.0, "Hant": 1.0, "Jpan": 1.3, "Hang": 1.6, "Cyrl": 1.6, "Arab": 2.2}
_OTHER_SCRIPTS = 3.5
# What Tencent recommends.
_SAMPLING = 0.7


def first_decoding(text: str, target: Language, quality: str, profile: Profile) -> Decoding:
    limit = 20 + round(weight(text) * _TOKENS_PER_LETTER.get(target.script, _OTHER_SCRIPTS))
    # For a small encoder-decoder, a second beam wins back nearly all that greedy loses, for up to twice the time.
    balanced_beams = 2 if profile.family.sentence_at_a_time else 1
    beams = {"fast": 1, "balanced": balanced_beams, "best": 4}[quality]
    return Decoding(limit, beams, profile.family.repetition_penalty)


def second_decoding(first: Decoding, attempt: Attempt, quality: str, profile: Profile) -> Decoding | None:
    """How to decode the retry, or None where the first attempt stands."""
    has_beams = profile.has_beams
    if attempt.flag is None:
        return first._replace(beams=4) if has_beams and quality == "balanced" and attempt.doubtful else None
    if attempt.flag.code == "loop":
        # A stronger penalty also hinders copying names and numbers, so it is kept for the fault that it cures.
        return first._replace(repetition_penalty=1.3, temperature=0 if has_beams else _SAMPLING)
    if not has_beams:
        return first._replace(temperature=_SAMPLING)
    if attempt.flag.code == "garbled" and quality == "fast" and profile.family.sentence_at_a_time:
        # Its vocabulary lacks the character, and a second beam finds another word only about once in ten.
        return None
    # One row in ten has its meaning doubted, so four beams for each would add half to a job.
    if first.beams == 1 and attempt.flag and attempt.flag.code == "meaning":
        return first._replace(beams=2)
    return first._replace(beams={"fast": 2, "balanced": 4, "best": 1}[quality])
