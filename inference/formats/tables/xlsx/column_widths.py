"""The widths and styles of a sheet's columns."""

from collections.abc import Mapping
from itertools import groupby

from lxml import etree

from inference.formats.package import Element, tag_like
from inference.formats.tables.xlsx.cells import MAX_COLUMNS, locate

Span = Mapping[str, str]


def column_spans(frame: Element) -> dict[int, Span]:
    """The attributes of each column that has any."""
    spans: dict[int, Span] = {}
    for span in frame.iterfind("{*}cols/{*}col"):
        low, high = (locate("A" + span.get(bound, ""))[0] for bound in ("min", "max"))
        attributes = {name: value for name, value in span.items() if name not in ("min", "max")}
        spans |= dict.fromkeys(range(max(low - 1, 0), min(high, MAX_COLUMNS)), attributes)
    return spans


def set_column_spans(frame: Element, spans: Mapping[int, Span]) -> None:
    for old in frame.findall("{*}cols"):
        frame.remove(old)
    holder = frame.makeelement(tag_like(frame, "cols"))
    for attributes, run in groupby(range(max(spans, default=-1) + 1), spans.get):
        if attributes:
            columns = list(run)
            etree.SubElement(holder, tag_like(frame, "col"), min=str(columns[0] + 1), max=str(columns[-1] + 1))
            holder[-1].attrib.update(attributes)
    if len(holder) and (rows := frame.find("{*}sheetData")) is not None:
        rows.addprevious(holder)
