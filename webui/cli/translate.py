"""`duiyi translate`."""

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.jobs.translate.plan import TranslationPlan
from webui.cli.running import run_new_job
from webui.cli.terminal import upload_named


def translate(arguments: Namespace, settings: Settings) -> int:
    names = list(dict.fromkeys(arguments.files))
    plan = TranslationPlan.new(
        settings, arguments.source, arguments.to, arguments.column, skipped_columns=arguments.skip_column
    )
    from_pipe = "-" in names
    to_pipe = arguments.output == "-" or (from_pipe and arguments.output is None)
    if from_pipe and (len(names) > 1 or len(plan.targets) > 1 or arguments.column):
        raise InputError("Standard input takes one language, and no other files or columns.")
    is_one_table = arguments.column and not settings.replace and Path(names[0]).suffix.lower() != ".zip"
    if to_pipe and (len(names) > 1 or Path(names[0]).is_dir() or (len(plan.targets) > 1 and not is_one_table)):
        raise InputError("Standard output takes one file in one language. Name a folder with -o.")
    plan = replace(plan.delivered_to(None if to_pipe else arguments.output, arguments.report), delivers=not to_pipe)
    uploads = [upload_named(name, settings) for name in names]
    return run_new_job(settings, plan, uploads, strict=arguments.strict, keep=not from_pipe)
