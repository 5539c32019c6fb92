"""OpenAI's routes for embeddings."""

import base64
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
from fastapi import APIRouter, Request, Response
from pydantic import BaseModel, Field
from pydantic_core import to_json

from inference.core.errors import InputError, NotFound
from inference.service.service import Embedding
from webui.api.calls import service_of
from webui.http.bodies import described, parameters

router = APIRouter(tags=["OpenAI"])

# More vectors than this, as numbers, take long enough to write that other requests would notice.
_WRITTEN_AT_ONCE = 16


class Embed(BaseModel):
    input: str | list[str] = Field(examples=[["竹制砧板", "Bamboo cutting board"]])
    model: str = Field("", description="Any name: the server has one model, and names it in its answer.")
    encoding_format: Literal["float", "base64"] = "float"
    dimensions: int | None = Field(None, description="Only the model's own number is accepted.", examples=[None])


@router.post("/v1/embeddings", openapi_extra=described(Embed))
async def embeddings(request: Request) -> Response:
    """A text past the model's length is cut as sentence-transformers cuts it, and its item has `truncated`."""
    values, service = await parameters(request, ("input",)), service_of(request)
    if isinstance(listed := values.get("input"), list) and any(isinstance(entry, int | list) for entry in listed):
        raise InputError(
            "Send text, not token ids: those belong to another model's tokenizer. "
            "In LangChain, pass check_embedding_ctx_length=False to OpenAIEmbeddings."
        )
    asked = Embed.model_validate(values)
    texts = [asked.input] if isinstance(asked.input, str) else asked.input
    if not texts or not all(texts):
        raise InputError("The input is empty, or one of its texts is.")
    answer = (await service.embed(texts, asked.dimensions), asked.encoding_format, service.embedder.name)
    body = _body(*answer) if len(texts) <= _WRITTEN_AT_ONCE else await service.compute(_body, *answer)
    return Response(body, media_type="application/json")


@router.get("/v1/models")
async def list_embedding_models(request: Request) -> dict[str, Any]:
    """The one that gives embeddings."""
    return {"object": "list", "data": [await embedding_model("", request)]}


@router.get("/v1/models/{name:path}", include_in_schema=False)
async def embedding_model(name: str, request: Request) -> dict[str, Any]:
    return {"id": service_of(request).embedder.name, "object": "model", "created": 0, "owned_by": "duiyi"}


@router.post("/v1/chat/completions", include_in_schema=False)
@router.post("/v1/completions", include_in_schema=False)
@router.post("/v1/responses", include_in_schema=False)
async def chat() -> None:
    raise NotFound(
        "Duiyi is no chat server: it writes its own prompts, and checks the answers. In your program, choose DeepL "
        "(/v2/translate), DeepLX or LibreTranslate (/translate), or call /api/v1/translate."
    )


def _body(outputs: Sequence[Embedding], encoding: str, model: str) -> bytes:
    data: list[dict[str, Any]] = []
    for index, output in enumerate(outputs):
        vector = np.asarray(output.vector, "<f4")
        embedding = base64.b64encode(vector.tobytes()).decode() if encoding == "base64" else vector.tolist()
        data.append({"object": "embedding", "index": index, "embedding": embedding})
        if output.is_truncated:
            data[-1]["truncated"] = True
    tokens = sum(output.tokens for output in outputs)
    usage = {"prompt_tokens": tokens, "total_tokens": tokens}
    return to_json({"object": "list", "model": model, "data": data, "usage": usage})
