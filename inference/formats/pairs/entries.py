"""A glossary as DeepL's clients send it: a source and a target on each line, and no header."""

import csv
import io

from inference.core.errors import InputError
from inference.core.languages import find_language
from inference.core.pair import Pair


def read_entries(text: str, source_language: str, target_language: str, *, is_csv: bool) -> list[Pair]:
    """The terms in DeepL's list of entries.

    In csv two more fields may name a row's languages, and rows in other languages are left out.
    """
    lines = io.StringIO(text.removeprefix("\ufeff"), newline="")
    rows = csv.reader(lines, skipinitialspace=True, strict=True) if is_csv else (line.split("\t") for line in lines)
    pairs, number = [], 0
    try:
        for number, row in enumerate(rows, 1):
            cells = [cell.strip() for cell in row]
            while cells and not cells[-1]:
                cells.pop()
            if is_csv and len(cells) == 4 and all(languages := [find_language(name) for name in cells[2:]]):
                is_wanted = [language and language.code for language in languages] == [source_language, target_language]
                cells = cells[:2] if is_wanted else []
            if cells and (len(cells) != 2 or not cells[0]):
                between = "comma" if is_csv else "tab"
                raise InputError(f"Entry {number} needs a source and a target, with one {between} between them.")
            pairs += [Pair(source_language, target_language, *cells)] if cells else []
    except csv.Error as error:
        raise InputError(f"Entry {number + 1} is not valid csv: {error}.") from error
    return pairs
