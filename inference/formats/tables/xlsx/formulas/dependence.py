"""How much depends on each text of a workbook.

If every value is replaced by one other, and no two by the same, then equal values stay equal and others stay apart. So
a text that is only compared whole may be translated. One whose letters or order count may not, nor may one that is
compared with text which a formula has made.
"""

import fnmatch
import re
from bisect import bisect_left
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

from inference.formats.tables.xlsx.cells import Area, Formula
from inference.formats.tables.xlsx.formulas import functions
from inference.formats.tables.xlsx.formulas.contents import Contents, Sort, is_pattern, within
from inference.formats.tables.xlsx.formulas.syntax import Node

EQUALS = re.compile(r"(<>|=)?(.*)", re.DOTALL)
_ORDERS = ("<", ">", "<=", ">=")
_MOST_PATTERNS = 100
_GAP = Node("value")


class Use(IntEnum):
    SHOWN = 0
    COMPARED = 1
    # It is looked for, so a wildcard in its translation would match other values.
    SOUGHT = 2
    FIXED = 3


class _At(NamedTuple):
    formula: Formula
    # The formula on whose account this one is looked at.
    cause: Formula


class Dependence:
    def __init__(self, contents: Contents) -> None:
        self._contents = contents
        # By each text in lower case, since Excel minds no case. Those that are only shown are left out.
        self.uses: dict[str, tuple[Use, Formula]] = {}
        self.literals: dict[str, Formula] = {}
        # A compared text has to match each of these after its translation as it did before.
        self.patterns: dict[re.Pattern[str], Formula] = {}
        # One that makes a reference from text, and one that gives or takes the name of a sheet.
        self.addressing: Formula | None = None
        self.naming_sheets: Formula | None = None
        # The rows that have not been given a use yet, by that use, the sheet and the column.
        self._waiting: dict[tuple[Use, int, int], list[int]] = {}
        self._walked: set[tuple[int, Use]] = set()
        self._reached: dict[Formula, Use] = {}
        self._queue = [(_At(formula, formula), Use.SHOWN) for formula in reversed(contents.trees)]
        while self._queue:
            at, use = self._queue.pop()
            self._walk(contents.trees[at.formula], use, at)

    def is_compared(self, sheet: int, row: int, column: int) -> bool:
        """Whether a formula depends on which text a cell has."""
        waiting = (self._waiting.get((use, sheet, column)) for use in Use)
        return any(rows is not None and rows[(at := bisect_left(rows, row)) : at + 1] != [row] for rows in waiting)

    def _mark(self, text: str, use: Use, cause: Formula) -> None:
        if use > self.uses.get(key := text.lower(), (Use.SHOWN,))[0]:
            self.uses[key] = use, cause

    def _reach(self, target: Area | Formula, use: Use, cause: Formula) -> None:
        if isinstance(target, Formula):
            if use > self._reached.get(target, Use.SHOWN):
                self._reached[target] = use
                self._queue.append((_At(target, cause), use))
            return
        for column, rows in self._contents.columns(target) if use else ():
            if (waiting := self._waiting.get((use, target.sheet, column))) is None:
                waiting = self._waiting[use, target.sheet, column] = rows.copy()
            for row in waiting[(part := within(waiting, target))]:
                if (cell := self._contents.cell(target.sheet, row, column)).formula:
                    self._reach(cell.formula, use, cause)
                else:
                    self._mark(cell.shown, use, cause)
            del waiting[part]

    def _walk(self, node: Node, use: Use, at: _At) -> None:
        if node.kind == "text":
            self.literals.setdefault(node.text, at.formula)
            self._mark(node.text, use, at.cause)
            if (found := EQUALS.fullmatch(node.text)) and found[1]:  # elsewhere it would be changed as a criterion
                self._mark(found[2], Use.FIXED if use else use, at.cause)
        for target in self._contents.targets(node, at.formula) or ():
            self._reach(target, use, at.cause)
        if node.kind == "call" and (id(node), use) not in self._walked:
            self._walked.add((id(node), use))
            self._call(node, use, at, _At(at.formula, at.formula))

    def _call(self, node: Node, use: Use, at: _At, own: _At) -> None:
        """What the result is used for is on the account of `at`, and what the call itself needs on its `own`."""
        name, parts = node.text, node.parts
        if name in ("INDIRECT", "HYPERLINK"):
            self.addressing = at.formula
        if name in ("SHEET", "CELL") or (name == "ADDRESS" and len(parts) > 4):
            self.naming_sheets = at.formula
        if self._is_test(name, [*parts, *[_GAP] * 6], len(parts), own):
            for part in functions.results_of(node) or ():
                self._walk(part, use, at)
            # Their other arguments may have tests of their own.
            for part in () if name in ("=", "<") else parts:
                self._walk(part, Use.SHOWN, own)
            return
        for index, (role, part) in enumerate(functions.roles_of(name, parts)):
            if role == functions.CRITERION:
                self._criterion(parts[index - 1], part, own)
            elif role == functions.PASSED:
                self._walk(part, use, at)
            elif role == functions.JOINED:
                self._walk(part, Use.FIXED if use else use, at)
            elif role == functions.IGNORED or name in ("OFFSET", ":", "ANCHORARRAY"):
                self._walk(part, Use.COMPARED if part.kind == "text" else Use.SHOWN, own)
            elif role != functions.RANGE:
                self._walk(part, Use.COMPARED if role == functions.NUMBER else Use.FIXED, own)

    def _is_test(self, name: str, parts: Sequence[Node], count: int, at: _At) -> bool:
        """Give their uses to the arguments of a call that compares or searches. `parts` goes on with gaps."""
        if name in ("=", "<") and parts[0].text == "LEN" and parts[1].text == "0" and count == 2:
            self._walk(parts[0].parts[0], Use.SHOWN, at)  # no translation is empty
        elif name in ("=", "<"):
            self._compare(parts[:count], at, is_ordered=name == "<")
        elif name == "SWITCH":
            self._compare([parts[0], *parts[1 : count - 1 : 2]], at)
        elif name == "UNIQUE":
            self._compare([parts[0], parts[0]], at)
        elif name == "GETPIVOTDATA":
            for part in (parts[0], *parts[2:count]):
                self._walk(part, Use.COMPARED, at)
        elif name in ("SEARCH", "FIND") and parts[0].kind == "text":
            needle = parts[0].text if name == "SEARCH" else re.sub(r"[*?~]", r"~\g<0>", parts[0].text)
            self._match(parts[1], f"*{needle}*", parts[0], at)
        elif name in ("VLOOKUP", "HLOOKUP", "MATCH", "LOOKUP", "XLOOKUP", "XMATCH"):
            self._look_up(name, parts, count, at)
        else:
            return False
        return True

    def _sort(self, node: Node, at: _At) -> Sort:
        return self._contents.sort(node, at.formula)

    def _compare(self, sides: Sequence[Node], at: _At, *, is_ordered: bool = False) -> None:
        """A text is never equal to a number, and always comes after one."""
        sorts = [sort for side in sides if (sort := self._sort(side, at))]
        is_fixed = is_ordered or any(sort & Sort.MADE for sort in sorts)
        for side in sides:
            self._walk(side, Use.SHOWN if len(sorts) < 2 else Use.FIXED if is_fixed else Use.COMPARED, at)

    def _look_up(self, name: str, parts: Sequence[Node], count: int, at: _At) -> None:
        sought, keys = parts[:2]
        position = {"VLOOKUP": 3, "HLOOKUP": 3, "XLOOKUP": 4}.get(name, 2)
        mode = parts[position].text.upper() if parts[position].kind == "value" else "?"
        if name.startswith("X"):
            is_exact = mode in ("", "0", "2") and parts[position + 1].text in ("", "1")
        else:
            is_exact = name != "LOOKUP" and count > position and mode in ("", "0", "FALSE")
        if name in ("VLOOKUP", "HLOOKUP"):
            keys = self._first_line(keys, at, is_column=name == "VLOOKUP")
        if is_exact:
            self._seek(keys, sought, at)
        else:
            self._compare([sought, keys], at, is_ordered=True)

    def _first_line(self, table: Node, at: _At, *, is_column: bool) -> Node:
        """The first column or row of a table, if that is the same for every cell that has the formula."""
        areas, own = self._contents.targets(table, at.formula), at.formula.area
        is_steady = own.left == own.right if is_column else own.top == own.bottom
        is_steady = is_steady or "[" in table.text or table.text.count("$") == 4
        if table.kind != "reference" or not areas or len(areas) > 1 or isinstance(areas[0], Formula) or not is_steady:
            return table
        line = areas[0]._replace(right=areas[0].left) if is_column else areas[0]._replace(bottom=areas[0].top)
        return Node("reference", line.address(self._contents.places.sheets))

    def _criterion(self, cells: Node, criterion: Node, at: _At) -> None:
        is_joined = criterion.kind == "call" and criterion.text == "&" and len(criterion.parts) == 2
        sign, rest = (criterion.parts[0].text, criterion.parts[1]) if is_joined else ("", criterion)
        if criterion.kind == "text":
            found = re.fullmatch(r"(<>|[<>]?=?)(.*)", criterion.text, re.DOTALL)
            assert found
            sign, rest = (
                found[1],
                Node("text", found[2] if any(map(str.isalpha, found[2])) or found[1] not in _ORDERS else ""),
            )
        if sign in _ORDERS:
            self._compare([cells, rest], at, is_ordered=True)
            self._walk(cells, Use.COMPARED, at)
        else:
            self._seek(cells, rest if sign in ("<>", "=") else criterion, at)

    def _seek(self, cells: Node, sought: Node, at: _At) -> None:
        sort = self._sort(sought, at)
        if sought.kind == "text" and is_pattern(sought.text):
            self._match(cells, sought.text, sought, at)
            return
        is_fixed = bool(sort & (Sort.MADE | Sort.PATTERN) or (sort and self._sort(cells, at) & Sort.MADE))
        self._walk(cells, Use.FIXED if is_fixed else Use.COMPARED, at)
        self._walk(sought, Use.FIXED if is_fixed else Use.SOUGHT, at)

    def _match(self, cells: Node, wildcards: str, literal: Node, at: _At) -> None:
        """Only the values that match have to stay."""
        self._walk(literal, Use.FIXED, at)
        is_known = not self._sort(cells, at) & Sort.MADE and len(self.patterns) < _MOST_PATTERNS
        self._walk(cells, Use.COMPARED if is_known else Use.FIXED, at)
        if is_known and wildcards.strip("*") not in ("", "?"):
            escaped = re.sub(r"~([*?~])|\[", lambda found: f"[{found[1] or '['}]", wildcards.lower())
            self.patterns.setdefault(re.compile(fnmatch.translate(escaped)), at.cause)
