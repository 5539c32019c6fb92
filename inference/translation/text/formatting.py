"""Putting a segment's tags right in its translation: their spacing, and their places where the model lost them."""

import re
from enum import Enum

import regex

from inference.core.tags import TAG, closes, is_pair, is_sound, opens
from inference.translation.text.letters import SPACED_LETTER
from inference.translation.text.measure import weight

_TAGS = re.compile(f"(?:{TAG.pattern})+")
_AFTER_START = re.compile(r"((?:<[0-9]{1,6}>)++)( +)")
_BEFORE_END = re.compile(r"(?<! )( ++)((?:</[0-9]{1,6}>)+)")
_BEFORE_STOP = re.compile(r"(?<=[0-9/]>) (?=(?:<[0-9]{1,6}>)*+[.,](?:\s|$|<))")
_HTML_TAG = re.compile(r"<(/?)([A-Za-z][A-Za-z0-9]{0,30})")
_UNIT = regex.compile(rf"{TAG.pattern}|(?:{SPACED_LETTER.pattern}|[0-9'’\-])+|(?=\w)\X", regex.V1)


class Removal(Enum):
    """Which of a text's tags the model is not shown, after it has failed to keep them."""

    PAIRS = "pairs"
    ALL = "all"

    def takes(self, tag: str) -> bool:
        return self is Removal.ALL or is_pair(tag)


def html_nests(text: str) -> bool:
    """Whether the HTML in a cell or an app's string is in order. The model sees it as masks that it may swap."""
    tags = _HTML_TAG.findall(text)
    paired = {name for is_end, name in tags if is_end}
    pending = []
    for is_end, name in tags:
        if not is_end:
            if name in paired:
                pending.append(name)
        elif not pending or pending.pop() != name:
            return False
    return not pending


def remove_tags(text: str, removal: Removal) -> str:
    def gap(found: re.Match[str]) -> str:
        if not removal.takes(found[0]):
            return found[0]
        # A picture or a page break may be all that parts two words.
        sides = text[found.start() - 1 : found.start()], text[found.end() : found.end() + 1]
        return " " if not is_pair(found[0]) and all(map(SPACED_LETTER.match, sides)) else ""

    return re.sub("  +", " ", TAG.sub(gap, text)).strip()


def loosen_tags(text: str) -> str:
    """The text with a space inside each pair.

    A word that touches a mask is cut into odd tokens, and often left untranslated.
    """

    def loosened(run: re.Match[str]) -> str:
        tags, (before, after) = TAG.findall(run[0]), _touches(text, run)
        return (
            (" " if before and not after and closes(tags[0]) else "")
            + run[0]
            + (" " if after and not before and opens(tags[-1]) else "")
        )

    return _TAGS.sub(loosened, text)


def space_tags(source: str, text: str) -> str:
    """Blanks belong outside a pair, and words that a tag parted in Chinese must not run together."""
    for _ in range(3):  # pairs lie within pairs
        text = _BEFORE_END.sub(r"\2\1", _AFTER_START.sub(r"\2\1", text))
    text = text if "  " in source else re.sub("  +", " ", text)
    text = text if _BEFORE_STOP.search(source) else _BEFORE_STOP.sub("", text)
    touching = {tag: _touches(source, run) for run in _TAGS.finditer(source) for tag in TAG.findall(run[0])}

    def spaced(run: re.Match[str]) -> str:
        tags = TAG.findall(run[0])
        before, after = _touches(text, run)
        before |= after and text[run.start() - 1 : run.start()] in tuple(",.;:!?")
        was_before, was_after = (any(touching.get(tag, (False, False))[side] for tag in tags) for side in (0, 1))
        ends = next((at for at, tag in enumerate(tags) if not closes(tag)), len(tags))
        head, rest = "".join(tags[:ends]), "".join(tags[ends:])
        if all(map(is_pair, tags)):
            return head + (" " if before and after and not (was_before and was_after) else "") + rest
        starts = next((at for at in range(len(tags), 0, -1) if not opens(tags[at - 1])), 0)
        middle, tail = "".join(tags[ends:starts]), "".join(tags[starts:])
        return (
            head + (" " if before and not was_before else "") + middle + (" " if after and not was_after else "") + tail
        )

    start, end = len(source) - len(source.lstrip()), len(source.rstrip())
    return source[:start] + _TAGS.sub(spaced, text).strip() + source[end:]


def _touches(text: str, run: re.Match[str]) -> tuple[bool, bool]:
    """Whether a word of a script with spaces stands right before, and right after."""
    before, after = text[run.start() - 1 : run.start()], text[run.end() : run.end() + 1]
    return bool(before.isdigit() or SPACED_LETTER.match(before)), bool(after.isdigit() or SPACED_LETTER.match(after))


def place_tags(source: str, text: str, removal: Removal) -> str:
    """Put the removed tags as far into `text` as they were into `source`, between words. It is only a guess."""
    words = [word.span() for word in _UNIT.finditer(text)] or [(0, len(text))]
    tags: list[str] = []
    # For each tag: the weight of the source before it, and whether a pair holds something since the last tag.
    weights, needs = [], []
    total, depth, end, holds = 0.0, 0, 0, False
    for found in TAG.finditer(source):
        between = source[end : found.start()]
        total, end, holds = total + weight(between), found.end(), holds or bool(between.strip())
        if removal.takes(found[0]):
            tags.append(found[0])
            weights.append(total)
            needs.append(holds and depth > 0 and (closes(found[0]) and len(tags) > 1 and opens(tags[-2])))
            depth, holds = depth + opens(found[0]) - closes(found[0]), False
        else:
            total, holds = total + 4, True
    total += weight(source[end:])
    gaps: list[int] = []
    for before, need in zip(weights, needs, strict=True):
        gaps.append(max(round(before / max(total, 1) * len(words)), (gaps[-1] if gaps else 0) + need))
    limit = len(words)
    for at in reversed(range(len(gaps))):
        gaps[at] = max(min(gaps[at], limit), 0)
        limit = gaps[at] - needs[at]
    parts, position = [], 0
    for tag, gap in zip(tags, gaps, strict=True):
        at = max(position, words[gap][0] if gap < len(words) and (opens(tag) or not gap) else words[gap - 1][1])
        parts += [text[position:at], tag]
        position = at
    placed = "".join(parts) + text[position:]
    # With more pairs than words, the pairs give way.
    return placed if is_sound(placed) else remove_tags(placed, Removal.PAIRS)
