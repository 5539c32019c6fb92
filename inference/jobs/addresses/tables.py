"""The addresses in a table's chosen columns."""

from collections.abc import Sequence
from typing import NamedTuple

from inference.formats.tables.columns import Columns
from inference.formats.tables.headers import column_names
from inference.jobs.addresses.spread import Spread, companions, left_out_notice


class AddressTable(NamedTuple):
    """Each list has an entry for each row."""

    places: list[str]
    texts: list[str]
    # The cells that a reference brings along.
    kept: Sequence[Sequence[str]] = ()


def address_table(columns: Columns, keep: Sequence[str] = ()) -> AddressTable:
    names = columns.names_in_order()
    spread, count = Spread(names), len(names)
    places, texts, kept = [], [], []
    for place, cells in columns.records([*names, *keep]):
        places.append(place)
        texts.append(spread.joined(cells[:count]))
        if keep:
            kept.append(cells[count:])
    return AddressTable(places, texts, kept)


def left_out(columns: Columns, file_name: str) -> list[str]:
    """A notice, if the table has more columns of the address than were chosen."""
    others = companions(columns.names_in_order(), column_names(columns.table))
    return [left_out_notice(others, file_name)] if others else []
