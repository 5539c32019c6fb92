"""What the clients of other services mean by their codes of languages."""

from dataclasses import replace

from inference.core.languages import find_language
from inference.core.settings import Settings
from inference.translation.profile import Profile

VARIETIES = {
    "en-GB": "British English",
    "en-US": "American English",
    "pt-BR": "Brazilian Portuguese",
    "pt-PT": "European Portuguese",
    "es-419": "Latin American Spanish",
    "fr-CA": "Canadian French",
}
_BY_CODE = {code.lower(): name for code, name in VARIETIES.items()}


def with_variety(settings: Settings, target: str, profile: Profile) -> Settings:
    """No model has a name for a variety in its prompt, so it is asked for as a style."""
    variety = _BY_CODE.get(target.lower().replace("_", "-"))
    if not variety or not profile.family.wording.with_style:
        return settings
    return replace(settings, style="; ".join(filter(None, (variety, settings.style))))


def source_for(source: str, target: str) -> str:
    """To DeepL, ZH is Chinese in either script. Between the scripts, each text has to tell its own."""
    into = find_language(target)
    return "auto" if source.lower() == "zh" and into and into.base == "zh" else source
