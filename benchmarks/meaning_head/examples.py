"""The pairs that a head is fitted to: rated ones, shop sentences, programs' messages, and errors made from them."""

import gettext
import io
import re
import zipfile
import zlib
from collections import Counter, defaultdict
from contextlib import suppress
from typing import NamedTuple

from babel.messages.pofile import read_po
from rapidfuzz import fuzz, process

from benchmarks.meaning_head.errors import Vandal
from inference.core.languages import find_language

# How often a language is drawn for a pair of messages. The others only show how well the encoder knows them.
_LANGUAGES = {"en": 9, "zh": 8, "de": 3, "ja": 2, "fr": 2, "es": 1.5, "ru": 1.5}
_LANGUAGES |= dict.fromkeys("zh-Hant ko pt it vi th ar tr id pl nl uk cs he fa hi".split(), 0.5)  # noqa: SIM905
_PLACEHOLDER = re.compile(r"%\(\w+\)[sdr]|%[sdr\d]|\{[^}]*\}|<[^>]+>")
# For each set, how many errors are made from a right pair, and how many times the right pair is shown.
_ERRORS_AND_REPEATS = {"mqm": (2, 3), "demetr": (8, 7), "shop": (8, 8)}


class Example(NamedTuple):
    source: str
    source_language: str
    translation: str
    language: str
    is_wrong: bool
    origin: str
    # Each of two heads is fitted to one half, so that the other half shows how it does on what it has not seen.
    half: int
    is_made_up: bool = False
    source_span: tuple[int, int] = (0, 0)
    span: tuple[int, int] = (0, 0)
    is_slight: bool = False


def half_of(group):
    return zlib.crc32(group.encode()) // 2 % 2


def read_messages(folder):
    """For each English message in some wheels, its translations by language."""
    messages = defaultdict(dict)
    for wheel in map(zipfile.ZipFile, sorted(folder.glob("*.whl"))):
        names = wheel.namelist()
        for name in [name for name in names if name.endswith(".mo")] or [
            name for name in names if name.endswith(".po")
        ]:
            language = find_language(name.split("/")[-3])
            for english, translation in _catalogue(name, wheel.read(name)) if language else ():
                source, target = (" ".join(_PLACEHOLDER.sub(" ", text).split()) for text in (english, translation))
                is_prose = 3 < len(source) < 300 and not re.search(r"[_`=\\%\x04]", source)
                if is_prose and source != target and all(any(map(str.isalpha, text)) for text in (source, target)):
                    messages[source] |= {language.code: target, "en": source}
    return dict(sorted(messages.items()))


def _catalogue(name, data):
    with suppress(ValueError, IndexError):  # a few have a broken header
        if name.endswith(".po"):
            entries = [(entry.id, entry.string) for entry in read_po(io.BytesIO(data)) if not entry.fuzzy]
        else:
            entries = gettext.GNUTranslations(io.BytesIO(data))._catalog.items()
        return [entry for entry in entries if all(isinstance(text, str) for text in entry)]
    return []


class Maker:
    def __init__(self, rows, messages, tokenise, random):
        self._rows, self._messages, self._random = rows, messages, random
        texts = defaultdict(set)
        for language, text in (entry for translations in messages.values() for entry in translations.items()):
            texts[language].add(text)
        for row in (row for row in rows if row["label"] == "good"):
            texts[row["from"]].add(row["source"])
            texts[row["to"]].add(row["translation"])
        self._vandals = {code: Vandal(code, sorted(texts[code]), tokenise, random) for code in _LANGUAGES}

    def _errors(self, right, count):
        made = {}
        for _ in range(6 * count):
            if self._random.random() < 0.2:
                if damaged := self._vandals[right.source_language].damage(right.source, is_source=True):
                    made[damaged.text] = right._replace(
                        source=damaged.text, source_span=damaged.span, is_slight=damaged.is_slight
                    )
            elif damaged := self._vandals[right.language].damage(right.translation, is_source=False):
                if self._random.random() < 0.25:
                    damaged = self._vandals[right.language].replace(damaged.text) or damaged
                made[damaged.text] = right._replace(
                    translation=damaged.text, span=damaged.span, is_slight=damaged.is_slight
                )
            if len(made) == count:
                break
        return [example._replace(is_wrong=True, is_made_up=True) for example in made.values()]

    def _unrelated(self, right):
        """The translation of another text of about that length, as when the rows of a table have slipped."""
        length = len(right.translation)
        others = [text for text in self._vandals[right.language].texts if 0.8 < len(text) / length < 1.25]
        other = self._random.choice(others or [right.translation])
        is_unlike = fuzz.token_sort_ratio(other, right.translation) < 45
        return [right._replace(translation=other, is_wrong=True, is_made_up=True)] if is_unlike else []

    def from_rows(self):
        """Each row, and how many times it is shown."""
        shown = Counter()
        for row in self._rows:
            texts = row["source"], row["from"], row["translation"], row["to"]
            example = Example(*texts, row["label"] == "bad", row["set"], half_of(row["group"]))
            example = example._replace(is_slight=row["kind"] in ("addition", "noun removed"))
            errors, repeats = _ERRORS_AND_REPEATS[row["set"]]
            shown[example] = 1 if example.is_wrong else repeats + errors // 4
            if not example.is_wrong:
                turned = Example(*texts[2:], *texts[:2], False, example.origin, example.half, is_made_up=True)
                shown[turned] = errors // 2
                shown.update(self._errors(example, errors) + self._errors(turned, errors // 2))
                shown.update(self._unrelated(example))
        return shown

    def from_messages(self):
        random, english = self._random, list(self._messages)
        sentences = [text for text in english if text.endswith(".") and len(text.split()) > 3]
        for message in english:
            words = len(message.split())
            for _ in range(3 if words > 5 else 1):
                # Several in a row teach that length alone is no fault.
                others = random.sample(sentences, random.choice([0] * 7 + [1, 1, 2])) if message.endswith(".") else []
                yield from self._pairs(random.sample([message, *others], len(others) + 1), message, english)

    def _pairs(self, chosen, message, english):
        languages = [code for code in _LANGUAGES if all(code in self._messages[text] for text in chosen)]
        if len(languages) < 2:
            return
        (first,) = self._random.choices(languages, [_LANGUAGES[code] for code in languages])
        languages.remove(first)
        (second,) = self._random.choices(languages, [_LANGUAGES[code] for code in languages])
        source, translation = (" ".join(self._messages[text][code] for text in chosen) for code in (first, second))
        right = Example(source, first, translation, second, False, "messages", half_of(message))
        yield right
        own = self._messages[message][second]
        other = self._similar(message, second, english) if self._random.random() < 0.3 else own
        if other != own:
            yield right._replace(translation=translation.replace(own, other), is_wrong=True, is_made_up=True)
        else:
            yield from self._unrelated(right) if self._random.random() < 0.07 else self._errors(right, 1)

    def _similar(self, message, language, english):
        """The translation of a message that reads alike and says something else: an error that is fluent."""

        def stems(text):
            return {word[:4] for word in re.findall("[a-z]+", text.lower()) if word not in self._vandals["en"].common}

        alike = process.extract(message, english, scorer=fuzz.ratio, score_cutoff=62, limit=12)
        differing = [text for text, *_ in alike if stems(text) - stems(message) and stems(message) - stems(text)]
        chosen = self._random.choice([text for text in differing if language in self._messages[text]] or [message])
        return self._messages[chosen][language]


def of_each_language(messages, random, count=120):
    """Right pairs of English and each other language, of the length of a short sentence."""
    by_language = defaultdict(list)
    for english, translations in messages.items():
        for code, text in translations.items():
            if code != "en" and 4 <= len(english.split()) <= 20:
                by_language[code].append(Example(english, "en", text, code, False, "languages", half_of(english)))
    return [
        example
        for pairs in by_language.values()
        if len(pairs) >= 80
        for example in random.sample(pairs, min(count, len(pairs)))
    ]
