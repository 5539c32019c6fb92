"""Nodes that translate, check a translation, and merge several."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace

from inference.core.errors import InputError
from inference.core.languages import known_language
from inference.core.message import Message
from inference.core.segment import UNUSABLE
from inference.core.settings import QUALITIES
from inference.jobs.translate.briefs import open_brief
from inference.jobs.translate.plan import split_languages
from inference.jobs.translate.terminology import require_target_languages
from inference.pipelines.context import Context
from inference.pipelines.node import Node, Row, option
from inference.pipelines.nodes.revisions import held_back, seconds_to_hold
from inference.pipelines.nodes.text import COLUMN
from inference.translation.brief import Item, Result
from inference.translation.checks.meaning.check import meaning_check
from inference.translation.inspecting import Inspector

_FROM = Message("The source language. Default: detected.", "源语言；留空则自动检测。")
_TO = Message("The language of the translation.", "译文的语言。")
_MAX_CANDIDATES = 6


def language_code(name: str) -> str:
    return known_language(name).code


def source_code(name: str) -> str:
    return "" if name.lower() == "auto" else language_code(name)


def language_codes(names: str) -> str:
    return ",".join(map(language_code, split_languages(names)))


class AtTheModel(Node):
    largest_batch = 1024
    # The model works on one while the last rows of the other end.
    batches_at_once = 2

    column: str = option(help=COLUMN)
    from_: str = option("", _FROM, check=source_code)

    def languages(self) -> dict[str, str]:
        """The code for each column that it writes."""
        raise NotImplementedError

    def writes(self) -> list[str]:
        return list(self.languages())

    def seconds_a_batch(self) -> float:
        """The time that a batch is sized for. With one language, rows leave as they finish."""
        return 20 if len(self.languages()) > 1 else 0

    def load(self, context: Context) -> None:
        self._context, self._settings, self._translator = context, context.settings, context.translator()
        self._hold_seconds = seconds_to_hold(context)
        profile = self._translator.profile
        self._source = profile.source(self.from_)
        self._targets = {column: profile.target(code) for column, code in self.languages().items()}

    def _results(self, items: Sequence[Item], column: str) -> Iterator[list[Result]]:
        context = self._context
        target = self._targets[column]
        with open_brief(self._settings, self._source, target, context.terms, ledger=context.ledger) as brief:
            # Candidates have their terms in already.
            brief = replace(brief, glossary=None) if items and items[0].candidates else brief
            with closing(self._translator.translate(items, brief, stop=context.stop)) as batches:
                yield from held_back(batches, self._hold_seconds)


def _take(row: Row, column: str, result: Result) -> None:
    row[column] = result.text
    row.clear_flags(column)
    if result.flag:
        row.flag(result.flag.code, result.flag.reason, column)


class Translate(AtTheModel):
    type = "translate"
    title = Message("Translate", "翻译")
    summary = Message(
        "Translates a column, with your glossary and corrections.", "翻译一列，并使用术语表和已保存的修正。"
    )

    to: list[str] = option(help=Message("Languages, such as de and fr.", "目标语言，如 de、fr。"), check=language_codes)
    output: str = option("", Message("Default: COLUMN_de, and so on.", "默认为“列名_de”等。"))
    quality: str = option("", Message("Default: the server's.", "留空则沿用服务的设置。"), choices=QUALITIES)
    style: str = option("", Message("How it should read.", "译文的风格。"))
    only_flagged: bool = option(
        False, Message("Only where an earlier translation in that column is flagged.", "只重译该列中已被标记的译文。")
    )

    def languages(self) -> dict[str, str]:
        codes = list(dict.fromkeys(split_languages(self.to)))
        if self.output and len(codes) == 1:
            return {self.output: codes[0]}
        return {f"{self.output or self.column}_{code}": code for code in codes}

    def load(self, context: Context) -> None:
        super().load(context)
        self._settings = context.settings.changed(quality=self.quality or None, style=self.style or None)
        if len(self._targets) > 1:
            require_target_languages(context.terms)

    def run(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        texts = [row.text(self.column) for row in rows]
        wanted = {
            column: [
                Item(at, texts[at]) for at, row in enumerate(rows) if not self.only_flagged or row.is_flagged(column)
            ]
            for column in self._targets
        }
        left = [0] * len(rows)
        for item in (item for items in wanted.values() for item in items):
            left[item.number] += 1
        for column, items in wanted.items():
            for results in self._results(items, column):
                for result in results:
                    self._settle(rows[result.number], column, result)
                    left[result.number] -= 1
                yield [rows[result.number] for result in results if not left[result.number]]

    def _settle(self, row: Row, column: str, result: Result) -> None:
        flag = result.flag
        if flag and flag.code == "model" and self._context.has_fallback:
            row.fail(flag.reason)
        elif not (self.only_flagged and flag and flag.code in (*UNUSABLE, "unsupported_language")):
            _take(row, column, result)


class Refine(AtTheModel):
    type = "refine"
    title = Message("Refine", "融合译文")
    summary = Message(
        "Merges several translations into one, with the prompt of Hunyuan-MT-Chimera.",
        "用 Hunyuan-MT-Chimera 的提示词，把多个译文融合为一个。",
    )

    candidates: list[str] = option(help=Message("Columns of translations.", "各候选译文所在的列。"), reads=True)
    to: str = option(help=_TO, check=language_code)
    output: str = option("", Message("Default: COLUMN_de, and so on.", "默认为“列名_de”等。"))

    def __post_init__(self) -> None:
        self.output = self.output or f"{self.column}_{self.to}"
        if len(self.candidates) > _MAX_CANDIDATES:
            raise InputError(f"It takes up to {_MAX_CANDIDATES} candidates.", f"候选译文最多 {_MAX_CANDIDATES} 个。")

    def languages(self) -> dict[str, str]:
        return {self.output: self.to}

    def load(self, context: Context) -> None:
        super().load(context)
        if (profile := self._translator.profile).family.sentence_at_a_time:
            raise InputError(
                f"{profile.name} takes no prompt. Name a model that does, such as tencent/Hunyuan-MT-Chimera-7B.",
                f"{profile.name} 不接受提示词。请改用 tencent/Hunyuan-MT-Chimera-7B 等模型。",
            )

    def run(self, rows: Sequence[Row]) -> Iterator[list[Row]]:
        items = []
        for at, row in enumerate(rows):
            source, texts = row.text(self.column), map(row.text, sorted(self.candidates, key=row.is_flagged))
            # A translation that failed has kept its source. With none left, the model translates for itself.
            items.append(
                Item(at, source, "", [text for text in dict.fromkeys(texts) if text.strip() and text != source])
            )
        for some in ([item for item in items if bool(item.candidates) is has_any] for has_any in (True, False)):
            for results in self._results(some, self.output):
                for result in results:
                    row, candidates = rows[result.number], items[result.number].candidates
                    is_unusable = result.flag and result.flag.code in UNUSABLE and candidates
                    # Nobody will see a working column, so its flags have nothing to point at.
                    for column in (candidate for candidate in self.candidates if candidate.startswith("_")):
                        row.clear_flags(column)
                    _take(row, self.output, result._replace(text=candidates[0]) if is_unusable else result)
                yield [rows[result.number] for result in results]


class Check(Node):
    type = "check"
    title = Message("Check", "检查译文")
    summary = Message(
        "Flags a translation whose form, facts or meaning differ from its source.",
        "标记形式、事实或意思与原文不符的译文。",
    )

    column: str = option(help=Message("The column of source texts.", "原文所在的列。"))
    translation: str = option(help=Message("The column of translations.", "译文所在的列。"), reads=True)
    to: str = option(help=_TO, check=language_code)
    from_: str = option("", _FROM, check=source_code)

    def load(self, context: Context) -> None:
        settings, source = context.settings, known_language(self.from_) if self.from_ else None
        meaning = None if settings.quality == "fast" else meaning_check(settings)
        self._inspector = Inspector(source, known_language(self.to), meaning)

    def run(self, rows: Sequence[Row]) -> None:
        unflagged = [row for row in rows if not row.is_flagged(self.translation)]
        attempts = self._inspector.inspect([(row.text(self.column), row.text(self.translation)) for row in unflagged])
        for row, attempt in zip(unflagged, attempts, strict=True):
            if attempt.flag:
                row.flag(attempt.flag.code, attempt.flag.reason, self.translation)
