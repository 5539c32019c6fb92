"""Doing whatever a stored pipeline job still lacks: reading its rows in, each pass over them, and its output."""

import threading
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from inference.core.errors import Cancelled, DuiyiError, InputError, ModelError, StorageError, Untranslated, WrongState
from inference.core.message import Message, prefixed, sentences
from inference.core.segment import UNTRANSLATED, Note, is_a_failure
from inference.core.settings import Settings
from inference.engines import memory
from inference.jobs.erasing import PhraseLedger
from inference.jobs.paths import contained, naming
from inference.jobs.runtime import Runtime
from inference.jobs.tracker import Tracker
from inference.pipelines.context import Context
from inference.pipelines.data import PipelineData
from inference.pipelines.finishing import finish
from inference.pipelines.graph.catalogue import Catalogue
from inference.pipelines.graph.model import Graph, Step
from inference.pipelines.graph.permits import LARGE
from inference.pipelines.graph.reading import read_graph
from inference.pipelines.inputs import Input, Layout
from inference.pipelines.job_model import needs_usual_model, with_first_model
from inference.pipelines.nodes.revisions import TooLateToRevise
from inference.pipelines.running.items import Item
from inference.pipelines.running.scheduler import Scheduler
from inference.pipelines.running.station import Station
from inference.pipelines.running.versions import Versions
from inference.store.job.pipeline_rows import FINISHED

_COMMIT_SECONDS, _COMMIT_ROWS = 0.2, 2000
_NO_LARGE = Message(
    "No model is listed as large in --pipeline-models, so the usual one ran.",
    "--pipeline-models 中没有名为 large 的模型，因此使用了默认模型。",
)


class PipelineWork:
    def __init__(
        self, job: PipelineData, tracker: Tracker, catalogue: Catalogue, runtime: Runtime, asked: Settings
    ) -> None:
        """`asked` are the settings before a server's model was put into them."""
        self._job, self._tracker, self._catalogue, self._runtime, self._asked = job, tracker, catalogue, runtime, asked
        self._state = state = job.rows.state()
        # By node and outcome: of the rows that are stored, and of all.
        self._stored = Counter({(node, outcome): count for node, outcome, count in state.get("counts", ())})
        self._counts = self._stored.copy()
        self._before = {name: node["seconds"] for name, node in tracker.progress.nodes.items()}
        self._stations: dict[str, Station] = {}
        self._notes: dict[Note, None] = dict.fromkeys(job.notes())

    def run(self) -> None:
        try:
            self._run_graph()
        except TooLateToRevise:
            self._job.rows.start_again()
            self._save(holds_batches=True)
            raise

    def _run_graph(self) -> None:
        job, opened = self._job, self._job.open_input()
        graph = read_graph(self._state["graph"], self._catalogue, job.permits, opened)
        with naming(job.name):
            layout = opened.layout(graph)
        if "layout" in self._state and Layout.of(self._state["layout"]) != layout:
            raise WrongState(
                "A plug-in's columns have changed since this job began. Delete the job, and start it again.",
                "任务开始后，插件的列发生了变化。请删除任务后重新运行。",
            )
        with ExitStack() as stack:
            self._load(graph, stack)
            self._tracker.restart_clock()
            if "layout" not in self._state:
                self._read_in(opened, layout)
            del opened
            for number in range(len(layout.phases)):
                self._pass(graph, layout, number)
            self._require_a_result(graph)
            self._save(is_finished=True)
            self._advance()

    def _require_a_result(self, graph: Graph) -> None:
        """Fail the job if every row has failed. They are put back, since resuming is to try them again."""
        job, totals = self._job, Counter[str](self._state.get("totals", {}))
        translating = [step.id for step in graph.steps.values() if step.kind.name == "translate"]
        failed, cause = job.rows.failures(translating, sorted(UNTRANSLATED))
        if cause and failed == totals["done"] - totals["dropped"] and is_a_failure(cause.code, failed):
            job.rows.start_again()
            opening = Message("Every row has failed.", "所有行都失败了。")
            raise Untranslated(sentences(opening, prefixed(cause.node, cause.reason)))

    def _load(self, graph: Graph, stack: ExitStack) -> None:
        """Load every node first, so that a wrong model is found before any work."""
        job, stop = self._job, threading.Event()
        shared = Context(
            job.settings,
            terms=job.files.terms(),
            aliases=job.files.aliases(),
            ledger=PhraseLedger(job.database.path, job.settings.redis),
            holds_batches=bool(self._state.get("holds_batches")),
            stop=stop,
            usual_translator=self._runtime.translator,
            usual_embedder=self._runtime.embedder,
        )
        if needs_usual_model(graph, job):
            shared = stack.enter_context(with_first_model(shared, job, self._asked))
            self._save(model=shared.settings.model)
        stack.enter_context(stations := ExitStack())
        stack.callback(stop.set)  # before the stations wait for their threads
        for name in graph.order:
            earlier = graph.before[name].union(loop.body if (loop := graph.loop_of.get(name)) else ())
            sees = {step.id for earlier_name in earlier for step in graph.with_fallbacks(earlier_name)}
            for step in graph.with_fallbacks(name):
                self._tracker.restart_clock()
                self._tracker.tick()
                station = Station(step, self._versions(step, shared), sees, stop)
                self._stations[step.id] = stations.enter_context(closing(station))
        self._save()

    def _versions(self, step: Step, shared: Context) -> Versions | None:
        permits = self._job.permits
        context = replace(
            shared,
            model=permits.model(step.model),
            endpoint=permits.endpoint(step.endpoint),
            device=step.device,
            has_fallback=bool(step.fallback),
            reference=self._job.reference() if step.kind.name == "link" else None,
        )
        if step.model == LARGE and not context.model:
            self._note(step.id, _NO_LARGE)
        try:
            return Versions(step, context, self._catalogue, self._note)
        except (Cancelled, StorageError):
            raise
        except DuiyiError as error:
            if not (step.fallback and isinstance(error, ModelError)):
                kind = InputError if isinstance(error, InputError) else ModelError
                raise kind(prefixed(step.id, error.message)) from error
            opening = Message(f"'{step.fallback}' did its work.", f"已由“{step.fallback}”代替。")
            self._note(step.id, sentences(opening, error.message))
            return None

    def _note(self, node: str, reason: str) -> None:
        self._notes = self._notes | {Note(node, "", reason): None}

    def _read_in(self, opened: Input, layout: Layout) -> None:
        job, count = self._job, 0
        with naming(job.name), contained():
            rows = ((at, row[0], Item(at, *row).to_json()) for at, row in enumerate(opened.rows(layout)))
            while some := list(islice(rows, _COMMIT_ROWS)):
                with job.database.transaction() as connection:
                    job.rows.add(connection, some)
                count = self._state["rows"] = count + len(some)
                self._advance()
        self._save(layout=layout.as_stored(), rows=count)

    def _pass(self, graph: Graph, layout: Layout, number: int) -> None:
        phase, rows = layout.phases[number], self._job.rows
        following = number + 1 if number + 1 < len(layout.phases) else FINISHED
        scheduler = Scheduler(graph, phase, self._stations, self._counts, self._is_short)
        waiting: list[Item] = []
        saved = time.monotonic()
        # Of a pass that needs all rows, none may be stored without the others.
        is_whole = graph.is_whole(phase[0])
        try:
            for finished in scheduler.run(Item.of(*row) for row in rows.in_phase(number)):
                waiting += finished
                if time.monotonic() - saved > _COMMIT_SECONDS or (len(waiting) >= _COMMIT_ROWS and not is_whole):
                    if waiting and not is_whole:
                        some, waiting = waiting, []
                        self._store(some, layout, following)
                    saved = time.monotonic()
                    self._advance()
        except (ModelError, Cancelled):
            self._store([] if is_whole else waiting, layout, following)
            raise
        self._store(waiting, layout, following)

    def _is_short(self) -> bool:
        runners = (station.versions.runner for station in self._stations.values() if station.versions)
        share = max((memory.used_share(), *(runner.device_share() for runner in runners)))
        return share > self._job.settings.memory_watermark / 100

    def _store(self, items: Sequence[Item], layout: Layout, phase: int) -> None:
        job = self._job
        stored = self._stored + Counter(outcome for item in items for outcome in item.passed)
        totals = Counter[str](self._state.get("totals", {}))
        totals["passes"] += len(items)
        with job.database.transaction() as connection:
            if phase == FINISHED:
                add_file = partial(job.rows.add_file, connection)
                job.rows.add_flags(connection, [flag for item in items for flag in finish(item, layout, add_file)])
                totals.update(
                    done=len(items),
                    dropped=sum(item.is_dropped for item in items),
                    flagged=sum(bool(item.flags) for item in items),
                )
            job.rows.move(connection, phase, ((item.number, item.to_json()) for item in items))
            job.rows.set_state(connection, counts=[(*key, count) for key, count in stored.items()], totals=totals)
            job.files.set_notes(connection, 0, "run", self._notes)
        self._stored, self._state["totals"] = stored, totals

    def _save(self, **state: object) -> None:
        with self._job.database.transaction() as connection:
            self._job.rows.set_state(connection, **state)
            self._job.files.set_notes(connection, 0, "run", self._notes)
        self._state |= state

    def _advance(self) -> None:
        progress, totals = self._tracker.progress, Counter[str](self._state.get("totals", {}))
        progress.total = self._state.get("rows", 0)
        progress.done, progress.flagged, progress.counts["dropped"] = (
            totals["done"],
            totals["flagged"],
            totals["dropped"],
        )
        progress.share = totals["passes"] / (progress.total * len(self._state.get("layout", {}).get("phases", ())) or 1)
        progress.nodes = {name: self._figures(name, station) for name, station in self._stations.items()}
        self._tracker.tick()

    def _figures(self, name: str, station: Station) -> dict[str, Any]:
        counts = {outcome: count for (node, outcome), count in self._counts.items() if node == name}
        return {
            "rows": sum(counts.values()),
            **{outcome: counts.get(outcome, 0) for outcome in ("failed", "flagged", "dropped")},
            "branches": {branch: counts.get(f"branch {branch}", 0) for branch in station.step.node.branches},
            "waiting": len(station.queue),
            "seconds": round(self._before.get(name, 0) + station.busy_seconds, 3),
        }
