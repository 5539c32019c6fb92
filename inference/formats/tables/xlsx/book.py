"""An xlsx file as it has been read: its sheets, its shared strings, and the parts that belong to them."""

from functools import cached_property

from lxml import etree

from inference.core.segment import Segment
from inference.formats.package import Element, Package, damaged, parse_xml
from inference.formats.tables.xlsx.cells import Cell, reference
from inference.formats.tables.xlsx.new_workbook import MAX_CELL
from inference.formats.tables.xlsx.sheet import Sheet
from inference.formats.tables.xlsx.streaming import Streamed
from inference.formats.tables.xlsx.strings import read_text


class Book:
    def __init__(self, data: bytes, max_mb: int | None = None) -> None:
        self.package = package = Package(data, max_mb)
        self.main = package.main_part("xl/workbook.xml")
        self.root, links = package.parse(self.main), package.related(self.main)
        if self.root.find("{*}sheets") is None:
            raise damaged("it has no sheets")
        self.shared: list[Cell] = []
        # The XML of the shared strings with mixed formatting.
        self._mixed: dict[int, bytes] = {}
        if strings := self.part("sharedStrings"):
            for item in (item for batch in Streamed(package, strings, "sst").batches() for item in batch.iter("{*}si")):
                self.shared.append(read_text(item))
                if self.shared[-1].tagged:
                    self._mixed[len(self.shared) - 1] = etree.tostring(item, with_tail=False)
        self.sheets: list[Sheet] = []
        # The name of each sheet by its part, those that hold only a chart included.
        self.tabs: dict[str, str] = {}
        for entry in self.root.iterfind("{*}sheets/{*}sheet"):
            link = next((value for key, value in entry.attrib.items() if key.endswith("}id")), None)
            kind, part = links.get(link or "", ("worksheet", f"the sheet {entry.get('name')}"))
            if kind == "worksheet" and part not in self.tabs:
                self.sheets.append(Sheet(package, part, len(self.sheets), entry.get("name", ""), self.shared))
            self.tabs.setdefault(part, entry.get("name", ""))

    def part(self, kind: str) -> str:
        """The name of the workbook's part of some kind, or empty."""
        return next((name for own, name in self.package.related(self.main).values() if own == kind), "")

    def segment(self, sheet: int, row: int, column: int, cell: Cell) -> Segment:
        return Segment(f"{self.sheets[sheet].name}!{reference(row, column)}", cell.source, room=MAX_CELL)

    def runs_of(self, cell: Element) -> Element | None:
        """The holder of a cell's runs, if it has its own or mixed ones."""
        if cell.get("t") != "s":
            return cell.find("{*}is")
        xml = self._mixed.get(int(cell.findtext("{*}v") or -1))
        return parse_xml(xml, "a string") if xml else None

    @cached_property
    def counts_columns(self) -> bool:
        """Formulas, names, charts, pivot tables and links within the workbook all do."""
        names = (name.get("name", "") for name in self.root.iter("{*}definedName"))
        return (
            any(not name.startswith("_xlnm._Filter") for name in names)
            or any("/charts/" in name or "/pivot" in name for name in self.package.names)
            or any(
                sheet.formulas
                or any(link.get("location") for link in sheet.frame.iter("{*}hyperlink"))
                or next(sheet.frame.iter("{*}f", "{*}formula", "{*}formula1"), None) is not None
                for sheet in self.sheets
            )
        )
