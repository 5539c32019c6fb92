"""The anchors of headings. A site makes them from a heading's words, so a translated one keeps its old anchor."""

import re
import unicodedata
from collections import Counter
from urllib.parse import unquote

_LINK = re.compile(
    r"""(?:\]\(<?|\]:\s*<?|href=["']|(?:rel)?ref\s+")(?![a-z]+://)[^\s#()"'<>]{0,300}#([^\s()"'<>]{1,300})"""
)


def linked_anchors(text: str) -> set[str]:
    return {unquote(anchor) for anchor in _LINK.findall(text)}


class Anchors:
    """Those of one page's headings, in their order."""

    def __init__(self) -> None:
        self._seen: Counter[tuple[str, str]] = Counter()

    def of(self, heading: str) -> list[str]:
        """As GitHub, Hugo and Docusaurus make it, and as MkDocs does."""
        plain = unicodedata.normalize("NFKD", heading).encode("ascii", "ignore").decode()
        slugs = {
            "-": re.sub(r"[^\w\- ]", "", heading.strip().lower()).replace(" ", "-"),
            "_": re.sub(r"[-\s]+", "-", re.sub(r"[^\w\s-]", "", plain).strip().lower()),
        }
        anchors = []
        for joiner, slug in slugs.items():
            number = self._seen[joiner, slug] + (not slug)
            self._seen[joiner, slug] += 1
            anchors.append(f"{slug}{joiner}{number}" if number else slug)
        return list(dict.fromkeys(anchors))
