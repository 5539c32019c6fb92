"""`duiyi translate`."""

import sys
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.jobs import direct
from inference.jobs.repository import any_desk
from inference.jobs.translate.plan import Plan
from webui.cli import terminal


def translate(arguments: Namespace, settings: Settings) -> int:
    names = list(dict.fromkeys(arguments.files))
    plan = Plan.new(settings, arguments.source, arguments.to, arguments.column)
    from_pipe = "-" in names
    to_pipe = arguments.output == "-" or (from_pipe and arguments.output is None)
    if from_pipe and (len(names) > 1 or len(plan.targets) > 1 or arguments.column):
        raise InputError("Standard input takes one language, and no other files or columns.")
    is_one_table = arguments.column and not settings.replace and Path(names[0]).suffix.lower() != ".zip"
    if to_pipe and (len(names) > 1 or Path(names[0]).is_dir() or (len(plan.targets) > 1 and not is_one_table)):
        raise InputError("Standard output takes one file in one language. Name a folder with -o.")
    plan = plan.delivered_to(None if to_pipe else arguments.output, arguments.report)
    inputs = [terminal.given_as(name, settings) for name in names]

    with (
        any_desk(settings) as desk,
        direct.submitted(desk, inputs, replace(plan, delivers=not to_pipe), "command", keep=not from_pipe) as job,
    ):
        with terminal.resumable(job.id):
            written = terminal.run_with_progress(job, desk)
        outputs = job.outputs()
        for output in outputs.all if to_pipe else ():
            outputs.write(output, sys.stdout.buffer)
            sys.stdout.flush()
        return terminal.summarise(job, written, strict=arguments.strict, is_kept=not from_pipe)
