"""Stand-ins for translations: wider than their sources, all alike, or in other letters."""

import re
import zlib

_WORDS = ("lid", "steel", "of", "bottle", "delivery", "warm", "the", "kitchen", "handle", "quality", "a", "insulated")
_TEXT = re.compile(r"(</?\d+/?>|\d+)|[^\W\d_]+(?: [^\W\d_]+)*")


def widened(text, times=2.5):
    """English words that take so many times the room. Tags and digits stay."""

    def words(found):
        if found[1]:
            return found[1]
        # A Chinese character is as wide as two letters.
        wanted, seed, new = (
            times * sum(1 if letter.isascii() else 2 for letter in found[0]),
            zlib.crc32(found[0].encode()),
            "",
        )
        while len(new) < wanted - 2:
            new += _WORDS[seed % len(_WORDS)] + " "
            seed = zlib.crc32(new.encode(), seed)
        return new.strip().capitalize() or "An"

    return _TEXT.sub(words, text)


def colliding(text):
    """Whatever it is asked, this model has one of a few answers. Some mean something to a spreadsheet."""
    answers = ("Beige", "beige", "Beige (2)", "12", "TRUE", "B*", ">5", 'a, "b"', "it's [x]: #1")
    return answers[zlib.crc32(text.encode()) % len(answers)]


_LETTERS = "абцдефгхийклмнопщрстувшжыз"
_TABLE = str.maketrans("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", _LETTERS + _LETTERS.upper())


def cyrillic(text, _=None):
    """The same words in other letters, which shows at a glance what reached the model."""
    latin = re.sub(r"[一-鿿]", lambda han: chr(97 + ord(han[0]) % 26) + chr(97 + ord(han[0]) // 26 % 26), text)
    # Words with digits are codes, which a model copies.
    return re.sub(
        r"%(?:<\w+>)?[\d$.]*\w|\w+",
        lambda word: word[0] if re.search(r"[%\d]", word[0]) else word[0].translate(_TABLE),
        latin,
    )
