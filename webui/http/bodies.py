"""Reading a request's parameters, wherever a client puts them."""

import codecs
from collections.abc import Callable, Coroutine
from typing import Any, TypeVar
from urllib.parse import parse_qsl

from fastapi import Request, Response
from fastapi.routing import APIRoute
from pydantic import BaseModel
from pydantic_core import from_json
from starlette.datastructures import FormData, MutableHeaders
from starlette.types import Message, Receive

from webui.http.errors import Refusal

Model = TypeVar("Model", bound=BaseModel)

_MAX_FIELDS = 20_000
_MAX_FIELD = 2**22
_MULTIPART = "multipart/form-data"


def parse_json(body: bytes) -> dict[str, Any]:
    """Unlike Python's own parser, this one bounds nesting and refuses half a surrogate pair."""
    try:
        value = from_json(body.removeprefix(codecs.BOM_UTF8), allow_inf_nan=False)
    except ValueError as error:
        raise Refusal("invalid", f"The body is not JSON in UTF-8: {error}.") from error
    if not isinstance(value, dict):
        raise Refusal("invalid", "The body must be a JSON object.")
    return value


class _JsonRequest(Request):
    async def json(self) -> Any:
        return parse_json(await self.body())


class JsonRoute(APIRoute):
    """Reads the body as JSON whatever its stated type, because `curl -d` calls everything a form."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        handle = super().get_route_handler()

        async def handle_as_json(request: Request) -> Response:
            if not request.headers.get("content-type", "").startswith(("application/json", _MULTIPART)):
                MutableHeaders(scope=request.scope)["content-type"] = "application/json"
            return await handle(_JsonRequest(request.scope, request.receive))

        return handle_as_json


def _fields(encoded: bytes) -> list[tuple[str, Any]]:
    """The fields of a query or form.

    Starlette would read unescaped UTF-8 as Latin-1, and another encoding as question marks.
    """
    try:
        return parse_qsl(encoded.decode(), keep_blank_values=True, errors="strict", max_num_fields=_MAX_FIELDS)
    except UnicodeError as error:
        raise Refusal("invalid", "The parameters are not in UTF-8.") from error
    except ValueError as error:
        raise Refusal("too_large", f"The limit is {_MAX_FIELDS:,} parameters.") from error


async def parameters(request: Request, lists: tuple[str, ...] = ()) -> dict[str, Any]:
    """A request's parameters: from the query, and from JSON or a form.

    Of a repeated field the first counts, unless it is among `lists`.
    """
    kind, fields, stated = request.headers.get("content-type", "").lower(), [], {}
    if kind.startswith(_MULTIPART):
        fields = (await request.form(max_fields=_MAX_FIELDS, max_part_size=_MAX_FIELD)).multi_items()
    elif body := await request.body():
        if "json" in kind or body.lstrip().startswith(b"{"):
            stated = {name: value for name, value in parse_json(body).items() if value is not None}
        else:
            fields = _fields(body)
    fields += _fields(request.scope["query_string"])
    listed = {name: values for name in lists if (values := FormData(fields).getlist(name))}
    return dict(reversed(fields)) | listed | stated


def described(model: type[BaseModel], kind: str = "application/json") -> dict[str, Any]:
    """The OpenAPI description of a route that reads its own parameters."""
    schema = model.model_json_schema()
    definitions = schema.pop("$defs", {})

    def whole(part: Any) -> Any:
        """A schema with its references written out.

        Its references would point nowhere once it is part of a larger document.
        """
        if not isinstance(part, dict):
            return part
        if "$ref" in part:
            return whole(definitions[part["$ref"].rpartition("/")[2]])
        return {name: whole(value) for name, value in part.items()}

    return {"requestBody": {"required": True, "content": {kind: {"schema": whole(schema)}}}}


def replaying(body: bytes, receive: Receive) -> Receive:
    """For the next reader of a body that has been read."""
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay
