"""`duiyi translate`."""

import sys
import tempfile
from argparse import Namespace
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from tqdm import tqdm

from inference.core.errors import InputError
from inference.core.settings import Settings
from inference.jobs import files, paths
from inference.jobs.api import FlaggedError
from inference.jobs.job import Job
from inference.jobs.models import translator_for

_FLAGS_SHOWN = 10


def translate(arguments: Namespace, settings: Settings) -> int:
    inputs = [Path(name) for name in dict.fromkeys(arguments.files)]
    targets = files.split_languages(arguments.to)
    from_pipe = "-" in arguments.files
    to_pipe = arguments.output == "-" or (from_pipe and arguments.output is None)
    if from_pipe and (len(inputs) > 1 or len(targets) > 1 or arguments.column):
        raise InputError("Standard input takes one language, and no other files or columns.")

    sources = [files.read_lines(sys.stdin.buffer, settings)] if from_pipe else []
    for path in () if from_pipe else inputs:
        try:
            sources.append(files.select(path, files.open_document(path, settings), arguments.column))
        except InputError as error:
            print(f"duiyi: {error}", file=sys.stderr)
    if not sources:
        return InputError.exit_status
    files.require_table(arguments.column, sources)

    with tempfile.TemporaryDirectory() as scratch:
        out = scratch if to_pipe else arguments.output
        job = files.FilesJob(translator_for(settings), settings, sources, arguments.source, targets, out, inputs=inputs)
        if to_pipe and len(job.outputs) > 1:
            raise InputError("Standard output takes one file in one language. Name a folder with -o.")
        if arguments.report:
            paths.check_outputs([Path(arguments.report)], [*inputs, *job.outputs])
        _run_with_progress(job)
        if to_pipe and job.written:
            sys.stdout.buffer.write(job.written[0].read_bytes())
            sys.stdout.flush()
    for failure in job.failures:
        print(f"duiyi: {failure}", file=sys.stderr)
    if arguments.report:
        paths.write_output(Path(arguments.report), job.report.to_json().encode())
    if job.written:
        _summarise(job, () if to_pipe else job.written)
    if len(sources) < len(inputs) or job.failures:
        return InputError.exit_status
    return FlaggedError.exit_status if arguments.strict and job.report.flagged else 0


def _run_with_progress(job: Job) -> None:
    layout = "{percentage:3.0f}% {bar} {elapsed}, {remaining} left"
    with closing(job.run()) as steps, tqdm(total=1.0, bar_format=layout, smoothing=0, leave=False, disable=None) as bar:
        for _ in steps:
            bar.update(job.progress - bar.n)


def _summarise(job: Job, written: Sequence[Path]) -> None:
    report = job.report
    lines = [f"  {row.place} [{row.language}] {row.code}: {row.reason}" for row in report.flagged[:_FLAGS_SHOWN]]
    lines += [f"  {note.place}: {note.source[:40]!r}: {note.reason}" for note in report.notes[:_FLAGS_SHOWN]]
    if max(len(report.flagged), len(report.notes)) > _FLAGS_SHOWN:
        lines.append("  ... --report FILE lists them all.")
    lines.append(
        f"{report.segments} segments in {report.seconds:.1f} s on {report.engine}: {report.translated} translated, "
        f"{report.cached} cached, {report.skipped} skipped, {len(report.flagged)} flagged."
    )
    print("\n".join([*lines, *(f"Wrote {path}" for path in written)]), file=sys.stderr)
