"""Different options of a product that get the same name, so that a buyer cannot tell them apart."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Hashable, Iterable
from typing import TypeVar

from inference.core.languages import Language
from inference.core.message import Message
from inference.core.segment import Flag, Words
from inference.translation.checks.facts.check import FactCheck, Wording

# The longest text that is taken for the name of an option.
LONGEST_OPTION = 30
_SEPARATOR = re.compile(r"[/／|、,，;；]")
_LABEL = re.compile(r"^[^:：]{1,20}[:：]")

Row = TypeVar("Row", bound=Hashable)


def _plain(text: str) -> str:
    return "".join(sign for sign in unicodedata.normalize("NFKC", text).casefold() if sign.isalnum() or sign in "+")


def clashes(options: Iterable[tuple[Row, str, str]]) -> dict[Row, Flag]:
    """Of the rows of one product, each with its source and translation, those that share a name and should not."""
    by_name = defaultdict(list)
    for row, source, translation in options:
        by_name[_plain(translation)].append((row, source.strip(), translation.strip()))
    flags = {}
    for namesakes in (namesakes for name, namesakes in by_name.items() if name):
        # 黑 and 黑色 are one colour.
        sources = list({_plain(source).removesuffix("色"): source for _, source, _ in namesakes}.values())[:3]
        for row, source, translation in namesakes if len(sources) > 1 else ():
            reason = Message(
                f"Different options are all called {translation}: {', '.join(sources)}.",
                f"不同的选项都译成了 {translation}：{'、'.join(sources)}。",
            )
            flags[row] = Flag("same_name", reason, Words((source,), (translation,)))
    return flags


class ListedOptions(FactCheck):
    """Within one text that lists them: 杏色/米色. Those on rows of their own are compared when a job ends."""

    code = "same_name"

    def notices(self, stretch: str, language: Language | None) -> bool:
        return bool(re.search("[/／|、]", stretch)) or (
            len(stretch) < LONGEST_OPTION and bool(re.search("色[，,；;]", stretch))
        )

    def find(self, source: Wording, translation: Wording) -> Flag | None:
        before, after = (_SEPARATOR.split(_LABEL.sub("", side.text)) for side in (source, translation))
        if len(before) != len(after) or max(map(len, before)) > LONGEST_OPTION:
            return None
        return next(iter(clashes(zip(range(len(before)), before, after, strict=True)).values()), None)
