"""DeepLX's one route, which browser and desktop translators speak. It shares its path with LibreTranslate's."""

from typing import Any, Literal

from fastapi import Request, Response
from pydantic import BaseModel, Field

from inference.formats.markup.snippet import Markup
from inference.service.texts import Texts
from webui.api.calls import flag_as_json, profile_of, require_translated, service_of, workspace_of
from webui.api.deepl_languages import code_of
from webui.api.patience import patiently
from webui.api.varieties import source_for, with_variety
from webui.http.errors import EXPECTED, Refusal, answer_in


class Translate(BaseModel):
    text: str = Field(min_length=1)
    source_lang: str = Field("", max_length=50)
    target_lang: str = Field(min_length=1, max_length=50)
    tag_handling: Literal["", "html", "xml"] = ""


def is_meant(values: dict[str, Any]) -> bool:
    return "q" not in values and ("text" in values or "target_lang" in values)


async def answer(request: Request, values: dict[str, Any]) -> Response:
    try:
        _authorise(request, values.get("token"))
        return await patiently(request, _translate(request, Translate.model_validate(values)), "libretranslate")
    except EXPECTED as error:
        return answer_in(error, "deeplx")


def _authorise(request: Request, token: object) -> None:
    accounts = request.app.state.accounts
    if accounts.are_required and token:
        request.state.user = accounts.of_key(str(token))
    if request.state.user is None:
        raise Refusal("no_key", "The token is missing or wrong. Add ?token=KEY to the address, with this server's key.")


async def _translate(request: Request, asked: Translate) -> dict[str, Any]:
    workspace, kind = workspace_of(request), asked.tag_handling
    settings = with_variety(workspace.settings, asked.target_lang, profile_of(request))
    markup = Markup(kind, keeps_lines=kind == "xml") if kind else None
    job = Texts([asked.text], source_for(asked.source_lang, asked.target_lang), asked.target_lang, settings, markup)
    (result,) = require_translated(await service_of(request).translate_all(workspace, job))
    return {
        "code": 200,
        "id": 0,
        "data": result.text,
        "alternatives": [],
        "source_lang": code_of(result.source.code) if result.source else "",
        "target_lang": asked.target_lang.upper(),
        "method": "Free",
    } | ({"flag": flag_as_json(result.flag)} if result.flag else {})
