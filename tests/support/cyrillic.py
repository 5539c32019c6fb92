"""A stand-in for Russian: the same words in other letters, which shows at a glance what reached the model."""

import re

from tests.support.scripted import ScriptedEngine, translator_on

_LETTERS = "абцдефгхийклмнопщрстувшжыз"
_TABLE = str.maketrans("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ", _LETTERS + _LETTERS.upper())


def cyrillic(text, _=None):
    latin = re.sub(r"[一-鿿]", lambda han: chr(97 + ord(han[0]) % 26) + chr(97 + ord(han[0]) // 26 % 26), text)
    # Words with digits are codes, which a model copies.
    return re.sub(
        r"%(?:<\w+>)?[\d$.]*\w|\w+",
        lambda word: word[0] if re.search(r"[%\d]", word[0]) else word[0].translate(_TABLE),
        latin,
    )


def into_cyrillic(answer=cyrillic):
    return translator_on(ScriptedEngine(answer))
