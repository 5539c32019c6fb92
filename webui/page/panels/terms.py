"""The Glossary tab: terms and remembered corrections, to read, change, import and export."""

from html import escape
from pathlib import Path

from inference.core.errors import DuiyiError
from inference.core.languages import all_languages
from inference.core.message import Message
from inference.core.pair import Pair
from inference.jobs.repository import Desk
from inference.jobs.translate import terminology
from inference.store.pairs import PairList
from webui.page import examples, render
from webui.page.panels import parts
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, button
from webui.page.render import say

_LISTS = {"glossary": Message("Terms", "术语"), "corrections": Message("Corrections", "修正记录")}
_HINTS = {
    "glossary": Message(
        "Terms apply wherever they occur. Leave the translation empty for a name that is never translated.",
        "术语在任何位置出现都会生效。译文留空表示该名称不翻译。",
    ),
    "corrections": Message(
        "A correction is used in place of the model whenever its whole source comes up again.",
        "整条原文再次出现时，直接使用修正后的译文，不再调用模型。",
    ),
}


class TermsPanel:
    def __init__(self, desk: Desk, target: str) -> None:
        self._desk, self._target = desk, target

    def answer(self, asked: Asked, upload: Path | None = None) -> Answer:
        name = asked.list if asked.list in _LISTS else "glossary"
        store = terminology.list_named(name, self._desk.home)
        try:
            message = self._act(store, asked, upload)
        except DuiyiError as error:
            if asked.action == "save":
                return Answer(problem=say(error.message))
            message = render.notice(error.message)
        version = f"{name} {store.revision}"
        answer = Answer(view={"list": name, "search": asked.search, "start": asked.start, "version": version})
        if asked.action != "refresh":
            answer.regions["message"] = message
        if asked.action != "refresh" or version != asked.version:
            total, found = store.search(asked.search, asked.start, PAGE_ROWS)
            headers = (Message("Languages", "语言"), render.SOURCE, render.TRANSLATION, "")
            rows = parts.editable_table("terms", headers, [_row(*entry) for entry in found], asked.start, total)
            rows += parts.EXAMPLE * (name == "glossary" and not total and not asked.search)
            answer.regions |= {"head": self._head(name), "tools": _tools(name), "rows": rows}
        return answer

    def _act(self, store: PairList, asked: Asked, upload: Path | None) -> str:
        if upload:
            pairs = terminology.load_pairs(upload, self._desk.settings.max_file_mb)
            count = terminology.save_pairs(store, pairs, asked.source_language, asked.target_language)
            return render.notice(Message(f"Entries saved: {count:,}.", f"已保存 {count:,} 条。"), "success")
        if asked.action == "save":
            pair = Pair("", "", asked.source, asked.target)
            terminology.save_pairs(store, [pair], asked.source_language, asked.target_language, replacing=asked.number)
        elif asked.action == "example":
            terminology.save_pairs(store, examples.TERMS, "", "")
        elif asked.action == "delete" and asked.number:
            store.delete(asked.number)
        return ""

    def _head(self, shown: str) -> str:
        switch = "".join(
            button(label, "show", kind="primary" * (name == shown), list=name, search="", start=0)
            for name, label in _LISTS.items()
        )
        pickers = _picker(Message("From", "源语言"), "source_language", "") + _picker(
            Message("To", "目标语言"), "target_language", self._target
        )
        fields = "".join(
            f'<label class="wide">{say(label)}<input name="{name}" dir="auto"></label>'
            for name, label in (("source", render.SOURCE), ("target", render.TRANSLATION))
        )
        return (
            f'<div class="bar">{switch}<p class="small">{say(_HINTS[shown])}</p></div>'
            f'<div class="bar entry" data-row="new"><div class="bar languages-of-list">{pickers}</div>{fields}'
            f'{button(Message("Add", "添加"), "save", kind="primary")}<div class="problem" role="alert"></div></div>'
        )


def _picker(label: str, name: str, chosen: str) -> str:
    languages = [("", "Any 任意"), *((code, f"{own.english} {own.chinese}") for code, own in all_languages().items())]
    options = "".join(
        f'<option value="{code}"{" selected" * (code == chosen)}>{escape(text)}</option>' for code, text in languages
    )
    return f'<label>{say(label)}<select name="{name}">{options}</select></label>'


def _tools(name: str) -> str:
    kinds = ("csv", "xlsx", "tbx") if name == "glossary" else ("tmx", "csv")
    label = Message(f"Import {', '.join(kinds)}", f"导入 {'、'.join(kinds)}")
    exports = (
        parts.link(Message(f"Export {kind}", f"导出 {kind}"), f"page/terms/{name}.{kind}")
        for kind in ("csv", "tmx")[: 1 + (name != "glossary")]
    )
    importing = parts.upload_button(label, ".csv,.tsv,.xlsx,.xls,.tbx,.tmx")
    return f'<div class="bar" data-list="{name}">{parts.search_box()}{importing}{"".join(exports)}</div>'


def _row(number: int, pair: Pair) -> str:
    hidden = "".join(
        f'<input type="hidden" name="{name}" value="{escape(code)}">'
        for name, code in zip(Pair._fields[:2], pair, strict=False)
    )
    remark = say(Message("Never translated", "不翻译")) * (not pair.target)
    buttons = button(Message("Save", "保存"), "save", kind="primary when-edited") + button(
        Message("Delete", "删除"), "delete", kind="quiet"
    )
    cells = (
        f"{escape(pair.source_language or '*')} → {escape(pair.target_language or '*')}{hidden}",
        parts.text_area("source", pair.source, render.SOURCE),
        parts.text_area("target", pair.target, render.TRANSLATION),
        f'<div class="bar">{buttons}<span class="remark">{remark}</span></div><div class="problem" role="alert"></div>',
    )
    return f'<tr data-row="{number}">{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
