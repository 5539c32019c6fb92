"""Languages by BCP 47 code. A code means one script, whichever model is loaded."""

import csv
import difflib
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.resources import files

from inference.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Language:
    """A language in one script. There is one of each, so they are compared by identity."""

    code: str
    english: str
    chinese: str
    iso3: str
    script: str  # ISO 15924
    aliases: str

    @cached_property
    def base(self) -> str:
        return self.code.partition("-")[0]

    @cached_property
    def is_chinese(self) -> bool:
        return self.script in ("Hans", "Hant")

    @property
    def is_right_to_left(self) -> bool:
        return self.script in ("Arab", "Hebr")


@cache
def all_languages() -> dict[str, Language]:
    lines = files(__package__).joinpath("languages.tsv").read_text(encoding="utf-8").splitlines()
    return {row["code"]: Language(**row) for row in csv.DictReader(lines, delimiter="\t")}


@cache
def _spellings() -> dict[str, Language]:
    spellings: dict[str, Language] = {}
    for language in all_languages().values():
        scripted = (f"{language.base}-{language.script}", f"{language.iso3}-{language.script}")
        names = (language.code, language.english, language.chinese, *scripted, *language.aliases.split(","))
        spellings |= {name.casefold(): language for name in names if name != "-"}
        if language.code == language.base:
            spellings[language.iso3] = language
    return spellings


def find_language(name: str) -> Language | None:
    """The language that `name` spells: `zh-CN`, `ZH`, `zho_Hans`, `Chinese` and `中文` are all `zh`."""
    parts = name.strip().casefold().replace("_", "-").split("-")
    # A region may be dropped (de-AT is German); a script may not (sr-Latn is not Cyrillic Serbian).
    is_region = len(parts) > 1 and (len(parts[-1]) == 2 or parts[-1].isdigit())
    found = _spellings().get("-".join(parts))
    return found or (_spellings().get("-".join(parts[:-1])) if is_region else None)


def known_language(name: object) -> Language:
    return choose_language(str(name), all_languages(), role="into", model="Duiyi")


def choose_language(name: str, offered: Collection[str], *, role: str, model: str) -> Language:
    """The language that `name` spells, if it is among the codes `offered`. `role` is `from` or `into`."""
    language = find_language(name) if isinstance(name, str) else None
    if language and language.code in offered:
        return language
    choices = ", ".join(sorted(offered))
    if language:
        en = f"{model} does not translate {role} {language.english} ({language.code})."
        zh = f"{model} 不支持以{language.chinese}（{language.code}）为{'源' if role == 'from' else '目标'}语言。"
        close = [code for code in offered if all_languages()[code].base == language.base]
    else:
        en, zh = f"Unknown language '{name}'.", f"未知的语言“{name}”。"
        guesses = difflib.get_close_matches(str(name).casefold(), _spellings(), n=1, cutoff=0.8)
        close = [code for guess in guesses if (code := _spellings()[guess].code) in offered]
    if close:
        en += f" Did you mean {close[0]} ({all_languages()[close[0]].english})?"
        zh += f"是否要用 {close[0]}（{all_languages()[close[0]].chinese}）？"
    raise InputError(f"{en} Choose from: {choices}.", f"{zh}可选：{choices}。")
