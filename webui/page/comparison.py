"""Two addresses side by side."""

from rapidfuzz.distance import Indel

from inference.core.message import Message
from inference.matching.comparing.evidence import ABSENT, DIFFERENT, MISSING, SAME, Evidence
from inference.matching.comparing.reasons import PARTS, lines
from inference.matching.comparing.scores import DOUBTFUL
from inference.matching.matcher import Matcher
from webui.templating import macros

_AGREEMENTS = {SAME: "same", DIFFERENT: "differs", MISSING: "missing", ABSENT: "ignored"}
_CHARACTERS_SHOWN = 400

# A text in pieces, each with whether the other text lacks it.
Marked = list[tuple[str, bool]]


def marked(a: str, b: str) -> tuple[Marked, Marked]:
    """Two texts, each with what the other lacks. Where one is empty, nothing is marked."""
    a, b = (text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…" for text in (a, b))
    steps = [(step, step.tag != "equal" and bool(a and b)) for step in Indel.opcodes(a, b)]
    return (
        [(a[step.src_start : step.src_end], differs) for step, differs in steps if step.src_start < step.src_end],
        [(b[step.dest_start : step.dest_end], differs) for step, differs in steps if step.dest_start < step.dest_end],
    )


def side_by_side(matcher: Matcher, first: str, second: str) -> str:
    a, b = matcher.aliases.parse(first), matcher.aliases.parse(second)
    (match,) = matcher.match_all([(a, b)])
    compared = [
        (Message(line.part.capitalize(), PARTS[line.part]), _AGREEMENTS[line.status], *marked(line.a, line.b))
        for line in ([] if matcher.refusal(a, b) else lines(Evidence(a, b), matcher.level))
    ]
    contacts = [
        (Message("Recipient", "收件人"), a.recipient, b.recipient),
        (Message("Phone", "电话"), a.phone, b.phone),
    ]
    set_aside = [contact for contact in contacts if any(contact[1:])]
    is_doubtful = match.score >= DOUBTFUL and match.verdict != "exact"
    return str(macros("addresses").comparison(match, is_doubtful, compared, set_aside))
