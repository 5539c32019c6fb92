"""What a pipeline job has stored: its graph, its input and its rows."""

from collections.abc import Iterator
from functools import cached_property, partial

from inference.core.errors import WrongState
from inference.jobs.data import JobData
from inference.jobs.paths import contained, naming
from inference.jobs.repository import JobRepository
from inference.pipelines.graph.permits import Permits
from inference.pipelines.inputs import Input, Layout, open_input
from inference.pipelines.plan import PipelinePlan
from inference.pipelines.running.items import Item
from inference.store.job.files import ORIGINAL
from inference.store.job.pipeline_rows import FINISHED, PipelineRows

# The numbers of its files.
INPUT, REFERENCE = 1, 2


class PipelineData(JobData[PipelinePlan]):
    plan_class = PipelinePlan

    def __init__(self, repository: JobRepository, job_id: str) -> None:
        super().__init__(repository, job_id)
        self.rows = PipelineRows(self.database)

    @cached_property
    def name(self) -> str:
        return self.files.files()[INPUT].name

    @property
    def permits(self) -> Permits:
        return self.plan.permits(self.settings)

    def open_input(self) -> Input:
        with naming(self.name), contained():
            return open_input(self.name, partial(self.files.chunks, INPUT, ORIGINAL), self.settings)

    def reference(self) -> tuple[str, bytes] | None:
        file = self.files.files().get(REFERENCE)
        return (file.name, self.files.read(REFERENCE, ORIGINAL)) if file else None

    @property
    def is_finished(self) -> bool:
        return bool(self.rows.state().get("is_finished"))

    def layout(self) -> Layout:
        if not self.is_finished:
            raise WrongState("The job has not finished, so it has no result yet.", "任务尚未完成，还没有结果。")
        return Layout.of(self.rows.state()["layout"])

    def finished_items(self) -> Iterator[Item]:
        return (Item.of(*row) for row in self.rows.in_phase(FINISHED))
