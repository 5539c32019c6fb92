"""Translations with a label, and their split into a side that heads are fitted to and one that is only measured."""

import csv
import zlib
from pathlib import Path

SHOP_SENTENCES = Path(__file__).with_name("shop_sentences.tsv")


def read_rows(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def is_held_out(row):
    """A third of the rated groups. Of the shop sentences, those that were written after the rules."""
    return row["group"].startswith("later") if row["set"] == "shop" else zlib.crc32(row["group"].encode()) % 3 == 0


def labelled_rows(data):
    return read_rows(data / "translation" / "rated.tsv") + read_rows(SHOP_SENTENCES)
