"""Whether an output's name tells the truth about what it holds."""

from pathlib import PurePath

from inference.core.errors import InputError
from inference.formats import EXTENSIONS, extension_of, is_text

# Names for one format.
_SYNONYMS = (
    (".html", ".htm", ".xhtml"),
    (".md", ".markdown"),
    (".jpg", ".jpeg"),
    (".ass", ".ssa"),
    (".po", ".pot"),
    (".xliff", ".xlf", ".xml"),
    (".json", ".arb"),
    (".jsonl", ".ndjson"),
    (".yaml", ".yml"),
)
# Any other ending, such as .de or .tmp, promises nothing.
_PROMISING = (
    *EXTENSIONS,
    *(".zip", ".gz", ".tar", ".tgz", ".7z", ".rar", ".xml", ".tmx", ".tbx", ".mo", ".parquet"),
    *(".doc", ".docm", ".rtf", ".ppt", ".pptm", ".xlsm", ".xlsb", ".wps", ".et", ".dps"),
)


def names_a_format(name: str) -> bool:
    return PurePath(name).suffix.lower() in _PROMISING


def require_fitting_name(out: str, usual: str) -> None:
    """Refuse an output's name that promises another format.

    `usual` is the name that the contents would get by themselves.
    """
    wanted, actual = extension_of(out), extension_of(usual)
    is_same = wanted == actual or any(wanted in names and actual in names for names in _SYNONYMS)
    # Any text may be called .txt, and what came without an ending may be any text.
    is_plain = is_text(out) and is_text(usual) and (wanted == ".txt" or not PurePath(usual).suffix)
    if names_a_format(out) and not (is_same or is_plain):
        better = PurePath(out).stem + actual
        raise InputError(
            f"This comes back as {actual}, not {wanted}, so name the output {better}.",
            f"结果是 {actual} 而不是 {wanted}，请把输出命名为 {better}。",
        )
