"""Checking a pipeline against its files, before there is a job."""

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.formats.tables.opening import require_table
from inference.jobs.paths import contained, naming
from inference.jobs.uploads import Upload
from inference.pipelines.graph.catalogue import Catalogue
from inference.pipelines.graph.model import Graph, Step
from inference.pipelines.graph.permits import LARGE, Permits
from inference.pipelines.graph.problems import Problem
from inference.pipelines.graph.reading import read_graph
from inference.pipelines.inputs import Input, open_input
from inference.pipelines.nodes.translation import Translate
from inference.translation.profile import Profile


def open_upload(upload: Upload, settings: Settings) -> Input:
    with naming(upload.path.name), contained():
        if upload.kind != "file":
            raise InputError(
                "A pipeline takes one file, not a zip or a folder.", "流程只接受单个文件，不接受压缩包或文件夹。"
            )
        return open_input(upload.path.name, partial(upload.parts, settings), settings)


def check_pipeline(
    text: str, uploads: Sequence[Upload], catalogue: Catalogue, permits: Permits
) -> tuple[Graph, Sequence[str]]:
    """The graph, and what the first upload can be written as. A second upload is the reference."""
    read_graph(text, catalogue, permits)  # before a long file is read
    opened = open_upload(uploads[0], permits.settings)
    graph = read_graph(text, catalogue, permits, opened)
    for reference in uploads[1:]:
        with naming(reference.path.name):
            require_table(reference.path.name)
    if len(uploads) == 1 and (linking := [step.id for step in graph.steps.values() if step.kind.name == "link"]):
        raise InputError(
            f"'{linking[0]}' needs a reference table. Give one with the file (--reference).",
            f"“{linking[0]}”需要参照表，请与文件一起提供。",
        )
    with naming(uploads[0].path.name):
        return graph, opened.layout(graph).extensions


def require_extension(out: Path, extensions: Sequence[str]) -> None:
    if out.suffix.lower() not in ("", ".zip", *extensions):
        endings = " or ".join(dict.fromkeys(extensions))
        raise InputError(
            f"The output's name has to end in {endings}. To get a document back, give the pipeline a 'result'."
        )


def missing_languages(steps: Iterable[Step], profile: Profile, permits: Permits) -> Iterator[Problem]:
    """What the nodes that use the server's model ask of it, and it cannot do. A fallback may know more."""
    for step in steps:
        is_usual = not (step.endpoint or step.fallback) and (
            not step.model or (step.model == LARGE and LARGE not in permits.models)
        )
        if is_usual and isinstance(step.node, Translate):
            try:
                profile.source(step.node.from_)
                for code in step.node.languages().values():
                    profile.target(code)
            except InputError as error:
                yield Problem(0, error.message, step.id)
