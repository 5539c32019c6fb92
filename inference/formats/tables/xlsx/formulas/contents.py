"""Which cells a part of a formula reads, and what sorts of text it can give."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from enum import IntFlag
from functools import reduce
from operator import or_

from inference.formats.tables.xlsx.cells import MAX_COLUMNS, MAX_ROWS, Area, Cell, Formula
from inference.formats.tables.xlsx.formulas.areas import Places
from inference.formats.tables.xlsx.formulas.functions import results_of
from inference.formats.tables.xlsx.formulas.syntax import Node, Unreadable, call, is_external, parse
from inference.formats.tables.xlsx.sheet import Sheet

_PASSES = 12
_MOST_ADDRESSES = 500


class Sort(IntFlag):
    NO_TEXT = 0
    # The whole text of a cell or a literal, which a translation replaces wherever it stands.
    WHOLE = 1
    # Text that is cut or joined, or comes from outside the workbook. A translation does not follow it.
    MADE = 2
    # It has a wildcard, or starts with an operator.
    PATTERN = 4


def is_pattern(text: str) -> bool:
    return text.startswith(("<", ">", "=")) or any(sign in text for sign in "*?~")


def _sort_of(text: str) -> Sort:
    if not text:
        return Sort.NO_TEXT
    return Sort.WHOLE | Sort.PATTERN if is_pattern(text) else Sort.WHOLE


def _together(sorts: Iterable[Sort]) -> Sort:
    return reduce(or_, sorts, Sort.NO_TEXT)


def within(rows: Sequence[int], area: Area) -> slice:
    return slice(bisect_left(rows, area.top), bisect_right(rows, area.bottom))


class Contents:
    def __init__(self, sheets: Sequence[Sheet], places: Places, formulas: Sequence[Formula], outside: Sequence[Area]):
        """The cells of the areas `outside` are filled from another source when they are refreshed."""
        self.sheets, self.places, self._outside = sheets, places, outside
        self.trees: dict[Formula, Node] = {}
        self.unreadable: list[Formula] = []
        for formula in formulas:
            try:
                self.trees[formula] = formula.tree or parse(formula.text)
            except Unreadable:
                self.trees[formula] = call("?")
                self.unreadable.append(formula)
        self._columns: dict[int, dict[int, list[int]]] = {}
        self._sorts = dict.fromkeys(formulas, Sort.NO_TEXT)
        self._rows_by_sort: dict[tuple[int, int], dict[Sort, list[int]]] = {}
        self._settle()

    def _settle(self) -> None:
        """Formulas read one another, so this goes round until nothing changes, or else takes them all to make text."""
        for _ in range(_PASSES):
            before = self._sorts.copy()
            for formula, tree in self.trees.items():
                self._sorts[formula] |= self.sort(tree, formula)
            if self._sorts == before:
                return
            self._rows_by_sort.clear()
        for formula, tree in self.trees.items():
            if tree.kind == "reference" or (tree.kind == "call" and results_of(tree)):
                self._sorts[formula] = Sort.WHOLE | Sort.MADE

    def columns(self, area: Area) -> Iterator[tuple[int, list[int]]]:
        """Each column of an area, with the rows in which the sheet has a text or a formula there."""
        if area.sheet not in self._columns:
            found = self._columns[area.sheet] = defaultdict(list)
            for number, cells in sorted(self.sheets[area.sheet].rows.items()):
                for column, cell in cells.items():
                    if cell.is_text or cell.formula:
                        found[column].append(number)
        columns = self._columns[area.sheet]
        wanted = range(area.left, area.right + 1)
        for column in wanted if len(wanted) < len(columns) else columns:
            if column in columns and column in wanted:
                yield column, columns[column]

    def cell(self, sheet: int, row: int, column: int) -> Cell:
        return self.sheets[sheet].rows[row][column]

    def targets(self, node: Node, formula: Formula) -> Sequence[Area | Formula] | None:
        """The cells and names that a node stands for. None if it is no reference."""
        if node.kind == "reference":
            return () if is_external(node.text) else self.places.resolve(node.text, formula)
        if node.kind != "call" or node.text not in ("INDIRECT", "OFFSET", ":", "ANCHORARRAY"):
            return None
        if node.text == "INDIRECT":
            addresses = self._constants(node.parts[0], formula) if len(node.parts) == 1 else None
            if addresses is None:
                return self.places.whole()
            return [target for address in addresses for target in self.places.resolve(address, formula)]
        starts = self.targets(node.parts[0], formula)
        if not starts or not all(isinstance(start, Area) for start in starts):
            return self.places.whole()
        keeps_columns = node.text == "OFFSET" and [part.text for part in node.parts[2::2]] in (["0"], [""], ["0", "1"])
        wider = {} if keeps_columns else {"left": 0, "right": MAX_COLUMNS - 1}
        return [start._replace(top=1, bottom=MAX_ROWS, **wider) for start in starts if isinstance(start, Area)]

    def _constants(self, node: Node, formula: Formula) -> set[str] | None:
        """The texts that a node can give, if they are few and all are written down."""
        if node.kind != "reference":
            return {node.text} if node.kind == "text" else None
        texts = set()
        for area in self.targets(node, formula) or [formula]:
            if isinstance(area, Formula):
                return None
            for column, rows in self.columns(area):
                for row in rows[within(rows, area)]:
                    texts.add((cell := self.cell(area.sheet, row, column)).shown)
                    if cell.formula or len(texts) > _MOST_ADDRESSES:
                        return None
        return texts

    def sort(self, node: Node, formula: Formula) -> Sort:
        if node.kind in ("text", "value"):
            return _sort_of(node.text) if node.kind == "text" else Sort.NO_TEXT
        if (targets := self.targets(node, formula)) is not None:
            # One that leads nowhere is another workbook's, or a name that LET or LAMBDA gives.
            return _together(map(self._sort_at, targets)) if targets or "#REF!" in node.text else Sort.MADE
        results = results_of(node)
        return Sort.MADE if results is None else _together(self.sort(part, formula) for part in results)

    def _sort_at(self, target: Area | Formula) -> Sort:
        if isinstance(target, Formula):
            return self._sorts[target]
        found = Sort.NO_TEXT
        for column, rows in self.columns(target):
            if (by_sort := self._rows_by_sort.get((target.sheet, column))) is None:
                by_sort = self._rows_by_sort[target.sheet, column] = defaultdict(list)
                for row in rows:
                    cell = self.cell(target.sheet, row, column)
                    by_sort[self._sorts[cell.formula] if cell.formula else _sort_of(cell.shown)].append(row)
            found |= _together(sort for sort, own in by_sort.items() if (part := within(own, target)).stop > part.start)
        return found | Sort.MADE if found and any(map(target.overlaps, self._outside)) else found
