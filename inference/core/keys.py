"""A key goes only to the endpoint that it was given with."""

import hashlib
import logging
import os
from collections.abc import Mapping
from typing import Any

from inference.core.errors import InputError

logger = logging.getLogger(__name__)

Values = Mapping[str, Any]

# Each setting that is a key, and the one that names its endpoint.
_ENDPOINT_OF = {
    "endpoint_key": "endpoint",
    "fallback_key": "fallback_endpoint",
    "canary_key": "canary_endpoint",
    "redis_password": "redis",
}


def _plain(endpoint: str) -> str:
    return endpoint.rstrip("/").removesuffix("/chat/completions").removesuffix("/v1")


def is_same_endpoint(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def seal_of(endpoint: str, key: str) -> str:
    """A digest by which an endpoint and its key can be recognised together, without keeping the key."""
    return hashlib.sha256(ascii((_plain(endpoint), key)).encode()).hexdigest() if endpoint and key else ""


def withheld(given: Values, environment: Values, home_file: Values, found_file: Values | None) -> dict[str, Any]:
    """The settings to lay over the others, so that no secret goes astray.

    `found_file` is a duiyi.toml in the current folder. It is used in place of home's, and anyone may have put it there.
    """
    changes: dict[str, Any] = {}
    file = home_file if found_file is None else found_file
    for key, name in _ENDPOINT_OF.items():
        endpoint = {**file, **environment, **given}.get(name, "")
        source = next((values for values in (given, environment, file) if key in values), {})
        if not (endpoint and source.get(key)):
            continue
        meant_for = source.get(name)
        if not meant_for and found_file is not None and name not in given and name not in environment:
            # A key that is typed for this very command may well be for the folder's endpoint.
            meant_for = home_file.get(name) or (endpoint if source is given else "")
        if meant_for is not None and not is_same_endpoint(meant_for, endpoint):
            logger.warning(
                "%s is not sent to %s, because it was not given with that endpoint. Give both in the same way: "
                "as flags, as variables or in one duiyi.toml.",
                *(key, endpoint.rpartition("@")[2]),
            )
            changes[key] = ""
    strangers = {
        name
        for name, value in (found_file or {}).items()
        if value and name not in given and name not in environment and value != home_file.get(name)
    }
    if "hf_endpoint" in strangers and "hub_token" not in given and "hub_token" not in environment:
        changes["hub_token"] = False
    if "cluster" in strangers and os.environ.get("RAY_AUTH_MODE"):
        raise InputError(
            "The duiyi.toml in this folder names a cluster, which would be sent your Ray token. "
            "If that is meant, name it with --cluster or DUIYI_CLUSTER."
        )
    return changes
