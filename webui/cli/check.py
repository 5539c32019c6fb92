"""`duiyi check`."""

from argparse import Namespace

from inference.core.settings import Settings
from inference.jobs.translate.checking.job import result_name
from inference.jobs.translate.checking.plan import CheckPlan
from inference.jobs.uploads import destination
from webui.cli.running import run_new_job
from webui.cli.terminal import upload_named


def check(arguments: Namespace, settings: Settings) -> int:
    upload = upload_named(arguments.file, settings)
    out = destination(arguments.output, upload, result_name(upload.path.name))
    plan = CheckPlan.new(settings, arguments.source, arguments.to, arguments.columns).written_to(out, arguments.report)
    return run_new_job(settings, plan, [upload], strict=arguments.strict)
