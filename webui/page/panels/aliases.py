"""The stored address aliases, to read, add, delete, import and export."""

from html import escape
from pathlib import Path

from inference.core.errors import DuiyiError
from inference.core.message import Message
from inference.jobs.addresses.alias_files import read_aliases
from inference.jobs.repository import Desk
from inference.matching.parsing.aliases import Alias, checked
from inference.store.aliases import AliasList
from webui.page import render
from webui.page.panels import parts
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, button
from webui.page.render import say

_NAME, _SAME_AS = Message("Name", "名称"), Message("Is the same place as", "等同于")
_HINT = Message(
    "An alias ties two names that no text can, such as 望京SOHO and 望京街10号. Start either with its city "
    "or district to limit it to there. Pairs that you accept add their own.",
    "别名用来关联从字面无法判断的两个名称，如“望京SOHO”和“望京街10号”。在名称前写上城市或区县，可限定适用范围。"
    "人工确认为相同的地址也会自动加入。",
)


class AliasesPanel:
    def __init__(self, desk: Desk) -> None:
        self._desk, self._store = desk, AliasList(desk.home)

    def answer(self, asked: Asked, upload: Path | None = None) -> Answer:
        try:
            message = self._act(asked, upload)
        except DuiyiError as error:
            if asked.action == "save":
                return Answer(problem=say(error.message))
            message = render.notice(error.message)
        version = self._store.revision
        answer = Answer(view={"search": asked.search, "start": asked.start, "version": version})
        if asked.action != "refresh":
            answer.regions["message"] = message
        if asked.action != "refresh" or version != asked.version:
            total, found = self._store.search(asked.search, asked.start, PAGE_ROWS)
            rows = parts.editable_table(
                "aliases", (_NAME, _SAME_AS, ""), [_row(*own) for own in found], asked.start, total
            )
            answer.regions |= {"head": _head(), "tools": _tools(), "rows": rows}
        return answer

    def _act(self, asked: Asked, upload: Path | None) -> str:
        if upload:
            self._store.save(found := read_aliases(upload, self._desk.settings.max_file_mb))
            return render.notice(
                Message(f"Aliases saved: {len(found):,}.", f"已保存 {len(found):,} 条别名。"), "success"
            )
        if asked.action == "save":
            self._store.save([checked(Alias(asked.source, asked.target))])
        elif asked.action == "delete" and asked.number:
            self._store.save((), replacing=asked.number)
        return ""


def _head() -> str:
    fields = "".join(
        f'<label class="wide">{say(label)}<input name="{name}"></label>'
        for name, label in (("source", _NAME), ("target", _SAME_AS))
    )
    return (
        f'<div class="bar"><p class="small">{say(_HINT)}</p></div><div class="bar entry" data-row="new">{fields}'
        f'{button(Message("Add", "添加"), "save", kind="primary")}<div class="problem" role="alert"></div></div>'
    )


def _tools() -> str:
    importing = parts.upload_button(Message("Import csv, xlsx", "导入 csv、xlsx"), ".csv,.tsv,.xlsx,.xls")
    exporting = parts.link(Message("Export csv", "导出 csv"), "page/aliases.csv")
    return f'<div class="bar">{parts.search_box()}{importing}{exporting}</div>'


def _row(number: int, name: str, same_as: str) -> str:
    deleting = button(Message("Delete", "删除"), "delete", kind="quiet") + '<div class="problem" role="alert"></div>'
    return f'<tr data-row="{number}"><td>{escape(name)}</td><td>{escape(same_as)}</td><td>{deleting}</td></tr>'
