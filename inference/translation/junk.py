"""Noticing a model that gives the same answer to everything, as one does under the wrong chat template."""

import regex

from inference.core.errors import ModelError

_TERM = regex.compile(r"\p{Han}|\w+")
_ENOUGH_MIDWAY = 8
_ENOUGH_AT_THE_END = 4


class JunkGuard:
    """Watches the start of one run. Two different answers show that the model reads its input."""

    def __init__(self, model: str) -> None:
        self.satisfied = False
        self._model = model
        self.answer: str | None = None
        self._sources: set[str] = set()

    @property
    def suspicious(self) -> bool:
        return not self.satisfied and len(self._sources) > 1

    def observe(self, source: str, answer: str) -> None:
        if self.satisfied:
            return
        self.satisfied = self.answer not in (None, answer)
        self.answer = answer
        self._sources.add(source)
        if len(self._sources) == _ENOUGH_MIDWAY:
            self.conclude()
            self.satisfied = True

    def conclude(self) -> None:
        if self.satisfied or len(self._sources) < _ENOUGH_AT_THE_END:
            return
        terms = [frozenset(_TERM.findall(source.casefold())) for source in self._sources]
        common = frozenset.intersection(*terms)
        # Respellings of one phrase may rightly share a translation.
        if len(set(terms)) >= _ENOUGH_AT_THE_END and not all(own <= common for own in terms):
            answer = (self.answer or "")[:60]
            raise ModelError(
                f"{self._model} answered {answer!r} to {len(self._sources)} different texts. The model's set-up is "
                "wrong: check its chat template and tokenizer files, or name its generation with --family.",
                f"{self._model} 对 {len(self._sources)} 段不同的文字都回答了 {answer!r}。模型配置有误："
                "请检查对话模板和分词器文件，或用 --family 指定模型代次。",
            )
