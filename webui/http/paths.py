"""What the gate has to know of a path before any route sees it."""

READY = "/ready"
HEALTH = ("/health", READY)
OPERATIONS = (*HEALTH, "/metrics")
_WITHOUT_MODELS = ("/match", "/api/v1/match", "/api/v1/parse", "/metrics", "/docs", "/openapi.json")
PIPELINE_FILES = "/page/pipelines/files"
UPLOADS = ("/api/v1/jobs", "/v2/document", "/translate_file", PIPELINE_FILES)
_STORED = ("/api/v1/jobs", "/api/v1/glossaries", "/api/v1/cache", "/api/v1/models", "/v2/glossaries", "/v3/glossaries")
_LIBRETRANSLATE = ("translate", "detect", "languages", "translate_file", "download_file", "frontend")
# By the first step of the path. Anything else is the page's.
_DIALECTS = {
    **dict.fromkeys(("api", "match", "health", "ready", "metrics", "docs", "openapi.json"), "native"),
    **dict.fromkeys(_LIBRETRANSLATE, "libretranslate"),
    **dict.fromkeys(("v2", "v3"), "deepl"),
    "v1": "openai",
}


def dialect_of(path: str) -> str:
    return _DIALECTS.get(path[1:].partition("/")[0], "page")


def is_api(path: str) -> bool:
    return dialect_of(path) != "page"


def needs_models(path: str) -> bool:
    return is_api(path) and path not in _WITHOUT_MODELS and not path.startswith("/docs/")


def holds_stored_data(path: str) -> bool:
    """Whether it can show or change jobs, glossaries or others' texts."""
    return not is_api(path) or path.startswith(_STORED)


def guards_itself(path: str) -> bool:
    """Whether a route checks the key itself.

    LibreTranslate's key is a parameter, so those of its routes that need one look for it themselves.
    """
    return path in HEALTH or dialect_of(path) == "libretranslate"
