"""The encoding that an HTML or XML file states in its head."""

import re

from inference.formats.encoding import decode, trust_header

_DECLARED = r"""(<meta\b[^<>]{0,200}charset\s*=\s*["']?|<\?xml[^<>]{0,200}encoding\s*=\s*["'])([\w\-]+)"""
_HEAD_SIZE = 20_000


def declared_encoding(data: bytes) -> str:
    found = re.search(_DECLARED.encode(), data[:_HEAD_SIZE], re.I)
    return trust_header(data, found[2].decode()) if found else ""


def declares_encoding(text: str) -> bool:
    return bool(re.search(_DECLARED, text[:_HEAD_SIZE], re.I))


def declare_utf8(text: str) -> str:
    def corrected(found: re.Match[str]) -> str:
        return found[0] if found[2].lower() == "utf-8" else found[1] + "utf-8"

    return re.sub(_DECLARED, corrected, text[:_HEAD_SIZE], flags=re.I) + text[_HEAD_SIZE:]


def xml_as_utf8(data: bytes, encoding: str = "") -> bytes:
    return declare_utf8(decode(data, encoding or declared_encoding(data)).lstrip()).encode()
