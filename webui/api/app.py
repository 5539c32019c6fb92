"""The API as one application, with its description. It lies behind the gate, which says who is calling."""

from importlib.metadata import version
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi_offline import FastAPIOffline
from pydantic import BaseModel, Field

from inference.service.service import Service
from webui.access.accounts import Accounts
from webui.api import deepl, deepl_documents, deepl_glossaries, deepl_languages, libretranslate, openai, operations
from webui.api.v1 import addresses, cache, glossaries, jobs, models, pipelines, texts
from webui.http.errors import EXPECTED, answer_to

_DESCRIPTION = """Translation, address matching and embeddings. `/api/v1` is Duiyi's own. The other groups serve the
clients of LibreTranslate, DeepL, DeepLX and OpenAI, and report errors as those do.

Where the server has keys, send `Authorization: Bearer KEY`. A 429 carries `Retry-After`."""


class Problem(BaseModel):
    code: str = Field(description="Stable, such as invalid, not_found, too_large or overloaded.")
    message: str


class Error(BaseModel):
    error: Problem


def create_api(service: Service, accounts: Accounts) -> FastAPI:
    app = FastAPIOffline(
        title="Duiyi",
        version=version("duiyi"),
        description=_DESCRIPTION,
        redoc_url=None,
        static_url="/docs/static",
        # Or the docs would show their address to a validator on another host.
        swagger_ui_parameters={"validatorUrl": None, "defaultModelsExpandDepth": 0},
        redirect_slashes=False,
    )
    app.state.service, app.state.accounts = service, accounts
    app.state.file_links = libretranslate.file_links()
    refused: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error, "description": "Refused"}}
    for module in (addresses, texts, jobs, pipelines, glossaries, models, cache):
        app.include_router(module.router, responses=refused)
    for module in (openai, libretranslate, deepl, deepl_documents, deepl_glossaries, deepl_languages, operations):
        app.include_router(module.router, responses={"4XX": {"description": "Refused"}})

    async def refuse(request: Request, error: Exception) -> Response:
        return answer_to(error, request.scope["path"])

    for kind in (*EXPECTED, Exception):
        app.add_exception_handler(kind, refuse)
    description = app.openapi()
    description["components"]["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
    description["security"] = [{"key": []}] if accounts.are_required else []
    return app
