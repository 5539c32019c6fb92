"""A text in pieces for the page, with its tags and its doubtful words set apart."""

import re
from collections.abc import Sequence

from inference.core.tags import TAG, has_tags


def in_pieces(text: str, words: Sequence[str]) -> list[tuple[str, str]]:
    """Each piece with what it is: "tag", "doubt", or "" for plain text."""
    # A short word must not be marked within a longer one: the 5 of 250, or the "not" of "another".
    whole = [
        ("(?<![A-Za-z0-9])" if word[0].isascii() and word[0].isalnum() else "")
        + re.escape(word)
        + ("(?![A-Za-z])" if word[-1].isascii() and word[-1].isalpha() else "(?![0-9])" if word[-1].isdigit() else "")
        for word in sorted(filter(None, words), key=len, reverse=True)
    ]
    pattern = f"(?P<tag>{TAG.pattern if has_tags(text) else '(?!)'})|(?P<doubt>{'|'.join(whole) or '(?!)'})"
    pieces, position = [], 0
    for found in re.finditer(pattern, text):
        pieces += [(text[position : found.start()], ""), (found[0], "tag" if found["tag"] else "doubt")]
        position = found.end()
    return [*pieces, (text[position:], "")]
