"""Nodes that choose rows. A condition is a few options, and all that are given must hold."""

import unicodedata
from collections.abc import Sequence

import ahocorasick
import regex

from inference.core.errors import InputError
from inference.core.message import Message
from inference.pipelines.node import Node, Row, option
from inference.pipelines.nodes import patterns
from inference.pipelines.numbers import number_in
from inference.translation.text.letters import SPACED_LETTER


def _folded(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _joins(left: str, right: str) -> bool:
    return all(char.isdigit() or SPACED_LETTER.match(char) for char in (left, right))


class _Condition(Node):
    column: str = option("", Message("The column to look at.", "要检查的列。"))
    words: list[str] = option([], Message("It has one of these words.", "含有其中某个词。"))
    equals: list[str] = option([], Message("It is one of these.", "等于其中某一项。"))
    pattern: str = option(
        "", Message("It has this regular expression.", "能匹配这个正则表达式。"), check=patterns.checked_pattern
    )
    below: float | None = option(None, Message("It is a number below this.", "是小于此值的数。"))
    at_least: float | None = option(None, Message("It is a number from this up.", "是不小于此值的数。"))
    flag: list[str] = option(
        [], Message("It is flagged: any, or codes such as number.", "带有标记：any，或 number 等代码。")
    )

    def __post_init__(self) -> None:
        self._compares = self.below is not None or self.at_least is not None
        looks = self.words or self.equals or self.pattern or self._compares
        if not (looks or self.flag):
            raise InputError(
                "Give a condition: words, equals, pattern, below, at_least or flag.",
                "请设置条件：words、equals、pattern、below、at_least 或 flag。",
            )
        if looks and not self.column:
            raise InputError("Name the 'column' that the condition is about.", "请用“column”指定条件针对的列。")
        self._pattern = regex.compile(self.pattern) if self.pattern else None
        self._equals, self._words = set(map(_folded, self.equals)), ahocorasick.Automaton()
        for word in map(_folded, self.words):
            self._words.add_word(word, len(word))
        self._words.make_automaton()

    def _has_word(self, text: str) -> bool:
        """Whether a text has one of the words: as a whole word, in scripts that have spaces."""
        text = f" {_folded(text)} "
        return any(
            not _joins(*text[end - size : end - size + 2]) and not _joins(*text[end : end + 2])
            for end, size in self._words.iter(text)
        )

    def _is_in_range(self, text: str) -> bool:
        number = number_in(text)
        return (
            number is not None
            and (self.below is None or number < self.below)
            and (self.at_least is None or number >= self.at_least)
        )

    def _holds(self, row: Row) -> bool:
        text = row.text(self.column) if self.column else ""
        codes = {flag.code for flag in row.flags if not self.column or flag.column == self.column}
        try:
            return (
                (not self.flag or bool(codes and ("any" in self.flag or codes.intersection(self.flag))))
                and (not self.words or self._has_word(text))
                and (not self.equals or _folded(text) in self._equals)
                and (not self._compares or self._is_in_range(text))
                and (not self._pattern or bool(self._pattern.search(text, timeout=patterns.SECONDS)))
            )
        except TimeoutError:
            row.fail(patterns.TOO_SLOW)
            return False


class Filter(_Condition):
    type = "filter"
    title = Message("Filter", "筛选")
    summary = Message("Leaves rows out of the output.", "把部分行排除在结果之外。")

    keep: str = option(
        "matching",
        Message(
            "The rows that stay: those that meet the condition, or the others.", "保留符合条件的行，还是其余的行。"
        ),
        choices=("matching", "others"),
    )

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            if self._holds(row) != (self.keep == "matching"):
                row.drop()


class Route(_Condition):
    type = "route"
    title = Message("Route", "分流")
    summary = Message(
        "Sends rows that meet the condition along yes, and the others along no.", "符合条件的行走 yes，其余的走 no。"
    )
    branches = ("yes", "no")

    def run(self, rows: Sequence[Row]) -> None:
        for row in rows:
            row.branch = "yes" if self._holds(row) else "no"
