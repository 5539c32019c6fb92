"""Nodes that read addresses: their parts, their groups, and their rows in a master list."""

import tempfile
from collections.abc import Sequence
from pathlib import Path

from inference.core.errors import Cancelled, InputError
from inference.core.message import Message
from inference.core.settings import Settings
from inference.formats.tables.opening import read_reference
from inference.formats.tables.table import Figure
from inference.jobs.addresses.candidates import candidates_for
from inference.jobs.addresses.matchers import matcher_for
from inference.jobs.addresses.outcomes import outcome_of
from inference.jobs.addresses.spread import Spread
from inference.jobs.addresses.tables import AddressTable, address_table
from inference.jobs.paths import contained, naming
from inference.matching.labels.parts import PARTS, parts_of
from inference.matching.parsing.parse import FAULTS
from inference.pipelines.context import Context
from inference.pipelines.node import Node, Row, option
from inference.store.aliases import Decisions
from inference.store.home import Home
from inference.store.job.address_rows import AddressRows
from inference.store.job.database import JobDatabase


class _OnAddresses(Node):
    column: list[str] = option(help=Message("The address, in one column or several.", "地址所在的一列或多列。"))
    prefix: str = option("", Message("Goes before the new columns' names.", "新列名的前缀。"))

    def _addresses(self, rows: Sequence[Row]) -> list[str]:
        spread = Spread(self.column)
        return [spread.joined([row.text(column) for column in self.column]) for row in rows]

    def _flag_fault(self, row: Row, fault: str) -> None:
        if not any(flag.code == "no_address" and flag.column == self.column[0] for flag in row.flags):
            row.flag("no_address", fault, self.column[0])


class ParseAddress(_OnAddresses):
    type = "parse_address"
    title = Message("Parse address", "拆分地址")
    summary = Message("Writes the parts of a Chinese address.", "写入地址的省、市、区、道路、门牌等部分。")

    parts: list[str] = option(list(PARTS[:11]), Message("The parts to write.", "要写入的部分。"), choices=PARTS)

    def writes(self) -> list[str]:
        return [self.prefix + part for part in self.parts]

    def run(self, rows: Sequence[Row]) -> None:
        for row, (parts, fault, _) in zip(rows, map(parts_of, self._addresses(rows)), strict=True):
            for part in self.parts:
                row[self.prefix + part] = parts[part]
            if fault:
                self._flag_fault(row, fault)


class _Matching(_OnAddresses):
    needs_all_rows = True

    level: str = option(
        "",
        Message("The same door, or the same building or place.", "同一门牌房间，还是同一楼栋或地点。"),
        choices=("door", "place"),
    )
    threshold: float | None = option(None, Message("The score from which two are the same.", "判定为相同的最低分。"))

    def __post_init__(self) -> None:
        Settings().changed(threshold=self.threshold)

    def load(self, context: Context) -> None:
        settings = context.settings.changed(
            level=self.level or None,
            threshold=self.threshold,
            match_model=context.model or None,
            devices=context.device or None,
        )
        self._context, self._matcher = context, matcher_for(settings, context.aliases)
        self._references: list[AddressTable] = []

    def _go_on(self, _: float) -> None:
        if self._context.stop.is_set():
            raise Cancelled

    def run(self, rows: Sequence[Row]) -> None:
        folder, decided = self._context.settings.user_folder, {}
        if Home.exists_in(folder):
            with Home(folder) as home:
                decided = Decisions(home, self._matcher.level).all()
        with tempfile.TemporaryDirectory() as scratch, JobDatabase(Path(scratch, "pairs")) as database:
            stored, columns = AddressRows(database), self.writes()
            candidates = candidates_for(self.type, stored, self._matcher, self._go_on)
            candidates.read([AddressTable([row.place for row in rows], self._addresses(rows)), *self._references])
            candidates.score(decided)
            outcome = outcome_of(self.type, stored, self._matcher)
            found = zip(
                rows, outcome.values(lambda text: text), outcome.to_check(), stored.row_addresses(), strict=True
            )
            for row, values, is_doubtful, address in found:
                for column, value in zip(columns, values, strict=True):
                    row[column] = (int if value.isdecimal() else float)(value) if isinstance(value, Figure) else value
                if address < 0:
                    self._flag_fault(row, FAULTS[address])
                elif is_doubtful:
                    row.flag("doubtful", values[3], self.column[0])


class Dedupe(_Matching):
    type = "dedupe"
    title = Message("De-duplicate", "地址去重")
    summary = Message("Groups the rows that have the same address.", "把地址相同的行归为一组。")

    def writes(self) -> list[str]:
        return [self.prefix + name for name in ("group", "canonical", "score", "reason")]


class Link(_Matching):
    type = "link"
    title = Message("Link", "关联地址")
    summary = Message(
        "Finds each address in the reference table that is given with the file.", "在随文件提供的参照表中查找每个地址。"
    )

    reference_column: list[str] = option(
        [], Message("The reference's columns. Default: as the file's.", "参照表中的地址列；默认与本表相同。")
    )

    keep: list[str] = option([], Message("The reference's columns to bring across.", "要从参照表带过来的列。"))

    def writes(self) -> list[str]:
        return [self.prefix + name for name in ("reference_row", "score", "verdict", "reason", *self.keep)]

    def load(self, context: Context) -> None:
        if not context.reference:
            raise InputError("It needs a reference table. Give one with --reference.", "需要参照表，请与文件一起提供。")
        (name, data), encoding = context.reference, context.settings.encoding
        with naming(name), contained():
            table = address_table(
                read_reference(name, data, self.reference_column, self.column, encoding, context.settings.header_row),
                self.keep,
            )
        super().load(context)
        self._references = [table]
