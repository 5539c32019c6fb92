"""What a person means by a mark in a review sheet."""

import unicodedata

_YES = (
    "yes y ok okay true 1 right correct good fine approved accept accepted ja oui sí si sim да はい 예 네 "
    "✓ ✔ ☑ ✅ √ 👍 是 是的 对 对的 對 好 好的 可以 正确 正確 通过 同意 没问题 无需修改"
)
_NO = "no n 0 false 否"


def means_yes(mark: str) -> bool | None:
    """Whether a mark says yes, or None where that is not clear.

    An x is a tick to some people, and a cross to others.
    """
    plain = unicodedata.normalize("NFKC", mark).replace("\ufe0f", "").casefold().strip(" \t\n.!。")
    if plain in _YES.split():
        return True
    return False if plain in _NO.split() or not mark.strip() else None
