"""The job that takes the rows of a file through a graph of nodes."""

import json
from collections.abc import Sequence
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path
from typing import IO, Any

from inference.core.errors import InputError
from inference.core.message import prefixed
from inference.core.settings import Settings
from inference.formats.naming import require_fitting_name
from inference.jobs.addresses.matchers import alias_table
from inference.jobs.job import Job
from inference.jobs.paths import check_outputs, named_files
from inference.jobs.plan import absolute, model_settings
from inference.jobs.repository import JobRepository
from inference.jobs.runtime import Runtime
from inference.jobs.tracker import Tracker
from inference.jobs.translate.terminology import glossary_file
from inference.jobs.uploads import Upload, destination
from inference.pipelines import results
from inference.pipelines.checking import check_pipeline, missing_languages, require_extension
from inference.pipelines.data import PipelineData
from inference.pipelines.graph.catalogue import Catalogue
from inference.pipelines.inputs import output_name
from inference.pipelines.plan import PipelinePlan
from inference.pipelines.work import PipelineWork
from inference.store.job.database import JobDatabase
from inference.store.job.pipeline_rows import PipelineRows

_FLAG_FIELDS = ("place", "node", "column", "code", "reason", "value")


def catalogue_of(runtime: Runtime, settings: Settings) -> Catalogue:
    """The one catalogue of a process, which remembers the last sound version of each plug-in."""
    return runtime.shared((Catalogue, settings.plugins), partial(Catalogue, settings))


def node_settings(runtime: Runtime, settings: Settings) -> Settings:
    """The settings that nodes get. An isolated one loads the model that a server runs, which may not be the default."""
    if not runtime.is_server:
        return replace(settings, translation=True)
    translator = runtime.loaded
    if not translator or translator.first.remote:
        return settings
    return replace(settings, model=translator.profile.name, endpoint="")


class PipelineJob(Job[PipelinePlan, PipelineData]):
    plan_class = PipelinePlan
    data_class = PipelineData
    may_translate = True

    @classmethod
    def accept(
        cls, plan: PipelinePlan, uploads: Sequence[Upload], repository: JobRepository, runtime: Runtime
    ) -> PipelinePlan:
        settings = node_settings(runtime, plan.applied_to(repository.settings))
        catalogue = catalogue_of(runtime, settings)
        graph, extensions = check_pipeline(plan.graph_text, uploads, catalogue, plan.permits(settings))
        usual = runtime.loaded.profile if runtime.is_server and runtime.loaded else None
        if missing := usual and next(missing_languages(graph.steps.values(), usual, plan.permits(settings)), None):
            raise InputError(prefixed(missing.node, missing.message))
        name = output_name(uploads[0].path.name, extensions[0])
        out = absolute(destination(plan.wanted_output, uploads[0], name))
        require_extension(Path(out or name), extensions)
        read = [
            *(upload.path for upload in uploads),
            *named_files(plan.graph_file, settings.glossary, settings.aliases),
        ]
        check_outputs(named_files(out), read)
        check_outputs(named_files(plan.report), [*read, *named_files(out)])
        require_fitting_name(plan.report or "", "report.json")
        return replace(
            plan,
            graph=graph,
            out=out,
            model_settings=plan.model_settings | model_settings(settings),
            terms=glossary_file(settings),
            aliases=alias_table(settings, repository.home),
        )

    @classmethod
    def receive(cls, database: JobDatabase, plan: PipelinePlan, uploads: Sequence[Upload], settings: Settings) -> None:
        super().receive(database, plan, uploads, settings)
        with database.transaction() as connection:
            name = plan.graph.name if plan.graph else ""
            PipelineRows(database).set_state(connection, graph=plan.graph_text, name=name)

    def is_for(self, plan: PipelinePlan, uploads: Sequence[Upload]) -> bool:
        return self.graph_text == plan.graph_text and super().is_for(plan, uploads)

    @property
    def graph_text(self) -> str:
        return str(self.data.rows.state()["graph"])

    @property
    def graph_name(self) -> str:
        return str(self.data.rows.state()["name"])

    def _work(self, tracker: Tracker) -> list[Path]:
        data, asked = self.data, self.data.settings
        data.settings = node_settings(self.runtime, asked)
        if not data.is_finished:
            PipelineWork(data, tracker, catalogue_of(self.runtime, asked), self.runtime, asked).run()
        written = results.deliver(data, Path(self.plan.out)) if self.plan.out else []
        tracker.tick()
        return written

    @property
    def has_begun(self) -> bool:
        state = self.data.rows.state()
        return "layout" in state or "holds_batches" in state

    def counts(self) -> dict[str, int]:
        progress = self.data.progress
        return {"rows": progress.total, "done": progress.done, "dropped": progress.counts["dropped"]}

    def flagged(self, start: int, count: int) -> tuple[int, list[dict[str, Any]]]:
        flags = self.data.rows.flags(start, count)
        return self.data.rows.flag_count(), [{name: getattr(flag, name) for name in _FLAG_FIELDS} for flag in flags]

    def first_rows(self, count: int) -> list[list[str]]:
        return results.first_rows(self.data, count)

    def findings(self, most: int) -> list[str]:
        progress, lines = self.data.progress, []
        for flag in self.data.rows.flags(0, most):
            where = f"{flag.node}, {flag.column}" if flag.column else flag.node
            lines.append(f"  {flag.place} [{where}] {flag.code}: {flag.reason}")
        if self.data.rows.flag_count() > most:
            lines.append("  ... --report FILE lists them all.")
        lines += [f"  {note.place}: {note.reason}" for note in self.notes(most)]
        width = max(map(len, progress.nodes), default=0)
        for name, node in progress.nodes.items():
            remarks = [f"{node[outcome]} {outcome}" for outcome in ("dropped", "flagged", "failed") if node[outcome]]
            if name == progress.bottleneck:
                remarks.append("the slowest")
            lines.append(
                f"{name:{width}} {node['rows']:9} rows {node['seconds']:8.1f} s  {', '.join(remarks)}".rstrip()
            )
        figures = f"{progress.counts['dropped']} left out, {progress.flagged} flagged"
        return [*lines, f"{progress.total} rows in {progress.seconds:.1f} s: {figures}."]

    def report_json(self) -> bytes:
        progress = self.data.progress
        report = {
            "pipeline": self.graph_name,
            "rows": progress.total,
            "dropped": progress.counts["dropped"],
            "seconds": round(progress.seconds, 3),
            "nodes": progress.nodes,
            "bottleneck": progress.bottleneck or None,
            "flagged": self.flagged(0, -1)[1],
            "notes": [asdict(note) for note in self.notes()],
        }
        return (json.dumps(report, ensure_ascii=False, indent=2) + "\n").encode()

    def _result_name(self) -> str:
        return results.usual_name(self.data)

    def _write_result(self, file: IO[bytes], name: str, *, in_chinese: bool) -> None:
        results.write(self.data, file, name, in_chinese=in_chinese)

    def save(self, wanted: str | None) -> list[Path]:
        return results.deliver(self.data, self.data.output_path(wanted, self._result_name()))
