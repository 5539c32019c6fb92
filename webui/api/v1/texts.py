"""Translating a list of texts."""

import json
from collections import Counter
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from typing import Any, Literal

from fastapi import APIRouter, Request
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field
from starlette.background import BackgroundTask

from inference.core import segment
from inference.core.errors import DuiyiError
from inference.core.languages import all_languages
from inference.formats.markup.snippet import Markup
from inference.jobs.translate.briefs import unused_settings
from inference.jobs.translate.report import notes_on_unchecked
from inference.service.texts import Texts, Translated
from webui.api.calls import flag_as_json, model_name_of, profile_of, service_of, unless_gone, workspace_of
from webui.api.v1.shared import Asked, Note, Quality, Risk, TranslationFlag
from webui.http.bodies import JsonRoute
from webui.http.errors import as_refusal

router = APIRouter(prefix="/api/v1", tags=["Translation"], route_class=JsonRoute)

_LINES = "application/x-ndjson"


class TranslateTexts(Asked):
    texts: list[str] = Field(examples=[["Bamboo cutting board", "SKU-0042"]])
    target: str = Field(max_length=50, examples=["de"])
    source: str | None = Field("auto", max_length=50)
    format: Literal["text", "html", "xml"] = "text"
    quality: Quality | None = None
    glossary: str | None = Field(
        None, description="The id of a glossary to use beside the default one.", examples=["default"]
    )
    style: str | None = Field(None, examples=[""])
    context: int | Literal["document"] | None = Field(
        None, description="How many of the preceding texts the model sees with each one, or all of them."
    )
    background: str | None = Field(None, description="A reference that the model sees with every text.")
    cache: bool | None = None
    stream: bool = Field(False, description="A line of JSON for each text as it finishes, and then a last line.")


class Translation(BaseModel):
    index: int
    text: str
    source: str | None = Field(description="The language that it was translated from, where that is known.")
    risk: Risk
    flag: TranslationFlag | None = Field(description="Why a person should check it.")
    model: str | None = Field(description="The model that made it. Null for a correction, or a text that needs none.")


class Translations(BaseModel):
    model: str
    translations: list[Translation]
    notes: list[Note] = Field(description="Options that this model could not use, and where meaning was not checked.")


class Language(BaseModel):
    code: str
    name: str


class Languages(BaseModel):
    model: str
    sources: list[Language]
    targets: list[Language]


@router.post("/translate", response_model=Translations, responses={200: {"content": {_LINES: {}}}})
async def translate(asked: TranslateTexts, request: Request) -> object:
    """A translation for each text, in order. A stream comes in any order, and ends with `done` or `error`."""
    service, workspace, profile = service_of(request), workspace_of(request), profile_of(request)
    settings = workspace.settings.changed(
        **asked.model_dump(include={"quality", "style", "context", "cache"}), background_text=asked.background
    )
    markup = None if asked.format == "text" else Markup(asked.format, keeps_lines=asked.format == "xml")
    glossaries = [asked.glossary] if asked.glossary else []
    texts = Texts(asked.texts, asked.source, asked.target, settings, markup, glossaries=glossaries)
    notes = unused_settings(profile, settings)
    if not asked.stream:
        results = await unless_gone(request, service.translate_all(workspace, texts))
        made = Counter(result.model for result in results if result.model)
        model = max(made, key=made.__getitem__, default=model_name_of(request))
        notes += notes_on_unchecked(result.unchecked for result in results)
        return {"model": model, "notes": list(map(asdict, notes)), "translations": list(map(_as_json, results))}
    batches = service.translate(workspace, texts)
    lines = _lines(await anext(batches), batches, model_name_of(request), notes)
    # nginx would otherwise hold the lines back.
    return StreamingResponse(lines, 200, {"X-Accel-Buffering": "no"}, _LINES, BackgroundTask(_close, batches))


def _as_json(result: Translated) -> dict[str, Any]:
    source = result.source and result.source.code
    return {
        "index": result.number,
        "text": result.text,
        "source": source,
        "risk": result.risk,
        "flag": flag_as_json(result.flag),
        "model": result.model,
    }


async def _close(batches: AsyncGenerator[list[Translated]]) -> None:
    await batches.aclose()


async def _lines(
    first: list[Translated], batches: AsyncGenerator[list[Translated]], model: str, notes: list[segment.Note]
) -> AsyncIterator[str]:
    def lines(*values: object) -> str:
        # In ASCII, because some readers also end a line at U+2028.
        return "".join(json.dumps(value) + "\n" for value in values)

    unchecked = [result.unchecked for result in first]
    async with aclosing(batches):
        try:
            yield lines(*map(_as_json, first))
            async for batch in batches:
                unchecked += (result.unchecked for result in batch)
                yield lines(*map(_as_json, batch))
            yield lines({"done": True, "model": model, "notes": [*map(asdict, notes + notes_on_unchecked(unchecked))]})
        except DuiyiError as error:
            yield lines({"error": {"code": as_refusal(error).code, "message": error.message}})


@router.get("/languages", response_model=Languages)
async def languages(request: Request) -> object:
    profile = profile_of(request)
    sources, targets = (
        [{"code": code, "name": all_languages()[code].english} for code in codes]
        for codes in (profile.sources, profile.targets)
    )
    return {"model": profile.name, "sources": sources, "targets": targets}
