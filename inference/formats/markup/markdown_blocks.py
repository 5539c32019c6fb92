"""Blocks of the dialects that documentation is written in: MkDocs, Docusaurus, Hugo, Pandoc and GitHub's."""

import re

from markdown_it.rules_block import StateBlock

# Its body is indented below it.
_OPENER = re.compile(
    r'(?P<sign>!!!|\?\?\?\+?|===[!+]{0,2})(?= ?[A-Za-z"]) ?(?P<kind>[\w-]*)[\w -]*(?:"(?P<title>.*)")?\s*'
)
# Its body starts on the same line.
_LEAD = re.compile(r"(?:\[\^[^\[\]\s]+\]:|:(?= ))[ \t]*")
# A line that is all syntax, but perhaps for a title.
_LINES = [
    re.compile(pattern)
    for pattern in (
        r"\*\[[^\]]+\] ?:\s*(?P<title>.*?)\s*",
        r":{3,} ?[a-z]+(?:\[(?P<title>.+)\].*)",
        r":{3,} ?[a-z]+ +(?P<title>[^{\s].*?)\s*",
        r"/{3,} ?[\w-]+ *\| *(?P<title>.*?)\s*",
        r":{3,}.*|/{3,}(?: ?[\w-]+)?\s*|-+8<-+.*|\[TOC\]\s*|\[![A-Za-z]+\][+-]?\s*",
        r"\{:?\s*(?:[#.]|[\w-]+=)[^{}]*\}\s*|\{\{[<%](?:(?![>%]\}\}).)*[>%]\}\}\s*|\{%(?:(?!%\}).)*%\}\s*",
        r"<[a-z]+\s(?:[^<>]*\s)?markdown(?:=[^\s<>]+)?(?:\s[^<>]*)?>\s*",
    )
]
# The first line of a block that is not prose, and what its last has.
_VERBATIM = {
    re.compile(r"\$\$(?!.*\$\$).*"): "$$",
    re.compile(r"\\\[\s*"): "\\]",
    re.compile(r"\\begin\{(?!.*\\end\{).*"): "\\end{",
    re.compile(r"\{\{[<%] *highlight\b(?!.*/highlight).*"): "/highlight",
    re.compile(r"\{% *highlight\b(?!.*endhighlight).*"): "endhighlight",
}
_LONGEST_VERBATIM = 500


def _line(state: StateBlock, number: int) -> str:
    return state.src[state.bMarks[number] + state.tShift[number] : state.eMarks[number]]


def dialect_block(state: StateBlock, start: int, end: int, silent: bool) -> bool:
    """A rule for markdown-it. It gives `marker` tokens, whose `found` is the match of their line."""
    line = _line(state, start)
    if line[:1] not in "!?=[:*/-{<$\\" or len(line) > 2000 or state.is_code_block(start):
        return False
    closer = next((closer for opener, closer in _VERBATIM.items() if opener.fullmatch(line)), None)
    later = range(start + 1, min(end, start + _LONGEST_VERBATIM)) if closer else ()
    last = next((number for number in later if closer and closer in _line(state, number)), None)
    opener, lead = _OPENER.fullmatch(line), _LEAD.match(line)
    found = opener or next(filter(None, (pattern.fullmatch(line) for pattern in _LINES)), None)
    if silent or not (last or found or lead):
        return bool(last or found or lead)
    state.line = (last or start) + 1
    if found and not last:
        token = state.push("marker", "", 0)
        token.map, token.meta["found"] = [start, start + 1], found
    if opener:
        _read_body(state, start + 1, end, state.sCount[start] + 4)
    elif lead and not found:
        # The line is made to start after its lead, as if that were its indentation.
        saved = state.bMarks[start], state.tShift[start], state.sCount[start]
        state.bMarks[start] += state.tShift[start] + lead.end()
        state.tShift[start], state.sCount[start] = 0, state.blkIndent + 4
        _read_body(state, start, end, state.blkIndent + 4)
        state.bMarks[start], state.tShift[start], state.sCount[start] = saved
    return True


def _read_body(state: StateBlock, first: int, end: int, indent: int) -> None:
    last = first
    while last < end and (state.isEmpty(last) or state.sCount[last] >= indent):
        last += 1
    saved = state.blkIndent, state.lineMax, state.listIndent
    state.blkIndent, state.lineMax, state.listIndent = indent, last, -1
    state.push("body_open", "", 1)
    state.md.block.tokenize(state, first, last)
    state.push("body_close", "", -1)
    (state.blkIndent, state.lineMax, state.listIndent), state.line = saved, last
