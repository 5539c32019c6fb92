"""What a translation job is to do."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from inference.core.errors import InputError
from inference.core.keys import seal_of
from inference.core.languages import Language, all_languages, known_language
from inference.core.message import Message
from inference.core.settings import Settings
from inference.formats import converted_name
from inference.jobs.plan import Plan, absolute, model_settings, not_in_json
from inference.jobs.request import JobRequest
from inference.jobs.translate.backgrounds import reference_text, text_of_file
from inference.jobs.uploads import Upload


@dataclass(frozen=True, kw_only=True)
class TranslationPlan(Plan):
    SETTINGS = (
        "quality",
        "cache",
        "replace",
        "encoding",
        "header_row",
        "context",
        "context_tokens",
        "style",
        "bilingual",
        "update",
        "pictures",
        "pdf_to_word",
        "background_text",
    )

    kind: str = "translate"
    # Language codes. An empty source is detected.
    source: str
    targets: list[str]
    columns: list[str]
    skipped_columns: list[str] = field(default_factory=list)
    # Whether outputs are written to the user's folders as well as kept for download. With no `out`, that is beside
    # their inputs.
    delivers: bool = False
    out_is_folder: bool = False
    # Whether a PDF comes back as one. Jobs that do not say so were stored when every PDF became a Word file.
    keeps_layout: bool = field(default=False, compare=False)
    # The ids of the named glossaries, and the target languages for which they and the glossary file have nothing.
    glossaries: Sequence[str] = not_in_json(())
    without_terms: Sequence[str] = not_in_json(())
    # The translation that an update starts from, where that is not a file on this machine.
    earlier: Upload | None = not_in_json(None)

    @classmethod
    def new(
        cls,
        settings: Settings,
        source: str | None,
        targets: str | Sequence[str],
        columns: Sequence[str] = (),
        glossaries: Sequence[str] = (),
        *,
        skipped_columns: Sequence[str] = (),
        earlier: Upload | None = None,
    ) -> Self:
        settings = settings.changed(update=True) if earlier else settings
        if settings.update and settings.bilingual:
            raise InputError("A bilingual file cannot be updated.", "双语文件无法更新。")
        is_detected = source is None or str(source).strip().lower() in ("", "auto")
        return cls(
            source="" if is_detected else known_language(source).code,
            targets=list(dict.fromkeys(known_language(name).code for name in split_languages(targets))),
            columns=list(columns),
            skipped_columns=list(skipped_columns),
            earlier=earlier,
            keeps_layout=not settings.pdf_to_word,
            settings=cls.settings_from(settings) | {"background_text": reference_text(settings)},
            model_settings=model_settings(settings),
            key_seal=seal_of(settings.endpoint, settings.endpoint_key),
            glossaries=glossaries,
        )

    @classmethod
    def requested(cls, request: JobRequest, settings: Settings) -> Self:
        request.require()
        if request.background:
            settings = settings.changed(background_text=text_of_file(request.background, settings))
        return cls.new(
            settings,
            request.source,
            request.targets,
            request.columns,
            request.glossaries,
            skipped_columns=request.skipped_columns,
            earlier=request.earlier,
        )

    def delivered_to(self, out: object | None, report: str | None = None) -> Self:
        is_folder = str(out).endswith(("/", "\\"))
        plan = replace(self, keeps_layout=self.keeps_layout and not str(out).lower().endswith(".docx"))
        return replace(plan, delivers=True, out=absolute(out), out_is_folder=is_folder, report=absolute(report or None))

    def output_name(self, name: str) -> str:
        return converted_name(name, keeps_layout=self.keeps_layout)

    @property
    def reads_pictures(self) -> bool:
        return bool(self.settings.get("pictures"))

    @property
    def languages(self) -> list[Language]:
        return [all_languages()[code] for code in self.targets]

    @property
    def is_update(self) -> bool:
        return bool(self.settings.get("update"))

    @property
    def is_delivered(self) -> bool:
        return self.delivers

    @property
    def label(self) -> str:
        languages = self.languages
        return Message(
            ", ".join(language.english for language in languages), "、".join(language.chinese for language in languages)
        )

    @property
    def short_label(self) -> str:
        return ",".join(self.targets)


def split_languages(names: str | Sequence[str]) -> list[str]:
    listed = [names] if isinstance(names, str) else names
    languages = [name.strip() for entry in listed for name in entry.replace("，", ",").split(",") if name.strip()]
    if not languages:
        raise InputError("Choose a language to translate into.", "请选择目标语言。")
    return languages
