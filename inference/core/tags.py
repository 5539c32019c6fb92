"""Numbered tags, by which a segment carries its inline formatting: `Press <1>Start</1> on page <2/>.`

Formats write them, translation keeps them, and people see them when they correct a row.
"""

import re
from collections.abc import Iterator

TAG = re.compile(r"</?[0-9]{1,6}>|<[0-9]{1,6}/>")


def number_of(tag: str) -> str:
    return tag.strip("</>")


def opens(tag: str) -> bool:
    return "/" not in tag


def closes(tag: str) -> bool:
    return tag[1] == "/"


def is_pair(tag: str) -> bool:
    return opens(tag) or closes(tag)


def cut_at_tags(text: str) -> Iterator[tuple[str, str]]:
    """Each stretch of text with the tag that follows it. The last has none."""
    return zip(TAG.split(text), [*TAG.findall(text), ""], strict=True)


def without_tags(text: str) -> str:
    return re.sub("  +", " ", TAG.sub("", text)).strip() if "<" in text and TAG.search(text) else text


def is_sound(text: str) -> bool:
    """Whether every tag is there once, and pairs are nested and hold something."""
    seen: set[str] = set()
    pending: list[tuple[str, int]] = []
    words = end = 0
    for found in TAG.finditer(text):
        tag, number = found[0], number_of(found[0])
        words += bool(text[end : found.start()].strip())
        end = found.end()
        if closes(tag):
            if not pending or pending[-1][0] != number or pending.pop()[1] == words:
                return False
            continue
        if number in seen:
            return False
        seen.add(number)
        if opens(tag):
            pending.append((number, words))
        else:
            words += 1
    return not pending


def has_tags(text: str) -> bool:
    """Tags that do not pair up, as in `<1> wash <2> dry`, are ordinary text."""
    return "<" in text and bool(TAG.search(text)) and is_sound(text)
