"""The texts of one API request, plain or marked up, with a result for each as it finishes."""

from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import NamedTuple

from inference.core.languages import Language
from inference.core.segment import UNTRANSLATED, Flag
from inference.core.settings import Settings
from inference.formats.document import Edition
from inference.formats.markup.snippet import Markup, Snippet
from inference.jobs.translate.glossaries import chosen_terms
from inference.jobs.translate.lines import LinesJob
from inference.service.workspace import Workspace
from inference.serving.batching.inbox import Inbox
from inference.translation.brief import Result
from inference.translation.translator import Translator


@dataclass(frozen=True)
class Texts:
    texts: Sequence[str]
    source: str | None
    target: str
    settings: Settings
    markup: Markup | None = None
    # Shown to the model beside each text, and not translated.
    background: str = ""
    glossaries: Sequence[str] = ()


class Translated(NamedTuple):
    number: int
    text: str
    source: Language | None
    flag: Flag | None
    model: str | None
    risk: float
    # Why its meaning was not checked, if it should have been.
    unchecked: str


def translate_texts(
    translator: Translator, workspace: Workspace, asked: Texts, inbox: Inbox
) -> Generator[list[Translated]]:
    snippets = [Snippet(text, asked.markup) for text in asked.texts] if asked.markup else []
    parts = [[segment.text for segment in snippet.segments] for snippet in snippets] or [[text] for text in asked.texts]
    owners = [number for number, segments in enumerate(parts) for _ in segments]
    job = LinesJob(translator, asked.settings, [line for part in parts for line in part], asked.source, asked.target)
    job.home, job.background = workspace.home, asked.background
    source_code = job.source.code if job.source else ""
    job.terms = chosen_terms(workspace.home, workspace.settings, asked.glossaries, source_code, [job.target.code])
    results: list[dict[int, Result]] = [{} for _ in parts]

    def finished(number: int) -> Translated:
        in_order = sorted(results[number].values(), key=lambda result: result.number)
        texts = [result.text for result in in_order]
        text = snippets[number].rewritten(texts, Edition(job.target)) if snippets else texts[0]
        source = next(filter(None, (result.source for result in in_order)), job.source)
        models = ", ".join(dict.fromkeys(result.maker.model for result in in_order if result.maker))
        worst = max(
            in_order,
            key=lambda result: (result.risk, bool(result.flag and result.flag.code in UNTRANSLATED)),
            default=None,
        )
        flag, risk = (worst.flag, worst.risk) if worst else (None, 0.0)
        unchecked = next(filter(None, (result.unchecked for result in in_order)), "")
        return Translated(number, text, source, flag, models or None, risk, unchecked)

    yield [finished(number) for number, segments in enumerate(parts) if not segments]
    with closing(job.run(inbox)) as batches:
        for batch in batches:
            ready = []
            for result in batch:
                number = owners[result.number]
                results[number][result.number] = result
                if len(results[number]) == len(parts[number]):
                    ready.append(finished(number))
            yield ready
