"""A model that answers as it is told, for making one misbehave, and short ways to run jobs."""

from types import SimpleNamespace

from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.core.settings import load_settings
from inference.engines.protocol import Output, Request
from inference.formats.document import Edition
from inference.jobs.runtime import COMMAND, Runtime
from inference.jobs.translate.lines import LinesJob
from inference.jobs.translate.plan import TranslationPlan
from inference.jobs.uploads import upload_from
from inference.service.workspace import Workspace
from inference.translation.models.failover import Failover
from inference.translation.profile import Profile
from inference.translation.translator import ModelTranslator


class ScriptedEngine:
    """`answer(text, decoding)` gives a string, or an endless iterator. A character is a token."""

    name, precision, device = "scripted", "none", "cpu"
    reserved_tokens = frozenset({"[INST]"})
    capacity, max_rows, step_tokens, lanes = 100_000, 64, 100_000, 1

    def __init__(self, answer):
        self.answer = answer
        self.asked = []
        self.prompts = []
        self.steps = []

    def prepare(self, prompt, decoding):
        self.prompts.append(prompt)
        return Request([ord(character) for character in prompt.text], decoding, len(prompt.text))

    def add(self, request):
        self.asked.append((text_of(request), request.decoding))

    def cancel(self, request):
        pass

    def step(self, requests):
        self.steps.append([text_of(request) for request in requests])
        return [(request, self._output(request)) for request in requests]

    def _output(self, request):
        answer = self.answer(text_of(request), request.decoding)
        if isinstance(answer, str):
            return Output(answer)
        return Output("".join(next(answer) for _ in range(request.decoding.max_tokens)), cut_off=True)


def text_of(request):
    return "".join(map(chr, request.tokens))


def translator_on(engine, family="hy-mt3", name="scripted", **options):
    codes = tuple(all_languages())
    return ModelTranslator(engine, Profile(name, "0", FAMILIES[family], codes, codes), **options)


def dictionary(entries):
    return lambda text, _: entries.get(text, text)


def run_lines(translator, lines, source, target, **settings):
    job = LinesJob(translator, load_settings(settings), lines, source, target)
    job.run_to_end()
    return job


def codes(job):
    return [row.code for row in job.report.flagged]


def run_file(translator, paths, targets, columns=(), source="auto", out=None, skipped=(), **settings):
    """A stored job, as the command line makes it. Outputs go beside their inputs unless `out` says otherwise."""
    chosen = load_settings(settings)
    uploads = [upload_from(path, chosen) for path in (paths if isinstance(paths, list) else [paths])]
    plan = TranslationPlan.new(chosen, source, targets, columns, skipped_columns=skipped).delivered_to(out)
    with workspace_on(translator, chosen) as workspace, workspace.submitted(plan, uploads) as job:
        return SimpleNamespace(id=job.id, written=job.run(), report=job.report())


def workspace_on(translator, settings=None, origin=COMMAND):
    """A workspace whose jobs use this translator."""
    settings = settings or load_settings()
    is_one_model = isinstance(translator, ModelTranslator)
    return Workspace(settings, Runtime(origin, Failover(translator, settings) if is_one_model else translator))


def edition(code="de", **options):
    return Edition(all_languages()[code], **options)
