"""`duiyi parse`, `match`, `dedupe`, `link`, `train` and `aliases`, and `duiyi jobs` on an address job."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from inference.core.errors import InputError, ModelError
from inference.core.message import printable
from inference.core.privacy import Access
from inference.core.settings import Settings
from inference.formats.naming import require_fitting_name
from inference.formats.tables.opening import require_table
from inference.jobs.addresses import review
from inference.jobs.addresses.alias_files import aliases_as_csv, read_aliases
from inference.jobs.addresses.job import AddressJob, output_name, submit
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.jobs.addresses.outcomes import Outcome
from inference.jobs.addresses.plan import AddressPlan, AddressProgress
from inference.jobs.addresses.work import AddressWork
from inference.jobs.delivery import Delivery
from inference.jobs.paths import check_outputs
from inference.jobs.repository import Desk, any_desk
from inference.matching.parsing import parse as parsing
from inference.store.aliases import AliasList
from webui.cli.terminal import destination, given_as, output_path, path_for, progress_bar, resumable, tell, tell_written

_MATCHED = {"pairs": "exact", "dedupe": "repeat another", "link": "linked"}


def _print(value: Mapping[str, object]) -> None:
    is_unicode = sys.stdout.encoding.lower().startswith(("utf", "gb18030"))
    print(printable(json.dumps(value, ensure_ascii=not is_unicode)))


def parse(arguments: Namespace, settings: Settings) -> int:
    address = parsing.parse(arguments.address)
    _print(address.parts())
    tell(*[address.fault] * bool(address.fault))
    return 0


def match(arguments: Namespace, settings: Settings) -> int:
    if arguments.pairs and arguments.columns and not arguments.addresses:
        return _run_new("pairs", [arguments.pairs], arguments.columns, (), arguments.output, settings)
    if len(arguments.addresses) != 2 or arguments.pairs or arguments.columns or arguments.output:
        raise InputError("Give two addresses, each in quotes, or else --pairs FILE --columns NAME NAME.")
    _print(asdict(matcher_for(settings, alias_table(settings)).match(*arguments.addresses)))
    return 0


def dedupe(arguments: Namespace, settings: Settings) -> int:
    return _run_new("dedupe", [arguments.file], arguments.column, (), arguments.output, settings)


def link(arguments: Namespace, settings: Settings) -> int:
    names = [arguments.file, arguments.reference]
    return _run_new("link", names, arguments.column, arguments.reference_column, arguments.output, settings)


def _run_new(
    kind: str,
    names: Sequence[str],
    columns: Sequence[str],
    reference_columns: Sequence[str],
    wanted: str | None,
    settings: Settings,
) -> int:
    inputs = [given_as(name, settings) for name in names]
    out = destination(wanted, inputs[0], output_name(kind, inputs[0].path.name))
    with any_desk(settings) as desk:
        desk.expire("command", "python")
        number = submit(desk, inputs, AddressPlan.new(kind, settings, columns, reference_columns, out), "command")
        try:
            with AddressJob(desk, number) as job:
                outcome = _run(job)
                if not out:
                    sys.stdout.buffer.write(job.result(outcome))
                    sys.stdout.flush()
        except (InputError, ModelError):
            with AddressJob(desk, number) as job:
                has_begun = job.rows.pair_count()
            if not has_begun:
                desk.discard(number)
            raise
    return 0


def _run(job: AddressJob) -> Outcome:
    work = AddressWork(job)
    with resumable(job.id), progress_bar() as bar, work.claimed():
        work.run(lambda progress: bar.update(progress.share - bar.n))
    tell(*(f"  {note.reason}" for _, note in job.files.notes(10)))
    _summarise(job, work.progress)
    tell_written([Path(job.plan.out)] if job.plan.out else [])
    if work.progress.flagged:
        tell(f"Decide the doubtful pairs in the Jobs tab, or start with: duiyi jobs review {job.id} -o review.xlsx")
    return work.outcome


def _summarise(job: AddressJob, progress: AddressProgress) -> None:
    faults = f", {progress.not_addresses} hold no address" * bool(progress.not_addresses)
    tell(
        f"{progress.rows} rows in {progress.seconds:.1f} s: {progress.matched} {_MATCHED[job.plan.kind]}{faults}. "
        f"Pairs to check: {progress.flagged}."
    )


def job_action(arguments: Namespace, desk: Desk) -> int:
    with AddressJob(desk, arguments.id) as job:
        if arguments.action == "resume":
            _run(job)
            tell(*[f"Get the result with: duiyi jobs download {job.id}"] * (not job.plan.out))
        elif arguments.action == "download":
            job.require_done()
            path = output_path(job.files, arguments.output, output_name(job.plan.kind, job.name))
            require_table(job.name, path.name if path.suffix else "")
            with desk.jobs.fetching(job.id):
                job.delivery().write(path, job.result(job.settle(), path.name if path.suffix else ""), job.access())
            tell(f"Wrote {path}")
        elif arguments.action == "review":
            path = output_path(job.files, arguments.output, f"review-{job.id}.xlsx")
            require_fitting_name(path.name, "review.xlsx")
            job.delivery().write(path, review.export_sheet(job), job.access())
            tell(f"Wrote {path}. Answer yes or no for each pair.", f"Then run: duiyi jobs correct {job.id} {path}")
        elif arguments.action == "correct":
            imported = review.import_sheet(job, Path(arguments.file))
            tell(*(f"duiyi: {refusal}" for refusal in imported.refused), f"{imported.corrected} pairs decided.")
            _summarise(job, AddressProgress.of(job.record.progress))
            tell(f"Get the rebuilt file with: duiyi jobs download {job.id}")
            return InputError.exit_status if imported.refused else 0
        else:
            raise InputError(f"Job {job.id} matches addresses, so it has nothing to translate again.")
    return 0


def train(arguments: Namespace, settings: Settings) -> int:
    from inference.jobs.addresses import training

    given = (arguments.file, arguments.columns, arguments.label)
    if not all(given) and (any(given) or not arguments.decisions):
        raise InputError("Give FILE --columns NAME NAME --label NAME, or --decisions, or both.")
    out = path_for(arguments.output, "matcher.json")
    require_fitting_name(out.name, "matcher.json")
    check_outputs([out], [Path(name) for name in (arguments.file, settings.aliases) if name])
    labelled = (
        training.labelled_in(Path(arguments.file), arguments.columns, arguments.label, settings) if all(given) else []
    )
    labelled += training.decided(settings) if arguments.decisions else []
    trained = training.train(labelled, settings, uses_aliases=not arguments.decisions)
    with any_desk(settings) as desk:
        Delivery(desk.home).write(out, trained.file, Access())
    counts = ", ".join(f"{count} {verdict}" for verdict, count in trained.counts.most_common())
    tell(
        f"Trained on {counts}."
        + f" Left out, without a label or an address: {trained.left_out}." * bool(trained.left_out),
        f"Macro-F1 in cross-validation: {trained.quality:.3f}. Of the built-in rules: {trained.quality_of_rules:.3f}.",
        f"Wrote {out}. Use it with: --match-model {out} --level {settings.level}",
    )
    return 0


def aliases(arguments: Namespace, settings: Settings) -> int:
    path = Path(arguments.file)
    with Desk(settings) as desk:
        if arguments.action == "export":
            check_outputs([path], [desk.home.path])
            if path.suffix.lower() not in ("", ".csv"):
                raise InputError(f"Aliases are written as csv, so name the file {path.stem}.csv.")
            Delivery(desk.home).write(path, aliases_as_csv(AliasList(desk.home).all()), Access())
            tell(f"Wrote {path}")
        else:
            AliasList(desk.home).save(found := read_aliases(path, settings.max_file_mb))
            tell(f"Saved {len(found)} aliases.")
    return 0
