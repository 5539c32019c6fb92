"""Tables that Duiyi writes afresh, as csv, tsv or xlsx."""

import codecs
import csv
from collections.abc import Iterable, Sequence
from typing import IO

from inference.formats.tables.csv_syntax import DELIMITERS, as_text
from inference.formats.tables.xlsx.new_workbook import rows_as_xlsx

NEW_TABLES = (".csv", ".tsv", ".xlsx")


def write_new_table(output: IO[bytes], rows: Iterable[tuple[Sequence[str], Sequence[str]]], extension: str) -> None:
    """Write rows in a format of `NEW_TABLES`.

    Each row has two parts: cells that are copied from the user's own table, and texts that must not be run.
    """
    if extension == ".xlsx":
        output.write(rows_as_xlsx([*copied, *texts] for copied, texts in rows))
        return
    writer = csv.writer(codecs.getwriter("utf-8-sig")(output), delimiter=DELIMITERS[extension], lineterminator="\n")
    writer.writerows([*copied, *map(as_text, texts)] for copied, texts in rows)
