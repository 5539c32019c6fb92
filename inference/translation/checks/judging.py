"""The order of the checks. These need no model; the check of meaning comes after them."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from inference.core.languages import Language
from inference.core.segment import Flag, risk_of
from inference.engines.protocol import Output, Prompt
from inference.translation.checks.chatter import check_chatter
from inference.translation.checks.echo import check_echo
from inference.translation.checks.facts.all_checks import check_facts
from inference.translation.checks.form import check_empty, check_garbled, check_length, check_placeholders, check_terms
from inference.translation.checks.instruction import check_instruction
from inference.translation.checks.language import check_language
from inference.translation.checks.loop import check_loop
from inference.translation.checks.meaning.check import Verdict
from inference.translation.text.masking import Masker, MaskStyle
from inference.translation.text.measure import expected_weight, weight
from inference.translation.text.splitting import BREAK

_BREAKS = regex.compile(rf"\s*{BREAK}\s*")
_UNPRINTABLE = regex.compile(r"[\x00-\x08\x0e-\x1f\ufffd-\uffff]")


class Attempt(NamedTuple):
    text: str
    flag: Flag | None
    # Nothing is wrong, but it is short for its source, which is how a dropped clause looks.
    doubtful: bool = False
    # What an endpoint says has made it.
    model: str = ""
    # An endpoint would not take the prompt, and may take a shorter one.
    is_refused: bool = False
    # What the check of meaning has made of it; or why that could not run, if it should have.
    meaning_risk: float = 0.0
    unchecked: str = ""

    @property
    def risk(self) -> float:
        return risk_of(self.flag, self.meaning_risk)

    @property
    def verdict(self) -> Verdict:
        flag = self.flag if self.flag and self.flag.code == "meaning" else None
        return Verdict(self.meaning_risk, flag, self.unchecked)

    def with_verdict(self, verdict: Verdict) -> "Attempt":
        return self._replace(flag=self.flag or verdict.flag, meaning_risk=verdict.risk, unchecked=verdict.unchecked)


def one_line(answer: str) -> str:
    if answer.isprintable() and "\ufffd" not in answer:
        return answer.strip()
    return _UNPRINTABLE.sub("", _BREAKS.sub(" ", answer.strip())).strip()


def check(
    source: str,
    output: Output,
    style: MaskStyle,
    source_language: Language | None,
    target: Language,
    terms: Sequence[tuple[str, str]] = (),
    prompt: Prompt | None = None,
) -> Attempt:
    """Judge an output.

    `source` and the output are masked, and `prompt` is what the model read. The flag is that of the worst fault.
    """
    text = one_line(output.text)
    has_lines = text != output.text and bool(_BREAKS.search(output.text.strip()))
    bare_source, bare = style.blank(source), style.blank(text)
    expected, found = expected_weight(source, source_language, target), weight(text)
    flag = (
        check_loop(source, text, found, output.cut_off)
        or check_empty(bare)
        or (check_instruction(prompt, bare_source, bare, target) if prompt else None)
        or check_chatter(bare_source, bare, source_language, target)
        or (None if bare_source == source and bare == text else check_placeholders(source, text, style))
        or check_echo(bare_source, bare, target)
        or check_language(bare_source, bare, target)
        or check_facts(bare_source, bare, source_language, target)
        or (check_terms(terms, bare) if terms else None)
        or check_length(expected, found, has_lines)
        or check_garbled(source, output.text)
    )
    return Attempt(text, flag, doubtful=found < 0.85 * expected - 4, model=output.model)


def check_finished(
    source: str,
    translation: str,
    masker: Masker,
    source_language: Language | None,
    target: Language,
    terms: Sequence[tuple[str, str]] = (),
) -> Flag | None:
    """The flag of a translation that has come from anywhere."""
    holed, spans = masker.hide(source)
    masked = masker.masked_like(translation, spans, keep_others=True)
    text = " ".join(masker.style.number(holed).split())
    return check(text, Output(masked), masker.style, source_language, target, terms, Prompt("Translate: ", text)).flag
