"""The panel of a stored list, to read, change, import and export: terms and corrections, or aliases."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from inference.core.languages import all_languages
from inference.core.message import Message
from inference.core.pair import Pair
from inference.service.workspace import Workspace
from webui.page import examples
from webui.page.panels.parts import PAGE_ROWS, Answer, Asked, Page, Panel, Question, Regions
from webui.page.render import notice
from webui.templating import macros

_SOURCE, _TRANSLATION = Message("Source", "原文"), Message("Translation", "译文")


class ListView(NamedTuple):
    """How the page words one of `Workspace.lists`."""

    name: str
    title: str
    hint: str
    imports: Sequence[str]
    exports: Sequence[str] = ("csv",)
    source: str = _SOURCE
    target: str = _TRANSLATION
    has_languages: bool = True
    example: Sequence[Pair] = ()


TERMS = ListView(
    "glossary",
    Message("Terms", "术语"),
    Message(
        "Terms apply wherever they occur. Leave the translation empty for a name that is never translated.",
        "术语在任何位置出现都会生效。译文留空表示该名称不翻译。",
    ),
    imports=("csv", "xlsx", "tbx"),
    example=examples.TERMS,
)
CORRECTIONS = ListView(
    "corrections",
    Message("Corrections", "修正记录"),
    Message(
        "A correction is used in place of the model whenever its whole source comes up again.",
        "整条原文再次出现时，直接使用修正后的译文，不再调用模型。",
    ),
    imports=("tmx", "csv"),
    exports=("csv", "tmx"),
)
ALIASES = ListView(
    "aliases",
    Message("Aliases", "别名"),
    Message(
        "An alias ties two names that no text can, such as 望京SOHO and 望京街10号. Start either with its city "
        "or district to limit it to there. A pair that you accept offers its own.",
        "别名用来关联从字面无法判断的两个名称，如“望京SOHO”和“望京街10号”。在名称前写上城市或区县，可限定适用范围。"
        "确认一对地址相同后，可以把它保存为别名。",
    ),
    imports=("csv", "xlsx"),
    source=Message("Name", "名称"),
    target=Message("Is the same place as", "等同于"),
    has_languages=False,
)


def require_sure(replaced: Sequence[Pair], asked: Asked) -> None:
    if replaced and not asked.is_sure:
        source, target = (text[:80] for text in replaced[0][2:])
        raise Question(
            f"'{source}' is there already, as '{target or source}'. Replace that entry?",
            f"“{source}”已存在，译文为“{target or source}”。要替换那一条吗？",
        )


class ListPanel(Panel):
    def __init__(self, workspace: Workspace, views: Sequence[ListView], usual_target: str) -> None:
        self._workspace, self._lists, self._views = workspace, workspace.lists, views
        self._usual_target = usual_target

    def _shown(self, asked: Asked) -> ListView:
        return next((view for view in self._views if view.name == asked.list), self._views[0])

    def _act(self, asked: Asked, upload: Path | None) -> Regions:
        shown = self._shown(asked)
        entries = self._lists[shown.name]
        entry = Pair(asked.source_language, asked.target_language, asked.source, asked.target)
        if upload:
            return self._import(shown, asked, upload)
        if asked.action == "save":
            require_sure(entries.replaced_by(entry, besides=asked.number), asked)
            entries.save([Pair("", "", *entry[2:])], *entry[:2], replacing=asked.number)
        elif asked.action == "example":
            entries.save(shown.example)
        elif asked.action == "delete" and asked.number and (deleted := entries.get(asked.number)):
            entries.delete(asked.number)
            users = self._workspace.jobs_using(deleted) if shown is CORRECTIONS else []
            return {"message": macros("lists").deleted(shown, deleted, users)}
        elif asked.action == "drop":
            count = self._workspace.drop_correction(entry)
            done = Message(f"Rows that go back to the model's text: {count:,}.", f"{count:,} 行将恢复为模型的译文。")
            return {"message": notice(done, "success")}
        return {"notes": ""} if asked.action == "show" else {}

    def _import(self, shown: ListView, asked: Asked, upload: Path) -> Regions:
        """The preview's own form sends a `header_row`, and then its languages count."""
        entries = self._lists[shown.name]
        header_row = self._workspace.settings.changed(header_row=asked.header_row or "auto").header_row
        found, languages = entries.read(upload, header_row), (asked.source_language, asked.target_language)
        if asked.action == "import":
            count = entries.save(found, *languages)
            return {
                "notes": "",
                "message": notice(Message(f"Entries saved: {count:,}.", f"已保存 {count:,} 条。"), "success"),
            }
        preview = entries.preview(found, languages if asked.header_row and any(languages) else None)
        return {"notes": macros("lists").importing(shown, upload.name, preview, header_row, all_languages())}

    def _draw(self, asked: Asked, answer: Answer) -> None:
        shown, html = self._shown(asked), macros("lists")
        entries, asked.list = self._lists[shown.name], shown.name
        version = f"{shown.name} {entries.revision}"
        answer.view = asked.view(version)
        if not asked.version.startswith(shown.name):
            answer.drafts = {shown.name: self._workspace.drafts(shown.name)}
        if asked.action != "refresh" or version != asked.version:
            page = Page(asked.start, *entries.search(asked.search, asked.start, PAGE_ROWS))
            answer.regions |= {
                "head": html.head(shown, self._views, all_languages().values(), self._usual_target),
                "tools": html.tools(shown, asked.search),
                "rows": html.rows(shown, page, shown.example and not page.total and not asked.search),
            }
