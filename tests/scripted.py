"""A model that answers as it is told, for making one misbehave, and short ways to run jobs."""

from inference.core.catalogue import FAMILIES
from inference.core.languages import all_languages
from inference.core.settings import Settings
from inference.engines.protocol import Output, Request
from inference.jobs.files import FilesJob, open_document, select
from inference.jobs.lines import LinesJob
from inference.translation.profile import Profile
from inference.translation.translator import Translator


class ScriptedEngine:
    """`answer(text, decoding)` gives a string, or an endless iterator. A character is a token."""

    name, precision, device = "scripted", "none", "cpu"
    reserved_tokens = frozenset({"[INST]"})
    capacity, max_rows, step_tokens = 100_000, 64, 100_000

    def __init__(self, answer):
        self.answer = answer
        self.asked = []
        self.steps = []

    def prepare(self, prompt, decoding):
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


def translator_on(engine, **options):
    codes = tuple(all_languages())
    return Translator(engine, Profile("scripted", "0", FAMILIES["hy-mt3"], codes, codes), **options)


def dictionary(entries):
    return lambda text, _: entries.get(text, text)


def run_lines(translator, lines, source, target, **settings):
    job = LinesJob(translator, Settings(**settings), lines, source, target)
    job.run_to_end()
    return job


def codes(job):
    return [row.code for row in job.report.flagged]


def run_file(translator, path, targets, columns=(), source="auto", **settings):
    chosen = Settings(**settings)
    job = FilesJob(translator, chosen, [select(path, open_document(path, chosen), columns)], source, targets, None)
    job.run_to_end()
    return job
