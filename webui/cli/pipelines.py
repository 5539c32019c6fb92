"""`duiyi run` and `duiyi pipelines`, and `duiyi jobs` on a pipeline's job."""

import json
import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from inference.core.errors import InputError, ModelError
from inference.core.privacy import Access
from inference.core.settings import Settings
from inference.core.storage import write_whole
from inference.formats.naming import require_fitting_name
from inference.jobs.paths import check_outputs, naming, read_file
from inference.jobs.repository import Desk, any_desk
from inference.jobs.translate.terminology import glossary_file
from inference.pipelines import examples
from inference.pipelines.catalogue import Catalogue
from inference.pipelines.graph.options import options_of
from inference.pipelines.graph.permits import Permits
from inference.pipelines.graph.problems import GraphError
from inference.pipelines.graph.schema import graph_schema
from inference.pipelines.graph.source import graph_text
from inference.pipelines.inputs import output_name
from inference.pipelines.job import PipelineJob, check, require_extension, submit
from inference.pipelines.plan import PipelinePlan
from inference.pipelines.work import PipelineWork
from inference.service.translating import FlaggedError
from webui.cli.terminal import (
    LINES_SHOWN,
    destination,
    given_as,
    output_path,
    progress_bar,
    resumable,
    resumed,
    tell,
    tell_written,
)


def run(arguments: Namespace, settings: Settings) -> int:
    path, settings = Path(arguments.pipeline), replace(settings, translation=True)
    with naming(path.name):
        text = graph_text(read_file(path, 1))
    inputs = [given_as(name, settings) for name in filter(None, (arguments.file, arguments.reference))]
    catalogue, first = Catalogue(settings), inputs[0].path
    try:
        graph, extensions = check(text, inputs, catalogue, Permits(settings, path.parent))
    except GraphError as error:
        raise InputError("\n".join(f"{path}, line {own.line}: {own.message}" for own in error.problems)) from error
    out = destination(arguments.output, inputs[0], name := output_name(first.name, extensions[0]))
    require_extension(out or Path(name), extensions)
    read = [path, *(own.path for own in inputs), *(Path(own) for own in (settings.glossary, settings.aliases) if own)]
    check_outputs([out] if out else [], read)
    check_outputs([Path(arguments.report)] if arguments.report else [], [*read, *filter(None, [out])])
    require_fitting_name(arguments.report or "", "report.json")
    if arguments.check:
        tell(f"The pipeline fits the file. It adds: {', '.join(graph.shown) or 'no column'}.")
        return 0
    with any_desk(settings) as desk:
        desk.expire("command", "python")
        plan = PipelinePlan.new(settings, path.parent, out)
        number = submit(desk, text, graph, inputs, plan, "command", glossary_file(settings))
        is_kept = arguments.file != "-"
        try:
            with PipelineJob(desk, number) as job:
                try:
                    _run(job, catalogue)
                except (InputError, ModelError):
                    is_kept = "layout" in job.rows.state()
                    raise
                except BaseException:
                    is_kept = True
                    raise
                if not out:
                    job.write(sys.stdout.buffer, job.download_name())
                    sys.stdout.flush()
                if arguments.report:
                    job.delivery().write(Path(arguments.report), job.report(), job.access())
                return FlaggedError.exit_status if arguments.strict and job.progress.flagged else 0
        finally:
            if not is_kept:
                desk.discard(number)


def _run(job: PipelineJob, catalogue: Catalogue) -> None:
    work = PipelineWork(job, catalogue)
    with resumable(job.id), progress_bar() as bar, work.claimed():
        work.run(lambda progress: bar.update(progress.share - bar.n))
    progress = work.progress
    for flag in job.rows.flags(0, LINES_SHOWN):
        tell(f"  {flag.place} [{flag.node}{f', {flag.column}' * bool(flag.column)}] {flag.code}: {flag.reason}")
    tell(*["  ... --report FILE lists them all."] * (job.rows.flag_count() > LINES_SHOWN))
    tell(*(f"  {note.place}: {note.reason}" for _, note in job.files.notes(LINES_SHOWN)))
    width = max(map(len, progress.nodes))
    for name, own in progress.nodes.items():
        remarks = [f"{own[outcome]} {outcome}" for outcome in ("dropped", "flagged", "failed") if own[outcome]]
        remarks += ["the slowest"] * (name == progress.bottleneck)
        tell(f"{name:{width}} {own['rows']:9} rows {own['seconds']:8.1f} s  {', '.join(remarks)}".rstrip())
    tell(f"{progress.rows} rows in {progress.seconds:.1f} s: {progress.dropped} left out, {progress.flagged} flagged.")
    tell_written(work.written)


def job_action(arguments: Namespace, desk: Desk) -> int:
    if arguments.action == "resume":
        stored = PipelinePlan.of(desk.jobs.get(arguments.id).plan)
        desk.settings = replace(resumed(desk.settings, stored, arguments), translation=True)
    with PipelineJob(desk, arguments.id) as job:
        if arguments.action == "resume":
            _run(job, Catalogue(desk.settings))
            tell(*[f"Get the result with: duiyi jobs download {job.id}"] * (not job.plan.out))
        elif arguments.action == "download":
            tell_written(job.deliver(output_path(job.files, arguments.output, job.download_name())))
        else:
            raise InputError(f"Job {job.id} is a pipeline. Its flagged rows are marked in the output's column 'flags'.")
    return 0


def pipelines(arguments: Namespace, settings: Settings) -> int:
    if arguments.action == "example":
        example, folder = examples.EXAMPLES[arguments.name], Path(arguments.output)
        paths = [folder / name for name in example.names]
        for path in paths:
            if path.exists() and (not path.is_file() or path.read_bytes() != examples.contents(path.name)):
                raise InputError(f"{path} exists. Name another folder with -o.")
        for path in paths:
            with naming(path.name):
                write_whole(path, examples.contents(path.name), Access())
        tell_written(paths)
        tell(f"Run it with: duiyi run {paths[0]} {paths[1]}")
        return 0
    nodes = [kind.node_class for kind in Catalogue(settings).kinds().values()]
    if arguments.action == "schema":
        print(json.dumps(graph_schema(nodes), indent=2))
    for node in nodes if arguments.action == "nodes" else ():
        print(f"{node.type}: {node.summary}")
        for spec in options_of(node).values():
            choices = f" ({', '.join(spec.choices)})" * bool(spec.choices)
            print(f"  {spec.name + '*' * spec.is_required:18}{spec.help}{choices}")
    return 0
