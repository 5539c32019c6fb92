"""`duiyi parse`, `match`, `dedupe`, `link` and `train`."""

import json
import sys
from argparse import Namespace
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path

from inference.core.errors import InputError
from inference.core.message import printable
from inference.core.settings import Settings
from inference.formats.tables.opening import is_table
from inference.jobs.addresses.matchers import alias_table, matcher_for
from inference.jobs.addresses.plan import AddressPlan
from inference.jobs.addresses.table_job import result_name
from inference.jobs.paths import path_for
from inference.jobs.uploads import destination
from inference.matching.labels.parts import parts_of
from webui.cli.running import run_new_job
from webui.cli.terminal import tell, upload_named


def _print_json(value: Mapping[str, object]) -> None:
    is_unicode = sys.stdout.encoding.lower().startswith(("utf", "gb18030"))
    print(printable(json.dumps(value, ensure_ascii=not is_unicode)))


def parse(arguments: Namespace, settings: Settings) -> int:
    is_file = is_table(arguments.address) or arguments.address.lower().endswith(".txt") or arguments.address == "-"
    if is_file or arguments.column or arguments.output:
        return _run("parse", [arguments.address], arguments, settings)
    parts, fault, _ = parts_of(arguments.address)
    _print_json(parts)
    if fault:
        tell(fault)
    return 0


def match(arguments: Namespace, settings: Settings) -> int:
    if arguments.pairs and arguments.columns and not arguments.addresses:
        return _run("pairs", [arguments.pairs], arguments, settings)
    if len(arguments.addresses) != 2 or arguments.pairs or arguments.columns or arguments.output:
        raise InputError("Give two addresses, each in quotes, or else --pairs FILE --columns NAME NAME.")
    _print_json(asdict(matcher_for(settings, alias_table(settings)).match(*arguments.addresses)))
    return 0


def dedupe(arguments: Namespace, settings: Settings) -> int:
    return _run("dedupe", [arguments.file], arguments, settings)


def link(arguments: Namespace, settings: Settings) -> int:
    return _run("link", [arguments.file, arguments.reference], arguments, settings)


def _run(kind: str, names: Sequence[str], arguments: Namespace, settings: Settings) -> int:
    uploads = [upload_named(name, settings) for name in names]
    out = destination(arguments.output, uploads[0], result_name(kind, uploads[0].path.name))
    columns = arguments.columns if kind == "pairs" else arguments.column
    reference_columns, keep = (arguments.reference_column, arguments.keep) if kind == "link" else ((), ())
    return run_new_job(settings, AddressPlan.new(kind, settings, columns, reference_columns, out, keep), uploads)


def train(arguments: Namespace, settings: Settings) -> int:
    from inference.service.training import train_matcher  # it loads LightGBM

    given = (arguments.file, arguments.columns, arguments.label)
    if not all(given) and (any(given) or not arguments.decisions):
        raise InputError("Give FILE --columns NAME NAME --label NAME, or --decisions, or both.")
    out, table = path_for(arguments.output, "matcher.json"), Path(arguments.file) if arguments.file else None
    trained = train_matcher(
        settings, out, table, arguments.columns, arguments.label, with_decisions=arguments.decisions
    )
    counts = ", ".join(f"{count} {verdict}" for verdict, count in trained.counts.most_common())
    left_out = f" Left out, without a label or an address: {trained.left_out}." if trained.left_out else ""
    tell(
        f"Trained on {counts}.{left_out}",
        f"Macro-F1 in cross-validation: {trained.quality:.3f}. Of the built-in rules: {trained.quality_of_rules:.3f}.",
        f"Wrote {out}. Use it with: --match-model {out} --level {settings.level}",
    )
    return 0
