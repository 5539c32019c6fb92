"""How the page of a job is drawn. A kind of job has a view of its own, or else the plain one."""

import math
from itertools import chain
from typing import ClassVar, Generic, NamedTuple, TypeVar

from inference.core.message import Message, prefixed, sentences
from inference.jobs.addresses.job import AddressJob, StoredPair
from inference.jobs.addresses.parsing import ParseJob
from inference.jobs.job import AnyJob
from inference.jobs.summary import JobSummary
from inference.matching.aliases import Alias
from inference.matching.comparing.reasons import HELD_BACK
from inference.matching.comparing.scores import DOUBTFUL, PARTIAL, verdict_of
from inference.pipelines.graph.draft import Draft
from inference.pipelines.job import PipelineJob
from inference.pipelines.nodes import BUILT_IN
from webui.page.comparison import marked
from webui.page.panels.parts import PAGE_ROWS, Asked, Page, Regions
from webui.page.panels.pipeline_drawing import Card, drawing
from webui.page.render import notices
from webui.templating import macros

Shown = TypeVar("Shown", bound=AnyJob)


class JobView(Generic[Shown]):
    """The plain view: a job's counts and its flagged rows."""

    def __init__(self, job: Shown, summary: JobSummary, asked: Asked, outage: str, *, has_list: bool) -> None:
        """`outage` is why the model does not answer, if it does not."""
        self._outage = outage
        self._job, self._summary, self._asked, self._has_list = job, summary, asked, has_list

    def news(self) -> object:
        """A value that changes when a running job's body should be drawn again."""
        return min(self._summary.progress.flagged, PAGE_ROWS)

    def head(self) -> Regions:
        """The regions that are drawn at every look while the job runs."""
        counts = [(f"{count:,}", name) for name, count in self._job.counts().items()]
        return {"head": macros("jobs").plain_head(self._summary, counts)}

    def body(self) -> Regions:
        return {"notes": "", "tools": "", "rows": macros("jobs").plain_rows(self._flagged())}

    def _flagged(self) -> Page:
        return Page(self._asked.start, *self._job.flagged(self._asked.start, PAGE_ROWS))


class _Bar(NamedTuple):
    band: str
    height: float
    title: str


class _ShownPair(NamedTuple):
    pair: StoredPair
    pieces: object
    verdict: str
    reason: str
    kept: dict[str, str]
    # That its Accept suggests, and that is not stored yet.
    alias: Alias | None


class AddressView(JobView[AddressJob]):
    """What is searched for names the list of pairs that is shown."""

    _LISTS: ClassVar = {
        "doubtful": Message("To check", "待检查"),
        "exact": Message("Exact, lowest first", "相同（低分在前）"),
        "all": Message("All", "全部"),
    }
    # The lowest score of a pair that each task keeps.
    _LOWEST: ClassVar[dict[str, float]] = {"pairs": 0, "dedupe": DOUBTFUL, "link": PARTIAL}

    def news(self) -> object:
        return None

    def head(self) -> Regions:
        return {"head": macros("addresses").head(self._summary, self._job.plan, self._has_list)}

    def body(self) -> Regions:
        job, asked, html = self._job, self._asked, macros("addresses")
        if self._summary.state != "done":
            return {"notes": "", "tools": "", "rows": ""}
        usual = "all" if job.plan.kind == "pairs" else "doubtful"
        shown = asked.search if asked.search in self._LISTS else usual
        total, pairs = job.pairs(shown, asked.start, PAGE_ROWS)
        # In the list to check, pairs that exclude each other are one question.
        firsts = {(pair.choice if shown == "doubtful" else None) or -pair.id: pair for pair in pairs}
        questions = [job.choice_of(pair) if key > 0 else [pair] for key, pair in firsts.items()]
        aliases = job.offered_aliases(chain(*questions))
        rows = [[self._shown(pair, aliases.get(pair.id)) for pair in question] for question in questions]
        return {
            "notes": notices((note.reason for note in job.notes(5)), "warning") + self._histogram(),
            "tools": html.tools(self._summary, self._LISTS, shown),
            "rows": html.pairs(job.id, Page(asked.start, total, pairs), rows, job.plan.kind == "link"),
        }

    def _shown(self, pair: StoredPair, alias: Alias | None) -> _ShownPair:
        threshold = self._job.threshold
        verdict, reason = verdict_of(pair.score, threshold), pair.reason
        if verdict == "exact" and pair.is_doubtful:
            verdict, reason = "partial", sentences(HELD_BACK, reason)
        return _ShownPair(pair, marked(pair.a_text, pair.b_text), verdict, reason, self._job.kept_with(pair), alias)

    def _histogram(self) -> str:
        counts, lowest, threshold = self._job.histogram(), self._LOWEST[self._job.plan.kind], self._job.threshold
        if not any(counts):
            return ""
        steps, tallest, bars = len(counts), max(counts), []
        for step in range(round(lowest * steps), steps):
            band = "exact" if step >= threshold * steps - 1e-6 else "doubtful" if step >= DOUBTFUL * steps else ""
            title = f"{step / steps:.2f}–{(step + 1) / steps:.2f}: {counts[step]:,}"
            # By the square root, so that a few pairs still show beside thousands.
            bars.append(_Bar(band, math.sqrt(counts[step] / tallest), title))
        html: str = macros("addresses").histogram(bars, lowest, DOUBTFUL, threshold, 1 / steps)
        return html


class ParseView(JobView[ParseJob]):
    def head(self) -> Regions:
        return {"head": macros("addresses").head(self._summary, self._job.plan, self._has_list)}

    def body(self) -> Regions:
        job = self._job
        rows = macros("addresses").labels(job.first_labels(10), self._flagged()) if job.has_result else ""
        return {"notes": notices((note.reason for note in job.notes(5)), "warning"), "tools": "", "rows": rows}


class PipelineView(JobView[PipelineJob]):
    _CARD_HEIGHT = 92
    _FIRST_ROWS = 10

    def head(self) -> Regions:
        job, html = self._job, macros("pipelines")
        warnings = [prefixed(note.place, note.reason) for note in job.notes(20)]
        return {"head": html.head(self._summary, job.graph_name, warnings, self._has_list), "tools": self._drawn()}

    def body(self) -> Regions:
        return {"notes": "", "rows": macros("pipelines").rows(self._flagged(), self._job.first_rows(self._FIRST_ROWS))}

    def _drawn(self) -> str:
        """The graph, with each node's figures."""
        draft, progress = Draft(self._job.graph_text), self._summary.progress
        titles = {node.type: node.title for node in BUILT_IN}
        longest = max((node["seconds"] for node in progress.nodes.values()), default=0) or 1
        cards = {}
        for name, entry in draft.nodes.items():
            is_slowest, details = name == progress.bottleneck, ""
            if node := progress.nodes.get(name):
                is_running = self._summary.state == "running"
                details = macros("pipelines").node_figures(node, node["seconds"] / longest, is_running, is_slowest)
            cards[name] = Card(titles.get(entry["type"], entry["type"]), "bottleneck" if is_slowest else "", details)
        taken = {
            (name, branch): count for name, node in progress.nodes.items() for branch, count in node["branches"].items()
        }
        return drawing(draft, cards, self._CARD_HEIGHT, taken)
