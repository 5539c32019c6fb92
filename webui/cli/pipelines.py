"""`duiyi run` and `duiyi pipelines`."""

import json
from argparse import Namespace
from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.jobs.paths import naming, read_file
from inference.pipelines.examples import copy_example
from inference.pipelines.graph.catalogue import Catalogue
from inference.pipelines.graph.options import options_of
from inference.pipelines.graph.problems import GraphError
from inference.pipelines.graph.schema import graph_schema
from inference.pipelines.graph.source import graph_text
from inference.pipelines.plan import PipelinePlan
from inference.service.workspace import any_workspace
from webui.cli.running import run_new_job
from webui.cli.terminal import tell, tell_written, upload_named


def run(arguments: Namespace, settings: Settings) -> int:
    path = Path(arguments.pipeline)
    with naming(path.name):
        text = graph_text(read_file(path, 1))
    uploads = [upload_named(name, settings) for name in (arguments.file, arguments.reference) if name]
    plan = PipelinePlan.new(settings, text, path, arguments.output, arguments.report)
    try:
        if not arguments.check:
            return run_new_job(settings, plan, uploads, strict=arguments.strict, keep=arguments.file != "-")
        with any_workspace(settings) as workspace:
            graph = workspace.check(plan, uploads).graph
    except GraphError as error:
        lines = (f"{path}, line {problem.line}: {problem.message}" for problem in error.problems)
        raise InputError("\n".join(lines)) from error
    tell(f"The pipeline fits the file. It adds: {', '.join(graph.shown if graph else ()) or 'no column'}.")
    return 0


def pipelines(arguments: Namespace, settings: Settings) -> int:
    if arguments.action == "example":
        paths = copy_example(arguments.name, Path(arguments.output))
        tell_written(paths)
        tell(f"Run it with: duiyi run {paths[0]} {paths[1]}")
        return 0
    nodes = [kind.node_class for kind in Catalogue(settings).kinds().values()]
    if arguments.action == "schema":
        print(json.dumps(graph_schema(nodes), indent=2))
        return 0
    for node in nodes:
        print(f"{node.type}: {node.summary}")
        for spec in options_of(node).values():
            name = f"{spec.name}*" if spec.is_required else spec.name
            choices = f" ({', '.join(spec.choices)})" if spec.choices else ""
            print(f"  {name:18}{spec.help}{choices}")
    return 0
