"""A loaded model as translation sees it: its languages, and how to ask it for one."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

from inference.core.catalogue import Family
from inference.core.errors import ModelError
from inference.core.languages import Language, all_languages, choose_language, find_language
from inference.core.prompts import CHIMERA
from inference.engines.checkpoint import Checkpoint
from inference.engines.protocol import Prompt

_TOKEN_MARKS = "_<>"
_T5_TARGETS = ("de", "fr", "ro")


@dataclass(frozen=True)
class Profile:
    name: str
    revision: str
    family: Family
    sources: tuple[str, ...]
    targets: tuple[str, ...]
    language_tokens: Mapping[str, str] = field(default_factory=dict)
    has_beams: bool = True

    @property
    def needs_source(self) -> bool:
        """Whether the model must be told, or assumes, the source language."""
        return self.family.sentence_at_a_time

    def source(self, name: str | None) -> Language | None:
        """The source language of that name, or None for detection."""
        if name is None or (isinstance(name, str) and name.strip().lower() in ("auto", "")):
            return None
        return choose_language(name, self.sources, role="from", model=self.name)

    def target(self, name: str) -> Language:
        return choose_language(name, self.targets, role="into", model=self.name)

    @property
    def usual_target(self) -> str:
        return next(code for code in ("en", "de", *self.targets) if code in self.targets)

    def serves(self, source: Language | None, target: Language) -> bool:
        return target.code in self.targets and (source is None or source.code in self.sources)

    @property
    def takes_terms(self) -> bool:
        return bool(self.family.wording.term)

    def prompt(
        self,
        text: str,
        source: Language | None,
        target: Language,
        terms: Sequence[tuple[str, str]] = (),
        context: str = "",
        style: str = "",
        background: tuple[str, ...] = (),
    ) -> Prompt:
        """The prompt for a text. Whatever the model has no prompt for is left out."""
        family, tokens = self.family, self.language_tokens
        if family.name == "m2m100":
            return Prompt("", text, tokens[source.code] if source else "", tokens[target.code])
        if family.name == "marian":
            return Prompt("", text, tokens.get(target.code, ""))
        english, chinese = family.language_names.get(target.code, (target.english, target.chinese))
        wording = family.wording
        if family.chinese_wording and (target.is_chinese or (source and source.is_chinese)):
            wording = family.chinese_wording
        if background and wording.background:
            chunks, preface, lead = wording.around(background, terms, context, style)
            name = english if wording.with_context.isascii() else chinese
            instruction = lead + _filled(wording.with_context, source, name, style)
            return Prompt(instruction, text, "", "", preface, wording.context_ending, chunks)
        preface, instruction, ending = (
            wording.compose(terms, context, style) if terms or context or style else ("", wording.plain, "")
        )
        # A model may have a prompt in Chinese only, and the language's name must match it.
        name = english if instruction.isascii() else chinese
        return Prompt(_filled(instruction, source, name, style), text, "", "", preface, ending)

    def refining(self, text: str, candidates: Sequence[str], source: Language | None, target: Language) -> Prompt:
        def name(language: Language) -> str:
            return self.family.language_names.get(language.code, (language.english,))[0]

        before, after, one = CHIMERA
        names = {"source": name(source) if source else "source", "target": name(target)}
        listed = "".join(one.format(*numbered) for numbered in enumerate(candidates, 1))
        return Prompt(before.format(**names), text, ending=after.format(**names) + listed)


@lru_cache(256)
def _filled(instruction: str, source: Language | None, target: str, style: str) -> str:
    return instruction.format(source=source.english if source else "", target=target, style=style)


def describe(checkpoint: Checkpoint, reserved_tokens: Collection[str]) -> Profile:
    family = checkpoint.family
    sources = targets = family.languages or tuple(all_languages())
    tokens: dict[str, str] = {}
    if family.name == "t5":
        tasks = " ".join(
            task.get("prefix", "") for task in (checkpoint.config.get("task_specific_params") or {}).values()
        )
        pairs = re.findall(r"translate (\w+) to (\w+):", tasks)
        sources = _codes(source for source, _ in pairs) or ("en",)
        targets = _codes(target for _, target in pairs) or _T5_TARGETS
    elif family.name in ("m2m100", "marian"):
        # Sorted by length, so that the plain `por` wins over a regional `por_BR`.
        for token in sorted(reserved_tokens, key=lambda token: (-len(token), token)):
            is_steering = token.startswith(("__", ">>")) or re.fullmatch(r"[a-z]{3}_[A-Z][a-z]{3}", token)
            if is_steering and (language := find_language(token.strip(_TOKEN_MARKS))):
                tokens[language.code] = token
        sources = targets = tuple(code for code in all_languages() if code in tokens)
        if family.name == "marian":
            sources, targets = _marian_languages(checkpoint, targets)
    if not targets:
        raise ModelError(
            f"Cannot tell which languages {checkpoint.name} translates. "
            "For a Marian model, set source_lang and target_lang in its tokenizer_config.json."
        )
    return Profile(checkpoint.name, checkpoint.revision, family, sources, targets, tokens)


def _marian_languages(checkpoint: Checkpoint, steered: tuple[str, ...]) -> tuple[tuple[str, ...], tuple[str, ...]]:
    stated = checkpoint.read_json("tokenizer_config.json")
    named = re.search(r"opus-mt-(?:tc-\w+-)?(\w+)-(\w+)", checkpoint.name) or ("", "", "")
    sources, targets = (
        _codes([stated.get(key) or "", named[index]])[:1] for index, key in ((1, "source_lang"), (2, "target_lang"))
    )
    # A source that is no single language is a group, such as `mul` or `ROMANCE`.
    return sources or tuple(all_languages()), steered or targets


def _codes(names: Iterable[str]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(language.code for name in names if (language := find_language(name))))
