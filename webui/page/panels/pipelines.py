"""The editor of the Pipelines tab. The page holds the graph's text, and the server changes and draws it."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any

from markupsafe import Markup
from pydantic import BaseModel, Field

from inference.core.errors import DuiyiError, InputError
from inference.core.message import prefixed
from inference.core.settings import Settings
from inference.jobs.uploads import Upload
from inference.pipelines import examples
from inference.pipelines.checking import missing_languages, open_upload
from inference.pipelines.graph.checks import NamedColumns
from inference.pipelines.graph.draft import Draft
from inference.pipelines.graph.model import Step
from inference.pipelines.graph.options import options_of
from inference.pipelines.graph.problems import GraphError, Problem
from inference.pipelines.graph.reading import read_graph, sound_steps
from inference.pipelines.graph.source import graph_text
from inference.pipelines.inputs import TEXT
from inference.pipelines.plan import PipelinePlan
from inference.service.service import Service
from inference.service.workspace import Workspace
from webui.page import render
from webui.page.panels.pipeline_drawing import Card, drawing
from webui.page.panels.pipeline_form import Offers, graph_form, node_form
from webui.page.scripts import scripted
from webui.templating import macros

_HEIGHT = 56


class Edit(BaseModel):
    action: str = "show"
    graph: str = ""
    node: str = ""
    # The input's columns, its name and the reference's; or else the example whose sample is the input.
    columns: Annotated[list[str], Field(max_length=20_000)] = []
    file: str = ""
    reference: str = ""
    reference_columns: Annotated[list[str], Field(max_length=20_000)] = []
    header_row: str = "auto"
    sample: str = ""
    option: str = ""
    value: str | list[str] = ""
    target: str = ""
    when: str = ""
    place: int = 0


@dataclass
class Edited:
    state: dict[str, Any]
    regions: dict[str, str] = field(default_factory=dict)
    job: str = ""
    # The draft that is kept for this user, when a tab opens.
    drafts: dict[str, str] = field(default_factory=dict)


def frame() -> None:
    scripted(macros("editor").frame(), "pipelines", "pipelines.js")


def _pipeline_in(upload: Upload) -> str:
    """The text of a file that is to take the place of the draft. One with a syntax error may still be a pipeline."""
    text = graph_text(upload.data or b"")
    if not re.search(r"""\bnodes["']?\s*:""", text):
        name = upload.path.name
        raise InputError(
            f"{name} is not a pipeline: it lists no nodes. To run one on it, press 'Choose a file…'.",
            f"{name} 不是流程文件：其中没有节点。要处理这个文件，请点击“选择文件…”。",
        )
    return text


class Editor:
    def __init__(self, service: Service, workspace: Workspace, edit: Edit) -> None:
        self._service, self._workspace, self._edit = service, workspace, edit
        self._kinds, self._edited = service.catalogue.kinds(), Edited({})

    def answer(self, uploads: Sequence[Upload] = ()) -> Edited:
        edit, edited, message = self._edit, self._edited, Markup()
        try:
            self._act(uploads)
        except GraphError as error:
            if edit.action == "run":
                message = render.notices(
                    prefixed(problem.node, problem.message) if problem.node else problem.message
                    for problem in error.problems
                )
        except DuiyiError as error:
            message = render.notice(error.message)
        message += render.notices(self._service.catalogue.faults(), "warning")
        edited.regions |= {"message": message, **self._drawn()}
        edited.state = edit.model_dump(
            include={"graph", "node", "columns", "file", "reference", "reference_columns", "header_row", "sample"}
        )
        return edited

    @property
    def _settings(self) -> Settings:
        return self._workspace.settings.changed(header_row=self._edit.header_row)

    def _sample(self) -> list[Upload]:
        example = examples.EXAMPLES.get(self._edit.sample)
        return [Upload(Path(example.sample), examples.contents(example.sample))] if example else []

    def _act(self, uploads: Sequence[Upload]) -> None:
        edit = self._edit
        if edit.action == "example" and (example := examples.EXAMPLES.get(edit.option)):
            edit.graph, edit.node = graph_text(examples.contents(example.graph)), ""
            edit.sample = edit.option if edit.sample or not edit.file else ""
            edit.header_row = "auto" if edit.sample else edit.header_row
            self._look(self._sample())
        elif edit.action == "restore":
            self._edited.drafts = self._workspace.drafts("pipeline")
        elif edit.action == "show":
            self._look(self._sample())
        elif edit.action == "new":
            edit.graph = edit.node = ""
        elif edit.action == "open" and uploads:
            edit.graph, edit.node = _pipeline_in(uploads[0]), ""
        elif edit.action == "reference" and uploads:
            edit.reference, edit.reference_columns = "", []
            names = open_upload(uploads[0], self._workspace.settings).names
            edit.reference, edit.reference_columns = uploads[0].path.name, list(names)
        elif edit.action == "header":
            self._look([*self._sample(), *uploads])
        elif edit.action == "file":
            edit.sample, edit.file, edit.columns, self._edited.regions["preview"] = "", "", [], ""
            edit.header_row = "auto"
            self._look(uploads)
        elif edit.action == "run":
            if not (inputs := [*self._sample(), *uploads]) or not edit.file:
                raise InputError("Choose a file first.", "请先选择文件。")
            workspace = self._workspace
            self._edited.job = workspace.submit(PipelinePlan.new(self._settings, edit.graph), inputs)
        elif edit.action in ("add", "remove", "set", "connect", "disconnect"):
            draft = Draft(edit.graph)
            self._change(draft)
            edit.graph = draft.text

    def _look(self, inputs: Sequence[Upload]) -> None:
        for upload in inputs[:1]:
            opened = open_upload(upload, self._settings)
            self._edit.file, self._edit.columns = upload.path.name, list(opened.names)
            self._edited.regions["preview"] = render.preview(upload.path.name, opened.preview(5), has_header=True)

    def _change(self, draft: Draft) -> None:
        edit, text = self._edit, "".join(self._edit.value).strip()
        if edit.action == "add" and edit.option in self._kinds:
            edit.node = self._add(draft, edit.option)
        elif edit.action == "remove":
            draft.remove(edit.node)
        elif edit.action == "set" and edit.option == "id":
            draft.rename(edit.node, text)
            edit.node = text
        elif edit.action == "set":
            draft.set_option(edit.node, edit.option, edit.value)
        elif edit.action == "connect":
            draft.connect(edit.node, edit.target, edit.when, text)
        elif edit.action == "disconnect":
            draft.disconnect(edit.place)

    def _add(self, draft: Draft, kind: str) -> str:
        """Add a node after the chosen node or the last, and reading what that one writes."""
        main = [name for name in draft.nodes if name not in draft.fallbacks.values()]
        after = self._edit.node if self._edit.node in main else "".join(main[-1:])
        step = self._steps(draft).get(after)
        likely = (*(step.writes if step and len(step.writes) == 1 else ()), *(step.reads if step else ()))
        column = next(iter((*likely, *(column for column in self._edit.columns if column == TEXT))), "")
        spec = options_of(self._kinds[kind].node_class).get("column")
        # An address may be spread over several columns.
        several = getattr(step.node, "column", None) if step and spec and spec.kind == "texts" else None
        read = list(several) if isinstance(several, list) else column
        name = draft.add(kind, {"column": read} if read and spec and spec.is_required else {})
        if after:
            before = self._kinds.get(draft.nodes[after]["type"])
            branches, used = (
                before.node_class.branches if before else (),
                [edge.when for edge in draft.edges if edge.source == after],
            )
            draft.connect(after, name, min(branches, key=used.count, default=""))
        return name

    def _steps(self, draft: Draft) -> dict[str, Step]:
        return sound_steps(draft.tree, self._service.catalogue, self._service.permits)

    def _drawn(self) -> dict[str, str]:
        edit, draft = self._edit, Draft("")
        problems: Sequence[Problem] = []
        try:
            with suppress(GraphError):
                draft = Draft(edit.graph)
            if edit.graph.strip():
                columns = NamedColumns(edit.columns) if edit.file else None
                graph = read_graph(edit.graph, self._service.catalogue, self._service.permits, columns)
                if loaded := self._service.loaded:
                    problems = list(missing_languages(graph.steps.values(), loaded.profile, self._service.permits))
        except InputError as error:
            problems = error.problems if isinstance(error, GraphError) else [Problem(1, error.message)]
        edit.node = edit.node if edit.node in draft.nodes else ""
        html, kinds = macros("editor"), self._kinds
        known = (one for one in examples.EXAMPLES.values() if edit.graph == graph_text(examples.contents(one.graph)))
        example = next(known, None)
        if example and example.lack:
            problems = [Problem(0, example.lack), *problems]
        needs_reference = any(entry["type"] == "link" for entry in draft.nodes.values())
        return {
            "start": html.start(examples.EXAMPLES, edit.graph, edit.graph and not example),
            "files": html.files(edit, needs_reference, draft.nodes),
            "drawing": html.graph(
                self._drawing(draft, {problem.node for problem in problems}), kinds, problems, is_form=bool(draft.nodes)
            ),
            "form": self._form(draft) if draft.nodes else "",
            "text": html.text(edit.graph),
        }

    def _drawing(self, draft: Draft, faulty: set[str]) -> str:
        cards = {}
        for name, entry in draft.nodes.items():
            title = kind.node_class.title if (kind := self._kinds.get(entry["type"])) else entry["type"]
            classes = {"chosen": name == self._edit.node, "faulty": name in faulty}
            cards[name] = Card(title, " ".join(style for style, applies in classes.items() if applies))
        return drawing(draft, cards, _HEIGHT, {})

    def _form(self, draft: Draft) -> str:
        name, steps = self._edit.node, self._steps(draft)
        earlier = draft.ancestors(name) if name else steps
        written = [column for step_id, step in steps.items() if step_id in earlier for column in step.writes]
        if not name:
            return graph_form(draft, written)
        kind, columns = self._kinds.get(draft.nodes[name]["type"]), [*self._edit.columns[:200], *written]
        node = kind.node_class if kind else None
        profile = self._service.loaded.profile if self._service.loaded else None
        offers = Offers(columns if self._edit.file else (), self._edit.reference_columns[:200], profile)
        return node_form(draft, name, node, offers, self._service.permits)
