"""LibreTranslate's routes."""

import math
import re
import uuid
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import quote

from cachetools import TTLCache
from fastapi import APIRouter, Request, Response
from fastapi.concurrency import run_in_threadpool
from pydantic import BaseModel, Field, field_validator
from starlette.requests import ClientDisconnect

from inference import formats
from inference.core.errors import InputError, NotFound
from inference.core.languages import Language, all_languages, find_language
from inference.formats.markup.snippet import Markup
from inference.service.texts import Texts
from inference.service.workspace import Workspace
from inference.translation.profile import Profile
from inference.translation.text.detection import detect
from webui.api import deeplx
from webui.api.calls import (
    ended,
    failure_of,
    flag_as_json,
    profile_of,
    read_upload,
    require_translated,
    service_of,
    translate_upload,
    unless_gone,
    workspace_of,
)
from webui.api.patience import patiently
from webui.api.varieties import with_variety
from webui.http.bodies import described, parameters
from webui.http.errors import Refusal
from webui.http.proxies import public_root
from webui.http.transfers import job_result

router = APIRouter(tags=["LibreTranslate"])

_LINK_SECONDS = 30 * 60
_LONG_CODES, _SHORT_CODES = {"zh": "zh-Hans"}, {"zh-Hant": "zt"}
_TAG = re.compile("<[^<>]*>")


class Detect(BaseModel):
    q: str | list[str] = Field(min_length=1, examples=["Bamboo cutting board"])
    api_key: str = ""


class Pair(BaseModel):
    source: str = Field(min_length=1, max_length=50, examples=["auto"])
    target: str = Field(min_length=1, max_length=50, examples=["de"])

    @field_validator("source", "target")
    @classmethod
    def _as_bcp_47(cls, code: str) -> str:
        return "pt-br" if code.lower() == "pb" else code.lower()


class Translate(Detect, Pair):
    format: Literal["text", "html"] = "text"
    alternatives: int = Field(0, description="The list of them is always empty.")


class TranslateFile(Pair):
    file: Any = Field(json_schema_extra={"type": "string", "format": "binary"})
    output_format: Literal["", "pdf", "docx"] = Field("", description="docx, to get a Word file for a pdf.")
    api_key: str = ""


def file_links() -> TTLCache[str, tuple[Workspace, str]]:
    return TTLCache(100_000, _LINK_SECONDS)


def _authorised(request: Request, values: dict[str, Any]) -> dict[str, Any]:
    """The parameters. A key among them counts more than a header or a cookie."""
    accounts = request.app.state.accounts
    if accounts.are_required and (key := values.get("api_key")):
        request.state.user = accounts.of_key(str(key))
        if request.state.user is None:
            raise Refusal("wrong_key", "The key is wrong.")
    if request.state.user is None:
        raise Refusal("no_key", "This server needs a key. Send it as the parameter api_key.")
    if isinstance(text := values.get("q"), str) and "json" not in request.headers.get("content-type", ""):
        values["q"] = text.replace("\r\n", "\n").replace("\r", "\n")
    return {name: value for name, value in values.items() if name != "api_key" and (value != "" or name == "q")}


def _detected(text: str, used: Language | None = None) -> dict[str, Any]:
    """A text's language as LibreTranslate gives it. The detector knows only whether it is sure."""
    guess = detect(_TAG.sub(" ", text[:5000]))
    if not (language := used or guess.language):
        return {"confidence": 0, "language": "en"}
    confidence = 90 if guess.sure and guess.language == language else 50
    return {"confidence": confidence, "language": _LONG_CODES.get(language.code, language.code)}


def _source(profile: Profile, code: str, text: str) -> str:
    """Clients send back what /detect told them. If the model lacks that language, it may have been a wrong guess."""
    language = find_language(code)
    is_echo = (
        language and language.code not in profile.sources and find_language(_detected(text)["language"]) == language
    )
    return "auto" if is_echo else code


@router.post("/translate", openapi_extra=described(Translate))
async def translate_text(request: Request) -> Response:
    """If a translation should be checked, `flag` says why. One that has failed is an error.

    With `text`, `source_lang` and `target_lang` in place of these parameters, it answers as DeepLX does.
    """
    if deeplx.is_meant(values := await parameters(request)):
        return await deeplx.answer(request, values)
    asked = Translate.model_validate(_authorised(request, values))
    return await patiently(request, _translate(request, asked), "libretranslate")


async def _translate(request: Request, asked: Translate) -> dict[str, Any]:
    service, workspace, is_list = service_of(request), workspace_of(request), isinstance(asked.q, list)
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    columns: dict[str, list[Any]] = {"translatedText": texts}
    if not find_language(asked.source) or find_language(asked.source) != find_language(asked.target):
        source = _source(profile_of(request), asked.source, " ".join(texts))
        settings = with_variety(workspace.settings, asked.target, profile_of(request))
        job = Texts(texts, source, asked.target, settings, Markup("html") if asked.format == "html" else None)
        results = require_translated(await service.translate_all(workspace, job))
        columns["translatedText"] = [result.text for result in results]
        if asked.source == "auto":
            found = (_detected(text, result.source) for text, result in zip(texts, results, strict=True))
            columns["detectedLanguage"] = await service.compute(list, found) if is_list else list(found)
        if any(result.flag for result in results):
            columns["flag"] = [flag_as_json(result.flag) for result in results]
    if asked.alternatives > 0:
        columns["alternatives"] = [[] for _ in texts]
    return {name: values if is_list else values[0] for name, values in columns.items()}


@router.post("/detect", openapi_extra=described(Detect))
async def detect_language(request: Request) -> list[dict[str, Any]]:
    asked = Detect.model_validate(_authorised(request, await parameters(request)))
    texts = [asked.q] if isinstance(asked.q, str) else asked.q
    with service_of(request).admitted(texts):
        return [_detected(" ".join(texts))]


@router.post("/languages", include_in_schema=False)
@router.get("/languages")
async def list_languages(request: Request) -> list[dict[str, Any]]:
    """It needs no key."""
    profile = profile_of(request)
    targets = [_LONG_CODES.get(code, code) for code in profile.targets]
    return [
        {"code": _LONG_CODES.get(code, code), "name": all_languages()[code].english}
        | {"targets": targets if code in profile.sources else []}
        for code in dict.fromkeys((*profile.sources, *profile.targets))
    ]


@router.get("/frontend/settings")
async def frontend_settings(request: Request) -> dict[str, Any]:
    """It needs no key."""
    has_keys, target = request.app.state.accounts.are_required, all_languages()[profile_of(request).usual_target]
    return {
        "charLimit": service_of(request).settings.max_characters,
        "frontendTimeout": 500,
        "apiKeys": has_keys,
        "keyRequired": has_keys,
        "suggestions": False,
        "filesTranslation": True,
        "supportedFilesFormat": list(formats.EXTENSIONS),
        "language": {
            "source": {"code": "auto", "name": "Auto Detect"},
            "target": {"code": _SHORT_CODES.get(target.code, target.code), "name": target.english},
        },
    }


@router.post("/translate_file", openapi_extra=described(TranslateFile, "multipart/form-data"))
async def translate_file(request: Request) -> dict[str, str]:
    """It answers when the file is finished. The link works for 30 minutes, for anyone who has it."""
    asked, workspace = (
        TranslateFile.model_validate(_authorised(request, await parameters(request))),
        workspace_of(request),
    )
    settings = workspace.settings.changed(pdf_to_word=asked.output_format == "docx")
    target = profile_of(request).target(asked.target)

    def submit() -> str:
        return translate_upload(
            workspace, read_upload(asked.file, settings.max_file_mb), settings, asked.source, target.code
        )

    job = await run_in_threadpool(submit)
    try:
        summary = await unless_gone(request, ended(request, job, math.inf))
    except ClientDisconnect:
        with suppress(InputError):  # it has just ended
            await run_in_threadpool(workspace.cancel, job)
        raise
    if failure := await run_in_threadpool(failure_of, workspace, summary):
        raise Refusal("unavailable" if summary.state == "interrupted" else "invalid", failure)
    token = str(uuid.uuid4())
    request.app.state.file_links[token] = workspace, job
    name = quote(formats.converted_name(summary.title, keeps_layout=not settings.pdf_to_word), safe="")
    return {"translatedFileUrl": f"{public_root(request.scope)}/download_file/{token}.{name}"}


@router.get("/download_file/{name}", response_class=Response)
async def download_file(name: str, request: Request) -> Response:
    """It needs no key."""
    if not (link := request.app.state.file_links.get(name.partition(".")[0])):
        raise NotFound("There is no such file, or its link has expired.")
    return await run_in_threadpool(job_result, *link)
