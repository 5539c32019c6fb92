"""What one user of the server has: jobs and their worker, glossaries, corrections and aliases."""

import threading
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from cachetools import LRUCache

from inference.core.errors import InputError, Overloaded
from inference.core.languages import Language
from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.jobs.addresses import job as address_job
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.repository import Desk
from inference.jobs.translate.plan import Plan
from inference.jobs.translate.terminology import glossary_file
from inference.jobs.uploads import Upload
from inference.service.runner import OtherWork, Worker, require_translator
from inference.store.glossaries import Glossaries
from inference.store.traces import Traces
from inference.translation.models.failover import Failover

if TYPE_CHECKING:
    from inference.matching.matcher import Matcher

# The id by which a request names the stored glossary, which always applies.
STORED_GLOSSARY = "default"
_FRESH_SECONDS = 1
_JOB_ADVICE_SECONDS = 30


class Workspace:
    def __init__(self, desk: Desk, translator: Failover | None, other_work: OtherWork) -> None:
        self.desk, self.settings, self._translator = desk, desk.settings, translator
        self.worker = Worker(desk, translator, other_work)
        self.glossaries = Glossaries(desk.home)
        # Since the server started.
        self.characters_translated = 0
        self._submitting, self._terms_lock = threading.Lock(), threading.Lock()
        self._terms: LRUCache[object, tuple[Sequence[Pair], set[tuple[str, str]], object]] = LRUCache(8)
        self._matchers: dict[str, tuple[float, Matcher]] = {}

    def translate_files(
        self,
        files: Sequence[Upload],
        settings: Settings,
        source: str | None,
        targets: str | Sequence[str],
        columns: Sequence[str] = (),
        glossaries: Sequence[str] = (),
    ) -> str:
        """Starts a job, and gives its id."""
        profile = require_translator(self._translator).profile
        # If a command resumes the job, it needs the model that runs here, which may be the fallback.
        plan = Plan.new(replace(settings, model=profile.name), source, targets, columns)
        languages = profile.source(plan.source), [profile.target(code) for code in plan.targets]
        terms = self.terms(glossaries, *languages)
        with self.room_for_a_job():
            job = self.desk.submit(files, plan, "page", terms)
        self.worker.resume(job)
        return job

    def match_files(self, files: Sequence[Upload], plan: AddressPlan) -> str:
        with self.room_for_a_job():
            job = address_job.submit(self.desk, files, plan, "page")
        self.worker.resume(job)
        return job

    def delete(self, job: str) -> None:
        if failover := self._translator:
            failover.flush()  # or others' newest phrases would be dropped with the job's
        self.desk.delete(job)
        if failover and (canary := failover.canary):
            canary.forget_texts_of(self.settings.user.lower())

    def note_upload(self, job: str, path: str | None) -> None:
        """One that the job has read without keeping it, so that deleting the job removes it too."""
        if path:
            with self.desk.jobs.open_database(job) as database:
                Traces(database).add_upload(Path(path))

    def resume(self, job: str) -> None:
        with self.room_for_a_job():
            self.worker.resume(job)

    @contextmanager
    def room_for_a_job(self) -> Iterator[None]:
        """One at a time, because taking a file in holds it in memory."""
        with self._submitting:
            if self.desk.jobs.count_active() >= (limit := self.settings.max_jobs):
                raise Overloaded(
                    f"The limit is {limit:,} unfinished jobs. Wait for one, or cancel one.",
                    _JOB_ADVICE_SECONDS,
                    f"未完成的任务不能超过 {limit:,} 个，请等待或取消一个。",
                )
            yield

    def terms(self, glossaries: Sequence[str], source: Language | None, targets: Sequence[Language]) -> Sequence[Pair]:
        """Those of the settings' file and the named glossaries. The same list for as long as none of them changes."""
        given = glossary_file(self.settings)
        named = tuple(self.glossaries.get(own) for own in dict.fromkeys(glossaries) if own != STORED_GLOSSARY)
        if not named:
            return given
        with self._terms_lock:
            if (key := (id(given), named)) not in self._terms:
                # Of two terms the later counts, and of two glossaries the first.
                own = [term for glossary in reversed(named) for term in self.glossaries.terms(glossary.id)]
                self._terms[key] = [*given, *own], {term[:2] for term in own}, given
            terms, covered, _ = self._terms[key]
        wanted = {"", *(target.code for target in targets)}
        if not any(into in wanted and (not source or out_of in ("", source.code)) for out_of, into in covered):
            raise InputError(f"The glossary '{named[0].name}' has no terms for these languages.")
        return terms

    def recent_matcher(self, level: str) -> "Matcher | None":
        """Reading the aliases takes longer than a match, so it is done once a second. None to the caller who should."""
        checked, matcher = self._matchers.get(level, (0.0, None))
        if matcher and time.monotonic() - checked > _FRESH_SECONDS:
            self._matchers[level] = time.monotonic(), matcher
            return None
        return matcher

    def matcher(self, level: str) -> "Matcher":
        settings = self.settings.changed(level=level)
        matcher = matcher_for(settings, alias_table(settings, self.desk.home))
        self._matchers[settings.level] = time.monotonic(), matcher
        return matcher
