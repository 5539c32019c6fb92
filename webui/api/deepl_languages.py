"""DeepL's lists of languages."""

from typing import Any

from fastapi import APIRouter, Request

from inference.core.errors import InputError
from inference.core.languages import all_languages
from inference.translation.profile import Profile
from webui.api.calls import profile_of
from webui.api.varieties import VARIETIES
from webui.http.bodies import parameters

router = APIRouter(tags=["DeepL"])

_TRANSLATING = ("translate_text", "translate_document")
# Its other products, for which Duiyi has no language.
_OTHERS = ("write", "voice", "style_rules", "translation_memory")


def code_of(language: str) -> str:
    """A source's code as DeepL has it, where Chinese is one language. Another script is not: KK is Cyrillic."""
    return "ZH" if language == "zh-Hant" else language.upper()


def _varieties_of(code: str) -> dict[str, str]:
    own = {variety: name for variety, name in VARIETIES.items() if variety.startswith(f"{code}-")}
    return {"zh-Hans": "Simplified Chinese"} if code == "zh" else own


def _targets(profile: Profile) -> dict[str, str]:
    names = {code: all_languages()[code].english for code in profile.targets}
    return names | {variety: name for code in profile.targets for variety, name in _varieties_of(code).items()}


@router.post("/v2/languages", include_in_schema=False)
@router.get("/v2/languages")
async def deepl_languages(request: Request) -> list[dict[str, Any]]:
    """The sources, or with `type=target` the targets."""
    kind, profile = (await parameters(request)).get("type", "source"), profile_of(request)
    if kind == "source":
        longest_first = sorted(profile.sources, key=len, reverse=True)
        names = {code_of(code): all_languages()[code].english for code in longest_first}
        return [{"language": code, "name": name} for code, name in sorted(names.items())]
    if kind != "target":
        raise InputError("type must be source or target.")
    return [
        {"language": code.upper(), "name": name, "supports_formality": bool(profile.family.wording.with_style)}
        for code, name in sorted(_targets(profile).items())
        if code not in ("en", "pt")  # DeepL's client refuses these two without a variety
    ]


@router.get("/v3/languages")
async def deepl_languages_by_resource(resource: str, request: Request) -> list[dict[str, Any]]:
    """`resource` is translate_text, translate_document or glossary. For DeepL's other products the list is empty."""
    if resource in _OTHERS:
        return []
    if resource not in (*_TRANSLATING, "glossary"):
        raise InputError(f"resource must be one of: {', '.join((*_TRANSLATING, 'glossary', *_OTHERS))}.")
    profile, is_translating = profile_of(request), resource in _TRANSLATING
    sources = {code: all_languages()[code].english for code in profile.sources}
    targets = {code: name for code, name in _targets(profile).items() if is_translating or code in profile.targets}
    features = ["glossary", "tag_handling", "auto_detection", *["formality"] * bool(profile.family.wording.with_style)]
    return [
        {
            "lang": code,
            "name": name,
            "usable_as_source": code in sources,
            "usable_as_target": code in targets,
            "features": {feature: {"status": "stable"} for feature in features if is_translating},
            "status": "stable",
        }
        for code, name in sorted((sources | targets).items())
    ]
