"""The HTML of two addresses side by side."""

from html import escape

from rapidfuzz.distance import Indel

from inference.core.message import Message
from inference.matching.comparing.evidence import DIFFERENT, MISSING, SAME, Evidence
from inference.matching.comparing.reasons import PARTS, lines
from inference.matching.comparing.scores import DOUBTFUL, verdict_of
from inference.matching.matcher import Matcher
from webui.page.render import say

_VERDICTS = {
    "exact": Message("Exact", "相同"),
    "partial": Message("Partial", "部分相同"),
    "different": Message("Different", "不同"),
}
_STATUSES = {
    SAME: ("same", Message("✓ agrees", "✓ 一致")),
    DIFFERENT: ("differs", Message("✗ differs", "✗ 不同")),
    MISSING: ("missing", Message("only one has it", "仅一方有")),
}
_CHARACTERS_SHOWN = 400


def verdict_badge(score: float, threshold: float) -> str:
    verdict = verdict_of(score, threshold)
    return f'<span class="badge {verdict}">{say(_VERDICTS[verdict])} {score:.2f}</span>'


def marked(a: str, b: str) -> tuple[str, str]:
    """Each with what the other lacks marked."""
    a, b = (text if len(text) <= _CHARACTERS_SHOWN else text[:_CHARACTERS_SHOWN] + "…" for text in (a, b))
    one = other = ""
    for step in Indel.opcodes(a, b):
        pieces = escape(a[step.src_start : step.src_end]), escape(b[step.dest_start : step.dest_end])
        own, theirs = (f"<mark>{piece}</mark>" if piece and step.tag != "equal" else piece for piece in pieces)
        one, other = one + own, other + theirs
    return one, other


def side_by_side(matcher: Matcher, first: str, second: str) -> str:
    a, b = matcher.aliases.parse(first), matcher.aliases.parse(second)
    (match,), rows = matcher.match_all([(a, b)]), []
    for line in [] if matcher.refusal(a, b) else lines(Evidence(a, b)):
        kind, status = _STATUSES[line.status]
        one, other = marked(line.a, line.b) if line.a and line.b else (escape(line.a), escape(line.b))
        name = Message(line.part.capitalize(), PARTS[line.part])
        rows.append(f'<tr class="{kind}"><th>{say(name)}</th><td>{one}</td><td>{other}</td><td>{say(status)}</td></tr>')
    for name, own, theirs in (
        (Message("Recipient", "收件人"), a.recipient, b.recipient),
        (Message("Phone", "电话"), a.phone, b.phone),
    ):
        if own or theirs:
            cells = "".join(f"<td>{say(text)}</td>" for text in (own, theirs, Message("not compared", "不参与比较")))
            rows.append(f'<tr class="missing"><th>{say(name)}</th>{cells}</tr>')
    doubt = Message("Doubtful: in a file, this pair would wait for you.", "存疑：在文件中，这一对会留待人工确认。")
    head = "".join(
        f"<th>{say(own)}</th>" for own in ("", Message("Address A", "地址 A"), Message("Address B", "地址 B"), "")
    )
    table = f'<div class="scroll"><table><thead><tr>{head}</tr></thead><tbody>{"".join(rows)}</tbody></table></div>'
    is_doubtful = DOUBTFUL <= match.score < matcher.threshold
    return (
        f'<section class="listing comparison" data-verdict="{match.verdict}"><p class="outcome">'
        f"{verdict_badge(match.score, matcher.threshold)} {say(doubt) * is_doubtful}</p>"
        f'{table * bool(rows)}<p class="small">{say(match.reason)}</p></section>'
    )
