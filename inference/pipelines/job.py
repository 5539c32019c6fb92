"""One stored pipeline job: its graph, its input, its rows, and the files that they make."""

import hashlib
import json
import logging
import time
import zipfile
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import IO

from inference.core.errors import InputError, WrongState
from inference.core.message import printable
from inference.core.pair import Pair
from inference.core.settings import Settings
from inference.formats.tables.columns import Values
from inference.formats.tables.opening import require_table
from inference.jobs.addresses.matchers import alias_table
from inference.jobs.job import StoredJob
from inference.jobs.paths import check_outputs, check_size, naming
from inference.jobs.repository import Desk
from inference.jobs.translate.reading import contained
from inference.jobs.uploads import Upload
from inference.pipelines.catalogue import Catalogue
from inference.pipelines.finishing import cell
from inference.pipelines.graph.model import Graph
from inference.pipelines.graph.permits import Permits
from inference.pipelines.graph.reading import read_graph
from inference.pipelines.inputs import Input, Layout, open_input, output_name
from inference.pipelines.plan import KIND, PipelinePlan, PipelineProgress
from inference.pipelines.running.items import Item
from inference.store.address_rows import AddressRows
from inference.store.job_files import ORIGINAL, PART, JobFiles
from inference.store.job_list import JobRecord
from inference.store.pipeline_rows import FINISHED, PipelineRows

logger = logging.getLogger(__name__)

INPUT, REFERENCE = 1, 2


def parts_of(given: Upload, settings: Settings) -> Iterator[bytes]:
    if given.data is not None:
        yield from (given.data[start : start + PART] for start in range(0, len(given.data), PART))
        return
    check_size(given.path.stat().st_size, settings.max_file_mb)
    with given.path.open("rb") as file:
        yield from iter(partial(file.read, PART), b"")


def open_given(given: Upload, settings: Settings) -> Input:
    with naming(given.path.name), contained():
        if given.kind != "file":
            raise InputError(
                "A pipeline takes one file, not a zip or a folder.", "流程只接受单个文件，不接受压缩包或文件夹。"
            )
        return open_input(given.path.name, partial(parts_of, given, settings), settings)


def check(text: str, inputs: Sequence[Upload], catalogue: Catalogue, permits: Permits) -> tuple[Graph, Sequence[str]]:
    """The graph, and what the first of the inputs can be written as. A second is the reference."""
    read_graph(text, catalogue, permits)  # before a long file is read
    opened = open_given(inputs[0], permits.settings)
    graph = read_graph(text, catalogue, permits, opened)
    for reference in inputs[1:]:
        with naming(reference.path.name):
            require_table(reference.path.name)
    if len(inputs) == 1 and (linking := [own.id for own in graph.steps.values() if own.kind.name == "link"]):
        raise InputError(
            f"'{linking[0]}' needs a reference table. Give one with the file (--reference).",
            f"“{linking[0]}”需要参照表，请与文件一起提供。",
        )
    with naming(inputs[0].path.name):
        return graph, opened.layout(graph).extensions


def require_extension(out: Path, extensions: Sequence[str]) -> None:
    if out.suffix.lower() not in ("", ".zip", *extensions):
        endings = " or ".join(dict.fromkeys(extensions))
        raise InputError(
            f"The output's name has to end in {endings}. To get a document back, give the pipeline a 'result'."
        )


def submit(
    desk: Desk,
    text: str,
    graph: Graph,
    inputs: Sequence[Upload],
    plan: PipelinePlan,
    origin: str,
    terms: Sequence[Pair],
) -> str:
    """A new job's id. Except from the page, an unfinished job for the same command and files is taken up."""
    settings = desk.settings
    check_outputs([Path(plan.out)] if plan.out else [], [given.path for given in inputs])
    aliases, fingerprint = alias_table(settings, desk.home), ""
    if origin != "page":
        digest = hashlib.sha256(ascii((text, plan, aliases, terms, [own.path.absolute() for own in inputs])).encode())
        for given in inputs:
            with naming(given.path.name):
                for part in parts_of(given, settings):
                    digest.update(part)
        if unfinished := desk.jobs.unfinished(fingerprint := digest.hexdigest()):
            logger.info("Going on with job %s", unfinished.id)
            return unfinished.id
    title = ", ".join(printable(given.path.name) for given in inputs)
    with desk.new_job(origin, fingerprint, title, asdict(plan)) as (job, database):
        files = JobFiles(database)
        AddressRows(database).add_aliases(aliases)
        with database.transaction() as connection:
            PipelineRows(database).set_state(connection, graph=text, name=graph.name)
            files.add_terms(connection, terms)
            for given in inputs:
                number = files.add_input(connection, given.path.absolute(), "file")
                files.add_file(connection, number, given.path.name, 0, "read")
                with naming(given.path.name):
                    files.write(connection, number, ORIGINAL, parts_of(given, settings))
    return job


class PipelineJob(StoredJob):
    def __init__(self, desk: Desk, job: str) -> None:
        self.desk = desk
        super().__init__(desk.jobs, job)
        self.rows = PipelineRows(self.database)

    def _read_plan(self, record: JobRecord) -> None:
        if record.kind != KIND:
            raise InputError(f"Job {self.id} is not a pipeline.", f"任务 {self.id} 不是流程任务。")
        self.plan = PipelinePlan.of(record.plan)
        self.settings = self.desk.settings.changed(**self.plan.settings)

    @property
    def progress(self) -> PipelineProgress:
        return PipelineProgress.of(self.record.progress)

    @cached_property
    def name(self) -> str:
        return self.files.files()[INPUT].name

    @property
    def permits(self) -> Permits:
        return Permits(self.settings, Path(self.plan.folder) if self.plan.folder else None)

    def open_input(self) -> Input:
        with naming(self.name), contained():
            return open_input(self.name, partial(self.files.chunks, INPUT, ORIGINAL), self.settings)

    def reference(self) -> tuple[str, bytes] | None:
        file = self.files.files().get(REFERENCE)
        return (file.name, self.files.read(REFERENCE, ORIGINAL)) if file else None

    def layout(self) -> Layout:
        if not self.rows.state().get("is_finished"):
            raise WrongState("The job has not finished, so it has no result yet.", "任务尚未完成，还没有结果。")
        return Layout.of(self.rows.state()["layout"])

    def download_name(self) -> str:
        return output_name(self.name, ".zip" if self.rows.file_names() else self.layout().extensions[0])

    def write(self, output: IO[bytes], name: str, *, in_chinese: bool = False) -> None:
        """In the format that `name` has. Only a zip holds the nodes' own files."""
        layout, extension = self.layout(), Path(name).suffix.lower()
        if extension == ".zip":
            with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
                main = printable(output_name(self.name, layout.extensions[0]))
                entry = zipfile.ZipInfo(main, time.localtime()[:6])
                entry.compress_type, entry.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
                with archive.open(entry, "w", force_zip64=True) as member:
                    self.write(member, main, in_chinese=in_chinese)
                for own in self.rows.file_names():
                    archive.writestr(f"files/{own}", self.rows.file(own))
            return
        require_extension(Path(name), layout.extensions)
        opened, extension = self.open_input(), extension or layout.extensions[0]
        with contained():
            opened.write(output, layout, self._values(layout.columns(extension), in_chinese), extension)

    def deliver(self, path: Path) -> list[Path]:
        """Gives what was written. Unless it is a zip, the nodes' own files go into a folder beside it."""
        names = [] if path.suffix.lower() == ".zip" else self.rows.file_names()
        folder = path.with_name(f"{path.stem}.files")
        check_outputs([path, *(folder / name for name in names)], [own.path for own in self.files.inputs().values()])
        delivery, access = self.delivery(), self.access()
        for name in names:
            delivery.write(folder / name, self.rows.file(name), access)
        with delivery.writing(path, access) as file:
            self.write(file, path.name)
        return [path, *[folder] * bool(names)]

    def finished(self) -> Iterator[Item]:
        return (Item.of(*row) for row in self.rows.in_phase(FINISHED))

    def _values(self, columns: Sequence[str], in_chinese: bool) -> Values:
        for item in self.finished():
            yield None if item.is_dropped else [cell(item, column, in_chinese) for column in columns]

    def report(self) -> bytes:
        progress, fields = self.progress, ("place", "node", "column", "code", "reason", "value")
        report = {
            "pipeline": self.rows.state()["name"],
            "rows": progress.rows,
            "dropped": progress.dropped,
            "seconds": round(progress.seconds, 3),
            "nodes": progress.nodes,
            "bottleneck": progress.bottleneck or None,
            "flagged": [dict(zip(fields, flag[1:], strict=True)) for flag in self.rows.flags()],
            "notes": [asdict(note) for _, note in self.files.notes()],
        }
        return (json.dumps(report, ensure_ascii=False, indent=2) + "\n").encode()
