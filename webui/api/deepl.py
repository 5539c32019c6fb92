"""DeepL's routes for text, languages and usage."""

import asyncio
import json
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse
from pydantic import BaseModel, BeforeValidator, Field
from starlette.types import Receive, Scope, Send

from inference.core.errors import DuiyiError, InputError, NotFound
from inference.core.languages import all_languages
from inference.core.settings import Settings
from inference.formats.markup.snippet import Markup
from inference.service.texts import Texts
from inference.translation.profile import Profile
from inference.translation.text.detection import detect
from webui.api.calls import flag_as_json, profile_of, require_translated, service_of, workspace_of
from webui.http.bodies import described, parameters

router = APIRouter(prefix="/v2", tags=["DeepL"])

# DeepL's client sends a request again after ten seconds of silence.
_SILENCE_SECONDS = 5
# It reads a limit of 0 as used up.
_NO_LIMIT = 10**12
_VARIANTS = {
    "en": {"EN-GB": "English (British)", "EN-US": "English (American)"},
    "pt": {"PT-BR": "Portuguese (Brazilian)", "PT-PT": "Portuguese (European)"},
    "zh": {"ZH": "Chinese (simplified)", "ZH-HANS": "Chinese (simplified)"},
}
_FORMALITY = {"more": "formal", "less": "informal"}
LISTS = ("text", "ignore_tags", "splitting_tags", "non_splitting_tags", "glossary_ids", "custom_instructions")
# The event loop keeps only weak references to its tasks.
_running: set[asyncio.Task[Any]] = set()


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
    def glossaries(self) -> list[str]:
        return list(filter(None, (self.glossary_id, *self.glossary_ids)))

    def settings(self, usual: Settings, profile: Profile) -> Settings:
        """What the caller insists on is refused where it cannot be done, and never dropped in silence."""
        if self.style_id or self.translation_memory_id:
            raise NotFound("This server has no style rules or translation memories.")
        if (self.formality in _FORMALITY or self.custom_instructions) and not profile.family.wording.with_style:
            raise InputError(f"{profile.name} takes no formality or instructions. Use prefer_more or prefer_less.")
        wishes = filter(None, (_FORMALITY.get(self.formality.removeprefix("prefer_")), *self.custom_instructions))
        return usual.changed(style="; ".join(wishes) or None)


class TranslateText(Options):
    text: Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)] = Field(
        min_length=1, examples=[["Bamboo cutting board"]]
    )
    context: str = ""
    tag_handling: Literal["", "html", "xml"] = ""
    ignore_tags: Names = []
    splitting_tags: Names = []
    non_splitting_tags: Names = []


def code_of(language: str) -> str:
    """A language's code as DeepL has it. Only a target has a variant."""
    return language.partition("-")[0].upper()


@router.post("/translate", openapi_extra=described(TranslateText))
async def deepl_translate(request: Request) -> Response:
    """If a translation should be checked, its `flag` says why. One that has failed is an error."""
    asked = TranslateText.model_validate(await parameters(request, LISTS))
    service, workspace = service_of(request), workspace_of(request)
    tags = (asked.ignore_tags, asked.splitting_tags, asked.non_splitting_tags)
    markup = Markup(asked.tag_handling, *tags) if asked.tag_handling else None
    settings = asked.settings(workspace.settings, profile_of(request))
    job = Texts(asked.text, asked.source_lang, asked.target_lang, settings, markup, asked.context, asked.glossaries)

    async def work() -> dict[str, Any]:
        items = []
        results = require_translated(await service.translate_all(workspace, job))
        for text, result in zip(asked.text, results, strict=True):
            source = result.source or detect(text).language
            item = {"text": result.text, "detected_source_language": code_of(source.code if source else "en")}
            flag = {"flag": flag_as_json(result.flag)} if result.flag else {}
            items.append({**item, "billed_characters": len(text), **flag})
        return {"translations": items}

    # It goes on if the caller leaves, so that a second try finds the work under way, or in the cache.
    _running.add(task := asyncio.create_task(work()))
    task.add_done_callback(_running.discard)
    await asyncio.wait([task], timeout=_SILENCE_SECONDS)
    return JSONResponse(task.result()) if task.done() else _SlowAnswer(task)


class _SlowAnswer(Response):
    """Blanks, which JSON allows, until the answer is ready."""

    def __init__(self, task: asyncio.Task[dict[str, Any]]) -> None:
        super().__init__()
        self._task = task

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = [(b"content-type", b"application/json"), (b"x-accel-buffering", b"no")]
        await send({"type": "http.response.start", "status": 200, "headers": headers})
        while not self._task.done():
            await send({"type": "http.response.body", "body": b" ", "more_body": True})
            await asyncio.wait([self._task], timeout=_SILENCE_SECONDS)
        try:
            body = json.dumps(self._task.result(), ensure_ascii=False).encode()
        except DuiyiError:
            return  # the status has gone out, so only a broken connection can still say that it failed
        await send({"type": "http.response.body", "body": body})


@router.post("/languages", include_in_schema=False)
@router.get("/languages")
async def deepl_languages(request: Request) -> list[dict[str, Any]]:
    """The sources, or with `type=target` the targets."""
    kind, profile = (await parameters(request)).get("type", "source"), profile_of(request)
    languages = all_languages()
    if kind == "source":
        names = {code_of(code): languages[code].english for code in sorted(profile.sources, key=len, reverse=True)}
        return [{"language": code, "name": name} for code, name in sorted(names.items())]
    if kind != "target":
        raise InputError("type must be source or target.")
    return [
        {"language": variant, "name": name, "supports_formality": bool(profile.family.wording.with_style)}
        for code in sorted(profile.targets)
        for variant, name in _VARIANTS.get(code, {code.upper(): languages[code].english}).items()
    ]


@router.post("/usage", include_in_schema=False)
@router.get("/usage")
async def deepl_usage(request: Request) -> dict[str, int]:
    """The characters of the caller's texts since the server started. There is no limit."""
    return {"character_count": workspace_of(request).characters_translated, "character_limit": _NO_LIMIT}
