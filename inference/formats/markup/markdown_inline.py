"""The text of one Markdown paragraph as tokens, and translated tokens as Markdown."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from typing import Any

from markdown_it import MarkdownIt, rules_inline
from markdown_it.common.utils import normalizeReference
from markdown_it.rules_inline import StateInline

from inference.formats.document import MAX_NESTING
from inference.formats.inline import Mark, Token
from inference.formats.markup.html_text import LITERAL
from inference.formats.markup.markdown_blocks import dialect_block
from inference.formats.spliced import wrap_gap

# Syntax of common dialects that CommonMark reads as text: footnotes, tasks, alerts, attributes, shortcodes, wiki links,
# icons, keys and mathematics.
_ATTRIBUTES = re.compile(r"\{:?\s*(?:[#.]|[\w-]+=)[^{}]{1,500}\}|\{ [a-z-]+ \}")
_DIALECT = re.compile(
    r"\[\^[^\[\]\s]{1,80}\]|^\[[ xX]\](?= )|\[![A-Za-z]{1,20}\]|\{\{[^{}]{0,500}\}\}|\{%[^{}]{0,300}%\}"
    r"|\[\[[^\[\]\n]{1,200}\]\]|(?<![A-Za-z0-9]):[a-z+][a-z0-9_+-]{1,80}:|\+\+[\w+\"-]{1,60}\+\+|" + _ATTRIBUTES.pattern
)
_MATH = re.compile(r"\$\$[^$]{1,5000}\$\$|\$(?=[^\s\d$])[^$\n]{1,300}(?<=\S)\$(?!\d)|\\\(.{1,300}?\\\)")
# Highlights and insertions, and a link whose name is on the next line or is defined in another file.
_PAIR = re.compile(
    r"(?P<start>==|\^\^)(?P<words>\S(?:[^\n]{0,300}?\S)?)(?P=start)"
    r"|\[(?P<text>[^\[\]]{1,300})\](?P<gap>\s*)\[(?P<name>[^\[\]^]{1,200})\](?![(\[])"
)
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][\w\-]*)")
_SPECIAL = re.compile(r"[\\`*_\[\]<|~]|&(?=#?\w+;)")
_BLOCK_START = re.compile(r"(?m)^(\d{1,9})(?=[.)](?:\s|$))|^(?=(?:#{1,6}|[-+:]|-+|=+)(?:\s|$)|>)")
_AS_HTML = {"em": "em", "strong": "strong", "s": "del"}

Rule = Callable[[StateInline, bool], bool]


def _keeping_source(rule: Rule) -> Rule:
    """The parser gives a link's meaning but not its spelling, which has to survive."""

    def recording(state: StateInline, silent: bool) -> bool:
        start, count, is_pending = state.pos, len(state.tokens), bool(state.pending)
        if not rule(state, silent):
            return False
        if not silent and len(state.tokens) > count + is_pending:
            token, end = state.tokens[-1], state.pos
            token.meta["written"] = state.src[start:end]
            if rule in (rules_inline.link, rules_inline.image):
                label = start + (rule is rules_inline.image)
                close = state.md.helpers.parseLinkLabel(state, label, False)
                # A link that is named by its own text needs that name once the text has changed.
                is_named = state.src[close + 1 : end] in ("", "[]")
                token.meta["ending"] = "]" + (state.src[label : close + 1] if is_named else state.src[close + 1 : end])
        return True

    return recording


def _dialect(state: StateInline, silent: bool) -> bool:
    found = _MATH.match(state.src, state.pos, state.posMax) or _DIALECT.match(state.src, state.pos, state.posMax)
    if not found or (found[0][0] == "[" and state.src.startswith("(", found.end())):
        return False
    if not silent:
        state.push("dialect", "", 0).meta["written"] = found[0]
    state.pos = found.end()
    return True


def _pair(state: StateInline, silent: bool) -> bool:
    found, defined = _PAIR.match(state.src, state.pos, state.posMax), state.env.get("references", {})
    if not found or (found["gap"] and normalizeReference(found["name"]) not in defined):
        return False
    if found["name"] and not found["gap"] and normalizeReference(found["name"]) in defined:
        return False  # CommonMark reads it
    if not silent:
        limit, inner = state.posMax, "words" if found["start"] else "text"
        state.push("pair_open", "", 1).markup = found["start"] or "["
        state.pos, state.posMax = found.span(inner)
        state.md.inline.tokenize(state)
        state.push("pair_close", "", -1).markup = found["start"] or f"][{' '.join(found['name'].split())}]"
        state.posMax = limit
    state.pos = found.end()
    return True


@cache
def parser() -> MarkdownIt:
    markdown = MarkdownIt("commonmark", {"maxNesting": MAX_NESTING + 2, "inline_definitions": True}).enable(
        ["table", "strikethrough"]
    )
    markdown.disable("text_join")
    markdown.inline.ruler.before("text", "dialect", _dialect)
    markdown.inline.ruler.before("text", "pair", _pair)
    markdown.block.ruler.before("table", "dialect", dialect_block, {"alt": ["paragraph", "reference", "blockquote"]})
    for name, rule in (("backticks", "backtick"), ("link", "link"), ("image", "image"), ("autolink", "autolink")):
        markdown.inline.ruler.at(name, _keeping_source(getattr(rules_inline, rule)))
    return markdown


def kept_words(page: str) -> re.Pattern[str] | None:
    """What is syntax on this page alone: the numbers of annotations, and the acronyms that it defines."""
    acronyms = sorted(set(re.findall(r"\*\[([A-Z][A-Z0-9]{1,15})\] ?:", page)))[:500]
    kept = [r"\(\d{1,2}\)!?"] * ("annotate" in page) + [rf"\b(?:{'|'.join(acronyms)})\b"] * bool(acronyms)
    return re.compile(f"({'|'.join(kept)})", re.ASCII) if kept else None


def read_inline(children: Sequence[Any], kept: re.Pattern[str] | None = None) -> Iterator[Token]:
    """Attributes count only right behind what they belong to, so they become part of that."""
    tokens: list[Token] = []
    for token in filter(None, _read(children)):
        if isinstance(token, str):
            pieces = kept.split(token) if kept else [token]
            tokens += (
                Mark("atom", piece, is_word=True) if at % 2 else piece for at, piece in enumerate(pieces) if piece
            )
        elif (
            tokens
            and isinstance(last := tokens[-1], Mark)
            and _ATTRIBUTES.fullmatch(token.value)
            and last.key not in _AS_HTML
        ):
            last.value += token.value
        else:
            tokens.append(token)
    return iter(tokens)


def _read(children: Sequence[Any]) -> Iterator[Token]:
    literal = ""
    for at, child in enumerate(children):
        kind, _, side = child.type.rpartition("_")
        tag = _HTML_TAG.match(child.content) if child.type == "html_inline" else None
        if child.markup == "autolink":
            literal = "autolink" if side == "open" else ""
            yield from [] if literal else [Mark("atom", child.meta["written"], is_word=True)]
        elif child.type == "text":
            if literal != "autolink":
                yield Mark("atom", child.content, is_word=True) if literal else child.content
        elif child.type == "softbreak":
            yield wrap_gap(children[at - 1].content, children[at + 1].content if at + 1 < len(children) else "")
        elif child.type == "hardbreak":
            yield "\n"
        elif child.type == "image":
            yield from (Mark("start", "![", "image", is_unique=True), *read_inline(child.children or ()))
            yield Mark("end", child.meta["ending"], "image", is_unique=True)
        elif kind == "link":
            yield Mark("start", "[", kind) if side == "open" else Mark("end", child.meta["ending"], kind)
        elif kind in _AS_HTML or kind == "pair":
            yield Mark("start" if side == "open" else "end", child.markup, kind)
        elif tag and tag[2].lower() in LITERAL:
            literal = "" if tag[1] else "code"
            yield Mark("atom", child.content, is_word=True)
        elif tag and not child.content.endswith("/>"):
            yield Mark("end" if tag[1] else "start", child.content, f"<{tag[2].lower()}")
        else:
            written = child.meta.get("written") or child.markup or child.content
            is_word = child.type in ("code_inline", "text_special") or written.startswith(
                ("$", "{{", "[[", "++", "\\(")
            )
            yield Mark("atom", written, is_word=is_word, is_unique=not is_word)


def write_inline(tokens: Sequence[Token], source: str) -> str:
    """Characters that were text in `source` are taken to be text here; others that mean something are escaped."""

    def spell(token: Token, *, as_html: bool) -> str:
        if isinstance(token, str):
            return _SPECIAL.sub(lambda found: "\\" * (found[0] == "&" or found[0] not in source) + found[0], token)
        if as_html and token.key in _AS_HTML:
            tag = _AS_HTML[str(token.key)]
            return f"</{tag}>" if token.kind == "end" else f"<{tag}>"
        return str(token.value).replace("\n", " ")

    text = "".join(spell(token, as_html=False) for token in tokens)
    # Asterisks and underscores mean nothing between a Chinese comma and a letter, or within a word.
    wanted = sum(isinstance(token, Mark) and token.key in _AS_HTML for token in tokens)
    if wanted and wanted != sum(
        isinstance(token, Mark) and token.key in _AS_HTML
        for token in read_inline(parser().parseInline(text)[0].children or ())
    ):
        text = "".join(spell(token, as_html=True) for token in tokens)
    return _BLOCK_START.sub(lambda found: f"{found[1] or ''}\\", text)
