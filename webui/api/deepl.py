"""DeepL's routes for text and usage."""

import re
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, BeforeValidator, Field

from inference.core.errors import InputError, NotFound
from inference.core.settings import Settings
from inference.formats.markup.snippet import Markup
from inference.formats.spliced import wrap_gap
from inference.service.texts import Texts
from inference.translation.profile import Profile
from inference.translation.text.detection import detect
from webui.api.calls import flag_as_json, profile_of, require_translated, service_of, workspace_of
from webui.api.deepl_languages import code_of
from webui.api.patience import patiently
from webui.api.varieties import source_for, with_variety
from webui.http.bodies import described, parameters

router = APIRouter(prefix="/v2", tags=["DeepL"])

# It reads a limit of 0 as used up.
_NO_LIMIT = 10**12
_FORMALITY = {"more": "formal", "less": "informal"}
_WRAP = re.compile(r"(?<=(\S))[ \t]*+\r?\n[ \t]*+(?=(\S))")
LISTS = ("text", "ignore_tags", "splitting_tags", "non_splitting_tags", "glossary_ids", "custom_instructions")


def _split(value: object) -> object:
    """A parameter as a list. In a form, a list is one field with commas."""
    listed = [value] if isinstance(value, str) else value
    if not isinstance(listed, list) or not all(isinstance(entry, str) for entry in listed):
        return listed
    return [name.strip().lower() for entry in listed for name in entry.split(",") if name.strip()]


Names = Annotated[list[str], BeforeValidator(_split), Field(max_length=200)]


class Options(BaseModel):
    target_lang: str = Field(max_length=50, examples=["DE"])
    source_lang: str = Field("", max_length=50)
    formality: Literal["default", "more", "less", "prefer_more", "prefer_less"] = "default"
    custom_instructions: list[str] = []
    glossary_id: str = ""
    glossary_ids: Names = []
    style_id: str = ""
    translation_memory_id: str = ""

    @property
    def source(self) -> str:
        return source_for(self.source_lang, self.target_lang)

    @property
    def glossaries(self) -> list[str]:
        return list(filter(None, (self.glossary_id, *self.glossary_ids)))

    def settings(self, usual: Settings, profile: Profile) -> Settings:
        """What the caller insists on is refused where it cannot be done, and never dropped in silence."""
        if self.style_id or self.translation_memory_id:
            raise NotFound("This server has no style rules or translation memories.")
        if (self.formality in _FORMALITY or self.custom_instructions) and not profile.family.wording.with_style:
            raise InputError(f"{profile.name} takes no formality or instructions. Use prefer_more or prefer_less.")
        wishes = filter(None, (_FORMALITY.get(self.formality.removeprefix("prefer_")), *self.custom_instructions))
        return with_variety(usual.changed(style="; ".join(wishes) or None), self.target_lang, profile)


class TranslateText(Options):
    text: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = Field(
        min_length=1, examples=[["Bamboo cutting board"]]
    )
    context: str = ""
    tag_handling: Literal["", "html", "xml"] = ""
    ignore_tags: Names = []
    splitting_tags: Names = []
    non_splitting_tags: Names = []
    split_sentences: Annotated[Literal["", "0", "1", "nonewlines"], BeforeValidator(str)] = ""

    @property
    def keeps_lines(self) -> bool:
        return self.split_sentences == "1" or (not self.split_sentences and self.tag_handling != "html")

    @property
    def markup(self) -> Markup | None:
        tags = (self.ignore_tags, self.splitting_tags, self.non_splitting_tags)
        return Markup(self.tag_handling, *tags, self.keeps_lines) if self.tag_handling else None

    @property
    def texts(self) -> list[str]:
        """Plain lines that are not to be kept apart are joined. A blank line still ends a paragraph."""
        if self.tag_handling or self.keeps_lines:
            return self.text
        return [_WRAP.sub(lambda found: wrap_gap(found[1], found[2]), text) for text in self.text]


@router.post("/translate", openapi_extra=described(TranslateText))
async def deepl_translate(request: Request) -> Response:
    """If a translation should be checked, its `flag` says why. One that has failed is an error."""
    asked = TranslateText.model_validate(await parameters(request, LISTS))
    service, workspace = service_of(request), workspace_of(request)
    settings = asked.settings(workspace.settings, profile_of(request))
    job = Texts(asked.texts, asked.source, asked.target_lang, settings, asked.markup, asked.context, asked.glossaries)

    async def work() -> dict[str, Any]:
        items = []
        results = require_translated(await service.translate_all(workspace, job))
        for text, result in zip(asked.text, results, strict=True):
            source = result.source or detect(text).language
            item = {"text": result.text, "detected_source_language": code_of(source.code if source else "en")}
            flag = {"flag": flag_as_json(result.flag)} if result.flag else {}
            items.append({**item, "billed_characters": len(text), **flag})
        return {"translations": items}

    return await patiently(request, work(), "deepl")


@router.post("/usage", include_in_schema=False)
@router.get("/usage")
async def deepl_usage(request: Request) -> dict[str, int]:
    """The characters of the caller's texts since the server started. There is no limit."""
    return {"character_count": workspace_of(request).characters_translated, "character_limit": _NO_LIMIT}
